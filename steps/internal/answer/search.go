package answer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/verifiers"
)

// caseFile is what can be searched for an answer.
type caseFile struct {
	Knowledge
	report   artifacts.Report
	evidence []artifacts.Evidence
}

func newCase(s *runtime.Scope) caseFile {
	c := caseFile{report: s.Report()}
	for _, id := range verifiers.Cited(c.report) {
		if e, ok := s.Evidence(id); ok {
			c.evidence = append(c.evidence, e)
		}
	}
	return c
}

func (c caseFile) names() []string {
	names := slices.Clone(c.Names)
	for _, suspect := range c.report.Verdict.Suspects {
		names = append(names, suspect.Service)
	}
	for _, f := range c.report.Findings {
		names = slices.AppendSeq(names, maps.Values(f.Entities))
	}
	for _, i := range c.report.Indicators {
		names = append(names, i.Value)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// gist is the verdict and what it rests on.
func (c caseFile) gist() []artifacts.Claim {
	v := c.report.Verdict
	claims := []artifacts.Claim{artifacts.Cited(strings.TrimSpace(v.Summary+" "+v.Basis), v.Evidence...)}
	if len(v.Suspects) > 0 {
		claims = append(claims, v.Suspects[0].For...)
	} else {
		claims = append(claims, c.findings(func(artifacts.Finding) bool { return true })...)
	}
	return claims[:min(len(claims), maxClaims)]
}

// part returns one part of the report, or nil for the verdict.
func (c caseFile) part(asked part) (claims []artifacts.Claim) {
	switch r := c.report.Recommendation; {
	case asked == findingsPart:
		return c.findings(func(f artifacts.Finding) bool { return f.Severity != artifacts.Info })
	case asked == timelinePart:
		for _, moment := range slices.SortedStableFunc(slices.Values(c.report.Timeline), func(a, b artifacts.Moment) int { return a.Time.Compare(b.Time) }) {
			claims = append(claims, dated(moment))
		}
	case asked == advicePart && r != nil:
		claims = slices.Concat([]artifacts.Claim{artifacts.Cited(r.Summary, c.report.Verdict.Evidence...)}, c.gist()[:1], r.Steps)
	}
	return distinct(claims)
}

// findings returns those that match, the gravest first.
func (c caseFile) findings(match func(artifacts.Finding) bool) (claims []artifacts.Claim) {
	for _, f := range slices.SortedStableFunc(slices.Values(c.report.Findings), func(a, b artifacts.Finding) int { return b.Severity.Rank() - a.Severity.Rank() }) {
		if match(f) {
			claims = append(claims, artifacts.Cited(f.Summary, f.Evidence...))
		}
	}
	return claims
}

// statements are the report's claims besides its findings.
func (c caseFile) statements() []artifacts.Claim {
	claims := slices.Concat(c.report.Verdict.KeyEvidence, c.report.Background, c.report.Precedents)
	if survey := c.report.Survey; survey != nil {
		claims = append(claims, survey.Briefing...)
	}
	for _, suspect := range c.report.Verdict.Suspects {
		for _, claim := range slices.Concat(suspect.For, suspect.Against) {
			if find(strings.ToLower(claim.Text), suspect.Service) < 0 { // under its suspect, it says only "it"
				claim.Text = suspect.Service + ": " + claim.Text
			}
			claims = append(claims, claim)
		}
	}
	for _, moment := range c.report.Timeline {
		if !slices.ContainsFunc(c.report.Findings, func(f artifacts.Finding) bool { return strings.Contains(moment.Text, f.Summary) }) {
			claims = append(claims, dated(moment))
		}
	}
	return append(claims, c.Facts...)
}

func dated(m artifacts.Moment) artifacts.Claim {
	return artifacts.Cited(m.Time.UTC().Format(time.DateTime)+" UTC: "+m.Text, m.Evidence...)
}

// about returns what is known of one name: what was concluded, and then the evidence that holds it.
func (c caseFile) about(name string) (claims []artifacts.Claim) {
	if c.About != nil {
		if claims = c.About(name); len(claims) > 0 {
			return claims
		}
	}
	holds := func(s string) bool { return find(strings.ToLower(s), name) >= 0 }
	claims = c.findings(func(f artifacts.Finding) bool {
		return holds(f.Summary) || slices.Contains(slices.Collect(maps.Values(f.Entities)), name)
	})
	claims = distinct(append(claims, slices.DeleteFunc(c.statements(), func(claim artifacts.Claim) bool { return !holds(claim.Text) })...))
	cited := artifacts.Support(claims...)
	for _, e := range c.evidence {
		if holds(e.Value) && !slices.Contains(cited, e.ID) {
			claims = append(claims, artifacts.Cited(fmt.Sprintf("%s has: %s", e.Source, text.Clip(text.Line(e.Value), 200)), e.ID))
		}
	}
	return claims
}

// around returns the moments near a time of day, the nearest first.
func (c caseFile) around(at clock) (claims []artifacts.Claim) {
	const near = 5 * time.Minute
	for _, moment := range slices.SortedStableFunc(slices.Values(c.report.Timeline), func(a, b artifacts.Moment) int {
		return cmp.Compare(at.distance(a.Time), at.distance(b.Time))
	}) {
		if at.distance(moment.Time) <= near {
			claims = append(claims, dated(moment))
		}
	}
	return claims
}

// mentioning returns the claims that speak of at least half of some topics.
func (c caseFile) mentioning(topics []string) []artifacts.Claim {
	speaks := func(said string) bool {
		said = " " + strings.Join(strings.FieldsFunc(strings.ToLower(said), func(r rune) bool { return !isWord(r) }), " ")
		missing := slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return strings.Contains(said, " "+stem(topic)) })
		return 2*len(missing) <= len(topics)
	}
	claims := c.findings(func(f artifacts.Finding) bool { return speaks(f.Signal + " " + f.Summary) })
	return append(claims, slices.DeleteFunc(c.statements(), func(claim artifacts.Claim) bool { return !speaks(claim.Text) })...)
}

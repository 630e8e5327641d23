package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// How much of the ranking a handoff shows.
const (
	maxSuspects = 5
	maxSigns    = 3 // of each suspect
	maxChanges  = 5
)

// suspects makes the case for and against each of the likeliest services.
func (r reasoning) suspects(prime *candidate, b *blame) []artifacts.Suspect {
	suspects := []artifacts.Suspect{}
	if b != nil && prime == nil {
		suspects = append(suspects, artifacts.Suspect{Service: b.Service, For: []artifacts.Claim{b.claim(), b.Agreement}})
	}
	for _, c := range r.ranked {
		if len(suspects) == maxSuspects || b != nil && prime == nil && key(c.service) == key(b.Service) {
			continue
		}
		suspect := artifacts.Suspect{Service: c.service, For: r.caseFor(c), Against: r.caseAgainst(c, prime)}
		if c == prime && b != nil {
			suspect.For = slices.Insert(suspect.For, 0, b.claim())
		}
		suspects = append(suspects, suspect)
	}
	for i := range suspects {
		suspects[i].Evidence = artifacts.Support(suspects[i].For...)
	}
	return suspects
}

func (r reasoning) caseFor(c *candidate) []artifacts.Claim {
	var claims []artifacts.Claim
	for i, sign := range c.signs[:min(len(c.signs), maxSigns)] {
		if i == 0 || sign.Trouble() {
			claims = append(claims, claimOf(sign))
		}
	}
	for _, quote := range r.dossier.Quotes {
		if key(quote.Service) == key(c.service) && !strings.Contains(c.signs[0].What, quote.Text) {
			claims = append(claims, artifacts.Cited("Its container's log says: "+quote.Text, quote.Evidence))
		}
	}
	if c.route != nil {
		claims = append(claims, artifacts.Cited(fmt.Sprintf("The paged service depends on it: %s.", c.route), c.route.evidence()...))
	}
	var victims []string
	var harm, tie []artifacts.EvidenceID
	for _, other := range r.ranked {
		if other != c && other.root() == c {
			victims, harm = append(victims, other.service), append(harm, other.signs[0].Evidence[0])
			if other.cause == c && tie == nil {
				tie = other.via.evidence()
			}
		}
	}
	if len(victims) > 0 {
		const named = 3
		claims = append(claims, artifacts.Cited(
			fmt.Sprintf("Those that depend on it got worse with it: %s.", text.Some(victims, named)), append(tie, harm[:min(len(harm), named)]...)...))
	}
	return claims
}

func (r reasoning) caseAgainst(c, prime *candidate) []artifacts.Claim {
	var claims []artifacts.Claim
	against := func(format string, cited []artifacts.EvidenceID, args ...any) {
		claims = append(claims, artifacts.Cited(fmt.Sprintf(format, args...), cited...))
	}
	own := c.signs[0].Evidence[:1:1]
	switch {
	case c.cause != nil:
		against("It depends on %s, whose trouble can account for its own, so it is more likely a victim.",
			append(c.via.evidence(), c.cause.signs[0].Evidence[0]), c.cause.service)
	case c.signs[0].Old():
		against("It was already so when the incident's recording begins.", own)
	case c.signs[0].Commonplace():
		against("Healthy clusters show the like of it too.", own)
	case !c.symptomatic() && c != prime:
		against("Only its traffic, its waiting for others or other context moved, which is no fault by itself.", own)
	case c.score < convincing:
		against("The sign is slight beside its usual variation, or is not the kind that the page reports.", own)
	case prime != nil && c != prime:
		against("Its signs are weaker, or explain less, than those of %s.", append(own, prime.signs[0].Evidence[0]), prime.service)
	}
	if c.apart && c.cause == nil {
		against("The call graph has no route to it from %s.", own, r.page.Service)
	}
	if steady := r.steady(r.page.Service); steady != "" && c == prime {
		against("The metrics of %s itself stayed at their baseline.", []artifacts.EvidenceID{steady}, r.page.Service)
	}
	return claims
}

// observations lists what was seen, whatever it means: as findings, and in time.
func (r reasoning) observations(prime *candidate, b *blame, severity artifacts.Severity) ([]artifacts.Finding, []artifacts.Moment) {
	var findings []artifacts.Finding
	var timeline []artifacts.Moment
	find := func(signal string, severity artifacts.Severity, service string, claim artifacts.Claim) {
		finding := artifacts.Finding{Signal: signal, Severity: severity, Summary: claim.Text, Evidence: claim.Evidence}
		if service != "" {
			finding.Entities = map[string]string{"service": service}
		}
		findings = append(findings, finding)
	}
	changed := func(c calls.Change, service string) {
		timeline = append(timeline, artifacts.Moment{Time: c.Time, Claim: artifacts.Cited("The "+describe(c, service)+" was made.", c.Evidence)})
	}

	if b != nil {
		find("change_before_onset", severity, b.Service, b.claim())
		changed(b.Change, b.Service)
	}
	for _, c := range r.ranked[:min(len(r.ranked), maxSuspects)] {
		sign, grade := c.signs[0], artifacts.Low
		if c == prime {
			grade = severity
		}
		find(signalOf(sign), grade, c.service, claimOf(sign))
		if prime != nil && c.root() == prime && !sign.Onset.IsZero() {
			timeline = append(timeline, artifacts.Moment{Time: sign.Onset, Claim: artifacts.Cited(c.service+": "+sign.What+".", sign.Evidence...)})
		}
	}
	for _, c := range r.notable(b) {
		find("change_not_blamed", artifacts.Info, c.Service, r.acquit(c, prime))
		changed(c, "")
	}
	return findings, timeline
}

// notable picks the changes that a reader would ask about: those that concern
// the paged service first, then the latest.
func (r reasoning) notable(b *blame) []calls.Change {
	changes := slices.DeleteFunc(slices.Clone(r.dossier.Changes), func(c calls.Change) bool { return b != nil && touches(c, b.Service) && !c.Time.After(b.Change.Time) })
	distance := func(c calls.Change) int {
		if touches(c, r.page.Service) || r.concerns(c.Service) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(changes, func(a, b calls.Change) int { return cmp.Or(distance(a)-distance(b), b.Time.Compare(a.Time)) })
	return changes[:min(len(changes), maxChanges)]
}

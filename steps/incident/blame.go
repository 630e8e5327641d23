package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/verifiers"
)

// blame is a change held responsible, with the evidence that bears it out.
type blame struct {
	cause.Blame
	Agreement artifacts.Claim `json:"agreement"`
}

// blameIsEarned rejects a deployment that is blamed only for being recent.
var blameIsEarned = verifiers.Rule[hypothesis]{Name: "blame-is-earned", Check: func(h hypothesis, _ verifiers.Ledger) []string {
	switch b := h.Blame; {
	case (b != nil) != (h.Report.Choice == deploymentRegression):
		return []string{"a change must be named exactly when the hypothesis is " + deploymentRegression}
	case b == nil:
		return nil
	case b.Change.Inert || !cause.Shipped(b.Change):
		return []string{"the change altered nothing in production"}
	case b.Change.Time.After(b.Symptoms):
		return []string{"the change came after the symptoms"}
	case len(b.Agreement.Evidence) == 0:
		return []string{"no evidence agrees with it"}
	}
	return nil
}}

// describe names the change in a sentence: "deployment v2 of cart".
func describe(c anomaly.Change, service string) string {
	noun := "deployment"
	if c.Commit {
		noun = "commit"
	}
	name := strings.TrimSpace(noun + " " + c.Version)
	if service = cmp.Or(service, c.Service); service != "" {
		name += " of " + service
	}
	return name
}

// blameByRecord is for a service with no metrics. Timing alone is coincidence, so
// the record itself must agree: it failed, or it speaks of what the page does.
func (r reasoning) blameByRecord() *blame {
	complaint := keywords(r.page.Title + " " + r.page.ImpactSummary + " " + strings.Join(r.page.Symptoms, " "))
	var tried []string
	for _, change := range slices.Backward(r.dossier.Seen.Changes) {
		service := cmp.Or(change.Service, r.page.Service)
		b := r.Recorded(change, service)
		if b == nil || slices.Contains(tried, key(service)) || !r.concerns(service) || r.Healthy(service) != "" || r.Healthy(r.page.Service) != "" {
			continue
		}
		tried = append(tried, key(service)) // only its latest change is live
		shared := slices.DeleteFunc(keywords(change.Summary), func(word string) bool {
			return !slices.Contains(complaint, word) || slices.Contains(keywords(service+" "+r.page.Service), word)
		})
		switch {
		case anomaly.Says(change.Status, "failed failure error unhealthy degraded"):
			return &blame{*b, artifacts.Cited(fmt.Sprintf("Its record has the status %q.", change.Status), change.Evidence)}
		case len(shared) > 0:
			return &blame{*b, artifacts.Cited(fmt.Sprintf("Its record and the page both speak of: %s.", strings.Join(shared, ", ")), change.Evidence)}
		}
	}
	return nil
}

// concerns reports whether the page is about a service or something that depends on it.
func (r reasoning) concerns(service string) bool {
	if r.page.Service == "" {
		return cause.Mentions(r.page.Title+" "+r.page.ImpactSummary, service)
	}
	return key(service) == key(r.page.Service) || r.Concerns(service)
}

// verdict is for a change that is blamed on its record alone.
func (b blame) verdict() artifacts.Verdict {
	return artifacts.Verdict{
		Label: deploymentRegression, Confidence: 0.4,
		Summary: fmt.Sprintf("The %s at %s, %s before the symptoms, is the likeliest cause.",
			describe(b.Change, b.Service), clock(b.Change.Time), cause.Span(b.Symptoms.Sub(b.Change.Time))),
		Basis: "It rests on the change record alone: there are no metrics of that service to confirm it, so this figure is not calibrated.",
	}
}

// claims say when the change was made, what it changed and that it shipped.
func (b blame) claims() []artifacts.Claim {
	claims := []artifacts.Claim{artifacts.Cited(fmt.Sprintf("The %s was made at %s, shortly before the symptoms.",
		describe(b.Change, b.Service), clock(b.Change.Time)), b.Change.Evidence)}
	if b.Change.Diff != "" {
		claims = append(claims, artifacts.Cited("It changed "+b.Change.Diff, b.Change.Evidence))
	}
	if b.Restart != nil {
		claims = append(claims, artifacts.Cited(fmt.Sprintf("%s was restarted with it at %s.", b.Service, clock(b.Restart.Time)), b.Restart.Evidence))
	}
	return claims
}

// acquit says why a change is not blamed.
func (r reasoning) acquit(c anomaly.Change) artifacts.Claim {
	service, why := r.Acquit(c)
	return artifacts.Cited(fmt.Sprintf("The %s at %s is not blamed: %s.", describe(c, service), clock(c.Time), why.Text), append([]artifacts.EvidenceID{c.Evidence}, why.Evidence...)...)
}

// notableChanges picks those that a reader would ask about: the ones that concern the
// paged service first, then the latest.
func (r reasoning) notableChanges(b *blame) []anomaly.Change {
	changes := slices.DeleteFunc(slices.Clone(r.dossier.Seen.Changes), func(c anomaly.Change) bool {
		return b != nil && (c.Evidence == b.Change.Evidence || cause.Touches(c, b.Service) && !c.Time.After(b.Change.Time) && !c.Inert)
	})
	distance := func(c anomaly.Change) int {
		if cause.Touches(c, r.page.Service) || r.concerns(c.Service) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(changes, func(a, b anomaly.Change) int { return cmp.Or(distance(a)-distance(b), b.Time.Compare(a.Time)) })
	return changes[:min(len(changes), maxChanges)]
}

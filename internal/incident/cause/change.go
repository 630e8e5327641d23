package cause

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/sessions/artifacts"
)

const (
	// blameWindow is how long before the symptoms a change may be and still be blamed.
	blameWindow = 3 * time.Hour
	// promptly is how soon after a restart the symptoms follow, if the restart brought them.
	promptly = 5 * time.Minute
	// skew allows for the clocks of two machines, and for times cut to the second.
	skew = 10 * time.Second
)

// A Blame holds a change responsible for a service's symptoms.
type Blame struct {
	Change  anomaly.Change `json:"change"`
	Service string         `json:"service"`
	// Symptoms is the latest time at which they can have begun.
	Symptoms time.Time `json:"symptoms"`
	// Restart is the start of the service's process that shipped a commit, if one was seen.
	Restart *anomaly.Start `json:"restart,omitempty"`

	weight float64
}

// blame returns the last change that can have given the hypothesis's subject its fault.
// A deployment is preferred to a commit.
func (s *system) blame(h *Hypothesis) (found *Blame) {
	shown := h.Shows[0]
	for _, change := range s.Changes {
		b, why := s.judge(change, h.component, s.symptomsBy(h), shown.Series != nil && shown.Series.Growing)
		rollout := change.Remedy != nil // which changed the pods, and nothing else
		if why.Text == "" && !shown.Old() && (!rollout || !OutsidePods(shown.Sign)) && (found == nil || found.Change.Commit || !change.Commit) {
			found = &b
		}
	}
	return found
}

// OutsidePods reports whether a sign is of a mistake that a rollback of the pods would leave as it is.
func OutsidePods(s anomaly.Sign) bool {
	return slices.Contains([]fault.Kind{fault.SelectorMismatch, fault.PortMismatch, fault.MissingService, fault.ScaledToZero}, fault.Kind(s.Kind))
}

// symptomsBy is the latest time at which the symptoms of a hypothesis can have begun.
func (s *system) symptomsBy(h *Hypothesis) time.Time {
	by := h.Shows[0].OnsetBy
	// A page may be of an earlier alert in the same group, so a series that shows the onset outranks it.
	if by.IsZero() || !s.Start.IsZero() && s.Start.Before(by) && !h.Shows[0].Onset.After(s.Start) {
		return s.Start
	}
	return by
}

// judge holds a change against a component's symptoms. If it cannot be blamed, why is a
// clause that says so. gradual is set for a fault that takes time to show.
func (s *system) judge(change anomaly.Change, c *component, symptoms time.Time, gradual bool) (b Blame, why artifacts.Claim) {
	b = Blame{Change: change, Service: c.name, Symptoms: symptoms, weight: possibly}
	restart, running := s.startsAround(c, change.Time, symptoms)
	switch {
	case !Shipped(change):
		why.Text = "it did not reach production"
	case change.Inert:
		why.Text = "it changed only documents, tests or comments"
	case !s.touches(change, c, restart != nil && symptoms.Sub(restart.Time) <= promptly):
		why.Text = "nothing shows that it touched the paged service or one that it depends on"
	case symptoms.IsZero():
		why.Text = "it is not known when the symptoms began"
	case change.Time.After(symptoms):
		why.Text = "it came after the symptoms began"
	case change.Commit && restart != nil && (gradual || symptoms.Sub(restart.Time) <= promptly):
		b.Restart, b.weight = restart, surely
	case change.Commit && restart != nil:
		why = artifacts.Cited(fmt.Sprintf("%s ran well with it for %s", c.name, Span(symptoms.Sub(restart.Time))), restart.Evidence)
	case change.Commit && running != nil:
		why = artifacts.Cited(fmt.Sprintf("%s was not restarted between it and the symptoms", c.name), running.Evidence)
	case symptoms.Sub(change.Time) > blameWindow:
		why.Text = "it came " + Span(symptoms.Sub(change.Time)) + " before the symptoms"
	case !change.Commit && symptoms.Sub(change.Time) <= 3*promptly:
		b.weight = surely
	}
	return b, why
}

// startsAround returns a component's last start between a change and the symptoms, and
// its last one before the change, if that source would have shown a later one.
func (s *system) startsAround(c *component, change, symptoms time.Time) (restart, running *anomaly.Start) {
	for i, start := range s.Starts {
		switch {
		case s.find(start.Service) != c || start.Time.After(symptoms.Add(skew)):
		case start.Time.After(change.Add(-skew)) && (restart == nil || start.Time.After(restart.Time)):
			restart = &s.Starts[i]
		case start.Watched && start.Time.Before(change):
			running = &s.Starts[i]
		}
	}
	return restart, running
}

// touches reports whether a change was made to a component. A commit that is in no
// service's folder, such as one to a shared library, is of whichever restarted with it.
func (s *system) touches(change anomaly.Change, c *component, restarted bool) bool {
	if change.Service != "" {
		return s.find(change.Service) == c
	}
	owned := slices.ContainsFunc(change.Areas, func(area string) bool { return s.find(area) != nil })
	return slices.ContainsFunc(change.Areas, func(area string) bool { return s.find(area) == c }) ||
		!owned && (Mentions(change.Summary, c.name) || restarted && change.Diff != "")
}

// Touches reports whether a change names a service, by its record, its folders or its summary.
func Touches(c anomaly.Change, service string) bool {
	if c.Service != "" {
		return text.Fold(c.Service) == text.Fold(service)
	}
	return slices.ContainsFunc(c.Areas, func(area string) bool { return text.Fold(area) == text.Fold(service) }) || Mentions(c.Summary, service)
}

// Shipped reports whether a change's record lets it have reached production.
func Shipped(c anomaly.Change) bool {
	return !anomaly.Says(c.Environment, "staging stage dev development test testing qa uat sandbox preview preprod") &&
		!anomaly.Says(c.Status, "queued pending planned scheduled cancelled canceled skipped")
}

// Acquit says why a change is not blamed, and which service it was made to, if that is known.
func (r Ranking) Acquit(change anomaly.Change) (service string, why artifacts.Claim) {
	s, symptoms := r.system, r.system.Start
	c := &component{}
	if i := slices.IndexFunc(s.components, func(c *component) bool { return s.touches(change, c, false) }); i >= 0 {
		c = s.components[i]
	}
	prime := r.Prime()
	if prime != nil && (symptoms.IsZero() || prime.component == c) {
		symptoms = s.symptomsBy(prime)
	}
	switch _, why = s.judge(change, c, symptoms, false); {
	case why.Text != "":
	case !r.Concerns(c.name) && (prime == nil || prime.component != c):
		why.Text = "nothing shows that it touched the paged service or one that it depends on"
	case c.whollyHealthy:
		why = artifacts.Cited("that service's metrics stayed at their baseline", c.healthEvidence)
	case prime != nil && prime.component != c:
		why.Text = "the evidence points to " + prime.Subject
	default:
		why.Text = "nothing in the evidence bears it out"
	}
	return c.name, why
}

// Recorded blames a change on its record alone, or returns nil.
func (r Ranking) Recorded(change anomaly.Change, service string) *Blame {
	c := r.system.find(service)
	if c == nil {
		c = r.system.named(service)
	}
	if b, why := r.system.judge(change, c, r.system.Start, false); why.Text == "" {
		return &b
	}
	return nil
}

// Mentions reports whether a text holds a name as whole words.
func Mentions(text, name string) bool {
	spaced := func(s string) string { return " " + strings.Join(anomaly.Words(s), " ") + " " }
	return name != "" && strings.Contains(spaced(text), spaced(name))
}

// Span says roughly how long a time is.
func Span(d time.Duration) string {
	switch d = d.Abs(); {
	case d < time.Minute:
		return "less than a minute"
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f h", d.Hours())
}

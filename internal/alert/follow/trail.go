package follow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	// heldSteps bounds the steps of all trails while they are read. Half is kept for notable ones.
	heldSteps = 20_000
	// foldWindow is the longest pause within one step.
	foldWindow = time.Hour
	// sameCommand is how far apart two logs, such as sudo's and auditd's, may put one command.
	sameCommand = 2 * time.Second
	maxDetail   = 120
)

// A trail is a [Trail] that is still being read.
type trail struct {
	Trail
	into     *trail // the trail that it was merged into
	last     time.Time
	accounts map[string]bool
	budget   *int
	open     map[fold]*Step
	// latest is the last command, and latestStep its step.
	latest     *Event
	latestStep *Step
}

// A fold is what the events of one step have in common.
type fold struct {
	Stage
	Type
	Purpose
	activity, rule, from, host, user, peer string
}

func (t *trail) root() *trail {
	for t != nil && t.into != nil {
		t = t.into
	}
	return t
}

// merge joins two trails that have turned out to be one actor's. Either may be nil.
func (t *trail) merge(other *trail) *trail {
	if t == nil || other == nil || t == other {
		return cmp.Or(t, other)
	}
	t.Steps, t.Lines, t.Inside = append(t.Steps, other.Steps...), append(t.Lines, other.Lines...), append(t.Inside, other.Inside...)
	t.Indicators, t.Omitted = append(t.Indicators, other.Indicators...), t.Omitted+other.Omitted
	if other.Severity.Rank() > t.Severity.Rank() {
		t.Severity = other.Severity
	}
	if other.last.After(t.last) {
		t.last = other.last
	}
	for name := range other.accounts {
		t.accounts[name] = true
	}
	other.into = t
	return t
}

// claim makes a lead's line part of the trail.
func (t *trail) claim(e *Event, lead *Lead) {
	if lead == nil {
		return
	}
	if t.Lines = append(t.Lines, e.Source); lead.Severity.Rank() > t.Severity.Rank() {
		t.Severity = lead.Severity
	}
}

func (t *trail) indicate(value string, e *Event) {
	if len(t.Indicators) >= 2*maxIndicators || slices.ContainsFunc(t.Indicators, func(i digest.Indicator) bool { return i.Value == value }) {
		return
	}
	if i, err := indicator.Parse(value); err == nil && outside(value) {
		t.Indicators = append(t.Indicators, digest.Indicator{Type: string(i.Type), Value: i.Value, Role: digest.Actor, Quote: e.quote()})
	}
}

// record adds an event to the step that it continues, or else as a new step. It returns
// that step, or nil if there was no room.
func (t *trail) record(s Step, e *Event) *Step {
	t.last = e.Time
	if t.repeats(&s, e) {
		return t.latestStep
	}
	like := fold{s.Stage, s.Type, s.Purpose, string(s.Activity), s.Rule, s.From, s.Host, s.User, s.Peer}
	if s.Activity != "" { // a lead quotes only some of its lines
		like.rule = ""
	}
	step := t.open[like]
	if step == nil || e.Time.Sub(step.last) > foldWindow && s.Type != Attempt { // whose count is its lead's
		if *t.budget >= heldSteps || *t.budget >= heldSteps/2 && s.weight() == 0 {
			t.Omitted++
			return nil
		}
		if s.weight() > 0 { // what comes after it is told after it, but for logins and requests that only repeat
			for earlier := range t.open {
				if earlier.Type == Command || earlier.Type == Action {
					delete(t.open, earlier)
				}
			}
		}
		*t.budget++
		step, s.Time, s.Cloud = &s, e.Time.Truncate(time.Second), e.Realm == Cloud
		t.open[like], t.Steps = step, append(t.Steps, step)
	}
	if step.add(e); e.Type == Command && s.Type == Command {
		t.latest, t.latestStep = e, step
	}
	return step
}

// repeats reports a command that another line has just told of, and keeps what only this line says.
func (t *trail) repeats(s *Step, e *Event) bool {
	if s.Type != Command || t.latest == nil || e.Time.Sub(t.latest.Time) > sameCommand || bareCommand(e.Detail) != bareCommand(t.latest.Detail) || s.Host != t.latestStep.Host {
		return false
	}
	if t.latestStep.Count == 1 {
		t.latestStep.RunAs = cmp.Or(t.latestStep.RunAs, s.RunAs)
		if s.weight() > t.latestStep.weight() {
			t.latestStep.Stage, t.latestStep.Purpose, t.latestStep.Rule = s.Stage, s.Purpose, s.Rule
		}
	}
	return true
}

func (s *Step) add(e *Event) {
	sample := func(samples []string, value string) []string {
		if value == "" || len(samples) == maxSamples || slices.Contains(samples, value) {
			return samples
		}
		return append(samples, value)
	}
	if s.Count, s.last = s.Count+1, e.Time; e.Failed && s.Type != Login {
		s.Failed++
	}
	if len(s.Quotes) < maxSamples {
		s.Quotes = append(s.Quotes, e.quote())
	}
	if s.Type != Login {
		s.Details = sample(s.Details, e.Detail)
	}
	if s.Type == Action {
		s.Targets = sample(s.Targets, e.Target)
	}
}

// weight says which steps to keep when there is no room for all. It is 0 for routine ones.
func (s *Step) weight() int {
	switch {
	case s.Rule != "" || s.Stage == Loss || s.Link == PlantedAccount:
		return 2
	case s.Purpose != "" || s.Stage != Execution && s.Stage != Discovery && s.Stage != Probing:
		return 1
	}
	return 0
}

func (s *Step) mask() {
	for _, value := range []*string{&s.From, &s.Host, &s.Peer, &s.User, &s.RunAs} {
		*value = masked(*value)
	}
	for _, samples := range [][]string{s.Details, s.Targets} {
		for i := range samples {
			samples[i] = text.Clip(text.Line(masked(samples[i])), maxDetail)
		}
	}
	for i := range s.Quotes {
		s.Quotes[i].Text = masked(s.Quotes[i].Text)
	}
}

// finish keeps what there is room for: the first step, the first of each stage, and then
// the weightiest. It drops the indicators under the victim's own domains.
func (t *trail) finish(own map[string]bool) Trail {
	done := t.Trail
	byTime := func(a, b *Step) int { return a.Time.Compare(b.Time) }
	slices.SortStableFunc(done.Steps, byTime)
	if len(done.Steps) > maxSteps {
		rank, seen := map[*Step]int{}, map[Stage]bool{}
		for _, s := range done.Steps {
			if rank[s] = s.weight(); !seen[s.Stage] {
				rank[s], seen[s.Stage] = 3, true
			}
		}
		ranked := slices.SortedStableFunc(slices.Values(done.Steps), func(a, b *Step) int { return rank[b] - rank[a] })
		done.Omitted += len(done.Steps) - maxSteps
		done.Steps = slices.DeleteFunc(done.Steps, func(s *Step) bool { return !slices.Contains(ranked[:maxSteps], s) })
	}
	for _, s := range done.Steps {
		s.mask()
	}
	done.Indicators = nil
	for _, i := range t.Indicators {
		host := indicator.HostOf(i.Type, i.Value)
		told := slices.ContainsFunc(done.Indicators, func(other digest.Indicator) bool { return other.Value == i.Value })
		if !told && !own[indicator.Registrable(strings.ToLower(host))] && !slices.Contains(t.Inside, host) && len(done.Indicators) < maxIndicators {
			i.Quote.Text = masked(i.Quote.Text)
			done.Indicators = append(done.Indicators, i)
		}
	}
	return done
}

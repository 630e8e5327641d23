package runtime

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Suppressor applies the operator's suppressions for one step, and counts what they
// suppress. Ask it before something is weighed, so that what it suppresses sets no
// verdict. It belongs to one goroutine.
type Suppressor struct {
	rules  []transcripts.Suppression
	began  time.Time
	report artifacts.Report
}

// Suppressor returns the suppressions as they stood when the session began.
func (s *Scope) Suppressor() *Suppressor {
	return &Suppressor{rules: s.attempt.state.Start.Settings.Suppressions, began: s.Started()}
}

// Suppresses reports whether a signal about any of the entities is known noise.
func (q *Suppressor) Suppresses(signal string, entities ...string) bool {
	for _, rule := range q.rules {
		if rule.Signal != "*" && rule.Signal != signal || !slices.ContainsFunc(entities, func(e string) bool { return covers(rule.Entity, e) }) {
			continue
		}
		if !q.began.Before(rule.Expires) {
			lapsed := fmt.Sprintf("The suppression of %s for %s expired on %s, and was not applied.", rule.Signal, rule.Entity, rule.Expires.Format(time.DateOnly))
			q.report = q.report.Merge(artifacts.Report{Assumptions: []string{lapsed}})
			continue
		}
		i := slices.IndexFunc(q.report.Suppressed, func(s artifacts.Suppressed) bool { return s.Signal == signal && s.Entity == rule.Entity })
		if i < 0 {
			i = len(q.report.Suppressed)
			q.report.Suppressed = append(q.report.Suppressed, artifacts.Suppressed{Signal: signal, Entity: rule.Entity, Reason: rule.Reason, Expires: rule.Expires})
		}
		q.report.Suppressed[i].Count++
		return true
	}
	return false
}

// Report returns what the step must merge into its own report.
func (q *Suppressor) Report() artifacts.Report { return q.report }

// covers reports whether a suppression's entity is, or is a range that holds, a value.
func covers(entity, value string) bool {
	if prefix, err := netip.ParsePrefix(entity); err == nil {
		addr, err := netip.ParseAddr(value)
		return err == nil && prefix.Contains(addr)
	}
	return value != "" && strings.EqualFold(entity, value)
}

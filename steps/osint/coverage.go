package osint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/osint/internal/calls"
)

// report says what was asked, what was not, and why the collection ended.
func (c *collector) report(model *artifacts.ModelUse) artifacts.Report {
	survey := artifacts.Survey{Authority: c.Authority, FinishReason: c.finishReason(model)}
	var checks, cut []artifacts.Check
	subjects := map[artifacts.Check][]string{}
	for _, a := range c.answers {
		check := a.check()
		if check.State == artifacts.Skipped && a.tool == calls.InternetDB.Name {
			check = some(calls.InternetDB, "further addresses", check.Reason)
		} else if a.byModel {
			check.Name += ": " + a.subject
		}
		if !a.byModel || a.err == nil { // the runtime reports a model's question that failed
			if subjects[check] == nil {
				checks = append(checks, check)
			}
			subjects[check] = append(subjects[check], a.subject)
		}
		if a.Omitted > 0 && a.tool != calls.Resolve.Name {
			cut = append(cut, artifacts.Check{Name: a.tool, State: artifacts.Skipped, Reason: fmt.Sprintf("%d or more records of %s are past the limit", a.Omitted, a.subject)})
		}
		if !errors.Is(a.err, errBudget) {
			move := artifacts.Move{Tool: a.tool, Subject: a.subject, ChosenBy: "policy", State: check.State, Rows: len(a.Records)}
			if a.byModel {
				move.ChosenBy = "model"
			}
			survey.Trace = append(survey.Trace, move)
		}
	}
	for i, check := range checks {
		if about := subjects[check]; len(about) > 1 || about[0] != c.Domain && !strings.HasSuffix(check.Name, about[0]) {
			checks[i].Reason += " (" + text.Some(about, 3) + ")"
		}
	}
	for _, r := range c.records() {
		survey.Table = append(survey.Table, r.Evidence)
	}
	unchecked, gaps := c.unchecked()
	checks = slices.Concat(checks, cut, gaps, c.unfed())
	if unread := c.records().of(record.UnreadSPF); len(unread) > 0 {
		checks = append(checks, artifacts.Check{Name: "SPF includes", State: artifacts.Skipped, Reason: "the DNS gave no answer for " + text.Some(unread.data(), 3)})
	}
	if v6 := c.records().of(record.AAAA).addresses(c.Domain); len(v6) > 0 {
		checks = append(checks, artifacts.Check{Name: "IPv6 services", State: artifacts.Skipped, Reason: "InternetDB knows only IPv4 addresses (" + text.Some(v6, 3) + ")"})
	}
	return artifacts.Report{Survey: &survey, Coverage: checks, Facts: []artifacts.Fact{{Name: "hosts_unchecked", Value: fmt.Sprint(unchecked)}}}
}

// some is the gap of a source that was not asked all that it might have been.
func some(source calls.Source, which, why string) artifacts.Check {
	return artifacts.Check{Name: source.Name + ": " + which, State: artifacts.Skipped, Reason: why}
}

// unchecked counts the names that were given or found, and not resolved.
func (c *collector) unchecked() (int, []artifacts.Check) {
	hosts, withheld := c.hosts()
	resolved, _ := c.answerOf(calls.Resolve, c.Domain)
	n := len(withheld) + len(hosts)
	if resolved.err == nil {
		n -= resolved.hosts - resolved.Omitted
	}
	if n == 0 {
		return 0, nil
	}
	why := fmt.Sprintf("%d of %s went unchecked", n, text.Count(len(hosts)+len(withheld), "name"))
	if len(withheld) > 0 {
		why += "; these are outside the domain, or your own: " + text.Some(withheld, 3)
	}
	return n, []artifacts.Check{some(calls.Resolve, "further names", why)}
}

// unfed says where a pivot may lack a name or an address, because the source that
// would have given it did not answer in full.
func (c *collector) unfed() (checks []artifacts.Check) {
	lacking := func(sources ...calls.Source) (names []string) {
		for _, source := range sources {
			if a, asked := c.answerOf(source, c.Domain); asked && (a.err != nil || len(a.Gaps) > 0 || a.Omitted > 0) {
				names = append(names, source.Name)
			}
		}
		return names
	}
	if len(c.records()) == 0 {
		return []artifacts.Check{{Name: calls.Resolve.Name, State: artifacts.Skipped, Reason: nothingFound}, {Name: calls.InternetDB.Name, State: artifacts.Skipped, Reason: nothingFound}}
	}
	const why = "those known only to %s may be missing"
	if names := lacking(calls.Certificates, calls.PassiveDNS, calls.Wayback); len(names) > 0 {
		checks = append(checks, some(calls.Resolve, "unknown names", fmt.Sprintf(why, text.List(names))))
	}
	if names := lacking(calls.Records, calls.Certificates, calls.PassiveDNS, calls.Wayback, calls.Resolve); len(names) > 0 {
		checks = append(checks, some(calls.InternetDB, "unknown addresses", fmt.Sprintf(why, text.List(names))))
	}
	return checks
}

const nothingFound = "no source gave a name or an address to follow"

// unasked counts the sources that the budget kept from some question.
func (c *collector) unasked() int {
	cut := map[string]bool{}
	for _, a := range c.answers {
		if errors.Is(a.err, errBudget) {
			cut[a.tool] = true
		}
	}
	return len(cut)
}

func (a answer) check() artifacts.Check {
	check := artifacts.Check{Name: a.tool, State: artifacts.Found, Reason: "it has records"}
	switch {
	case errors.Is(a.err, errBudget):
		check.State, check.Reason = artifacts.Skipped, a.err.Error()
	case a.err != nil:
		check = runtime.Gap(a.tool, a.err)
	case len(a.Gaps) > 0:
		check.State, check.Reason = artifacts.Failed, "it answered only in part: "+strings.Join(a.Gaps[:min(len(a.Gaps), 3)], "; ")
	case len(records(a.Records).of(record.Nothing, record.NoName)) == len(a.Records):
		check.State, check.Reason = artifacts.Clean, "it has no record"
	}
	return check
}

// finishReason counts a source as covered only if it answered. One that has no
// key, or was switched off, was not there to cover.
func (c *collector) finishReason(model *artifacts.ModelUse) artifacts.FinishReason {
	ended := func(states ...artifacts.CheckState) bool {
		return slices.ContainsFunc(c.answers, func(a answer) bool { return slices.Contains(states, a.check().State) })
	}
	switch {
	case c.unasked() > 0, model != nil && model.FinishReason == artifacts.BudgetExhausted:
		return artifacts.BudgetExhausted
	case ended(artifacts.Failed) || !ended(artifacts.Found, artifacts.Clean):
		return artifacts.AgentStopped
	}
	return artifacts.CoveredAllTools
}

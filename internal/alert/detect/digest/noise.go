package digest

import (
	"fmt"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// A rule's level is its author's guess for all networks. Where a rule that is not yet
// stable matches again and again, it more likely describes what is usual in this one.
const (
	fewestRecords = 30 // fewer are an extract, in which any match is common
	repeated      = 3
	frequent      = 10
	commonShare   = 100 // one record in so many
	routineSpan   = 48 * time.Hour
)

// ruleUse is all the matches of one rule in a case.
type ruleUse struct {
	count       int
	first, last time.Time
}

// lowerNoisy takes one level off the groups of noisy rules, and says why.
func lowerNoisy(groups []Group, records int) {
	uses := map[string]ruleUse{}
	for _, g := range groups {
		u := uses[g.Rule.ID]
		uses[g.Rule.ID] = ruleUse{u.count + g.Count, earlier(u.first, g.First), later(u.last, g.Last)}
	}
	lower := map[artifacts.Severity]artifacts.Severity{artifacts.Critical: artifacts.High, artifacts.High: artifacts.Medium, artifacts.Medium: artifacts.Low}
	for i, g := range groups {
		u := uses[g.Rule.ID]
		if level, ok := lower[g.Rule.Level]; ok && u.noisy(g.Rule, records) {
			groups[i].Rule.Level = level
			groups[i].Lowered = fmt.Sprintf("It is lowered from %s: the rule's status is %s, and it matches %d of the case's %d records.", g.Rule.Level, g.Rule.Status, u.count, records)
		}
	}
}

func (u ruleUse) noisy(r Rule, records int) bool {
	if r.BuiltIn || r.Status != "test" && r.Status != "experimental" || records < fewestRecords || u.count < repeated {
		return false
	}
	routine := u.last.Sub(u.first) > routineSpan
	if r.Level == artifacts.Medium { // lowering it takes it out of the verdict
		return routine && u.count >= frequent
	}
	return routine || r.Status == "experimental" || u.count*commonShare >= records
}

package detect

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// An all-clear needs records that were understood, and rules that apply to them.
// This file counts both.

// learned is what searching a record showed of its meaning.
type learned struct {
	matched bool // a rule or a blocklist matched it
	attempt bool // it is a login or a wrong password
	unclear bool // it may be one, but cannot be counted
	partial bool // it holds several sign-ins, of which one was counted
	undated bool // it is a wrong password with a date that cannot be read
}

// A ruleSet is the rules that apply to some records of a chunk.
type ruleSet struct {
	scope sigma.Scope
	// general is set if the rules that name no log source apply too. They read a
	// request, a command or prose, and know nothing of other structured records.
	general bool
	signIn  bool
	kinds   []activity.Kind // those that the records' source has a table of
	records int
}

// has reports whether a rule of the set's scope can match its records.
func (set *ruleSet) has(r *sigma.Rule, kindsOfRule func() []activity.Kind) bool {
	if r.Source != (sigma.Source{}) {
		return true
	}
	if kinds := kindsOfRule(); len(kinds) > 0 {
		return slices.ContainsFunc(kinds, func(k activity.Kind) bool { return slices.Contains(set.kinds, k) || k == activity.SignIn && set.signIn })
	}
	return set.general
}

// kindsOf returns the kinds of activity that a rule asks for.
func kindsOf(r *sigma.Rule) []activity.Kind {
	literals := r.Literals()
	return slices.DeleteFunc(activity.Kinds(), func(k activity.Kind) bool { return !slices.Contains(literals, string(k)) })
}

// countMeaning counts the current record as understood or not, once it has been searched.
func (w *worker) countMeaning(c *recordCounts) {
	v := &w.view
	if w.learned.partial && !v.Cut {
		c.lines.Cut++
	}
	if w.learned.undated {
		c.lines.Undated++
	}
	switch {
	case (v.Unclear || w.learned.unclear) && !w.learned.attempt:
		c.lines.Unclear++
		c.lines.Unknown++
		if len(v.OutcomeWord) > 0 {
			c.addWord(clip(borrow(v.OutcomeWord), 0, 40))
		}
		return
	case v.Understood || w.learned.attempt || v.fromSecurityProduct():
		c.lines.Understood++
	case !w.learned.matched && !onlyIndicators(borrow(v.Raw)):
		c.lines.Unknown++
		return
	}
	set := ruleSet{scope: w.matcher.Scope(), general: v.Result == "" && (w.learned.matched || !v.isStructured()), signIn: w.learned.attempt || v.Auth.Kind != ""}
	for i := range w.ruleSets {
		if known := &w.ruleSets[i]; known.scope == set.scope && known.general == set.general && known.signIn == set.signIn {
			known.records++
			return
		}
	}
	set.records, set.kinds = 1, v.classifier.Kinds(v.Source)
	w.ruleSets = append(w.ruleSets, set)
}

// countRules notes which rules applied to the chunk that has just been searched.
func (w *worker) countRules(c *recordCounts) {
	for _, set := range w.ruleSets {
		rules := slices.DeleteFunc(set.scope.Rules(), func(r *sigma.Rule) bool { return !set.has(r, w.rules[r.Index].kinds) })
		for _, r := range rules {
			c.addRule(r.Index)
		}
		if set.signIn {
			for i := range signInRules {
				c.addRule(len(w.rules) + i)
			}
		} else if len(rules) == 0 {
			c.lines.WithoutRules += set.records
		}
	}
	w.ruleSets = w.ruleSets[:0]
}

// isStructured reports a record whose meaning is in its fields, and not in a
// request, a command or a sentence.
func (v *view) isStructured() bool {
	return v.shape == loose && (v.Format == logs.JSON || v.Format == logs.CSV || v.Format == logs.KeyValue) && v.Source.Category == ""
}

// onlyIndicators reports a line of a list: addresses, names, URLs or hashes, which
// a comment may follow.
func onlyIndicators(line string) bool {
	found := false
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r <= ' ' || r == ',' || r == ';' || r == '"' }) {
		if word[0] == '#' {
			break
		}
		if len(word) < 32 && !strings.ContainsAny(word, ".:") { // turns most lines away at little cost
			return false
		}
		if _, err := indicator.Parse(word); err != nil {
			return false
		}
		found = true
	}
	return found
}

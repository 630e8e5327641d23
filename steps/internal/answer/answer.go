// Package answer is the step that answers a question about a finished case.
//
// It needs no model. It finds the services, hosts, users, addresses and times that
// the question names, and says what the case knows of each. A model may then read
// further and put that into prose, which must pass the claim check like any other.
package answer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Knowledge is what an investigation can say beyond its report.
type Knowledge struct {
	// Names are the things that the case knows of.
	Names []string
	// About says what is known of one of them. If it says anything, the report is not searched for that name.
	About func(name string) []artifacts.Claim
	// Facts are searched beside the report.
	Facts []artifacts.Claim
	// Search, unless nil, looks in the case's inputs for words that no claim holds. What it
	// found stands even with an error, which says that it could not look everywhere.
	Search func(words []string) (map[string]artifacts.Claim, error)
	// Pivots are the further reads that a model may make.
	Pivots []runtime.Pivot
}

// Bounds on one answer.
const (
	maxSubjects = 5
	maxClaims   = 8 // about each
)

// reply has what is known as its report's background, and what is not as its open questions.
type reply struct {
	Report artifacts.Report `json:"report"`
}

// Step returns the step. know may be nil.
func Step(know func(*runtime.Scope) Knowledge) runtime.Step {
	return runtime.NewStep(transcripts.AnswerStep, func(s *runtime.Scope) (reply, error) {
		asked, c := s.Question(), newCase(s)
		if know != nil && !asked.ReportOnly {
			c.Knowledge = know(s)
		}
		claims, unknown := c.answer(asked.Text)
		var unsearched error
		if c.Search != nil && len(unknown.words) > 0 {
			var found map[string]artifacts.Claim
			found, unsearched = c.Search(unknown.words)
			unknown.words = slices.DeleteFunc(unknown.words, func(word string) bool {
				claims = append(claims, found[word])
				return found[word].Text != ""
			})
			claims = distinct(claims)
		}

		model := s.Advisor()
		story := runtime.Story{Verdict: *c.report.Verdict, Known: claims, Names: c.names()}
		if len(claims) == 0 {
			story.Known = c.gist()
		}
		story.Learned = model.Explore(story.Known, c.Pivots...)
		model.Narrate(story)

		r := model.Report()
		r.Background = distinct(slices.Concat(claims, story.Learned))
		silent := len(r.Background) == 0 && (r.Narrative == nil || len(r.Narrative.Claims) == 0)
		if named := unknown.named(silent); silent || len(named) > 0 {
			r.Questions = []string{c.lacking(named, know != nil && asked.ReportOnly)}
		}
		if unsearched != nil {
			r.Coverage = append(r.Coverage, runtime.Gap("search of the logs", unsearched))
		}
		return reply{Report: r}, nil
	})
}

// unknowns are the parts of a question that the case says nothing of.
type unknowns struct {
	words, times []string
	// plain says that the words do not look like names, though one of them may be.
	plain bool
}

// named lists those that an answer should name. silent says that it has nothing else to say.
func (u unknowns) named(silent bool) []string {
	if u.plain && (!silent || len(u.words) > 1) {
		return nil
	}
	return slices.Concat(u.words, u.times)
}

// answer returns what the case's report knows.
func (c caseFile) answer(question string) (claims []artifacts.Claim, unknown unknowns) {
	q := parse(question, c.names())
	add := func(found []artifacts.Claim) bool {
		claims = append(claims, found[:min(len(found), maxClaims)]...)
		return len(found) > 0
	}
	for _, name := range q.names[:min(len(q.names), maxSubjects)] {
		if !add(c.about(name)) {
			unknown.words = append(unknown.words, name)
		}
	}
	for _, at := range q.clocks[:min(len(q.clocks), maxSubjects)] {
		if !add(c.around(at)) {
			unknown.times = append(unknown.times, "the minutes around "+at.String())
		}
	}
	switch {
	case len(q.names)+len(q.clocks) > 0:
	case len(q.topics) == 0:
		_ = add(c.part(q.part)) || add(c.gist())
	case !add(c.mentioning(q.topics)):
		unknown.words, unknown.plain = q.topics[:min(len(q.topics), maxSubjects)], true
	}
	return distinct(claims), unknown
}

// lacking says that the case cannot answer, and what to add. unread is set if the case
// may know more than this build could read.
func (c caseFile) lacking(unknown []string, unread bool) string {
	subject := "that"
	if len(unknown) > 0 {
		subject = text.List(unknown)
	}
	if unread {
		return fmt.Sprintf("The report says nothing of %s. Another version of casebook made this case, so only its report was searched. "+
			"To search all its evidence, run casebook fork on it and ask the new case.", subject)
	}
	said := fmt.Sprintf("The case has no evidence on %s. Add logs or other files that cover it.", subject)
	var gaps []string
	for _, check := range c.report.Checks(artifacts.Failed, artifacts.Skipped) {
		gaps = append(gaps, strings.TrimPrefix(check.Name, "the "))
	}
	if len(gaps) > 0 {
		said += " Not checked so far: " + text.Some(gaps, 4) + "."
	}
	return said
}

func distinct(claims []artifacts.Claim) (kept []artifacts.Claim) {
	for _, claim := range claims {
		if len(claim.Evidence) > 0 && !slices.ContainsFunc(kept, func(k artifacts.Claim) bool { return k.Text == claim.Text }) {
			kept = append(kept, claim)
		}
	}
	return kept
}

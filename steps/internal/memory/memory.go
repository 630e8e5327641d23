// Package memory lets an investigation say where its subjects were seen before.
//
// A step calls [Recall] once the verdict is settled, so that no sighting can sway
// it. Package tools answers the question.
package memory

import (
	"errors"
	"slices"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// maxSubjects bounds one question.
const maxSubjects = 20

// Question names indicators, hashes and services.
type Question struct {
	Subjects []string `json:"subjects,omitempty"`
	// Triggers are this case's, the gravest first. A closed case that shares one is a precedent.
	Triggers []artifacts.Trigger `json:"triggers,omitempty"`
	// Symptoms says that the triggers are the symptoms of one fault. A precedent must
	// then share the first, and at least half of each case's.
	Symptoms bool `json:"symptoms,omitempty"`
}

// Answer has a sighting for each of a few other cases that name a subject.
type Answer struct {
	Sightings []artifacts.Claim `json:"sightings,omitempty"`
	// Precedents say how the closed cases most like this one ended.
	Precedents []artifacts.Claim `json:"precedents,omitempty"`
	// Partial says that some of the store's cases were not searched.
	Partial bool `json:"partial,omitempty"`
}

// SeenBefore searches the other sessions of the store.
var SeenBefore = runtime.Tool[Question, Answer]{
	Name: "seen_before", Description: "Finds other cases in the store with the same indicator, hash or service.", Reach: runtime.Local,
}

// Recall returns a step's report with precedents and sightings added. With
// none it adds nothing, unless the search fell short.
func Recall(s *runtime.Scope, r artifacts.Report) artifacts.Report {
	whole := s.Report().Merge(r)
	triggers := whole.Triggers()
	asked := Question{
		Subjects: subjects(whole), Triggers: triggers[:min(len(triggers), maxSubjects)],
		Symptoms: whole.Verdict != nil && whole.Verdict.Suspects != nil,
	}
	if len(asked.Subjects)+len(asked.Triggers) == 0 {
		return r
	}
	answer, err := SeenBefore.Call(s, asked)
	r.Background = slices.Concat(r.Background, answer.Sightings)
	r.Precedents = slices.Concat(r.Precedents, answer.Precedents)

	// It is skipped and not failed, since the verdict does not rest on it.
	gap := artifacts.Check{Name: SeenBefore.Name, State: artifacts.Skipped}
	switch failure, ok := errors.AsType[*transcripts.Failure](err); {
	case ok && failure.Code == transcripts.CodeDenied: // the operator wants no memory
		return r
	case err != nil:
		gap.Reason = "earlier cases could not be searched: " + err.Error()
	case answer.Partial:
		gap.Reason = "some earlier cases are not in the index yet; casebook list brings it up to date"
	default:
		return r
	}
	return r.Merge(artifacts.Report{Coverage: []artifacts.Check{gap}})
}

// subjects picks what a case is about, the weightiest first.
func subjects(r artifacts.Report) []string {
	var all []string
	indicators := r.Indicators
	if v := r.Verdict; v != nil {
		if !v.Abstained && len(v.Suspects) > 0 {
			all = append(all, v.Suspects[0].Service)
		}
		if v.IOCs != nil { // the rest of a file's are mere strings, which ordinary files share
			indicators = v.IOCs
		}
	}
	all = append(all, r.Fact("service"), r.Fact("sha256"))
	for _, i := range indicators {
		all = append(all, i.Value)
	}
	var picked []string
	for _, subject := range all {
		if subject != "" && len(picked) < maxSubjects && !slices.Contains(picked, subject) {
			picked = append(picked, subject)
		}
	}
	return picked
}

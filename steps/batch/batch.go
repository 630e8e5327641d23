// Package batch investigates many things of one kind, each in a session of its
// own. The batch is a session too, so an interrupted one resumes by its id.
package batch

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Kind names this investigation.
const Kind = "batch"

// MaxEntries is the most that one batch takes.
const MaxEntries = 50_000

// Define returns the investigation, which may open sessions of the given kinds.
func Define(kinds ...string) runtime.Investigation {
	return runtime.Investigation{
		Kind: Kind, Revision: 2, Input: Input{}, Steps: []runtime.Step{runtime.NewStep("items", investigate)}, Children: kinds,
		EarnsAllClear: true,
	}
}

// Input is what a batch starts from.
type Input struct {
	// Kind is that of every entry.
	Kind string `json:"kind"`
	// Scale lists that kind's labels, from the one that needs no attention upwards.
	Scale   []string `json:"scale" jsonschema:"minItems=1"`
	Entries []Entry  `json:"entries" jsonschema:"minItems=1"`
	// Parallel, unless 0, is the most entries that run at a time.
	Parallel int `json:"parallel,omitempty" jsonschema:"minimum=0"`
}

// Entry is one thing that was given to a batch. It has an Input, a SameAs or a Problem.
type Entry struct {
	Name   string          `json:"name"`
	SHA256 string          `json:"sha256,omitempty"`
	Title  string          `json:"title,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
	// SameAs is the index of an identical entry, whose session this one shares.
	SameAs *int `json:"same_as,omitempty" jsonschema:"minimum=0"`
	// Problem says why it cannot be investigated. With PassedOver, that is no fault.
	Problem    string `json:"problem,omitempty"`
	PassedOver bool   `json:"passed_over,omitempty"`
}

// tally is how every entry ended.
type tally struct {
	Report artifacts.Report `json:"report"`
}

// outcome is an entry that reached a verdict.
type outcome struct {
	runtime.Child
	name string
	rank int
}

func investigate(s *runtime.Scope) (tally, error) {
	input := runtime.Input[Input](s)
	turns := make(chan struct{}, cmp.Or(input.Parallel, len(input.Entries)))
	ends := runtime.Each(s, input.Entries, func(s *runtime.Scope, e Entry) (end runtime.Answer[runtime.Child]) {
		if e.Input != nil {
			turns <- struct{}{}
			defer func() { <-turns }()
			end.Value, end.Err = runtime.Investigate(s, input.Kind, e.Title, e.Input)
		}
		return end
	})

	var r artifacts.Report
	var finished []outcome
	for i, e := range input.Entries {
		end := ends[i]
		if e.SameAs != nil {
			end = ends[*e.SameAs]
		}
		item, gap := e.ended(end)
		if r.Items = append(r.Items, item); gap.State != "" {
			r.Coverage = append(r.Coverage, gap)
		}
		if item.Session != "" {
			finished = append(finished, outcome{Child: end.Value, name: e.Name, rank: slices.Index(input.Scale, item.Label)})
		}
	}
	slices.SortStableFunc(finished, func(a, b outcome) int {
		return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.Confidence, a.Confidence))
	})
	r.Indicators, r.Examined = indicators(finished), examined(r.Items)
	r.Coverage = append(r.Coverage, skippedWithin(finished)...)
	r.Verdict, r.Findings, r.Recommendation = sum(finished, r.Items), notable(s, finished), recommend(finished)
	return tally{Report: r}, nil
}

// ended returns an entry's row, and its gap in the coverage if it leaves one.
func (e Entry) ended(end runtime.Answer[runtime.Child]) (artifacts.Item, artifacts.Check) {
	item := artifacts.Item{Name: e.Name, SHA256: e.SHA256, Label: failed, Error: e.Problem}
	switch {
	case e.PassedOver:
		item.Label = passedOver
		return item, artifacts.Check{Name: e.Name, State: artifacts.Skipped, Reason: e.Problem}
	case e.Problem != "":
		return item, artifacts.Check{Name: e.Name, State: artifacts.Failed, Reason: e.Problem}
	case end.Err != nil:
		item.Error = end.Err.Error()
		return item, runtime.Gap(e.Name, end.Err)
	}
	item.Session, item.Label, item.Confidence = end.Value.Session, end.Value.Label, end.Value.Confidence
	item.IOCs = end.Value.IOCs
	if end.Value.FailedChecks > 0 {
		return item, artifacts.Check{Name: e.Name, State: artifacts.Failed, Reason: "a check failed; its own handoff says which"}
	}
	return item, artifacts.Check{}
}

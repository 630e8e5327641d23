package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// maxDepth is how many generations may descend from a session: the items of a batch,
// and the cases that each of those opens.
const maxDepth = 2

// Child is a finished session that a step opened.
type Child struct {
	Session      string  `json:"session"`
	Label        string  `json:"label,omitempty"`
	Confidence   float64 `json:"confidence"`
	FailedChecks int     `json:"failed_checks,omitempty"`
	// Skipped names the checks that it skipped.
	Skipped []string `json:"skipped,omitempty"`
	// IOCs are its verdict's. Where a verdict keeps no such list, Indicators are its report's.
	IOCs       []artifacts.Indicator `json:"iocs,omitempty"`
	Indicators []artifacts.Indicator `json:"indicators,omitempty"`
	// Evidence says how it ended.
	Evidence artifacts.EvidenceID `json:"evidence"`
	// Verdict is whole, and the parent may cite all that it cites. A batch does not get
	// it, since its transcript would then repeat thousands of others.
	Verdict *artifacts.Verdict `json:"verdict,omitempty"`
}

type childRequest struct {
	Kind  string          `json:"kind"`
	Title string          `json:"title"`
	Input json.RawMessage `json:"input"`
}

// unfinished is the error of a child that has more to do: it is blocked or locked,
// or the disk failed it. That stops its parent, and does not end the call.
type unfinished struct{ error }

var investigate = Tool[childRequest, Child]{
	Name: "investigate", Description: "Runs another investigation as a session of its own.", Reach: Local,
}

// Investigate runs a session of a kind in the investigation's Children, under the
// parent's settings and skills. It is a call like any other: a resumed parent resumes
// the same session, and opens no second. A child that fails is a failed call. One that
// is blocked stops its parent, which can be resumed once a person has decided.
// A grandchild can open no session.
func Investigate(s *Scope, kind, title string, input any) (Child, error) {
	raw, err := transcripts.Marshal(input)
	if err != nil {
		return Child{}, &transcripts.Failure{Code: transcripts.CodeInvalidArguments, Message: err.Error()}
	}
	return investigate.Call(s, childRequest{Kind: kind, Title: title, Input: raw})
}

// isBatch reports whether it does nothing but wait for its children.
func (inv Investigation) isBatch() bool { return len(inv.Children) > 0 && len(inv.Tools) == 0 }

// family lists the kind of root, and those of its descendants that this program has.
func (rt *Runtime) family(root Investigation) []string {
	kinds := []string{root.Kind}
	for _, inv := range rt.Investigations {
		if slices.Contains(root.Children, inv.Kind) {
			kinds = append(append(kinds, inv.Kind), inv.Children...)
		}
	}
	return slices.DeleteFunc(kinds, func(kind string) bool {
		return !slices.ContainsFunc(rt.Investigations, func(inv Investigation) bool { return inv.Kind == kind })
	})
}

// mayOpen returns the investigation of a kind that this session may have as a child.
func (r *run) mayOpen(kind string) (Investigation, error) {
	if !slices.Contains(r.investigation.Children, kind) {
		return Investigation{}, fmt.Errorf("the %s investigation may not open one of the kind %q", r.investigation.Kind, kind)
	}
	for depth, parent := 1, r.state.Start.Parent; parent != ""; depth++ {
		if depth == maxDepth {
			return Investigation{}, &transcripts.Failure{Code: transcripts.CodeDenied, Message: fmt.Sprintf("cases are nested at most %d deep", maxDepth)}
		}
		above, err := r.Store.Read(parent)
		if err != nil {
			return Investigation{}, err
		}
		parent = above.Start.Parent
	}
	return r.Runtime.investigation(kind)
}

func (r *run) child(ctx context.Context, call *Call, req childRequest) (Child, error) {
	inv, err := r.mayOpen(req.Kind)
	if err == nil {
		err = fits(verifiers.SchemaOf(reflect.TypeOf(inv.Input)), req.Input)
	}
	if err != nil {
		return Child{}, err
	}
	id := sessions.KeyedID(r.state.ID+"/"+call.key, r.state.Started)
	rt := *r.Runtime
	if !r.investigation.isBatch() {
		rt.Delegate = nil // the parent may hold a worker, and must not wait for another
	}
	state, err := rt.start(ctx, inv, id, transcripts.SessionStarted{
		Kind: inv.Kind, Title: req.Title, Steps: inv.stepNames(), Input: req.Input,
		Settings: r.state.Start.Settings, Skills: r.state.Start.Skills, Parent: r.state.ID, Build: r.build(inv),
	})
	if errors.Is(err, sessions.ErrExists) {
		if err = r.Store.SetForeign(id, false); err == nil { // a child is trusted with its parent
			state, err = rt.dispatch(ctx, id, Resumption{RetryFailed: call.Retry}, false)
		}
	}
	if err != nil {
		err = fmt.Errorf("session %s: %w", id, err)
		if _, failure := errors.AsType[*transcripts.Failure](err); !failure || state.Status != sessions.Failed {
			err = unfinished{err}
		}
		return Child{}, err
	}
	child := summarise(call, state)
	if !r.investigation.isBatch() {
		child.Verdict = adopt(call, state)
	}
	return child, nil
}

func summarise(call *Call, state *sessions.SessionArtifactContext) Child {
	report := state.Report()
	child := Child{Session: state.ID, FailedChecks: len(report.Checks(artifacts.Failed))}
	for _, check := range report.Checks(artifacts.Skipped) {
		if !slices.Contains(child.Skipped, check.Name) {
			child.Skipped = append(child.Skipped, check.Name)
		}
	}
	outcome := "finished"
	if verdict := report.Verdict; verdict != nil {
		child.Label, child.Confidence, outcome = verdict.Label, verdict.Confidence, verdict.Label+": "+verdict.Summary
		if child.IOCs = verdict.IOCs; child.IOCs == nil {
			child.Indicators = report.Indicators
		}
	}
	if child.FailedChecks > 0 {
		call.Partial()
	}
	child.Evidence = call.Cite(artifacts.Evidence{Kind: "session", Value: outcome, Source: "session " + state.ID})
	return child
}

// adopt returns a child's verdict, with its evidence recorded again as the call's own.
// The parent's transcript then proves its claims without the child's.
func adopt(call *Call, child *sessions.SessionArtifactContext) (verdict *artifacts.Verdict) {
	encoded, _ := json.Marshal(child.Report().Verdict) // what was decoded encodes
	_ = json.Unmarshal(encoded, &verdict)              // a copy, which shares nothing with the child's state
	walk.Replace(&verdict, func(id artifacts.EvidenceID) artifacts.EvidenceID {
		evidence, _ := child.Evidence(id) // the child's verifiers have seen to it
		return call.Cite(evidence)
	})
	return verdict
}

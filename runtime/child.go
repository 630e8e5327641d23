package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// Child is a finished session that a batch opened for one of its items.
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
	Evidence   artifacts.EvidenceID  `json:"evidence"`
}

type childRequest struct {
	Kind  string          `json:"kind"`
	Title string          `json:"title"`
	Input json.RawMessage `json:"input"`
}

// unfinished is the error of a child that has more to do: it is blocked or locked,
// or the disk failed it. That stops its batch, and does not end the call.
type unfinished struct{ error }

var investigate = Tool[childRequest, Child]{
	Name: "investigate", Description: "Runs one item of a batch as a session of its own.", Reach: Local,
}

// Investigate runs one item of a batch as a session of its own, of a kind in the
// investigation's Children, under the batch's settings and skills. It is a call
// like any other: a resumed batch resumes the same session, and opens no second.
// An item that fails is a failed call. One that is blocked stops the batch, which
// can be resumed once a person has decided.
func Investigate(s *Scope, kind, title string, input any) (Child, error) {
	raw, err := transcripts.Marshal(input)
	if err != nil {
		return Child{}, &transcripts.Failure{Code: transcripts.CodeInvalidArguments, Message: err.Error()}
	}
	return investigate.Call(s, childRequest{Kind: kind, Title: title, Input: raw})
}

func (r *run) child(ctx context.Context, call *Call, req childRequest) (Child, error) {
	if !slices.Contains(r.investigation.Children, req.Kind) {
		return Child{}, fmt.Errorf("the %s investigation may not open one of the kind %q", r.investigation.Kind, req.Kind)
	}
	inv, err := r.Runtime.investigation(req.Kind)
	if err == nil {
		err = fits(verifiers.SchemaOf(reflect.TypeOf(inv.Input)), req.Input)
	}
	if err != nil {
		return Child{}, err
	}
	id := sessions.KeyedID(r.state.ID+"/"+call.key, r.state.Started)
	state, err := r.start(ctx, inv, id, transcripts.SessionStarted{
		Kind: inv.Kind, Title: req.Title, Steps: inv.stepNames(), Input: req.Input,
		Settings: r.state.Start.Settings, Skills: r.state.Start.Skills, Parent: r.state.ID, Build: r.build(inv),
	})
	if errors.Is(err, sessions.ErrExists) {
		if err = r.Store.SetForeign(id, false); err == nil { // an item is trusted with its batch
			state, err = r.dispatch(ctx, id, Resumption{RetryFailed: call.Retry}, false)
		}
	}
	if err != nil {
		err = fmt.Errorf("session %s: %w", id, err)
		if _, failure := errors.AsType[*transcripts.Failure](err); !failure || state.Status != sessions.Failed {
			err = unfinished{err}
		}
		return Child{}, err
	}

	report := state.Report()
	child := Child{Session: id, FailedChecks: len(report.Checks(artifacts.Failed))}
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
	child.Evidence = call.Cite(artifacts.Evidence{Kind: "session", Value: outcome, Source: "session " + id})
	return child, nil
}

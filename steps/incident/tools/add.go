package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// Add returns the amendment that gives an incident more files, folders or repositories as evidence.
func Add(ctx context.Context, to *sessions.SessionArtifactContext, paths ...string) (runtime.Amendment, error) {
	input, joined, err := join(ctx, to, paths)
	return runtime.Amendment{Reason: joined.Reason(), Input: input}, err
}

// Any reports whether there is anything to read besides a page.
func (s Sources) Any() bool { return len(s.evidence) > 0 || s.live.Address() != "" }

// LookAgain returns the amendment with which an incident reads its sources as they are
// now, and takes in any of the alerts that it lacks. It fails if none of that can be new.
func (s Sources) LookAgain(ctx context.Context, of *sessions.SessionArtifactContext, alerts []incident.Alert) (runtime.Amendment, error) {
	input, _, err := join(ctx, of, s.evidence)
	alerts = incident.NewAlerts(of, alerts)
	if errors.Is(err, inputs.ErrNothingNew) && (len(alerts) > 0 || input.Live.Address() != "") {
		err = nil
	}
	input.Page.Alerts = append(input.Page.Alerts, alerts...)
	a := runtime.Amendment{Reason: "the alerts were still firing, so the case looked again", Input: input, Fresh: true}
	if len(alerts) > 0 {
		a.Reason = fmt.Sprintf("%s joined the case, such as “%s”", text.Count(len(alerts), "more alert"), alerts[0].Title)
	}
	return a, err
}

func join(ctx context.Context, to *sessions.SessionArtifactContext, paths []string) (input incident.Input, joined inputs.Joined, err error) {
	if err := json.Unmarshal(to.Start.Input, &input); err != nil {
		return input, joined, fmt.Errorf("read session %s: %w", to.ID, err)
	}
	added, err := pin(ctx, paths)
	if err != nil {
		return input, joined, err
	}
	joined, err = inputs.Join(ctx, input.Evidence, added, func(file artifacts.File) string {
		if found, _ := identify(ctx, nil, calls.FileQuery{File: file}); found.Target != calls.LogsTarget { // the triage reports one that fails
			return ""
		}
		return serviceOfLog(file.Name, input.Page.Service)
	})
	input.Evidence, input.Gone = joined.Files, joined.Gone
	return input, joined, err
}

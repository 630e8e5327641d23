package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/incident"
)

// Add returns the amendment that gives an incident more files, folders or repositories as evidence.
func Add(ctx context.Context, to *sessions.SessionArtifactContext, paths ...string) (runtime.Amendment, error) {
	var input incident.Input
	if err := json.Unmarshal(to.Start.Input, &input); err != nil {
		return runtime.Amendment{}, fmt.Errorf("read session %s: %w", to.ID, err)
	}
	added, err := pin(ctx, paths)
	if err != nil {
		return runtime.Amendment{}, err
	}
	joined, err := inputs.Join(ctx, input.Evidence, added)
	input.Evidence, input.Gone = joined.Files, joined.Gone
	return runtime.Amendment{Reason: joined.Reason(), Input: input}, err
}

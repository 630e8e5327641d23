package desk

import (
	"cmp"
	"context"
	"errors"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps"
)

// Add gives a case more evidence, durably, for a resume to read. uploads are more paths, from [Desk.Upload].
func (d *Desk) Add(ctx context.Context, id, by string, paths []string, uploads ...string) error {
	paths, err := d.allow(paths)
	if paths = append(paths, uploads...); err == nil && len(paths) == 0 {
		err = errors.New("give a file to add")
	}
	if err != nil {
		return InputError{err}
	}
	_, err = d.Runtime.Amend(id, func(state *sessions.SessionArtifactContext) (runtime.Amendment, error) {
		amendment, err := steps.AddEvidence(ctx, state, paths...)
		if amendment.By = by; err != nil {
			err = cmp.Or(ctx.Err(), error(InputError{err}))
		}
		return amendment, err
	})
	return err
}

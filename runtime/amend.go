package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// Why a case cannot go on.
var (
	ErrUnfinished  = errors.New("the case has not finished with a verdict")
	ErrBadQuestion = errors.New("the question cannot be asked")
)

// An Amendment gives a finished case more or later evidence.
type Amendment struct {
	// Reason says what is new, as in "auth.log was added".
	By, Reason string
	// Input replaces the session's, and has the type of the investigation's.
	Input any
	// Fresh moves [Scope.Started] to now, so that running systems are read again.
	Fresh bool
}

// Amend makes an amendment durable, for [Runtime.Resume] to carry out: the steps run
// again, each call that is the same as before keeps its result, and no action is
// repeated. amend is given the case while nobody else can change it.
func (rt *Runtime) Amend(id string, amend func(*sessions.SessionArtifactContext) (Amendment, error)) (*sessions.SessionArtifactContext, error) {
	return rt.takeUp(id, func(r *run) error {
		resumed, err := r.reopen()
		if err != nil {
			return err
		}
		a, err := amend(r.state)
		if err != nil {
			return err
		}
		input, err := r.record(a.Input, verifiers.SchemaOf(reflect.TypeOf(r.investigation.Input)))
		if err != nil {
			return fmt.Errorf("the input does not fit the %s investigation: %w", r.investigation.Kind, err)
		}
		resumed.Amendment = &transcripts.Amendment{By: r.mask(a.By), Reason: text.Clip(r.mask(a.Reason), 1000), Input: input, Fresh: a.Fresh}
		return r.session.Append("", resumed)
	})
}

// maxQuestion is in characters.
const maxQuestion = 1000

// Ask makes a question durable, for [Runtime.Resume] to answer. The answer is then the
// last of the state's Questions.
func (rt *Runtime) Ask(id, by, question string) (*sessions.SessionArtifactContext, error) {
	if question = strings.Join(strings.Fields(question), " "); question == "" || utf8.RuneCountInString(question) > maxQuestion {
		return nil, fmt.Errorf("%w: it takes from 1 to %d characters", ErrBadQuestion, maxQuestion)
	}
	return rt.takeUp(id, func(r *run) error {
		if r.investigation.Answer.name == "" {
			return fmt.Errorf("%w: a case of the kind %s answers none", ErrBadQuestion, r.investigation.Kind)
		}
		resumed, err := r.reopen()
		if err != nil {
			return err
		}
		return r.session.Append("", transcripts.QuestionAsked{
			By: r.mask(by), Text: r.mask(question), ReportOnly: resumed.Upgrade != nil,
			Offline: resumed.Offline, NoThirdParty: resumed.NoThirdParty, // another process may be the one to answer
		})
	})
}

// reopen is resumption for a case that has finished.
func (r *run) reopen() (transcripts.ResumeStarted, error) {
	switch {
	case r.session.Lost() > 0:
		return transcripts.ResumeStarted{}, sessions.LostError(r.state, r.session.Lost())
	case r.state.Status != sessions.Complete || r.state.Report().Verdict == nil:
		return transcripts.ResumeStarted{}, fmt.Errorf("session %s: %w", r.state.ID, ErrUnfinished)
	}
	return r.resumption()
}

// Fork makes a session that runs a finished one again, for [Runtime.Resume] to run. It
// has the request's settings and, unless that is nil, its input. Each call that is the
// same as one of the first session's gets that result, and no action is repeated.
func (rt *Runtime) Fork(of string, req Request) (id string, err error) {
	var start transcripts.SessionStarted
	_, err = rt.takeUp(of, func(r *run) error {
		if _, err := r.reopen(); err != nil {
			return err
		}
		if req.Input == nil {
			req.Input = r.state.Start.Input
		}
		req.Kind, req.Title, req.Settings.Allow = r.state.Start.Kind, cmp.Or(req.Title, r.state.Start.Title), nil
		_, start, err = rt.prepare(req)
		start.Fork = &transcripts.Fork{Of: of, AsOf: r.state.AsOf}
		return err
	})
	if err != nil {
		return "", err
	}
	return rt.create(req.ID, start)
}

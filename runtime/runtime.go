package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// DefaultApprovalTTL is how long a proposal stands if the settings do not say.
const DefaultApprovalTTL = 24 * time.Hour

// Runtime runs investigations in a store. It is safe for concurrent use while
// its fields stay as they are.
type Runtime struct {
	Store          *sessions.Store
	Investigations []Investigation
	// Release names this program's version in the sessions that it runs.
	Release string
	// Skills bound the sessions that start from now on. A session that resumes
	// keeps the skills that it began with.
	Skills []skills.Skill
	// Secrets are keys that tools use. They are masked in all that is recorded.
	Secrets []string
	// Getenv, such as os.Getenv, supplies the keys and defaults of model providers.
	Getenv func(string) string
	// ModelClients are the program's own providers, by the name that a session's settings give.
	ModelClients map[string]ModelClient
	// Offline and NoThirdParty turn those settings on in each session that this
	// runtime resumes, whatever it began with. They stay on, except that those of
	// a question hold for that question alone.
	Offline, NoThirdParty bool
	// Recordings holds <name>.jsonl for each Recording that a session's settings may name.
	Recordings fs.FS
	// Hooks set the clock and watch events. Sessions that run at the same time,
	// as a batch's do, call them at the same time.
	Hooks sessions.Hooks
	// Delegate, unless nil, has another process with the same store resume a
	// session, and waits for it. It returns nil once the session is complete,
	// blocked or failed, which the transcript then says. Start, Dispatch and the
	// items of a batch use it; Resume never does.
	Delegate func(ctx context.Context, id string, how Resumption) error
}

// Request asks for a new session.
type Request struct {
	Kind  string
	Title string
	// Input has the type of the investigation's Input.
	Input    any
	Settings transcripts.Settings
	// ID is fresh if empty. With one from sessions.KeyedID, a request that is
	// repeated gives sessions.ErrExists, or ErrLocked while the first one runs.
	ID string
	// Parent, unless empty, is the session on whose behalf this one is made.
	Parent string
}

// Start makes a session and runs it as far as it goes.
//
// Like [Runtime.Resume], it returns the session's state whenever there is one.
// The error is nil only if the session is complete. It is the context's error
// after an interruption, and a *transcripts.Failure if the session is blocked
// or has failed.
func (rt *Runtime) Start(ctx context.Context, req Request) (*sessions.SessionArtifactContext, error) {
	inv, start, err := rt.prepare(req)
	if err != nil {
		return nil, err
	}
	return rt.start(ctx, inv, cmp.Or(req.ID, sessions.NewID(rt.now())), start)
}

// Create makes a durable session and leaves it for [Runtime.Resume] to run.
func (rt *Runtime) Create(req Request) (id string, err error) {
	_, start, err := rt.prepare(req)
	if err != nil {
		return "", err
	}
	return rt.create(req.ID, start)
}

func (rt *Runtime) create(id string, start transcripts.SessionStarted) (string, error) {
	id = cmp.Or(id, sessions.NewID(rt.now()))
	session, err := rt.Store.Create(id, start, rt.Hooks)
	if err != nil {
		return "", err
	}
	return id, session.Close()
}

func (rt *Runtime) start(ctx context.Context, inv Investigation, id string, start transcripts.SessionStarted) (*sessions.SessionArtifactContext, error) {
	session, err := rt.Store.Create(id, start, rt.Hooks)
	if err != nil {
		return nil, err
	}
	if rt.Delegate != nil && !inv.isBatch() {
		if err := session.Close(); err != nil {
			return session.State, err
		}
		return rt.dispatch(ctx, id, Resumption{}, start.Parent == "" && rt.Hooks.Observe != nil)
	}
	r := rt.newRun(inv, session)
	return r.close(r.steps(ctx))
}

// closeAfter closes a session. A fault of the disk outranks why the run ended.
func closeAfter(err error, session *sessions.Session) error {
	if closing := session.Close(); closing != nil && !errors.Is(err, closing) {
		return closing
	}
	return err
}

// prepare checks a request and turns it into a first event.
func (rt *Runtime) prepare(req Request) (Investigation, transcripts.SessionStarted, error) {
	inv, err := rt.investigation(req.Kind)
	if err != nil {
		return inv, transcripts.SessionStarted{}, err
	}
	start := transcripts.SessionStarted{
		Kind: inv.Kind, Title: text.Clip(rt.mask(req.Title), 200), Steps: inv.stepNames(), Settings: req.Settings, Parent: req.Parent,
		Build: rt.build(inv),
	}
	start.Settings.ApprovalTTL = cmp.Or(req.Settings.ApprovalTTL, DefaultApprovalTTL)
	if _, err := netscope.ParseOwn(req.Settings.Own); err != nil {
		return inv, start, err
	}
	if start.Settings.Models, err = rt.resolveModels(req.Settings.Models); err != nil {
		return inv, start, err
	}
	if start.Skills, err = rt.skillsFor(inv); err != nil {
		return inv, start, err
	}
	if start.Input, err = rt.record(req.Input, verifiers.SchemaOf(reflect.TypeOf(inv.Input))); err != nil {
		return inv, start, fmt.Errorf("the input does not fit the %s investigation: %w", inv.Kind, err)
	}
	return inv, start, nil
}

func (rt *Runtime) investigation(kind string) (Investigation, error) {
	i := slices.IndexFunc(rt.Investigations, func(inv Investigation) bool { return inv.Kind == kind })
	if i < 0 {
		return Investigation{}, fmt.Errorf("this program has no investigation of the kind %q", kind)
	}
	return rt.Investigations[i], rt.Investigations[i].check()
}

// skillsFor returns the record of each skill that applies to an investigation or its descendants.
func (rt *Runtime) skillsFor(root Investigation) ([]transcripts.Skill, error) {
	kinds := rt.family(root)
	var records []transcripts.Skill
	for _, skill := range rt.Skills {
		if !slices.Contains(kinds, skill.Investigation) {
			continue
		}
		inv, err := rt.investigation(skill.Investigation)
		if err != nil {
			return nil, err
		}
		if unknown := slices.DeleteFunc(slices.Clone(skill.Verifiers), inv.hasVerifier); len(unknown) > 0 {
			return nil, fmt.Errorf("skill %s (%s) requires a verifier that the %s investigation does not have: %s",
				skill.Name, skill.Source, inv.Kind, strings.Join(unknown, ", "))
		}
		records = append(records, transcripts.Skill{
			Name: skill.Name, Investigation: skill.Investigation, Digest: skill.Digest, BuiltIn: skill.Source == "built-in",
			Tools: skill.Tools, Verifiers: skill.Verifiers, Guidance: skill.Guidance,
		})
	}
	return records, nil
}

// skillsOf returns the skills in force in a session.
func skillsOf(state *sessions.SessionArtifactContext) []transcripts.Skill {
	return slices.DeleteFunc(slices.Clone(state.Start.Skills), func(s transcripts.Skill) bool { return s.Investigation != state.Start.Kind })
}

func (rt *Runtime) now() time.Time {
	if rt.Hooks.Now != nil {
		return rt.Hooks.Now().UTC()
	}
	return time.Now().UTC()
}

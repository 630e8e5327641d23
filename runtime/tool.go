package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// Reach says whom a tool talks to, which decides the permission that it needs.
type Reach string

// The reaches. A tool that states none is treated as ThirdParty.
const (
	Local      Reach = "local"       // files and programs on this machine
	Own        Reach = "own"         // a service that the user runs
	ThirdParty Reach = "third_party" // someone else's look-up service
)

// Tool declares a question that a step can ask: A is the struct of arguments
// and R the result. It does no work itself; [Tool.Bind] supplies that.
type Tool[A, R any] struct {
	Name        string
	Description string
	Reach       Reach
	// Sends lists what the service learns from a call. If it is nil, that is
	// every string in the arguments.
	Sends func(A) []string
	// To, unless nil, gives the URL of the service where the arguments choose it.
	// If it returns "", that is the binding's Endpoint.
	To func(A) string
	// OptIn, unless nil, reports whether a call may be made only if the session's
	// settings name the tool among their LookupServices.
	OptIn func(A) bool
	// Timeout ends a call with a failure. Zero sets no limit.
	Timeout time.Duration
	// Paid has the result synced at once, so that no crash pays for it twice.
	Paid bool
	// Revision is raised when a result's meaning changes and its schema does not,
	// so that a resumed session asks again. It counts from 1, which 0 stands for too.
	Revision int

	// Action marks an outside effect. The call needs approval and is never
	// repeated on a guess: its work must return a *transcripts.Failure only when
	// it surely had no effect. After any other error the outcome is unknown.
	// A session that asks for the same action again is given the first result.
	Action bool
	// FoundBy names a read, with the same A and R, that can find the result of
	// this action after it was lost. It should fail if it finds nothing.
	FoundBy string
	// Identity names an action's effect, such as the sample that is submitted. Two
	// calls with one identity are one action, so it must give the same text in every
	// revision. If it is nil the arguments are the identity, and a session that has
	// acted cannot act again after an upgrade that changes them.
	Identity func(A) string
}

// Call asks the tool and returns its recorded answer. The error is a
// *transcripts.Failure, unless the run is stopping, in which case the runtime
// discards whatever the step returns.
func (t Tool[A, R]) Call(s *Scope, args A) (R, error) {
	var result R
	recorded, err := s.result(t.Name, t.Action, args)
	if err == nil {
		err = s.decode("the result of "+t.Name, recorded.Result, &result)
	}
	return result, err
}

// Gap turns the error of a call into coverage: skipped if the tool was refused
// or is not set up, and otherwise failed.
func Gap(check string, err error) artifacts.Check {
	state := artifacts.Failed
	if failure, ok := errors.AsType[*transcripts.Failure](err); ok &&
		(failure.Code == transcripts.CodeDenied || failure.Code == transcripts.CodeUnavailable) {
		state = artifacts.Skipped
	}
	return artifacts.Check{Name: check, State: state, Reason: err.Error()}
}

func isFailure(err error) bool {
	var failure *transcripts.Failure
	return errors.As(err, &failure)
}

// Binding is a tool together with the code that does its work.
type Binding struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Reach       Reach  `json:"reach"`
	Action      bool   `json:"action"`
	// Endpoint is the URL of the service, without credentials. Set it after Bind.
	Endpoint string `json:"endpoint,omitempty"`
	// Missing says why the tool cannot run, such as a key that is not set. Set
	// it after Bind.
	Missing string `json:"missing,omitempty"`
	// Rules, unless nil, returns a digest of the rules that are built into the tool.
	// A session never mixes the results of two sets. Set it after Bind.
	Rules func() string `json:"-"`

	revision     int
	identity     func(json.RawMessage) string
	timeout      time.Duration
	paid         bool
	foundBy      string
	permit       func(context.Context) ruling // in place of the rules for tools
	args, result *verifiers.Schema
	sends        func(json.RawMessage) ([]string, error)
	to           func(json.RawMessage) string
	optIn        func(json.RawMessage) bool
	work         func(context.Context, *Call, json.RawMessage) (any, error)
}

// Bind gives the tool its work, which must be safe for concurrent use. A
// *transcripts.Failure among its errors keeps its code.
func (t Tool[A, R]) Bind(work func(ctx context.Context, call *Call, args A) (R, error)) Binding {
	return Binding{
		Name: t.Name, Description: t.Description, Reach: t.Reach, Action: t.Action,
		timeout: t.Timeout, paid: t.Paid, foundBy: t.FoundBy,
		args: verifiers.SchemaOf(reflect.TypeFor[A]()), result: verifiers.SchemaOf(reflect.TypeFor[R]()),
		sends: t.sent, to: withArgs(t.To), identity: withArgs(t.Identity), revision: max(t.Revision, 1), optIn: t.needsOptIn,
		work: func(ctx context.Context, call *Call, raw json.RawMessage) (any, error) {
			var args A
			if err := json.Unmarshal(raw, &args); err != nil {
				return nil, err
			}
			return work(ctx, call, args)
		},
	}
}

// withArgs lets f take encoded arguments. It gives "" if they cannot be read.
func withArgs[A any](f func(A) string) func(json.RawMessage) string {
	return func(raw json.RawMessage) string {
		var args A
		if f == nil || json.Unmarshal(raw, &args) != nil {
			return ""
		}
		return f(args)
	}
}

func (t Tool[A, R]) needsOptIn(raw json.RawMessage) bool {
	var args A
	return t.OptIn != nil && (json.Unmarshal(raw, &args) != nil || t.OptIn(args))
}

// asked returns the binding as it stands for one question.
func (b Binding) asked(q question) Binding {
	b.Endpoint = cmp.Or(b.to(q.args), b.Endpoint)
	return b
}

func (t Tool[A, R]) sent(raw json.RawMessage) ([]string, error) {
	var args A
	if err := json.Unmarshal(raw, &args); err != nil || t.Reach == Local {
		return nil, err
	}
	if t.Sends != nil {
		return t.Sends(args), nil
	}
	// The encoded form also shows named string types, addresses and the like.
	var encoded any
	if err := json.Unmarshal(raw, &encoded); err != nil {
		return nil, err
	}
	var all []string
	walk.Each(encoded, func(s string) { all = append(all, s) })
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return s == "" }), nil
}

// maxEvidence is the most characters that one piece of evidence quotes.
const maxEvidence = 2000

// Call is one use of a tool, as its work sees it. It is safe for concurrent use.
type Call struct {
	// Session is the id of the session that asks.
	Session string
	// Retry is set once the operator has asked for failed checks again, perhaps
	// after mending an input. A file that has changed may then be read as it is.
	Retry bool

	key, tool string
	step      string
	secrets   []string

	mu       sync.Mutex
	evidence map[artifacts.EvidenceID]artifacts.Evidence
	partial  bool
}

// Cite records what the tool saw, with any credential in it masked, and returns
// the id by which the result should refer to it. Give Kind, Value and Source.
func (c *Call) Cite(e artifacts.Evidence) artifacts.EvidenceID {
	e.Tool, e.Step = c.tool, c.step
	e.Value = text.Clip(secrets.MaskKnown(e.Value, c.secrets...), maxEvidence)
	e.Source = secrets.MaskKnown(e.Source, c.secrets...)
	e.ID = e.ContentID()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.evidence == nil {
		c.evidence = map[artifacts.EvidenceID]artifacts.Evidence{}
	}
	c.evidence[e.ID] = e
	return e.ID
}

// Partial says that the result has gaps, so that a retry asks again.
func (c *Call) Partial() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.partial = true
}

package runtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// Why a case cannot be closed.
var (
	ErrBadOutcome = errors.New("the outcome cannot be recorded")
	ErrNoVerdict  = errors.New("only a case that has finished with a verdict can be closed")
)

// maxCause is in characters. A longer account belongs in a note.
const maxCause = 200

// CloseCase records what really happened in a finished case. When it returns, that
// is durable. To close a case again corrects its outcome, and to say the same again
// adds nothing, so a caller whose reply was lost may repeat the call.
func (rt *Runtime) CloseCase(id string, closed transcripts.CaseClosed) (*sessions.SessionArtifactContext, error) {
	closed.By, closed.Cause = rt.mask(strings.TrimSpace(closed.By)), rt.mask(strings.Join(strings.Fields(closed.Cause), " "))
	switch {
	case !slices.Contains(transcripts.Outcomes(), string(closed.Outcome)):
		return nil, fmt.Errorf("%w: it must be one of %s", ErrBadOutcome, strings.Join(transcripts.Outcomes(), ", "))
	case closed.By == "":
		return nil, fmt.Errorf("%w: it must say who closes the case", ErrBadOutcome)
	case utf8.RuneCountInString(closed.Cause) > maxCause:
		return nil, fmt.Errorf("%w: the cause is longer than %d characters; put the rest in a note", ErrBadOutcome, maxCause)
	}
	session, err := rt.Store.Open(id, rt.Hooks)
	if err != nil {
		return nil, err
	}
	state := session.State
	report := state.Report()
	switch earlier, verdict := state.Closure, report.Verdict; {
	case session.Lost() > 0:
		err = sessions.LostError(state, session.Lost())
	case state.Status != sessions.Complete || verdict == nil:
		err = ErrNoVerdict
	case earlier != nil && earlier.CaseClosed == closed && earlier.Label == verdict.Label && slices.Equal(earlier.Triggers, report.Triggers()):
		err = session.Sync() // its first writer may not have lived to
	default:
		err = session.Append("", closed)
	}
	return state, closeAfter(err, session)
}

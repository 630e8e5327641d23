package transcripts

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/recorded"
)

// Version is the format that this package writes, and the newest that it reads.
const Version = 2

// MaxLine is the most bytes that one event may take.
const MaxLine = 64 << 20

// Event is one line of a transcript.
type Event struct {
	V int `json:"v"`
	// Seq counts from 1 without gaps, so it is also the line number.
	Seq     int       `json:"seq"`
	ID      string    `json:"id"`
	Session string    `json:"session"`
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	// Step is empty for an event about the session as a whole.
	Step string          `json:"step"`
	Data json.RawMessage `json:"data"`
	Hash string          `json:"hash,omitempty"`
}

// Data is the typed content of an event. The types in this package are the
// only ones.
type Data interface{ eventType() string }

// Types returns a zero value of each kind of event, by the name in its type field.
func Types() map[string]Data {
	types := map[string]Data{}
	for _, data := range everyType {
		types[data.eventType()] = data
	}
	return types
}

var everyType = []Data{
	SessionStarted{}, ResumeStarted{}, LogRecovered{}, SessionFinished{}, NoteAdded{}, ApprovalResolved{}, ProposalRenewed{}, CaseClosed{},
	QuestionAsked{},
	StepStarted{}, VerifierRequest{}, VerifierResult{}, CheckpointWritten{}, StepFailed{},
	PermissionDecision{}, ToolRequest{}, ToolResult{}, ToolFailed{}, OutcomeDecided{}, WaitStarted{}, ModelStep{},
}

// Decode returns the event's data as a value of its own type, such as
// [ToolResult].
func (e Event) Decode() (Data, error) {
	for _, zero := range everyType {
		if zero.eventType() != e.Type {
			continue
		}
		data := reflect.New(reflect.TypeOf(zero))
		var err error
		switch data := data.Interface().(type) {
		case *SessionStarted:
			data.Unknown, err = decodeSettings(e.Data, data)
		case *ResumeStarted:
			data.Unknown, err = decodeSettings(e.Data, data)
		default:
			err = recorded.Decode(e.Data, data)
		}
		if err != nil {
			return nil, &DamageError{Line: e.Seq, Reason: fmt.Sprintf("its data is no %s: %v", e.Type, err)}
		}
		return data.Elem().Interface().(Data), nil
	}
	return nil, fmt.Errorf("line %d has an event of type %q: %w", e.Seq, e.Type, ErrNewer)
}

// decodeSettings reads as much as it can of an event that holds the operator's
// choices, and describes the first member that it could not.
func decodeSettings(raw json.RawMessage, into any) (unknown string, _ error) {
	inexact := Unmarshal(raw, into)
	if inexact == nil {
		return "", nil
	}
	err := json.Unmarshal(raw, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(mismatch.Field, "settings.") {
		return fmt.Sprintf("a %s for %q", mismatch.Value, mismatch.Field), nil
	}
	return strings.TrimPrefix(inexact.Error(), "json: unknown field "), err
}

// Unmarshal decodes recorded JSON exactly: a member that into has no field for is
// an error, so that nothing recorded is taken for empty.
func Unmarshal(raw json.RawMessage, into any) error { return recorded.DecodeExactly(raw, into) }

// A line is its body, then hashOpen, the hash and hashClose.
const (
	hashOpen  = `,"hash":"`
	hashClose = `"}`
	sealSize  = len(hashOpen) + 2*sha256.Size + len(hashClose)
)

// chain hashes the body of a line together with the hash of the line before.
func chain(previous string, body []byte) (digits [2 * sha256.Size]byte) {
	var sum [sha256.Size]byte
	h := sha256.New()
	h.Write(digits[:copy(digits[:], previous)])
	h.Write(body)
	hex.Encode(digits[:], h.Sum(sum[:0]))
	return digits
}

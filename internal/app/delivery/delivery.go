// Package delivery tells a team's own systems about a case: a summary for Slack
// or any URL, and an approved action for their automation.
//
// A delivery has an outside effect, so it is a session of its own with one action
// in it. It is durable before it starts, it is never repeated on a guess, and its
// id follows from what it delivers, so that it is made once however often it is
// found to be [Owed].
package delivery

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Kind names the sessions that deliver.
const Kind = "delivery"

// The failures after which nothing was sent, and another try may succeed.
const (
	codeBusy       = "receiver_busy"
	codeUnreadable = "case_unreadable"
)

// pauses come between tries. A busy receiver gets these few; a case that cannot be
// read is tried for as long as an approval stands by default.
var pauses = []time.Duration{time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute}

// parcel is a message and where it goes.
type parcel struct {
	To   string          `json:"to" jsonschema:"enum=slack,enum=summary,enum=action"`
	Case string          `json:"case"`
	Body json.RawMessage `json:"body"`
	// Digest is that of the action whose approval must still stand.
	Digest string `json:"digest,omitempty"`
	// Retry makes each try a call of its own, since one call has one answer.
	Retry int `json:"retry,omitempty"`
}

type receipt struct {
	Evidence artifacts.EvidenceID `json:"evidence"`
}

type sent struct {
	Report artifacts.Report `json:"report"`
}

const toolName = "post_webhook"

func post(r receivers) runtime.Tool[parcel, receipt] {
	return runtime.Tool[parcel, receipt]{
		Name: toolName, Description: "Posts a summary or an approved action to a URL that the operator set.",
		Reach: runtime.Own, Action: true, Timeout: 30 * time.Second,
		Identity: func(p parcel) string { return "the " + p.To + " message of session " + p.Case },
		To:       func(p parcel) string { return r.origin(p.To) },
		Sends:    func(p parcel) []string { return []string{"the " + p.To + " message of session " + p.Case} },
	}
}

func send(tool runtime.Tool[parcel, receipt]) runtime.Step {
	return runtime.NewStep("send", func(s *runtime.Scope) (sent, error) {
		p := runtime.Input[parcel](s)
		answer, err := tool.Call(s, p)
		for busy, waited := 0, time.Duration(0); waited < runtime.DefaultApprovalTTL; {
			failure, _ := errors.AsType[*transcripts.Failure](err)
			if failure != nil && failure.Code == codeBusy && busy < len(pauses) {
				busy++
			} else if failure == nil || failure.Code != codeUnreadable {
				break
			}
			pause := max(pauses[min(p.Retry, len(pauses)-1)], failure.RetryAfter)
			waited += pause
			if err := s.Wait(pause); err != nil {
				return sent{}, err
			}
			p.Retry++
			answer, err = tool.Call(s, p)
		}
		return sent{Report: report(p, answer, err)}, nil
	})
}

func report(p parcel, answer receipt, err error) artifacts.Report {
	what := "The " + p.To + " message of session " + p.Case
	if failure, ok := errors.AsType[*transcripts.Failure](err); ok && failure.Code == transcripts.CodeResultLost {
		return artifacts.Report{Verdict: &artifacts.Verdict{Label: "delivered", Abstained: true, Summary: what + " was marked as delivered by an operator."}}
	}
	if err != nil {
		return artifacts.Report{
			Verdict:  &artifacts.Verdict{Label: "undelivered", Abstained: true, Summary: what + " was not delivered: " + err.Error()},
			Coverage: []artifacts.Check{runtime.Gap(p.To, err)},
		}
	}
	return artifacts.Report{Verdict: &artifacts.Verdict{
		Label: "delivered", Confidence: 1, Summary: what + " was delivered.", Evidence: []artifacts.EvidenceID{answer.Evidence},
	}}
}

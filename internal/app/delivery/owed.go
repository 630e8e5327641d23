package delivery

import (
	"fmt"
	"strings"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Owed returns a request for each delivery that a session calls for as it stands,
// made before or not. link is the session's page in the console.
func Owed(state *sessions.SessionArtifactContext, link string, now time.Time) ([]runtime.Request, error) {
	settings := state.Start.Settings
	if len(settings.Deliver) == 0 || state.Start.Parent != "" || state.Status == sessions.Incomplete || state.UnknownSetting() != nil {
		return nil, nil //nolint:nilerr // a setting that this build does not know may forbid a delivery
	}
	h, err := handoff.New(state)
	if err != nil {
		return nil, err
	}
	var owed []runtime.Request
	told := newsOf(state)
	for _, to := range settings.Deliver {
		p, occasion := parcel{To: to, Case: state.ID}, told.occasion
		approval, approved := standing(state, now)
		if to == toAction {
			if !approved {
				continue
			}
			p.Digest, occasion = approval.Digest, approval.Digest+approval.Decision.Time.Format(time.RFC3339Nano)
		}
		id := sessions.KeyedID(state.ID+"/"+to+"/"+occasion, state.Started)
		if p.Body, err = transcripts.Marshal(message(to, id, link, h, told)); err != nil {
			return nil, err
		}
		owed = append(owed, runtime.Request{
			Kind: Kind, ID: id, Parent: state.ID, Title: "The " + to + " message of: " + state.Start.Title, Input: p,
			Settings: transcripts.Settings{Offline: settings.Offline, Allow: []string{toolName}},
		})
	}
	return owed, nil
}

// OverKey is the key of the note that says that a case's alerts are over.
const OverKey = "over"

// news is what people are told of a case. They hear each occasion once: its first
// verdict, each change of label or cause, and its end.
type news struct {
	occasion string
	// event is the message's type, and headline its opening words.
	event, headline, note string
}

func newsOf(state *sessions.SessionArtifactContext) news {
	kind := state.Start.Kind
	if note, over := state.KeyedNote(OverKey); over && state.ReversalsSince(note.Time) == 0 {
		return news{"over", "resolved", "an " + kind + " case is over, and was", note.Text}
	}
	if n := state.Reversals(); n > 0 {
		return news{fmt.Sprint(state.Status, "/", n), "revised", "an " + kind + " case is now", "The verdict has changed."}
	}
	return news{string(state.Status), "summary", "a new " + kind + " case is", ""}
}

// standing returns the approval of a finished session's action, if it is in force.
func standing(state *sessions.SessionArtifactContext, now time.Time) (sessions.Approval, bool) {
	approval, _ := state.Approval()
	d := approval.Decision
	return approval, state.Concluded() && d != nil && d.Approved && now.Before(d.Expires)
}

// event is the body of a summary or an approved action.
type event struct {
	Type     string            `json:"type"`
	Delivery string            `json:"delivery"`
	Session  string            `json:"session"`
	Kind     string            `json:"kind"`
	Title    string            `json:"title"`
	Status   sessions.Status   `json:"status"`
	Head     string            `json:"head"`
	URL      string            `json:"url"`
	Verdict  gist              `json:"verdict"`
	Note     string            `json:"note,omitempty"`
	Action   *artifacts.Action `json:"action,omitempty"`
	Approval *handoff.Approval `json:"approval,omitempty"`
}

type gist struct {
	Label      string  `json:"label"`
	Confidence float64 `json:"confidence"`
	Summary    string  `json:"summary"`
}

func message(to, id, link string, h handoff.Handoff, told news) any {
	if to == toSlack {
		return slackMessage(h, link, told)
	}
	e := event{
		Type: told.event, Note: told.note, Delivery: id, Session: h.Session, Kind: h.Kind, Title: h.Title, Status: h.Status, Head: h.Head, URL: link,
		Verdict: gist{h.Verdict.Label, h.Verdict.Confidence, h.Verdict.Summary}, Action: h.Action, Approval: h.Approval,
	}
	if to == toAction {
		e.Type, e.Note = "approved_action", ""
	}
	return e
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackPost struct {
	// Text is what a notification shows.
	Text        string       `json:"text"`
	Markup      bool         `json:"mrkdwn"`
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
}

// slackMessage sets investigated text as plain text, in which nothing mentions
// anyone or becomes a link. The escapes can make it five times as long, and a
// block takes 3,000 characters.
func slackMessage(h handoff.Handoff, link string, told news) slackPost {
	inert := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "://", "[://]")
	m := slackPost{Text: fmt.Sprintf("casebook: %s %s", told.headline, h.Verdict.Label)}
	say := func(format string, args ...any) {
		line := inert.Replace(text.Clip(text.Line(fmt.Sprintf(format, args...)), 590))
		m.Blocks = append(m.Blocks, slackBlock{"section", slackText{"plain_text", line}})
	}
	say("%s: %s (confidence %.2f)", h.Title, h.Verdict.Label, h.Verdict.Confidence)
	if told.note != "" {
		say("%s", told.note)
	}
	say("%s", h.Verdict.Summary)
	if failed := h.FailedChecks(); len(failed) > 0 {
		say("%s failed, so this is not the whole picture.", text.Count(len(failed), "check"))
	}
	if h.Stopped != nil {
		say("The session is %s. Go on with: %s", h.Status, h.Stopped.Next)
	} else if h.Approval != nil && told.event != "resolved" {
		say("Proposed, for a person to approve: %s", h.Action.Summary)
	}
	m.Blocks = append(m.Blocks, slackBlock{"section", slackText{"mrkdwn", "<" + link + "|Read the handoff>"}})
	return m
}

package page

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// MaxSize is the longest body that is read.
const MaxSize = 4 << 20

// A Sender is the kind of system that a notice came from.
type Sender string

// The senders.
const (
	Alertmanager Sender = "alertmanager"
	Grafana      Sender = "grafana"
	PagerDuty    Sender = "pagerduty"
)

// A Notice is news of one firing. Senders repeat themselves, so its key is the same
// for all that is said about that firing.
type Notice struct {
	Page   Page
	Sender Sender
	// Key is equal for a repeated delivery and for the notice that resolves the
	// firing, and differs when the alert fires anew. It is fit for a file name.
	Key string
	// Group is equal for alerts that the sender groups, such as one for each pod.
	Group    string
	Resolved bool
	// EndedAt is when it resolved, if the sender says.
	EndedAt time.Time
	// Labels are the alert's. PagerDuty has none.
	Labels map[string]string
	// Expression is the PromQL of the alert's rule, if its link gives it. It is never run.
	Expression string
}

// Recognise reports whether a file that begins with head is a webhook body.
func Recognise(head []byte) bool {
	d := jsontext.NewDecoder(text.NewReader(bytes.NewReader(head)), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var receiver, alerts bool
	for !receiver || !alerts {
		if _, err := d.ReadToken(); err != nil || d.StackDepth() == 0 {
			return false
		}
		switch d.StackPointer() {
		case "/alerts/0/startsAt", "/alerts/0/fingerprint", "/event/event_type":
			return true
		case "/receiver", "/groupKey":
			receiver = true
		case "/alerts":
			alerts = true
		}
	}
	return true
}

// Parse returns a notice for each alert of a body, in the body's order. A body
// that is about no incident, such as PagerDuty's test event, gives none.
func Parse(data []byte) ([]Notice, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the notification is over %d MiB; set max_alerts on the receiver", MaxSize>>20)
	}
	data, err := io.ReadAll(text.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	var body struct {
		group
		Event *event
	}
	switch err := json.Unmarshal(data, &body); {
	case err != nil:
		return nil, malformed(data, err)
	case body.Event != nil && body.Event.Type != "":
		return body.Event.notices()
	case body.Alerts != nil:
		return body.notices()
	}
	return nil, errors.New("the notification has neither alerts nor an event; send the default body of Alertmanager, Grafana or a PagerDuty v3 webhook")
}

func malformed(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	const fix = "send the body as its sender wrote it"
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: the notification is not JSON (%w); %s", line(e.Offset), err, fix)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimPrefix(strings.ToLower(e.Field), "group.")
		return fmt.Errorf("line %d: the notification has an unexpected %s at %q; %s", line(e.Offset), e.Value, "/"+field, fix)
	}
	return err
}

func key(sender Sender, parts ...any) string {
	encoded, _ := json.Marshal(parts) // strings, numbers and maps of them always encode
	return fmt.Sprintf("%s-%.12x", sender, sha256.Sum256(encoded))
}

// A draft is a page as a person would write it.
type draft struct {
	ID       string   `json:"incident_id"`
	Title    string   `json:"title"`
	Service  string   `json:"service"`
	Impact   string   `json:"impact_summary"`
	Symptoms []string `json:"symptoms"`
	Severity string   `json:"severity_hint"`
	Runbook  string   `json:"runbook_reference"`
	Team     string   `json:"ownership_team"`
}

// page reads the draft as any other page is read.
func (d draft) page(started time.Time, notes ...string) (Page, error) {
	fields := []*string{&d.ID, &d.Title, &d.Service, &d.Impact, &d.Severity, &d.Runbook, &d.Team}
	for i := range d.Symptoms {
		fields = append(fields, &d.Symptoms[i])
	}
	for _, field := range fields {
		*field = text.Clip(text.Line(*field), 2000)
	}
	encoded, _ := json.Marshal(d) // strings always encode
	page, err := Read(bytes.NewReader(encoded), timestamp.Locale{})
	page.StartedAt, page.Notes = started, append(page.Notes, notes...)
	return page, err
}

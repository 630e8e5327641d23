package page

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
)

// An event is a body from PagerDuty. Its data varies with its type.
type event struct {
	Type string `json:"event_type"`
	Data json.RawMessage
}

type reference struct{ Summary string }

type incident struct {
	ID, Title, Status, Urgency string
	CreatedAt                  string `json:"created_at"`
	ReopenedAt                 string `json:"reopened_at"`
	Service, Priority          reference
	Teams                      []reference
}

// notices gives one for any event that carries the incident, so that a missed
// trigger is made up for by whatever follows it.
func (e event) notices() ([]Notice, error) {
	var kind struct{ Type string }
	_ = json.Unmarshal(e.Data, &kind) // data of another shape is no incident
	if kind.Type != "incident" && e.Type != "incident.triggered" && e.Type != "incident.resolved" {
		return nil, nil
	}
	var in incident
	if json.Unmarshal(e.Data, &in) != nil || strings.TrimSpace(in.ID) == "" {
		return nil, errors.New("the event's data is not an incident with an id; send the body as PagerDuty wrote it")
	}
	started, err := parseTime("created_at or reopened_at", cmp.Or(in.ReopenedAt, in.CreatedAt))
	if err != nil {
		return nil, err
	}
	d := draft{
		ID: in.ID, Title: cmp.Or(strings.TrimSpace(in.Title), "PagerDuty incident "+in.ID),
		Service: in.Service.Summary, Severity: cmp.Or(in.Priority.Summary, in.Urgency),
	}
	if len(in.Teams) > 0 {
		d.Team = in.Teams[0].Summary
	}
	page, err := d.page(started)
	if err != nil {
		return nil, err
	}
	n := Notice{Page: page, Sender: PagerDuty, Key: key(PagerDuty, in.ID), Group: key(PagerDuty, in.ID), Resolved: e.Type == "incident.resolved" || in.Status == "resolved"}
	if in.ReopenedAt != "" { // it fires anew
		n.Key = key(PagerDuty, in.ID, started.UnixMilli())
	}
	return []Notice{n}, nil
}

package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/internal/incident/page"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident"
)

// A Firing is a page, with what its sender says about it. A payload that a person
// wrote has only the page.
type Firing struct {
	Page incident.Page
	// Key is equal for a repeated delivery and for the notice that resolves the
	// firing. Group is equal for alerts that the sender groups.
	Key, Group string
	Resolved   bool
	// EndedAt is when it resolved, if the sender says.
	EndedAt time.Time
}

// ReadFirings reads a JSON or YAML payload, which gives one firing, or the webhook
// body of Alertmanager, Grafana or PagerDuty, which gives one for each alert and
// none for a test event. Credentials in the text are masked.
func ReadFirings(r io.Reader) ([]Firing, error) { return Sources{}.readFirings(r) }

func (s Sources) readFirings(r io.Reader) ([]Firing, error) {
	data, err := io.ReadAll(io.LimitReader(r, page.MaxSize+1))
	var notices []page.Notice
	switch {
	case err != nil:
	case page.Recognise(data):
		notices, err = page.Parse(data)
	default:
		notices = make([]page.Notice, 1)
		notices[0].Page, err = page.Read(bytes.NewReader(data), s.locale)
	}
	if err != nil {
		return nil, fmt.Errorf("the payload: %s", secrets.Mask(err.Error()))
	}
	firings := make([]Firing, len(notices))
	for i, n := range notices {
		firings[i] = Firing{Page: pageOf(n), Key: n.Key, Group: n.Group, Resolved: n.Resolved, EndedAt: n.EndedAt}
	}
	return firings, nil
}

// ReadPage is [ReadFirings] and then [Lead].
func ReadPage(r io.Reader) (incident.Page, error) { return Sources{}.ReadPage(r) }

// ReadPage is [ReadPage] in the sources' time zone.
func (s Sources) ReadPage(r io.Reader) (incident.Page, error) {
	firings, err := s.readFirings(r)
	if err != nil {
		return incident.Page{}, err
	}
	if len(firings) == 0 {
		return incident.Page{}, errors.New("the payload: the notification is about no alert or incident")
	}
	return Lead(firings).Page, nil
}

// Lead picks, from one or more, the firing to investigate: the earliest that is
// not resolved. Its page has the others as sibling alerts.
func Lead(firings []Firing) Firing {
	firings = slices.Clone(firings)
	rank := func(f Firing) int {
		return slices.Index([]bool{!f.Resolved && !f.Page.StartedAt.IsZero(), !f.Resolved, true}, true)
	}
	slices.SortStableFunc(firings, func(a, b Firing) int {
		return cmp.Or(rank(a)-rank(b), a.Page.StartedAt.Compare(b.Page.StartedAt))
	})
	lead := firings[0]
	lead.Page.Notes = slices.Clone(lead.Page.Notes)
	if lead.Resolved {
		lead.Page.Notes = append(lead.Page.Notes, "The sender says that the alert has been resolved.")
	}
	var others []string
	lead.Page.Alerts = slices.Clone(lead.Page.Alerts)
	for _, f := range firings[1:] {
		sibling := !f.Resolved && f.Page.Namespace == lead.Page.Namespace && len(f.Page.Alerts) > 0 && len(lead.Page.Alerts) < incident.MaxAlerts
		if sibling && !slices.ContainsFunc(lead.Page.Alerts, func(a incident.Alert) bool { return a.Name == f.Page.Alerts[0].Name && a.Service == f.Page.Service }) {
			lead.Page.Alerts = append(lead.Page.Alerts, f.Page.Alerts[0])
		}
		others = append(others, f.Page.Title)
	}
	if len(others) > 0 {
		lead.Page.Notes = append(lead.Page.Notes, fmt.Sprintf("Of the notification's %d alerts, the earliest was taken as the page. The others: %s.",
			len(firings), text.Clip(text.Some(slices.Compact(others), 3), 400)))
	}
	return lead
}

// Retitle gives a page, which may be zero, a title and a service that were typed.
// An empty one leaves the page's own.
func Retitle(p incident.Page, title, service string) (incident.Page, error) {
	if title = cmp.Or(title, p.Title); text.Line(title) == "" {
		return p, errors.New("the title is empty; say in a few words what is wrong")
	}
	encoded, _ := json.Marshal(map[string]string{"title": title, "service": service}) // strings always encode
	typed, err := ReadPage(bytes.NewReader(encoded))
	p.Title, p.Service = typed.Title, cmp.Or(typed.Service, p.Service)
	return p, err
}

// metricName matches the words of an expression that may name metrics.
var metricName = text.Pattern(`[a-zA-Z_:][\w:]*_[\w:]+`)

func pageOf(n page.Notice) incident.Page {
	read := n.Page
	p := incident.Page{
		IncidentID: read.IncidentID, Title: read.Title, Service: read.Service, ImpactSummary: read.ImpactSummary,
		Symptoms: read.Symptoms, SeverityHint: artifacts.Severity(read.SeverityHint), StartedAt: read.StartedAt,
		RecentDeployment: (*incident.Deployment)(read.RecentDeployment),
		RunbookReference: read.RunbookReference, OwnershipTeam: read.OwnershipTeam, Notes: read.Notes,
	}
	if n.Labels != nil {
		p.Namespace = text.Clip(cmp.Or(n.Labels["namespace"], n.Labels["k8s_namespace_name"]), 200)
		p.Alerts = []incident.Alert{{
			Name: text.Clip(text.Line(n.Labels["alertname"]), 200), Title: p.Title, Service: p.Service, StartedAt: p.StartedAt,
			Metrics: slices.Compact(slices.Sorted(slices.Values(metricName().FindAllString(n.Expression, 20)))),
		}}
	}
	walk.Replace(&p, secrets.Mask)
	return p
}

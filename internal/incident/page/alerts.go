package page

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// A group is a body from Alertmanager, or from Grafana, which adds to it.
type group struct {
	Status, GroupKey string
	TruncatedAlerts  int
	Alerts           []alert
	OrgID            any `json:"orgId"`
}

type alert struct {
	Status, StartsAt, EndsAt string
	GeneratorURL             string
	Labels, Annotations      map[string]string
	Values                   map[string]any
}

func (g group) notices() ([]Notice, error) {
	sender := Alertmanager
	if g.OrgID != nil {
		sender = Grafana
	}
	var all []Notice
	for i, a := range g.Alerts {
		n, err := g.notice(sender, a)
		if err != nil {
			return nil, fmt.Errorf("alert %d: %w", i+1, err)
		}
		all = append(all, n)
	}
	return all, nil
}

func (g group) notice(sender Sender, a alert) (Notice, error) {
	started, err := parseTime("startsAt", a.StartsAt)
	if err != nil {
		return Notice{}, err
	}
	status := strings.ToLower(strings.TrimSpace(cmp.Or(a.Status, g.Status, "firing")))
	if status != "firing" && status != "resolved" {
		return Notice{}, fmt.Errorf("the status is %.20q; it must be firing or resolved", status)
	}
	n := Notice{
		Sender: sender, Resolved: status == "resolved", Labels: a.Labels, Expression: a.expression(),
		// The labels are what the sender's own fingerprint is made of.
		Key: key(sender, g.OrgID, a.Labels, started.UnixMilli()), Group: key(sender, g.OrgID, g.GroupKey),
	}
	if n.Resolved {
		n.EndedAt, _ = parseTime("endsAt", a.EndsAt) // it only orders notifications, so it is no reason to refuse one
	}
	if g.GroupKey == "" {
		n.Group = n.Key
	}
	var notes []string
	if g.TruncatedAlerts > 0 {
		notes = append(notes, "The sender left "+text.Count(g.TruncatedAlerts, "more alert")+" of this group out.")
	}
	name := a.Labels["alertname"]
	if name == "DatasourceNoData" || name == "DatasourceError" {
		notes = append(notes, "The alert says that Grafana could not evaluate a rule, and not that the rule was broken.")
	}
	n.Page, err = draft{
		ID:       n.Key,
		Title:    cmp.Or(first(a.Annotations, "summary", "title"), first(a.Labels, "alertname"), first(a.Annotations, "description", "message"), "An alert with no name"),
		Service:  a.service(),
		Impact:   first(a.Annotations, "impact", "description", "message"),
		Symptoms: a.symptoms(),
		Severity: first(a.Labels, "severity", "priority"),
		Runbook:  first(a.Annotations, "runbook_url", "runbook"),
		Team:     first(a.Labels, "team", "owner"),
	}.page(started, notes...)
	return n, err
}

func (a alert) expression() string {
	link, err := url.Parse(a.GeneratorURL)
	if err != nil {
		return ""
	}
	return link.Query().Get("g0.expr")
}

// service passes over an exporter, which lends its own name to the alerts on
// what it watches.
func (a alert) service() string {
	exporter := func(name string) bool {
		return slices.ContainsFunc([]string{"kube-state-metrics", "kubelet", "cadvisor", "node-exporter", "blackbox", "otel-collector"},
			func(known string) bool { return strings.Contains(name, known) })
	}
	for label := range strings.FieldsSeq("destination_workload service_name service app deployment statefulset daemonset workload job_name pod container job") {
		name := strings.TrimSpace(a.Labels[label])
		// An exporter's own pod is in the pod label of every alert that has no other.
		if label == "pod" && name != "" && !exporter(name) && (a.Labels["job"] == "" || exporter(a.Labels["job"])) {
			return anomaly.Workload(name)
		} else if label != "pod" && name != "" && !exporter(name) {
			return name
		}
	}
	return ""
}

func (a alert) symptoms() []string {
	var all []string
	if labels := pairs(a.Labels); labels != "" {
		all = append(all, "Labels: "+labels)
	}
	if values := pairs(a.Values); values != "" {
		all = append(all, "Values: "+values)
	}
	return all
}

func pairs[V any](values map[string]V) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !strings.HasPrefix(name, "__") {
			all = append(all, fmt.Sprintf("%s=%v", name, values[name]))
		}
	}
	return strings.Join(all, ", ")
}

func first(values map[string]string, names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(values[name]); value != "" {
			return value
		}
	}
	return ""
}

// moment returns the zero time for one that is not given.
func parseTime(field, value string) (time.Time, error) {
	if value == "" || strings.HasPrefix(value, "0001-01-01") {
		return time.Time{}, nil
	}
	t, err := timestamp.Parse(value)
	if err != nil {
		return time.Time{}, fmt.Errorf("%s: %w", field, err)
	}
	return t, nil
}

package incident

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// The ways in which a page speaks of each symptom. An alert has the first that it names.
var complaintWords = []struct {
	symptom anomaly.Symptom
	phrases string
}{
	{anomaly.Memory, "memory, oom, oomkilled, heap"},
	{anomaly.CPU, "cpu, throttled, throttling"},
	{anomaly.Locks, "lock, locks, deadlock, deadlocks"},
	{anomaly.Connections, "connections"},
	{anomaly.Disk, "disk, filesystem"},
	{anomaly.Saturation, "queue, backlog, saturated, saturation, piling up"},
	{anomaly.Restarts, "crash looping, crashlooping, crashloopbackoff"},
	{anomaly.Down, "down, unreachable, not responding, not respond, not answering, not answer, disappeared"},
	{anomaly.Latency, slowness},
	{anomaly.Failures, failing},
}

func (p prose) complaints() (found []anomaly.Symptom) {
	for _, c := range complaintWords {
		if p.says(c.phrases) {
			found = append(found, c.symptom)
		}
	}
	return found
}

// readPage turns the page and its sibling alerts into the first of what is known.
// An alert is a measurement too, so each gives a sign.
func readPage(s *runtime.Scope, page Page) cause.Evidence {
	seen := cause.Evidence{Start: page.StartedAt, Complaints: page.prose().complaints()}
	if page.Service != "" {
		seen.Paged = []string{page.Service}
	}
	for _, alert := range page.Alerts {
		said := Page{Title: alert.Title, Symptoms: []string{strings.Join(anomaly.KeyWords(alert.Name), " ")}}.prose().complaints()
		if alert.Service != "" && !slices.Contains(seen.Paged, alert.Service) {
			seen.Paged = append(seen.Paged, alert.Service)
		}
		if len(said) == 0 {
			continue
		}
		symptom := said[0]
		if !slices.Contains(seen.Complaints, symptom) {
			seen.Complaints = append(seen.Complaints, symptom)
		}
		if alert.Service == "" || slices.ContainsFunc(seen.Signs, func(s anomaly.Sign) bool { return s.Service == alert.Service && s.Symptom == symptom }) {
			continue
		}
		if quoted, err := calls.QuotePage.Call(s, calls.PageField{Name: cmp.Or(alert.Name, "alert"), Value: alert.Title}); err == nil {
			seen.Signs = append(seen.Signs, anomaly.Sign{
				Service: alert.Service, Source: anomaly.Page, Kind: "alert", Symptom: symptom, What: "the alert “" + alert.Title + "” fired",
				Strength: alertStrength(symptom), Onset: alert.StartedAt, OnsetBy: alert.StartedAt, Evidence: []artifacts.EvidenceID{quoted.Evidence},
			})
		}
	}
	return seen
}

// alertStrength is high where no threshold could have been set too tightly.
func alertStrength(symptom anomaly.Symptom) float64 {
	if symptom == anomaly.Down || symptom == anomaly.Restarts {
		return 2 * anomaly.Convincing
	}
	return anomaly.Convincing
}

// subject returns the paged service. If the page gives none, it is the service of
// the topology that its title names, provided that it names just one.
func (p Page) subject(edges []anomaly.Call) string {
	if p.Service != "" {
		return p.Service
	}
	var named string
	for _, call := range edges {
		for _, service := range []string{call.Caller, call.Callee} {
			switch {
			case !cause.Mentions(p.Title, service) || cause.Mentions(named, service):
			case named == "" || cause.Mentions(service, named): // cart-db, and so not cart
				named = service
			default:
				return ""
			}
		}
	}
	return named
}

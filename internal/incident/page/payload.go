// Package page reads the page that opens an incident, from a payload that a person
// wrote in JSON or YAML ([Read]) or from a webhook of Alertmanager, Grafana alerting
// or PagerDuty v3 ([Parse]). Nothing here checks who sent it, and all its text is untrusted.
//
// A payload needs only a title. Keys may be spelled in any case and with any
// separator, and null or empty values count as absent. What is set aside or
// assumed is told in [Page.Notes]; what is malformed is an error that names the
// field and the line.
package page

import (
	"fmt"
	"io"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// maxSize bounds a payload, both as written and with its aliases expanded.
const maxSize = 1 << 20

// Page is what the person on call was told. Its text is untrusted.
type Page struct {
	IncidentID       string
	Title            string
	Service          string
	ImpactSummary    string
	Symptoms         []string
	SeverityHint     string    // info, low, medium, high, critical or empty
	StartedAt        time.Time // in UTC; zero if not given
	RecentDeployment *Deployment
	RunbookReference string
	OwnershipTeam    string
	Notes            []string // sentences on what was ignored or assumed
}

// Deployment is a change that the page mentions. Every field is empty where
// the page says only that there was one.
type Deployment struct {
	Text    string
	Service string
	Version string
	Time    time.Time
}

// Read reads one page of at most 1 MiB: a payload, or an alert's message as it
// stands in a chat or a mail.
func Read(r io.Reader, locale timestamp.Locale) (Page, error) {
	data, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxSize+1))
	if err != nil {
		return Page{}, fmt.Errorf("read the payload: %w", err)
	}
	if len(data) > maxSize {
		return Page{}, fmt.Errorf("the payload is over %d MiB; pass logs and metrics as evidence instead", maxSize>>20)
	}
	if p, is, err := readMessage(string(data)); is {
		return p, err
	}
	root, err := parse(data)
	if err != nil {
		return Page{}, err
	}
	if root = single(root); root.Kind != yaml.MappingNode {
		return Page{}, fmt.Errorf(`line %d: the payload is %s; write one page, like {"title": "Checkout is slow"}`, root.Line, shape(root))
	}
	d := decoder{locale: locale}
	var p Page
	err = d.object("", root, []field{
		{"incident_id", into(&p.IncidentID, scalar)},
		{"title", into(&p.Title, scalar)},
		{"service", into(&p.Service, scalar)},
		{"impact_summary", into(&p.ImpactSummary, scalar)},
		{"symptoms", into(&p.Symptoms, list)},
		{"severity_hint", into(&p.SeverityHint, d.severity)},
		{"started_at", into(&p.StartedAt, d.time)},
		{"recent_deployment", into(&p.RecentDeployment, d.deployment)},
		{"runbook_reference", into(&p.RunbookReference, scalar)},
		{"ownership_team", into(&p.OwnershipTeam, scalar)},
	})
	if err != nil {
		return Page{}, err
	}
	if p.Title == "" {
		return Page{}, missingTitle(root)
	}
	p.Notes = d.notes
	return p, nil
}

func missingTitle(root *yaml.Node) error {
	for i := 0; i < len(root.Content); i += 2 {
		if key := root.Content[i]; near(fold(key.Value), "title") {
			if fold(key.Value) == "title" {
				return faultAt(key, "title", "is empty; say in a few words what is wrong")
			}
			return faultAt(key, "title", "is required; is %q meant to be it?", key.Value)
		}
	}
	return faultAt(root, "title", "is required; say in a few words what is wrong")
}

func faultAt(n *yaml.Node, name, format string, args ...any) error {
	return fmt.Errorf("line %d: %s %w", n.Line, name, fmt.Errorf(format, args...))
}

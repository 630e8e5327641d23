// Package incident is the reasoning of a production incident's investigation:
// triage, follow-up, evidence, hypothesis, summary, recommendation and action.
//
// Each step is a pure function in a file of its own name. The questions that the
// steps may ask are declared in internal/calls, and package tools answers them.
package incident

import (
	"time"

	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
	"github.com/casebook/casebook/steps/internal/answer"
)

// Kind names this investigation.
const Kind = "incident"

const followUpStep = "follow-up"

// Define returns the investigation, with the given answers to its questions.
func Define(tools ...runtime.Binding) runtime.Investigation {
	return runtime.Investigation{
		Revision: 2,
		Kind:     Kind,
		Input:    Input{},
		Steps: []runtime.Step{
			runtime.NewStep("triage", triage),
			runtime.NewStep(followUpStep, followUp, targetIsNew),
			runtime.NewStep("evidence", gather),
			runtime.NewStep("hypothesis", hypothesise, blameIsEarned),
			runtime.NewStep("summary", summarise),
			runtime.NewStep("recommendation", recommend),
			runtime.NewStep("action", propose, actionFollowsHypothesis, actionHasOwner),
		},
		Answer: answer.Step(knowledge),
		Tools:  tools,
		Rounds: 13,

		EarnsAllClear: true,
	}
}

// Input is what an incident's investigation starts from.
type Input struct {
	Page Page `json:"page"`
	// Evidence lists the files and git repositories that may be read.
	Evidence []artifacts.File `json:"evidence,omitempty"`
	Live     Live             `json:"live,omitzero"`
	// Gone names the files that had moved or changed when more evidence was added.
	Gone []string `json:"gone,omitempty"`
	// Zone is that of times which have none: a name such as Europe/Paris, or an offset. It is UTC if empty.
	Zone string `json:"zone,omitempty"`
	// DayFirst reads 03/04/2026 as the third of April.
	DayFirst bool `json:"day_first,omitempty"`
}

func (in Input) locale() timestamp.Locale {
	return timestamp.Locale{Zone: in.Zone, DayFirst: in.DayFirst}
}

// The parts of an Input that the tools read.
type (
	// Live names the running systems that may be read.
	Live = calls.Live
	// Cluster says where in Kubernetes the incident is.
	Cluster = calls.Cluster
)

// Page is what the person on call was told. It is a report, not yet a finding.
type Page struct {
	IncidentID       string             `json:"incident_id,omitempty"`
	Title            string             `json:"title" jsonschema:"minLength=1"`
	Service          string             `json:"service,omitempty"`
	ImpactSummary    string             `json:"impact_summary,omitempty"`
	Symptoms         []string           `json:"symptoms,omitempty"`
	SeverityHint     artifacts.Severity `json:"severity_hint,omitempty" jsonschema:"enum=info,enum=low,enum=medium,enum=high,enum=critical"`
	StartedAt        time.Time          `json:"started_at,omitzero"`
	RecentDeployment *Deployment        `json:"recent_deployment,omitempty"`
	RunbookReference string             `json:"runbook_reference,omitempty"`
	OwnershipTeam    string             `json:"ownership_team,omitempty"`
	// Namespace is that of the alert's labels.
	Namespace string `json:"namespace,omitempty"`
	// Alerts has the alert that the page is of, and those that fired with it.
	Alerts []Alert `json:"alerts,omitempty"`
	// Notes say what was assumed or set aside in reading the payload.
	Notes []string `json:"notes,omitempty"`
}

// Alert is one alert of a monitoring system.
type Alert struct {
	Name      string    `json:"name,omitempty"`
	Title     string    `json:"title"`
	Service   string    `json:"service,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	// Metrics are the names in its rule's expression.
	Metrics []string `json:"metrics,omitempty"`
	// Because says why it is in this case, if its sender put it in another group than the page's.
	Because string `json:"because,omitempty"`
}

// MaxAlerts bounds the alerts of one page.
const MaxAlerts = 100

// Deployment is a change that the page mentions. Any field may be empty.
type Deployment struct {
	Text    string    `json:"text,omitempty"`
	Service string    `json:"service,omitempty"`
	Version string    `json:"version,omitempty"`
	Time    time.Time `json:"time,omitzero"`
}

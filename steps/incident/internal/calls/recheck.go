package calls

import (
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The questions of a recheck.
var (
	RecheckFiles = runtime.Tool[RecheckQuery, Outcomes]{
		Name: "recheck_files", Reach: runtime.Local, Timeout: 10 * time.Minute,
		Description: "Looks for an incident's symptoms in fresh metrics, traces, logs or cluster state.",
	}
	RecheckLive = runtime.Tool[RecheckQuery, Outcomes]{
		Name: "recheck_live", Reach: runtime.Own, Timeout: 5 * time.Minute,
		Description: "Looks for an incident's symptoms in Prometheus, Loki or a cluster as it is now.",
		To:          func(q RecheckQuery) string { return q.Live.Address() }, Sends: func(RecheckQuery) []string { return nil },
	}
)

// RecheckQuery asks one kind of evidence about the symptoms that it showed before.
type RecheckQuery struct {
	Query
	Symptoms []anomaly.Earlier `json:"symptoms"`
	// Earlier are the incident's own files of that kind, which show what is normal.
	Earlier []artifacts.File `json:"earlier,omitempty"`
}

// Outcomes has one outcome for each symptom, in order.
type Outcomes struct {
	Outcomes    []anomaly.Outcome `json:"outcomes"`
	Gaps        []artifacts.Check `json:"gaps,omitempty"`
	Assumptions []string          `json:"assumptions,omitempty"`
}

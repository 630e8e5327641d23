package calls

import (
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Sign is one thing that went wrong in one service, whichever evidence shows it.
type Sign struct {
	// Service may also be a node or a namespace.
	Service string `json:"service"`
	Source  Target `json:"source" jsonschema:"enum=metrics,enum=traces,enum=logs,enum=kubernetes"`
	// Kind is what a series measures, or the sort of anomaly or fault.
	Kind string `json:"kind"`
	// What is a clause to follow the service's name: "its latency rose from 80 ms to 1.2 s".
	What string `json:"what"`
	// Strength has one scale for all sources: at 3 a sign can stand alone.
	Strength float64 `json:"strength"`
	// It began from Onset to OnsetBy. Both are zero if the evidence does not say.
	Onset   time.Time `json:"onset,omitzero"`
	OnsetBy time.Time `json:"onset_by,omitzero"`
	// Caller is the service from whose side it was seen.
	Caller string `json:"caller,omitempty"`
	// Affected are the services that it is known to harm.
	Affected []string `json:"affected,omitempty"`
	Series   *Series  `json:"series,omitempty"`
	Remedy   *Remedy  `json:"remedy,omitempty"`

	Evidence []artifacts.EvidenceID `json:"evidence" jsonschema:"minItems=1"`
}

// Series is what a sign from the metrics has besides.
type Series struct {
	Name   string  `json:"name"`
	Normal float64 `json:"normal"`
	Level  float64 `json:"level"`
	// Bound lies between the two, and is where its usual variation ends.
	Bound float64 `json:"bound"`
	// Last is the time of its latest sample.
	Last time.Time `json:"last"`
	// Counter says that these are the rates at which a running total grew.
	Counter bool `json:"counter,omitempty"`
	// Old says that it differs only from an older recording, and did not begin here.
	Old bool `json:"old,omitempty"`
	// Unproven says that it was not seen at its baseline just before the incident.
	Unproven bool `json:"unproven,omitempty"`
	// Stopped says that traffic which had never paused has ceased.
	Stopped bool `json:"stopped,omitempty"`
	// Timed says that the service has a series of its own latency.
	Timed bool `json:"timed,omitempty"`
	// Steady lists the kinds of the service's own series that could have moved and did not.
	Steady []string `json:"steady,omitempty"`
}

// Remedy is what a person could do about a fault or a rollout.
type Remedy struct {
	Summary string `json:"summary"`
	Risk    string `json:"risk,omitempty"`
	// Checks only read. Command and Undo are empty where the evidence settles no fix.
	Checks  []string `json:"checks,omitempty"`
	Command string   `json:"command,omitempty"`
	Undo    string   `json:"undo,omitempty"`
}

// The families of sign. Latency and failures pass from a callee to its callers.
const (
	Latency    = "latency"
	Failures   = "failures"
	Saturation = "saturation"
)

// The kinds of sign that are no measure of a series.
const (
	// Silent is a service all of whose series have ceased.
	Silent = "silent"
	// StoppedCalling is a caller whose callee is up and gets no more requests.
	StoppedCalling = "stopped_calling"
)

// Family is Latency, Failures, Saturation, or else its own kind.
func (s Sign) Family() string {
	switch {
	case s.Kind == string(anomaly.SlowSelf) || s.Kind == string(anomaly.SlowLink) || s.Kind == "waiting":
		return Latency
	case s.Source != MetricsTarget || slices.Contains([]string{"errors", "success", Silent, StoppedCalling, string(fault.NodeTrouble)}, s.Kind):
		return Failures
	}
	return s.Kind
}

// Old reports whether it differs only from an older recording.
func (s Sign) Old() bool { return s.Series != nil && s.Series.Old }

// Commonplace reports whether it is what healthy clusters show too, such as one restart.
func (s Sign) Commonplace() bool {
	return s.Source == KubernetesTarget && s.Strength < anomaly.Convincing
}

// OutsidePods reports whether it is a mistake that a rollback of the pods would leave as it is.
func (s Sign) OutsidePods() bool {
	return slices.Contains([]fault.Kind{fault.SelectorMismatch, fault.PortMismatch, fault.MissingService, fault.ScaledToZero}, fault.Kind(s.Kind))
}

// Trouble reports whether it is new and is a fault, and not only context.
func (s Sign) Trouble() bool {
	return !s.Old() && !s.Commonplace() && s.Kind != "waiting" && slices.Contains([]string{Latency, Failures, Saturation}, s.Family())
}

// Exhaustion reports whether it shows beyond doubt that a resource ran short.
func (s Sign) Exhaustion() bool { return s.Trouble() && s.Kind == Saturation && s.Strength >= 4 }

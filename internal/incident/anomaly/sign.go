package anomaly

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// A Source is a kind of evidence.
type Source string

// The sources of signs.
const (
	Metrics    Source = "metrics"
	Traces     Source = "traces"
	Logs       Source = "logs"
	Kubernetes Source = "kubernetes"
	Page       Source = "page"
)

// A Symptom is what a sign shows, whichever source it comes from.
type Symptom string

// Failures and latency pass from a callee to its callers.
const (
	Failures Symptom = "failures"
	Latency  Symptom = "latency"
)

// These symptoms are seen where they begin.
const (
	Down         Symptom = "down"
	Restarts     Symptom = "restarts"
	ClusterFault Symptom = "cluster_fault"
	// Exceptions are errors in a service's own code: in its log, or in spans whose children succeeded.
	Exceptions Symptom = "exceptions"
	// OwnTime is latency that is known not to be that of a callee.
	OwnTime     Symptom = "own_time"
	CPU         Symptom = "cpu"
	Memory      Symptom = "memory"
	Connections Symptom = "connections"
	Locks       Symptom = "locks"
	SlowQueries Symptom = "slow_queries"
	Disk        Symptom = "disk"
	// Saturation is of any other resource, such as a pool or a queue.
	Saturation Symptom = "saturation"
	// Rejected is a call refused for a mistake of the caller's, such as its password or the host's name.
	Rejected Symptom = "rejected"
)

// These symptoms are context, and no trouble by themselves.
const (
	TrafficSurge Symptom = "traffic_surge"
	TrafficDrop  Symptom = "traffic_drop"
	Unclassified Symptom = "other"
)

// Trouble reports whether the symptom is something wrong, and not only context.
func (s Symptom) Trouble() bool {
	return !slices.Contains([]Symptom{TrafficSurge, TrafficDrop, Unclassified}, s)
}

// Measure names what is watched for the symptom, as in "its error rate was normal".
func (s Symptom) Measure() string {
	return cmp.Or(map[Symptom]string{
		Failures: "error rate", Down: "availability", CPU: "CPU", Saturation: "load", TrafficDrop: "traffic", TrafficSurge: "traffic",
	}[s], strings.ReplaceAll(string(s), "_", " "))
}

// A Sign is one thing that went wrong in a service or in a call.
type Sign struct {
	// Service may also be a datastore, a node or a namespace.
	Service string `json:"service"`
	// Replica is set if most of the service's other replicas do not show it.
	Replica string `json:"replica,omitempty"`
	// Caller is set if it is about that service's calls to this one.
	Caller string `json:"caller,omitempty"`
	// Peer is set if it is about the calls that this service makes.
	Peer   *Peer  `json:"peer,omitempty"`
	Source Source `json:"source" jsonschema:"enum=metrics,enum=traces,enum=logs,enum=kubernetes,enum=page"`
	// Kind is the source's own word for it: what a series measures, or the sort of anomaly or fault.
	Kind    string  `json:"kind"`
	Symptom Symptom `json:"symptom"`
	// What is a clause to follow the service's name: "its latency rose from 80 ms to 1.2 s".
	What string `json:"what"`
	// Strength has one scale for all sources. See [Convincing].
	Strength float64 `json:"strength"`
	// It began from Onset to OnsetBy. Both are zero if the evidence does not say.
	Onset   time.Time `json:"onset,omitzero"`
	OnsetBy time.Time `json:"onset_by,omitzero"`
	// Affected are the services that it is known to harm.
	Affected []string `json:"affected,omitempty"`
	Series   *Series  `json:"series,omitempty"`
	Remedy   *Remedy  `json:"remedy,omitempty"`

	Evidence []artifacts.EvidenceID `json:"evidence" jsonschema:"minItems=1"`
}

// Old reports whether it differs only from an older recording.
func (s Sign) Old() bool { return s.Series != nil && s.Series.Old }

// A Peer is the far end of a call, as its caller knows it. Any field may be empty.
type Peer struct {
	Name string `json:"name,omitempty"`
	// Address is a host and a port.
	Address string `json:"address,omitempty"`
	// Technology is the Name of a [Technology], or a word such as "database".
	Technology string `json:"technology,omitempty"`
}

// Series is what a sign from the metrics has besides. It is part of a recheck's
// input, so it may only gain fields.
type Series struct {
	Name   string  `json:"name"`
	Normal float64 `json:"normal"`
	Level  float64 `json:"level"`
	// Deviations is the distance between the two, in units of the baseline's spread.
	Deviations float64 `json:"deviations,omitempty"`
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
	// Growing says that it climbed steadily, as a leak does, and did not step.
	Growing bool `json:"growing,omitempty"`
	// Growth is the factor by which it grew, and Added the seconds of latency that it
	// gained. Both are of the mean where there is one, and 0 if they are unknown.
	Growth float64 `json:"growth,omitempty"`
	Added  float64 `json:"added,omitempty"`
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

// Package calls declares what the steps of an incident's investigation may ask, and its tools answer.
package calls

import (
	"cmp"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

const readTimeout = 2 * time.Minute

// The questions that the steps may ask. All of them only read.
var (
	QuotePage = runtime.Tool[PageField, Quoted]{
		Name: "quote_page", Reach: runtime.Local,
		Description: "Records a field of the page, so that a claim can cite it.",
	}
	IdentifyEvidence = runtime.Tool[FileQuery, Identity]{
		Name: "identify_evidence", Reach: runtime.Local, Timeout: readTimeout,
		Description: "Tells from a file's content what kind of evidence it holds.",
	}
	ReadChanges = runtime.Tool[ChangesQuery, Changes]{
		Name: "read_changes", Revision: 2, Reach: runtime.Local, Timeout: readTimeout,
		Description: "Lists the deployments and changes in a period, from records or a git repository's log.",
	}
	ReadRunbook = runtime.Tool[RunbookQuery, Runbook]{
		Name: "read_runbook", Reach: runtime.Local, Timeout: readTimeout,
		Description: "Finds the steps of a runbook that best fit the symptoms.",
	}
	ReadTopology = runtime.Tool[FileQuery, Topology]{
		Name: "read_topology", Reach: runtime.Local, Timeout: readTimeout,
		Description: "Lists which service calls which.",
	}
	CompareMetrics = runtime.Tool[Query, Reading]{
		Name: "compare_metrics", Reach: runtime.Local, Timeout: readTimeout,
		Description: "Compares every series with its own baseline at the start of the incident.",
	}
	CompareTraces   = signs("compare_traces", "Finds the services whose own time, links, errors or flow changed in the traces.")
	CompareLogs     = signs("compare_logs", "Finds the patterns of trouble that are new or surging in the logs.")
	DiagnoseCluster = signs("diagnose_cluster", "Finds the faults and rollouts in saved output of kubectl.")
	InspectService  = runtime.Tool[ServiceQuery, ServiceSeries]{
		Name: "inspect_service", Reach: runtime.Local, Timeout: readTimeout,
		Description: "Describes the series of one service, moved or not. Only a model asks for it.",
	}
)

// The questions for the user's own running systems. They only read, too.
var (
	QueryPrometheus = live("query_prometheus", "Compares the series of the usual queries with their baselines.", func(l Live) string { return l.Prometheus })
	QueryLoki       = live("query_loki", "Finds the patterns of trouble that are new or surging in Loki.", func(l Live) string { return l.Loki })
	QueryJaeger     = live("query_jaeger", "Finds the services whose own time, links, errors or flow changed in Jaeger's traces.", func(l Live) string { return l.Jaeger })
	ReadCluster     = live("read_cluster", "Finds the faults and rollouts in a cluster, with your kubectl.", func(l Live) string { return l.Cluster.Server })
	ReadPodLogs     = live("read_pod_logs", "Quotes the fatal line in the suspects' containers, previous ones too.", func(l Live) string { return l.Cluster.Server })
)

func signs(name, description string) runtime.Tool[Query, Reading] {
	return runtime.Tool[Query, Reading]{Name: name, Reach: runtime.Local, Timeout: 10 * time.Minute, Description: description}
}

func live(name, description string, url func(Live) string) runtime.Tool[Query, Reading] {
	return runtime.Tool[Query, Reading]{
		Name: name, Reach: runtime.Own, Timeout: 5 * time.Minute, Description: description,
		To: func(q Query) string { return url(q.Live) }, Sends: func(Query) []string { return nil },
	}
}

// Target is a kind of evidence that can be read next.
type Target string

// The targets.
const (
	ChangesTarget    Target = "recent_deployment"
	RunbookTarget    Target = "runbook"
	TopologyTarget   Target = "topology"
	MetricsTarget    Target = "metrics"
	TracesTarget     Target = "traces"
	LogsTarget       Target = "logs"
	KubernetesTarget Target = "kubernetes"

	PrometheusTarget Target = "prometheus"
	LokiTarget       Target = "loki"
	JaegerTarget     Target = "jaeger"
	ClusterTarget    Target = "cluster"
	PodLogsTarget    Target = "pod_logs"
	NoTarget         Target = "none"
)

// Noun names a target in a sentence or in the coverage.
func (t Target) Noun() string {
	return cmp.Or(map[Target]string{ChangesTarget: "changes", KubernetesTarget: "cluster state", PodLogsTarget: "container logs"}[t], string(t))
}

// PageField is one field of the page.
type PageField struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Quoted is the evidence of what the page says.
type Quoted struct {
	Evidence artifacts.EvidenceID `json:"evidence"`
}

// FileQuery asks about one file.
type FileQuery struct {
	File artifacts.File `json:"file"`
}

// Identity says what a file holds. Target is empty if it is nothing known.
type Identity struct {
	Target Target `json:"target,omitempty"`
}

// ChangesQuery asks for the changes in a period. A zero time sets no bound.
type ChangesQuery struct {
	File  artifacts.File `json:"file"`
	Since time.Time      `json:"since,omitzero"`
	Until time.Time      `json:"until,omitzero"`
	timestamp.Locale
}

// Changes are the latest changes in a period, oldest first.
type Changes struct {
	Changes []anomaly.Change `json:"changes,omitempty"`
	// Omitted counts older ones in the period that were left out.
	Omitted int `json:"omitted,omitempty"`
	// Settings are the addresses in a repository's configuration.
	Settings []anomaly.Setting `json:"settings,omitempty"`
	// Zoneless says that some time had no zone, and was taken as UTC.
	Zoneless bool `json:"zoneless,omitempty"`
}

// RunbookQuery asks for the part of a runbook that speaks most of some words.
type RunbookQuery struct {
	File  artifacts.File `json:"file"`
	Words []string       `json:"words,omitempty"`
}

// Runbook is the part of a runbook that fits best.
type Runbook struct {
	Title string `json:"title,omitempty"`
	// Matched lists the words that occur anywhere in it.
	Matched []string          `json:"matched,omitempty"`
	Steps   []artifacts.Claim `json:"steps,omitempty"`
}

// Topology is a call graph.
type Topology struct {
	Calls []anomaly.Call `json:"calls,omitempty"`
}

// Query asks what went wrong at Start, or near the end of the evidence if Start is zero.
type Query struct {
	Files []artifacts.File `json:"files,omitempty"`
	// Logs are given with a cluster's state, so that a fault can quote them.
	Logs  []artifacts.File `json:"logs,omitempty"`
	Live  Live             `json:"live,omitzero"`
	Start time.Time        `json:"start,omitzero"`
	// Until is the latest time to ask a running system about.
	Until time.Time `json:"until,omitzero"`
	// Paged is the service that a series describes if it names none.
	Paged string `json:"paged,omitempty"`
	// Namespace is the page's, and Alerted has the words of its alerts' expressions.
	Namespace string   `json:"namespace,omitempty"`
	Alerted   []string `json:"alerted,omitempty"`
	// Services are names to recognise. Focus are those whose containers' logs to read.
	Services []string `json:"services,omitempty"`
	Focus    []string `json:"focus,omitempty"`
	timestamp.Locale
}

// Reading is what one kind of evidence shows.
type Reading struct {
	// Examined says how much was judged, as in "412 series". It is nil if nothing was.
	Examined *artifacts.Claim `json:"examined,omitempty"`
	// Records counts what it holds, and Understood those that could have shown trouble.
	Records    int `json:"records,omitempty"`
	Understood int `json:"understood,omitempty"`
	anomaly.Observed
	// Quotes are what containers last said of a failure. They weigh nothing.
	Quotes []Quote `json:"quotes,omitempty"`
	// Workloads says where in a cluster each service runs.
	Workloads map[string]Workload `json:"workloads,omitempty"`
	// PagedWorkload is the workload of the pod or the Job's run that the page names.
	PagedWorkload string            `json:"paged_workload,omitempty"`
	Gaps          []artifacts.Check `json:"gaps,omitempty"`
	Assumptions   []string          `json:"assumptions,omitempty"`
}

// Workload is a service in a cluster.
type Workload struct {
	// Controller is deployment, statefulset or daemonset, or empty if no command can be aimed at it.
	Controller string   `json:"controller,omitempty"`
	Namespace  string   `json:"namespace,omitempty"`
	Nodes      []string `json:"nodes"`
}

// Quote is a line of a service's log.
type Quote struct {
	Service  string               `json:"service"`
	Text     string               `json:"text"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}

// ServiceQuery asks for the series of one service.
type ServiceQuery struct {
	Query
	Service string `json:"service"`
}

// ServiceSeries says what each of a service's series did, the most moved first.
type ServiceSeries struct {
	Series []artifacts.Claim `json:"series,omitempty"`
}

// Package fault is the vocabulary in which the state of a Kubernetes cluster
// says what is wrong with it. It does no I/O, so that steps may import it.
package fault

import "time"

// A Fault is one thing that is wrong, and whom to blame for it.
type Fault struct {
	// Subject is the name of the service, node or namespace to blame. Where the page
	// names a pod or a Job's run, a fault in that has the page's name. Of workloads
	// that share a name, all but one are called name.namespace, here and throughout
	// a Diagnosis.
	Subject     string      `json:"subject"`
	SubjectKind SubjectKind `json:"subject_kind"`
	// Namespace is empty for a node, and where the evidence does not give it.
	Namespace string `json:"namespace,omitempty"`
	Kind      Kind   `json:"kind"`
	// What is a clause that names the mistake, to follow the subject's name:
	// "its Service selects app=carts, but its pods are labelled app=cart".
	What string `json:"what"`
	// Strength is on the scale of package anomaly: 3 is convincing and 10 the
	// most. The victim of another fault is never convincing.
	Strength float64 `json:"strength"`
	// Onset is the first moment at which it showed, or zero if that is unknown.
	Onset time.Time `json:"onset,omitzero"`
	// Affected names the other services that it harms, in order of name.
	Affected []string `json:"affected,omitempty"`
	// Citations holds at least one line that shows it, the most telling first.
	Citations []Citation `json:"sightings"`
	Remedy    Remedy     `json:"remedy"`
}

// A SubjectKind says what sort of thing is blamed.
type SubjectKind string

// The sorts of subject.
const (
	Service   SubjectKind = "service"
	Node      SubjectKind = "node"
	Namespace SubjectKind = "namespace"
)

// A Kind is the stable name of a sort of fault.
type Kind string

// The kinds of fault.
const (
	// CrashLoop is a container that keeps exiting of its own accord.
	CrashLoop Kind = "crash_loop"
	// OOMKill is a container killed for using more memory than it may.
	OOMKill Kind = "oom_kill"
	// ImagePull is an image that cannot be fetched.
	ImagePull Kind = "image_pull"
	// FailingProbe is a probe that kills a container or keeps traffic from it.
	FailingProbe Kind = "failing_probe"
	// Unschedulable is a pod that no node will take.
	Unschedulable Kind = "unschedulable"
	// VolumeTrouble is a claim that is not bound, or a volume that cannot be
	// mounted or written.
	VolumeTrouble Kind = "volume_trouble"
	// QuotaExceeded is a namespace whose quota refuses new objects.
	QuotaExceeded Kind = "quota_exceeded"
	// SelectorMismatch is a Service that selects no pod.
	SelectorMismatch Kind = "selector_mismatch"
	// PortMismatch is a Service that forwards to a port or protocol on which its
	// pods do not listen.
	PortMismatch Kind = "port_mismatch"
	// BadAddress is a setting that points at a Service or port that is not there.
	BadAddress Kind = "bad_address"
	// BadReference is a ServiceAccount, ConfigMap, Secret or key that is missing.
	BadReference Kind = "bad_reference"
	// NodeTrouble is a node that is down, or one of whose daemons is.
	NodeTrouble Kind = "node_trouble"
	// PodsRefused is a workload whose pods an admission policy will not allow.
	PodsRefused Kind = "pods_refused"
	// MissingService is a workload that others call, but that has no Service.
	MissingService Kind = "missing_service"
	// ScaledToZero is a workload that is needed, but asks for no pods.
	ScaledToZero Kind = "scaled_to_zero"
	// Evicted is a pod that its node threw out.
	Evicted Kind = "evicted"
	// FailedJob is a Job that has given up.
	FailedJob Kind = "failed_job"
	// FailedPod is a pod that has ended in failure, and that nothing has replaced.
	FailedPod Kind = "failed_pod"
	// CPUThrottling is a container that its CPU limit holds back.
	CPUThrottling Kind = "cpu_throttling"
	// PortConflict is a container whose port something else has taken.
	PortConflict Kind = "port_conflict"
	// DNSFailure is a workload that cannot resolve the names of Services, or a
	// cluster's DNS that does not answer.
	DNSFailure Kind = "dns_failure"
	// BadCredentials is a workload whose user or password is wrong.
	BadCredentials Kind = "bad_credentials" //nolint:gosec // the name of a kind
	// ConnectionsRefused is a datastore that turns its clients away.
	ConnectionsRefused Kind = "connections_refused"
	// Unavailable is a workload that lacks ready pods for no more exact reason.
	Unavailable Kind = "workload_unavailable"
)

// A Citation is a line of evidence. Secrets in Quote are masked.
type Citation struct {
	// File is the name under which the text was read, or the command that gave it.
	File  string `json:"file"`
	Line  int    `json:"line"`
	Quote string `json:"quote"`
}

// A Remedy is for a person to run. Its commands are quoted for a POSIX shell,
// and carry the context and namespace where those are known.
type Remedy struct {
	Summary string `json:"summary"`
	Risk    string `json:"risk,omitempty"`
	// Checks are commands that change nothing.
	Checks []string `json:"checks,omitempty"`
	// Command and Undo are empty where the evidence does not settle the fix.
	Command string `json:"command,omitempty"`
	Undo    string `json:"undo,omitempty"`
}

// A Rollout is the latest change to the pod template of a Deployment. A first
// installation is not one.
type Rollout struct {
	Service   string `json:"service"`
	Namespace string `json:"namespace,omitempty"`
	// At is zero if the evidence does not date it.
	At       time.Time `json:"at,omitzero"`
	Revision int       `json:"revision"`
	// What says what differs from the revision before: "image cart:1.4 became
	// cart:1.5".
	What     string   `json:"what"`
	Citation Citation `json:"sighting"`
	// Remedy rolls it back.
	Remedy Remedy `json:"remedy"`
}

// A Call is a dependency: the caller's settings hold the callee's address.
type Call struct {
	Caller string `json:"caller"`
	Callee string `json:"callee"`
}

// A Diagnosis is all that the state of a cluster shows.
type Diagnosis struct {
	// Faults come strongest first.
	Faults   []Fault   `json:"faults,omitempty"`
	Rollouts []Rollout `json:"rollouts,omitempty"`
	Calls    []Call    `json:"calls,omitempty"`
	// Paged is the workload that the page is about, as Calls and Placements name it.
	// It is empty if the snapshot does not show it.
	Paged string `json:"paged,omitempty"`
	// Workloads counts those examined.
	Workloads int `json:"workloads"`
	// Placements has each service that has a pod on a node.
	Placements map[string]Placement `json:"placements,omitempty"`
}

// A Placement says where a service runs.
type Placement struct {
	// Controller is deployment, statefulset or daemonset. It is empty for any other
	// sort, and unless the name surely means this one workload.
	Controller string `json:"controller,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	// Nodes lets a caller see that the services which slowed down share a node.
	Nodes []string `json:"nodes"`
}

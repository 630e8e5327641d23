package state

import "github.com/casebook/casebook/internal/incident/kube/fault"

// A Pod read from a table has one container, with no name, that stands for all.
type Pod struct {
	Meta
	Spec
	Node string
	// Phase is Pending, Running, Succeeded, Failed, Unknown or Terminating.
	Phase           string
	Reason, Message string
	Ready           bool
	// ReadySince is when Ready last changed.
	ReadySince Moment
	// Unplaced is the scheduler's refusal, where a condition holds it.
	Unplaced *Condition
}

// A Spec is a pod's specification, or a template for one.
type Spec struct {
	Containers     []*Container
	ServiceAccount string
	NodeSelector   Labels
	SelectorSeen   fault.Citation
	// Tolerated lists the keys of the tolerations; "" tolerates everything.
	Tolerated []string
	// NodeAffinity and AntiAffinity put the required rules in words. Only JSON
	// and YAML show them, and PullSecrets.
	NodeAffinity, AntiAffinity string
	PullSecrets                []string
	// Claims maps the names of volumes to those of their claims.
	Claims map[string]string
	// DNS is shown only by JSON and YAML.
	DNS DNS
}

// DNS says how a pod resolves names.
type DNS struct {
	// Policy is empty for the default, which is ClusterFirst.
	Policy      string
	HostNetwork bool
	Nameservers []string
	Seen        fault.Citation
}

// A Container is a container's specification and, in a pod, its status.
type Container struct {
	Name, Image string
	Init        bool
	// Index is its place among the containers, or among the init containers.
	Index int
	Ports []Port
	// Reserved are ports on which a sidecar listens without declaring them.
	Reserved  []Port
	Env       []Variable
	Addresses []Address
	// Logins are those that its variables hold: a datastore's own, or a client's.
	Logins           []Login
	Limits, Requests map[string]Amount
	// Mounts maps paths to the names of volumes.
	Mounts                       map[string]string
	Liveness, Readiness, Startup *Probe
	// Command is a digest of the command and its arguments.
	Command   string
	ImageSeen fault.Citation

	Now, Last    Run
	Ready        bool
	Restarts     int
	RestartsSeen fault.Citation
}

// A Run is one state of a container.
type Run struct {
	// Phase is waiting, running or terminated, or empty if there is no such state.
	Phase             string
	Reason, Message   string
	ExitCode          int
	Started, Finished Moment
	Seen, MessageSeen fault.Citation
}

// A Port is one that a container declares or a Service offers.
type Port struct {
	Name, Number, Protocol string
	// Target is the number or name to which a Service forwards, if known.
	Target string
	// Endpoints is what the description of a Service lists for it.
	Endpoints string
	Seen      fault.Citation
}

// A Probe is a health check. Its times are in seconds.
type Probe struct {
	// Handler is httpGet, grpc, tcpSocket or exec.
	Handler                          string
	Port, Path, Scheme               string
	Delay, Timeout, Period, Failures int
	Seen                             fault.Citation
}

// A Condition is an entry in an object's status.
type Condition struct {
	Type, Status, Reason, Message string
	Since                         Moment
	Seen                          fault.Citation
}

// A Workload is a Deployment, ReplicaSet, StatefulSet or DaemonSet.
type Workload struct {
	Meta
	Template       Spec
	TemplateLabels Labels
	// Counted is false for a manifest, which has no status.
	Counted                 bool
	Desired, Current, Ready int
	CountSeen               fault.Citation
	Conditions              []Condition
	Revision                int
	RevisionSeen            fault.Citation
	// Reused marks a ReplicaSet that a rollback brought back.
	Reused bool
	// Restarted is the stamp that kubectl rollout restart leaves.
	Restarted string
}

// A Service is a Kubernetes Service.
type Service struct {
	Meta
	Type, ClusterIP string
	Selector        Labels
	SelectorSeen    fault.Citation
	Ports           []Port
}

// A Node is a machine of the cluster.
type Node struct {
	Meta
	ControlPlane bool
	Cordoned     bool
	CordonSeen   fault.Citation
	Taints       []Taint
	Conditions   []Condition
	Allocatable  map[string]Amount
}

// A Taint keeps pods from a node.
type Taint struct {
	Key, Value, Effect string
	Seen               fault.Citation
}

// Storage is what a claim asks for, or what a volume offers. The description
// of a pending claim shows only its Class.
type Storage struct {
	Phase, Class string
	Size         Amount
	// Modes are spelled in full, as ReadWriteOnce.
	Modes []string
}

// A Claim is a PersistentVolumeClaim.
type Claim struct {
	Meta
	Storage
	Selector Labels
}

// A Volume is a PersistentVolume.
type Volume struct {
	Meta
	Storage
	// Claim is the namespace/name of the claim that holds it.
	Claim string
}

// A Quota is a ResourceQuota.
type Quota struct {
	Meta
	Used, Hard map[string]Amount
}

// An Event is about an object in Namespace, or in any if that is empty.
type Event struct {
	About           Ref
	Namespace       string
	Warning         bool
	Reason, Message string
	Count           int
	First, Last     Moment
	Seen            fault.Citation
}

// A Unit is a systemd service on a node.
type Unit struct {
	Node, Name string
	// Status is systemd's own: "inactive (dead)".
	Status          string
	Active, Enabled bool
	Since           Moment
	Seen            fault.Citation
}

package cause

import (
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

// A Fault is a kind of root cause. A fault of a cluster goes by the name of its own
// kind, such as crash_loop.
type Fault string

// The faults.
const (
	Down               Fault = "service_down"
	CrashLoop          Fault = "crash_loop"
	ResourceExhaustion Fault = "resource_exhaustion"
	MemoryLeak         Fault = "memory_leak"
	ConnectionLimit    Fault = "connection_limit"
	LockContention     Fault = "lock_contention"
	SlowQuery          Fault = "slow_query"
	ApplicationError   Fault = "application_error"
	// Misconfiguration is a caller whose calls fail while its callee is well.
	Misconfiguration Fault = "misconfiguration"
	// NetworkDelay is a service whose callers wait while its own work is quick.
	NetworkDelay Fault = "network_delay"
	BadReplica   Fault = "bad_replica"
	TrafficSurge Fault = "traffic_surge"
	// DependencyFailure is in a service that the paged one calls, for no known reason.
	DependencyFailure Fault = "dependency_failure"
	// ServiceDegradation is in any other service, for no known reason.
	ServiceDegradation Fault = "service_degradation"
)

// where says which of a component's observations can suggest a kind of fault.
type where int

const (
	itself where = 1 << iota
	callsToIt
	callsByIt
)

// A kind of fault says what is to be seen if a component has it.
type kind struct {
	// fault is empty where the sign names it.
	fault Fault
	// It is suggested by these symptoms, seen there.
	symptoms []anomaly.Symptom
	where    where
	// fails and slows say what it does to the component's requests, and so to its callers'.
	fails, slows bool
	// expects are the symptoms of which the component should show at least one, if they are measured.
	expects []anomaly.Symptom
}

type symptoms = []anomaly.Symptom

var (
	harm = symptoms{anomaly.Failures, anomaly.Latency}
	// passedOn are the symptoms that a callee's fault brings about: a pool or a queue fills while its users wait.
	passedOn = symptoms{anomaly.Failures, anomaly.Latency, anomaly.Saturation}
)

// kinds come most telling first, which settles a tie.
var kinds = []*kind{
	{"", symptoms{anomaly.ClusterFault}, itself, true, true, nil},
	{CrashLoop, symptoms{anomaly.Restarts}, itself, true, true, nil},
	{Down, symptoms{anomaly.Down}, itself, true, true, nil},
	{LockContention, symptoms{anomaly.Locks}, itself | callsToIt, true, true, nil},
	{ConnectionLimit, symptoms{anomaly.Connections}, itself | callsToIt, true, true, nil},
	{ResourceExhaustion, symptoms{anomaly.Memory}, itself | callsToIt, true, true, harm},
	{ResourceExhaustion, symptoms{anomaly.CPU}, itself, false, true, symptoms{anomaly.Latency}},
	{ResourceExhaustion, symptoms{anomaly.Saturation}, itself, true, true, harm},
	{ResourceExhaustion, symptoms{anomaly.Disk}, itself, true, true, harm},
	{SlowQuery, symptoms{anomaly.SlowQueries}, itself | callsToIt, false, true, nil},
	{ApplicationError, symptoms{anomaly.Exceptions}, itself | callsToIt, true, false, nil},
	{ServiceDegradation, symptoms{anomaly.OwnTime}, itself, false, true, nil},
	{Misconfiguration, symptoms{anomaly.Rejected, anomaly.Failures}, callsByIt, true, false, nil},
	{ServiceDegradation, symptoms{anomaly.Failures}, itself, true, false, nil},
	{ServiceDegradation, symptoms{anomaly.Latency}, itself, false, true, nil},
	{NetworkDelay, symptoms{anomaly.Latency}, callsToIt, false, true, nil},
	{ServiceDegradation, symptoms{anomaly.Failures}, callsToIt, true, false, nil},
}

// suggestedBy returns the strongest of a component's observations that suggests the kind.
func (k *kind) suggestedBy(c *component) (best Observation, found bool) {
	for place, all := range [][]Observation{c.own, c.incoming, c.outgoing} {
		for _, o := range all {
			// An alert on errors or latency says that something is wrong, and not where.
			vague := o.Source == anomaly.Page && slices.Contains(harm, o.Symptom)
			if k.where&(1<<place) != 0 && slices.Contains(k.symptoms, o.Symptom) && !vague && (!found || o.weight() > best.weight()) {
				best, found = o, true
			}
		}
	}
	return best, found
}

// passes says how well a fault of this kind in a callee accounts for a symptom in its caller.
func (k *kind) passes(symptom anomaly.Symptom) float64 {
	either := func(does bool, then, otherwise float64) float64 {
		if does {
			return then
		}
		return otherwise
	}
	switch symptom {
	case anomaly.Failures:
		return either(k.fails, surely, possibly) // a slow callee makes its callers time out
	case anomaly.Latency, anomaly.SlowQueries:
		return either(k.slows, surely, possibly) // and a failing one makes them retry
	case anomaly.Saturation:
		return either(k.slows, surely, unlikely)
	case anomaly.Exceptions:
		return either(k.fails, possibly, unlikely)
	case anomaly.Restarts, anomaly.Down:
		return unlikely
	case anomaly.CPU, anomaly.Memory, anomaly.OwnTime, anomaly.ClusterFault:
		return hardly
	}
	return 0
}

// soleReplica names the replica that alone shows the trouble, in itself or in its calls, if one does.
func (h *Hypothesis) soleReplica() string {
	for _, o := range h.Shows {
		its := o.from == h.component || o.from == nil && o.on == h.component
		if its && o.Replica != "" && o.weight() >= convincing && (o.Symptom == h.Shows[0].Symptom || slices.Contains(harm, o.Symptom)) {
			return o.Replica
		}
	}
	return ""
}

// refine names the fault more exactly. It changes no probability.
func (s *system) refine(h *Hypothesis) {
	c, shown := h.component, h.Shows[0]
	if len(s.paged) > 0 {
		h.Route = s.route(s.paged[0], c)
	}
	h.Replica = h.soleReplica()
	if down := c.shows(anomaly.Down); down != nil && down.weight() >= convincing && down.Replica == "" && shown.from != nil && h.Fault == ServiceDegradation {
		h.Fault = Down // which is why the calls to it fail
		h.restsOn(*down)
	} else if h.Fault == ServiceDegradation && shown.from != nil && h.Replica == "" && len(c.healthy) == 0 && len(c.own) == 0 && refused().MatchString(shown.What) {
		h.Fault = Down // nothing listens there, and nothing shows it running
	}
	vague := h.Fault == ServiceDegradation || h.Fault == NetworkDelay || h.Fault == ApplicationError
	resource, surge, restarts := c.shows(anomaly.CPU, anomaly.Memory), s.surge(c), c.shows(anomaly.Restarts)
	if leak := c.shows(anomaly.Memory); leak != nil && leak.Series != nil && leak.Series.Growing && leak.weight() >= convincing {
		resource = leak
	}
	full := slices.IndexFunc(h.Shows, func(o Observation) bool { return o.Symptom == anomaly.Connections && o.weight() >= convincing })
	short := resource != nil && resource.weight() >= convincing
	switch {
	case surge != nil && (vague || h.Fault == ResourceExhaustion || h.Fault == ConnectionLimit):
		h.Fault, h.Change = TrafficSurge, nil
		h.restsOn(*surge)
	case short && resource.Symptom == anomaly.Memory && resource.Series != nil && resource.Series.Growing && (vague || h.Fault == ResourceExhaustion || h.Fault == Down):
		h.Fault = MemoryLeak
		h.restsOn(*resource)
	case h.Fault == Down && full >= 0: // its exporter is turned away too
		h.Fault = ConnectionLimit
		h.restsOn(h.Shows[full])
	case restarts != nil && restarts.weight() >= convincing && shown.from == nil && (h.Fault == ApplicationError || h.Fault == Down):
		h.Fault = CrashLoop
		h.restsOn(*restarts)
	case h.Replica != "" && (vague || h.Fault == Down || h.Fault == Misconfiguration):
		h.Fault = BadReplica
	case short && resource.Strength >= 4 && vague && h.Fault != ApplicationError:
		h.Fault = ResourceExhaustion
		h.restsOn(*resource)
	case shown.Kind == string(NetworkDelay):
		h.Fault = NetworkDelay
	case shown.Kind == StoppedCalling:
		h.Fault = ApplicationError
	case h.Fault == NetworkDelay && shown.Source == anomaly.Metrics && !c.isHealthy(anomaly.Latency):
		h.Fault = ServiceDegradation // nothing shows that its own work is quick
	}
	if h.Fault == ServiceDegradation && h.Route != nil {
		h.Fault = DependencyFailure
	}
}

// How a client says that nothing listens at an address, and that it stopped waiting.
var (
	refused  = text.Pattern(`(?i)connection refused|econnrefused`)
	timedOut = text.Pattern(`(?i)time(?:d )?out|timedout|deadline`)
)

// restsOn puts first the observation that names the fault.
func (h *Hypothesis) restsOn(o Observation) {
	h.Shows = slices.Insert(slices.DeleteFunc(h.Shows, func(other Observation) bool { return other.Evidence[0] == o.Evidence[0] }), 0, o)
}

// surge returns a rise in a component's traffic that came from outside. One that its
// callers' own traffic does not share is their retries.
func (s *system) surge(c *component) *Observation {
	if c.backlog() != nil && c.doubled() == nil { // its producers need not be known
		if i := slices.IndexFunc(s.components, func(other *component) bool { return other.doubled() != nil }); i >= 0 {
			return s.components[i].doubled()
		}
	}
	if c.shows(anomaly.TrafficSurge, anomaly.TrafficDrop) == nil && !c.isHealthy(anomaly.TrafficDrop) { // its own is not measured
		for _, call := range c.callers {
			if o := call.from.doubled(); o != nil && c.shows(anomaly.Saturation, anomaly.Connections) != nil {
				return o
			}
		}
	}
	if len(c.callers) > 0 && !slices.ContainsFunc(c.callers, func(call Call) bool { return call.from.doubled() != nil || !call.from.isHealthy(anomaly.TrafficDrop) }) {
		return nil
	}
	return c.doubled()
}

// doubled returns the observation that its traffic has at least doubled, or nil.
func (c *component) doubled() *Observation {
	if o := c.shows(anomaly.TrafficSurge); o != nil && o.Series.Growth >= 2 && o.weight() >= convincing {
		return o
	}
	return nil
}

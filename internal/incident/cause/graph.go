package cause

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/sessions/artifacts"
)

// maxRoute is the most calls that trouble is followed through.
const maxRoute = 32

// link is how one component reaches another.
type link struct {
	// next is the first call on the way. It is zero for a component that runs on a node.
	next  Call
	calls int
	// blocked says that a component on the way has neither errors nor latency.
	blocked bool
}

// reaching returns every component that depends on c, by a way that is not blocked if there is one.
func (s *system) reaching(c *component) map[*component]link {
	if c.dependants != nil {
		return c.dependants
	}
	found, queue := map[*component]link{c: {}}, []*component{c}
	for _, guest := range s.components {
		if slices.Contains(guest.nodes, c) {
			found[guest], queue = link{}, append(queue, guest)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		via := queue[0]
		blocked := found[via].blocked || via != c && via.unharmed()
		for _, call := range via.callers {
			if known, seen := found[call.from]; (!seen || known.blocked && !blocked) && found[via].calls < maxRoute {
				found[call.from], queue = link{next: call, calls: found[via].calls + 1, blocked: blocked}, append(queue, call.from)
			}
		}
	}
	delete(found, c)
	c.dependants = found
	return found
}

// unharmed reports whether a component was measured, and passes on no trouble.
func (c *component) unharmed() bool {
	return c.isHealthy(anomaly.Latency) && len(c.trouble()) == 0
}

// route returns the calls by which one component reaches another, or nil.
func (s *system) route(from, to *component) (calls []Call) {
	for way := s.reaching(to)[from]; way.calls > 0; way = s.reaching(to)[way.next.to] {
		calls = append(calls, way.next)
	}
	return calls
}

// How likely one component is to depend on another.
const (
	surely   = 1.0
	probably = 0.8
	possibly = 0.6
	unlikely = 0.3
	hardly   = 0.1
)

// depends says how likely it is that trouble in b reaches a. known is false if that is
// a guess, since nothing shows a's calls.
func (s *system) depends(a, b *component) (likelihood float64, known bool) {
	way, reaches := s.reaching(b)[a]
	_, reverse := s.reaching(a)[b]
	switch mine, theirs := a.technology.Role, b.technology.Role; {
	case a == b:
		return surely, true
	case reaches && way.blocked:
		return unlikely, true
	case reaches:
		return surely, true
	case a.backlog() != nil && reverse:
		return surely, true
	case a.backlog() != nil && theirs != anomaly.Proxy && theirs != anomaly.Host && a.elsewhere == b.elsewhere:
		return probably, false
	case a.technology.Fronts(b.technology):
		return probably, false
	case theirs == anomaly.Host && len(a.nodes) == 0 && mine != anomaly.Host:
		return unlikely, false
	case reverse && mine != anomaly.Queue, mine == anomaly.Datastore, mine == anomaly.Host:
		return 0, true
	case mine == anomaly.Proxy && len(a.calls) == 0 && theirs != anomaly.Proxy && theirs != anomaly.Datastore && a.elsewhere == b.elsewhere:
		return probably, false // it passes its calls on to something
	case a.mapped && b.mapped && mine != anomaly.Queue, a.elsewhere != b.elsewhere, theirs == anomaly.Host:
		return hardly, true
	case theirs == anomaly.Proxy:
		return unlikely, false
	case mine == anomaly.Proxy || theirs == anomaly.Datastore:
		return probably, false
	}
	return possibly, false
}

// infer adds the observations that follow from several others.
func (s *system) infer() {
	for _, c := range s.components {
		if c.technology.Role == anomaly.Host {
			s.inferSharedNode(c)
		} else {
			s.inferSkippedCall(c)
			s.inferSlowNetwork(c)
		}
	}
}

// inferSharedNode suspects a node on which several services went wrong at once, where
// no call among them would explain that.
func (s *system) inferSharedNode(node *component) {
	const several = 3
	ailing := func(c *component) *Observation {
		if o := c.shows(anomaly.Failures, anomaly.Latency, anomaly.OwnTime); o != nil && o.weight() >= convincing {
			return o
		}
		return nil
	}
	sign := anomaly.Sign{Service: node.name, Source: anomaly.Metrics, Kind: string(fault.NodeTrouble), Symptom: anomaly.ClusterFault}
	guests := 0
	for _, c := range s.components {
		if !slices.Contains(c.nodes, node) {
			continue
		}
		guests++
		if o := ailing(c); o != nil && !slices.ContainsFunc(c.calls, func(call Call) bool { return ailing(call.to) != nil }) {
			sign.Affected, sign.Evidence = append(sign.Affected, c.name), append(sign.Evidence, o.Evidence[0])
			sign.Strength, sign.Onset, sign.OnsetBy = max(sign.Strength, o.Strength), o.Onset, o.OnsetBy
		}
	}
	if n := len(sign.Affected); n >= several && 2*n >= guests || n == several-1 && n == guests {
		sign.What = fmt.Sprintf("it runs %s, which went wrong together though none calls another", text.Some(sign.Affected, 4))
		node.own = insert(node.own, Observation{Sign: sign, on: node})
	}
}

// inferSlowNetwork suspects the network of a service that is far slower than its callees,
// where they are slow for it alone: two of them at once, or one whose other callers are well.
func (s *system) inferSlowNetwork(c *component) {
	delay := func(c *component) float64 {
		if o := c.shows(anomaly.Latency); o != nil && o.Series != nil && o.weight() >= convincing {
			return o.Series.Added
		}
		return 0
	}
	var slow []*component
	for _, call := range c.calls {
		switch callee := call.to; {
		case 20*delay(callee) <= delay(c):
		case 2*delay(callee) > delay(c), slices.ContainsFunc(callee.calls, func(on Call) bool { return 2*delay(on.to) > delay(callee) }):
			return // the delay comes from further down
		default:
			slow = append(slow, callee)
		}
	}
	alone := func(callee *component) bool {
		return slices.ContainsFunc(callee.callers, func(call Call) bool { return call.from.isHealthy(anomaly.Latency) }) ||
			slices.ContainsFunc(slow, func(other *component) bool {
				return other != callee && s.route(other, callee) == nil && s.route(callee, other) == nil
			})
	}
	if !slices.ContainsFunc(slow, alone) {
		return
	}
	sign := c.shows(anomaly.Latency).Sign
	sign.Kind, sign.Symptom, sign.Evidence = string(NetworkDelay), anomaly.OwnTime, slices.Clone(sign.Evidence)
	for _, callee := range slow {
		sign.Affected, sign.Evidence = append(sign.Affected, callee.name), slices.Insert(sign.Evidence, 0, callee.shows(anomaly.Latency).Evidence[0])
	}
	sign.What += ", and its calls to " + text.Some(sign.Affected, 3) + " slowed with it, as if its network had"
	c.own = slices.Insert(c.own, 0, Observation{Sign: sign, on: c})
}

// StoppedCalling is the Kind of a sign that a caller no longer makes a call that it always made.
const StoppedCalling = "stopped_calling"

// inferSkippedCall puts a flow of requests that has ceased down to its only caller, if
// that still gets requests itself.
func (s *system) inferSkippedCall(callee *component) {
	stopped := func(c *component) *Observation {
		if o := c.shows(anomaly.TrafficDrop); o != nil && o.Series.Stopped {
			return o
		}
		return c.shows(anomaly.Down)
	}
	o := stopped(callee)
	if o == nil || o.Symptom == anomaly.Down || len(callee.callers) != 1 || stopped(callee.callers[0].from) != nil {
		return
	}
	call, sign := callee.callers[0], o.Sign
	sign.Service, sign.Kind, sign.Symptom = call.Caller, StoppedCalling, anomaly.Failures
	sign.What, sign.Evidence = fmt.Sprintf("it stopped calling %s, where %s", callee.name, o.What), append([]artifacts.EvidenceID{call.Evidence}, o.Evidence...)
	call.from.own = insert(call.from.own, Observation{Sign: sign, on: call.from})
}

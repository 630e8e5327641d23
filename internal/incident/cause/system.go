package cause

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/sessions/artifacts"
)

// system is the one picture that all the evidence gives.
type system struct {
	Evidence
	components []*component
	byName     map[string]*component
	paged      []*component
	// unseen has what configuration calls the addresses at which no component is known.
	unseen map[string]string
}

// component is a service, a datastore, a proxy, a node or a namespace.
type component struct {
	name       string
	technology anomaly.Technology
	sources    []anomaly.Source
	addresses  []string
	elsewhere  bool

	calls, callers []Call
	// mapped says that a source which shows every call has it, so that its other calls are ruled out.
	mapped bool
	nodes  []*component
	// dependants caches who reaches it by calls. See [system.reaching].
	dependants map[*component]link

	// own are the observations of it, incoming of calls to it, and outgoing of the calls that it makes.
	own, incoming, outgoing []Observation
	healthy                 []anomaly.Symptom
	whollyHealthy           bool
	healthEvidence          artifacts.EvidenceID
}

// A Call is a dependency whose two ends are known.
type Call struct {
	Caller, Callee string
	Evidence       artifacts.EvidenceID
	from, to       *component
}

// An Observation is a sign, placed on a component or on a call.
type Observation struct {
	anomaly.Sign
	// on is nil for a call to something unknown, and from is nil unless it is of a call.
	on, from *component
}

// Claim puts the observation into a sentence.
func (o Observation) Claim() artifacts.Claim {
	if o.Peer != nil && o.on != nil {
		return artifacts.Cited(fmt.Sprintf("%s, calling %s: %s.", o.Service, o.on.name, o.Clause()), o.Evidence...)
	}
	return artifacts.Cited(fmt.Sprintf("%s: %s.", o.Service, o.Clause()), o.Evidence...)
}

// Clause says what was seen and since when, to follow the name of the sign's service.
func (o Observation) Clause() string {
	switch at := o.Onset.UTC().Format("15:04 UTC"); {
	case o.Onset.IsZero() || o.Source == anomaly.Kubernetes:
		return o.What
	case o.Old():
		return o.What + " at some time before " + at
	default:
		return o.What + ", from " + at
	}
}

func newSystem(e Evidence) *system {
	s := &system{Evidence: e, byName: map[string]*component{}, unseen: map[string]string{}}
	for _, seen := range e.Components {
		s.describe(seen)
	}
	s.mergeAliases()
	for _, sign := range e.Signs {
		s.named(sign.Service)
	}
	// Calls with both ends come first, since they help to tell which peer another one means.
	for _, call := range e.Calls {
		if call.Peer == nil {
			s.connect(s.named(call.Caller), s.named(call.Callee), call.Evidence, !call.Partial)
		}
	}
	s.configure()
	for _, h := range e.Healthy {
		c := s.named(h.Service)
		c.healthy, c.whollyHealthy, c.healthEvidence = h.Symptoms, h.Wholly, h.Evidence
	}
	for _, sign := range e.Signs {
		if sign.Peer == nil {
			s.observe(sign)
		}
	}
	for _, call := range e.Calls {
		if from := s.named(call.Caller); call.Peer != nil {
			s.connect(from, s.resolve(from, *call.Peer), call.Evidence, false)
		}
	}
	for _, unnamed := range []bool{false, true} { // a call that names its peer tells what one that does not means
		for _, sign := range e.Signs {
			if sign.Peer != nil && (*sign.Peer == anomaly.Peer{}) == unnamed {
				s.observe(sign)
			}
		}
	}
	for _, name := range e.Paged {
		if c := cmp.Or(s.find(name), s.resembling(name)); c != nil && !slices.Contains(s.paged, c) {
			s.paged = append(s.paged, c)
		}
	}
	if len(s.Complaints) == 0 && len(s.paged) > 0 { // an alert's name may say nothing that we know
		if o := s.paged[0].shows(harm...); o != nil && o.weight() >= convincing {
			s.Complaints = symptoms{o.Symptom}
		}
	}
	s.infer()
	return s
}

func (s *system) find(name string) *component { return s.byName[text.Fold(name)] }

func (s *system) named(name string) *component {
	c := s.find(name)
	if c == nil {
		c = &component{name: name, technology: anomaly.TechnologyNamed(name)}
		s.byName[text.Fold(name)], s.components = c, append(s.components, c)
	}
	return c
}

func (s *system) describe(seen anomaly.Component) {
	c := s.named(seen.Name)
	if seen.Technology != "" {
		c.technology = anomaly.TechnologyNamed(seen.Technology)
	}
	c.sources, c.addresses, c.elsewhere = append(c.sources, seen.Source), append(c.addresses, seen.Addresses...), c.elsewhere || seen.Elsewhere
	for _, name := range seen.Nodes {
		node := s.named(name)
		node.technology, c.nodes = anomaly.TechnologyNamed("host"), append(c.nodes, node)
	}
}

// mergeAliases joins a datastore or proxy that its job calls one thing and its log another.
func (s *system) mergeAliases() {
	seenOnlyIn := func(c *component, source anomaly.Source) bool {
		return slices.Equal(c.sources, []anomaly.Source{source})
	}
	for _, logged := range slices.Clone(s.components) {
		alike := slices.DeleteFunc(slices.Clone(s.components), func(c *component) bool { return c == logged || c.technology != logged.technology })
		if logged.technology.Name == "" || !seenOnlyIn(logged, anomaly.Logs) || len(alike) != 1 || !seenOnlyIn(alike[0], anomaly.Metrics) {
			continue
		}
		measured := alike[0]
		if anomaly.Says(measured.name, "exporter") {
			measured.name = logged.name
		}
		measured.addresses, s.byName[text.Fold(logged.name)] = append(measured.addresses, logged.addresses...), measured
		s.components = slices.DeleteFunc(s.components, func(c *component) bool { return c == logged })
	}
}

func (s *system) connect(from, to *component, evidence artifacts.EvidenceID, mapped bool) {
	if to == nil || to == from {
		return
	}
	from.mapped, to.mapped = from.mapped || mapped, to.mapped || mapped
	if !slices.ContainsFunc(from.calls, func(c Call) bool { return c.to == to }) {
		call := Call{Caller: from.name, Callee: to.name, Evidence: evidence, from: from, to: to}
		from.calls, to.callers = append(from.calls, call), append(to.callers, call)
	}
}

// observe places a sign. A troubled call also shows that the call is made.
func (s *system) observe(sign anomaly.Sign) {
	o := Observation{Sign: sign, on: s.named(sign.Service)}
	switch {
	case sign.Source == anomaly.Page && (o.on.isHealthy(sign.Symptom) || o.on.shows(sign.Symptom) != nil):
		return // the measurements know better than the alert
	case sign.Kind == string(anomaly.SurgingPattern) && o.on.doubled() != nil:
		return // more requests bring more of the usual errors
	case sign.Peer != nil && *sign.Peer == anomaly.Peer{}:
		o.from, o.on = o.on, o.on.soleFailingCallee()
	case sign.Peer != nil:
		o.from, o.on = o.on, s.resolve(o.on, *sign.Peer)
	case sign.Caller != "":
		o.from = s.named(sign.Caller)
	}
	if o.Symptom == anomaly.Connections && o.from == nil && (o.on.technology.Role != anomaly.Datastore || s.pools(o.on)) {
		o.Symptom = anomaly.Saturation // they pile up in whatever waits for another
	}
	if o.from != nil && (o.from == o.on || o.on == nil && o.Symptom == anomaly.SlowQueries) {
		o.on, o.from, o.Peer = o.from, nil, nil
	}
	if o.from == nil {
		o.on.own = insert(o.on.own, o)
		return
	}
	o.from.outgoing = insert(o.from.outgoing, o)
	if o.on != nil {
		o.on.incoming = insert(o.on.incoming, o)
		s.connect(o.from, o.on, sign.Evidence[0], false)
	}
}

// soleFailingCallee returns the one component to which its calls are known to fail, or nil.
func (c *component) soleFailingCallee() (callee *component) {
	for _, o := range c.outgoing {
		switch {
		case o.Symptom != anomaly.Failures || o.weight() < convincing || o.on == callee:
		case callee != nil || o.on == nil:
			return nil
		default:
			callee = o.on
		}
	}
	return callee
}

// pools reports whether a component pools the connections to another.
func (s *system) pools(c *component) bool {
	return slices.ContainsFunc(s.components, func(other *component) bool { return c.technology.Fronts(other.technology) })
}

// insert keeps observations strongest first.
func insert(sorted []Observation, o Observation) []Observation {
	i := slices.IndexFunc(sorted, func(other Observation) bool { return other.weight() < o.weight() })
	if i < 0 {
		return append(sorted, o)
	}
	return slices.Insert(sorted, i, o)
}

// weight is a sign's strength, from 0 to 1. What was so before the incident counts little,
// and what may have been counts less.
func (o Observation) weight() float64 {
	switch weight := o.Strength / anomaly.MaxStrength; {
	case o.Old():
		return weight / 3
	case o.Series != nil && o.Series.Unproven:
		return weight * 2 / 3
	default:
		return weight
	}
}

func (c *component) isHealthy(symptom anomaly.Symptom) bool {
	return slices.Contains(c.healthy, symptom)
}

// shows returns the component's strongest new observation of one of the symptoms, or nil.
func (c *component) shows(symptoms ...anomaly.Symptom) *Observation {
	for i, o := range c.own {
		if slices.Contains(symptoms, o.Symptom) && !o.Old() {
			return &c.own[i]
		}
	}
	return nil
}

// isBacklog reports messages that pile up in a broker or a store. That is the doing of
// whatever should consume them, and harms no caller.
func (o Observation) isBacklog() bool {
	if o.from != nil || o.Series == nil || o.Symptom != anomaly.Saturation && o.Symptom != anomaly.Latency {
		return false
	}
	role := o.on.technology.Role
	return role == anomaly.Queue && o.Symptom == anomaly.Saturation ||
		(role == anomaly.Queue || role == anomaly.Datastore) && anomaly.Says(o.Series.Name, "queue backlog stream consumer messages")
}

// backlog returns the component's, or nil.
func (c *component) backlog() *Observation {
	if i := slices.IndexFunc(c.own, func(o Observation) bool { return o.isBacklog() && !o.Old() }); i >= 0 {
		return &c.own[i]
	}
	return nil
}

// firstTrouble returns the earliest of its troubles that are about as strong as the strongest, or nil.
func (c *component) firstTrouble() (first *Observation) {
	all := c.trouble()
	for i, o := range all {
		if o.weight() >= max(all[0].weight()-0.1, convincing) && o.Source != anomaly.Page && !o.Onset.IsZero() && (first == nil || o.Onset.Before(first.Onset)) {
			first = &all[i]
		}
	}
	return first
}

// trouble lists what is wrong with it and with the calls that it makes, strongest first.
func (c *component) trouble() (all []Observation) {
	for _, o := range slices.Concat(c.own, c.outgoing) {
		if o.Symptom.Trouble() && !o.Old() {
			all = insert(all, o)
		}
	}
	return all
}

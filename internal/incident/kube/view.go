package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// A view is a snapshot with its objects joined up.
type view struct {
	*state.State
	clock
	opts Options
	// apps are in order of namespace and name.
	apps     []*app
	byName   map[place]*app
	byPod    map[place]*app
	services map[place]*service
	claims   map[place]*state.Claim
	events   map[state.Ref][]*state.Event
	// labelled finds apps by one of their labels, written key=value.
	labelled map[place][]*app
	// residents are the pods on each node.
	residents map[string][]*state.Pod
	// listed remembers the answers of listsServices.
	listed map[string]bool
}

// A place is a name within a namespace.
type place struct{ namespace, name string }

// An app is what people call a service: a workload with its pods.
type app struct {
	place
	// kind is that of the controller, or pod if there is none.
	kind     string
	workload *state.Workload
	// sets are a Deployment's ReplicaSets, newest revision first.
	sets      []*state.Workload
	pods      []*state.Pod
	services  []*service
	logs      []*state.Log
	addresses []*address
	// callers are the addresses, in other apps, that lead here.
	callers []*address
	rollout *fault.Rollout
	// onPath reports that the paged service is this one, or depends on it.
	onPath bool
}

func newView(s *state.State, opts Options) *view {
	v := &view{
		State: s, clock: newClock(s, opts.Paged), opts: opts,
		byName: map[place]*app{}, byPod: map[place]*app{}, services: map[place]*service{}, claims: map[place]*state.Claim{},
		events: map[state.Ref][]*state.Event{}, labelled: map[place][]*app{}, residents: map[string][]*state.Pod{}, listed: map[string]bool{},
	}
	for _, e := range s.Events {
		v.events[e.About] = append(v.events[e.About], e)
	}
	for _, c := range s.Claims {
		v.claims[place{c.Namespace, c.Name}] = c
	}
	if len(s.Pods) == 0 && len(s.Workloads) == 0 {
		v.inferFromEvents()
	}
	v.gatherApps()
	v.joinServices()
	v.joinAddresses()
	v.joinLogs()
	for _, a := range v.apps {
		a.rollout = v.lastRollout(a)
		if a.answersTo(opts.Service) {
			a.markPath()
		}
	}
	return v
}

func (v *view) gatherApps() {
	owners := map[place]state.Ref{}
	for _, w := range v.Workloads {
		if w.Kind != "replicaset" {
			v.app(w.Namespace, w.Ref).workload = w
		}
	}
	for _, w := range v.Workloads {
		if w.Kind == "replicaset" {
			owner := cmp.Or(w.Owner, ownerOfSet(w.Name, w.Labels))
			owners[place{w.Namespace, w.Name}] = owner
			a := v.app(w.Namespace, owner)
			a.sets = append(a.sets, w)
		}
	}
	for _, p := range v.Pods {
		owner := v.ownerOfPod(p)
		if owner.Kind == "replicaset" {
			owner = cmp.Or(owners[place{p.Namespace, owner.Name}], ownerOfSet(owner.Name, p.Labels))
		}
		a := v.app(p.Namespace, owner)
		a.pods, v.byPod[place{p.Namespace, p.Name}] = append(a.pods, p), a
		if p.Node != "" && live(p) {
			v.residents[p.Node] = append(v.residents[p.Node], p)
		}
	}
	v.apps = slices.SortedFunc(maps.Values(v.byName), func(a, b *app) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	for _, a := range v.apps {
		slices.SortStableFunc(a.sets, func(x, y *state.Workload) int {
			return cmp.Or(cmp.Compare(y.Revision, x.Revision), v.time(y.Created).Compare(v.time(x.Created)))
		})
	}
}

func (v *view) app(namespace string, owner state.Ref) *app {
	at := place{namespace, owner.Name}
	if v.byName[at] == nil {
		v.byName[at] = &app{place: at, kind: owner.Kind}
	}
	return v.byName[at]
}

// Generated parts of names have no vowels, and no 0, 1 or 3.
const generated = `[bcdfghjklmnpqrstvwxz24-9]`

var (
	setName     = text.Pattern(`^(.+)-` + generated + `{6,10}$`)
	podName     = text.Pattern(`^(.+)-` + generated + `{5}$`)
	ordinalName = text.Pattern(`^(.+)-\d{1,3}$`)
	cronRunName = text.Pattern(`^(.+)-\d{8}$`)
)

func ownerOfSet(name string, labels state.Labels) state.Ref {
	if stem, ok := strings.CutSuffix(name, "-"+labels["pod-template-hash"]); ok {
		return state.Ref{Kind: "deployment", Name: stem}
	}
	if m := setName().FindStringSubmatch(name); m != nil {
		return state.Ref{Kind: "deployment", Name: m[1]}
	}
	return state.Ref{Kind: "replicaset", Name: name}
}

// ownerOfPod goes by the pod's name where its source shows no owner.
func (v *view) ownerOfPod(p *state.Pod) state.Ref {
	owner := p.Owner
	if p.Detail == state.Row {
		if m := podName().FindStringSubmatch(p.Name); m != nil {
			owner = state.Ref{Kind: "replicaset", Name: m[1]}
			if cronRunName().MatchString(m[1]) && m[1][len(m[1])-8] <= '3' {
				owner.Kind = "job" // minutes since 1970, and not a hash
			}
		} else if m := ordinalName().FindStringSubmatch(p.Name); m != nil {
			owner = state.Ref{Kind: "statefulset", Name: m[1]}
		}
		if known := v.byName[place{p.Namespace, owner.Name}]; known != nil {
			owner.Kind = known.kind
		}
	}
	switch owner.Kind {
	case "":
		return p.Ref
	case "node": // a static pod is named after its node
		return state.Ref{Kind: "node", Name: strings.TrimSuffix(p.Name, "-"+owner.Name)}
	case "job":
		owner.Name = cronRunName().ReplaceAllString(owner.Name, "$1")
	}
	return owner
}

func (v *view) joinLogs() {
	for _, log := range v.Logs {
		if a := v.byPod[place{log.Namespace, log.Writer}]; a != nil {
			a.logs = append(a.logs, log)
			continue
		}
		for _, a := range v.apps {
			if a.answersTo(log.Writer) || slices.ContainsFunc(a.pods, func(p *state.Pod) bool { return p.Name == log.Writer }) {
				a.logs = append(a.logs, log)
			}
		}
	}
}

// event returns the latest event about an object that wanted accepts, or nil.
func (v *view) event(about *state.Meta, wanted func(*state.Event) bool) *state.Event {
	var found *state.Event
	for _, e := range v.events[about.Ref] {
		if e.Namespace != "" && about.Namespace != "" && e.Namespace != about.Namespace || !wanted(e) {
			continue
		}
		// A StatefulSet's pod inherits the name, and so the events, of the last.
		if (v.dated || e.Last.Aged == about.Created.Aged) && e.Last.Known() && v.time(about.Created).Sub(v.time(e.Last)) > startUp {
			continue
		}
		if found == nil || v.time(e.Last).After(v.time(found.Last)) {
			found = e
		}
	}
	return found
}

// saying accepts events with the reason whose message holds all of the phrases.
func saying(reason string, phrases ...string) func(*state.Event) bool {
	return func(e *state.Event) bool {
		return e.Reason == reason && !slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(e.Message, p) })
	}
}

// placement lists the nodes of each service.
func (v *view) placements() map[string]fault.Placement {
	all := map[string]fault.Placement{}
	for _, a := range v.apps {
		var nodes []string
		for _, p := range a.pods {
			if p.Node != "" && live(p) {
				nodes = append(nodes, p.Node)
			}
		}
		known, twice := all[a.name]
		if len(nodes) == 0 || twice && known.Namespace != "" && known.Namespace == v.opts.Namespace {
			continue
		}
		here := fault.Placement{Namespace: v.in(a.namespace).namespace, Nodes: distinct(nodes)}
		if twice && a.namespace != v.opts.Namespace {
			here = fault.Placement{Nodes: distinct(append(nodes, known.Nodes...))}
		} else if a.rolls() {
			here.Controller = a.kind
		}
		all[a.name] = here
	}
	return all
}

// names returns those of the apps that own the pods, in order.
func (v *view) names(pods []*state.Pod) []string {
	var names []string
	for _, p := range pods {
		names = append(names, v.byPod[place{p.Namespace, p.Name}].name)
	}
	return distinct(names)
}

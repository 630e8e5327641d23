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
	// byIP finds Services by their cluster IP.
	byIP map[string]*service
	// outsiders stand for hosts outside the cluster.
	outsiders map[string]*app
	// usage holds the rows of kubectl top, by the name of the pod.
	usage  map[string][]*state.Usage
	claims map[place]*state.Claim
	events map[state.Ref][]*state.Event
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
	// subject is its name in a diagnosis, which tells it from its namesakes.
	subject string
	// ambiguous reports that a namesake has as good a claim to the bare name.
	ambiguous bool
	// kind is that of the controller, or pod if there is none.
	kind     string
	workload *state.Workload
	// sets are a Deployment's ReplicaSets, newest revision first.
	sets []*state.Workload
	pods []*state.Pod
	// runs are the Jobs of a CronJob, or the one Job.
	runs      []*run
	services  []*service
	logs      []*state.Log
	addresses []*address
	// outside are the addresses of hosts outside the cluster.
	outside []state.Address
	// callers are the addresses, in other apps, that lead here.
	callers []*address
	rollout *fault.Rollout
	// trouble is the worst that its pods show, until a detector explains that.
	trouble *finding
	// paged reports that the page is about it, and onPath that the paged service
	// is this one or depends on it.
	paged, onPath bool
}

// unread stands for something that is to blame, but is not in the snapshot.
func unread(at place) *app { return &app{place: at, subject: at.name} }

func newView(s *state.State, opts Options) *view {
	v := &view{
		State: s, clock: newClock(s, opts.Paged), opts: opts,
		byName: map[place]*app{}, byPod: map[place]*app{}, services: map[place]*service{}, claims: map[place]*state.Claim{},
		events: map[state.Ref][]*state.Event{}, labelled: map[place][]*app{}, residents: map[string][]*state.Pod{}, listed: map[string]bool{},
		byIP: map[string]*service{}, outsiders: map[string]*app{}, usage: map[string][]*state.Usage{},
	}
	for _, u := range s.Usage {
		v.usage[u.Pod] = append(v.usage[u.Pod], u)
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
	v.nameApps()
	v.joinLogs()
	for _, a := range v.apps {
		a.rollout = v.lastRollout(a)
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
			owners[place{w.Namespace, w.String()}] = owner
			a := v.app(w.Namespace, owner)
			a.sets = append(a.sets, w)
		}
	}
	for _, j := range v.Jobs {
		task := state.Ref{Kind: "job", Name: taskOf(j.Name)}
		if j.Owner.Kind == "cronjob" {
			task.Name = j.Owner.Name
		}
		owners[place{j.Namespace, j.String()}] = task
		v.app(j.Namespace, task).run(j.Name).Job = j
	}
	for _, p := range v.Pods {
		owner := v.ownerOfPod(p, owners)
		switch owner.Kind {
		case "replicaset":
			owner = cmp.Or(owners[place{p.Namespace, owner.String()}], ownerOfSet(owner.Name, p.Labels))
		case "job":
			job := owner
			owner = cmp.Or(owners[place{p.Namespace, job.String()}], state.Ref{Kind: "job", Name: taskOf(job.Name)})
			r := v.app(p.Namespace, owner).run(job.Name)
			r.pods = append(r.pods, p)
		}
		a := v.app(p.Namespace, owner)
		a.pods, v.byPod[place{p.Namespace, p.Name}] = append(a.pods, p), a
		if p.Node != "" && live(p) {
			v.residents[p.Node] = append(v.residents[p.Node], p)
		}
	}
	v.apps = slices.SortedFunc(maps.Values(v.byName), func(a, b *app) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind))
	})
	for _, a := range v.apps {
		slices.SortStableFunc(a.sets, func(x, y *state.Workload) int {
			return cmp.Or(cmp.Compare(y.Revision, x.Revision), v.time(y.Created).Compare(v.time(x.Created)))
		})
	}
}

func (v *view) app(namespace string, owner state.Ref) *app {
	at := place{namespace, owner.Name}
	key := at
	if owner.Kind == "job" { // it may share its name with the workload that it prepares
		key.name = owner.String()
	}
	if v.byName[key] == nil {
		v.byName[key] = &app{place: at, subject: at.name, kind: owner.Kind}
	}
	return v.byName[key]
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

// taskOf returns the name of the CronJob that a Job is named after, or else its own.
func taskOf(job string) string { return cronRunName().ReplaceAllString(job, "$1") }

// ownerByName guesses a pod's owner from the pod's name.
func ownerByName(pod string) state.Ref {
	if m := podName().FindStringSubmatch(pod); m != nil {
		if cronRunName().MatchString(m[1]) && m[1][len(m[1])-8] <= '3' { // minutes since 1970, and not a hash
			return state.Ref{Kind: "job", Name: m[1]}
		}
		return state.Ref{Kind: "replicaset", Name: m[1]}
	}
	if m := ordinalName().FindStringSubmatch(pod); m != nil {
		return state.Ref{Kind: "statefulset", Name: m[1]}
	}
	return state.Ref{}
}

// ownerOfPod goes by the pod's labels and name where its source shows no owner.
// The keys of known are the ReplicaSets and Jobs that were read, as kind/name.
func (v *view) ownerOfPod(p *state.Pod, known map[place]state.Ref) state.Ref {
	owner := p.Owner
	if p.Detail == state.Row {
		owner = ownerByName(p.Name)
		job := state.Ref{Kind: "job", Name: cmp.Or(p.Labels["job-name"], owner.Name)}
		// Of the pods with one generated suffix, only a Job's come to an end.
		ended := owner.Kind == "replicaset" && !setName().MatchString(owner.Name) && (p.Phase == "Succeeded" || p.Phase == "Failed" && !wasEvicted(p))
		switch controller := v.byName[place{p.Namespace, owner.Name}]; {
		case p.Labels["job-name"] != "", known[place{p.Namespace, job.String()}].Kind != "":
			owner = job
		case controller != nil && controller.controller() != nil:
			owner.Kind = controller.kind
		case ended:
			owner = job
		}
	}
	switch owner.Kind {
	case "":
		return p.Ref
	case "node": // a static pod is named after its node
		return state.Ref{Kind: "node", Name: strings.TrimSuffix(p.Name, "-"+owner.Name)}
	}
	return owner
}

// joinLogs gives a log that does not say its namespace to the app that has the bare name.
func (v *view) joinLogs() {
	for _, log := range v.Logs {
		for _, a := range v.called(log.Writer, log.Namespace) {
			if log.Namespace != "" || a.subject == a.name || a.subject == log.Writer {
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
		if _, taken := all[a.subject]; len(nodes) == 0 || taken && a.kind == "job" {
			continue
		}
		here := fault.Placement{Namespace: v.in(a.namespace).namespace, Nodes: distinct(nodes)}
		if a.rolls() && a.subject == a.name && !a.ambiguous {
			here.Controller = a.kind
		}
		all[a.subject] = here
	}
	return all
}

// names returns those of the apps that own the pods, in order.
func (v *view) names(pods []*state.Pod) []string {
	var names []string
	for _, p := range pods {
		names = append(names, v.byPod[place{p.Namespace, p.Name}].subject)
	}
	return distinct(names)
}

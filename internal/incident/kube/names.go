package kube

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/kube/state"
)

// How surely a name means an app.
const (
	unrelated = iota
	byLabel
	byService
	byPodName
	byOwnName
)

// match says how surely a name means the app.
func (a *app) match(name string) int {
	_, labels := a.spec()
	switch {
	case name == "":
	case name == a.name || name == a.name+"."+a.namespace:
		return byOwnName
	case a.hasPart(name):
		return byPodName
	case slices.ContainsFunc(a.services, func(s *service) bool { return s.Name == name }):
		return byService
	case name == labels["app"] || name == labels["app.kubernetes.io/name"]:
		return byLabel
	}
	return unrelated
}

// answersTo reports whether people may know the app by that name.
func (a *app) answersTo(name string) bool { return a.match(name) != unrelated }

// hasPart reports whether name is that of one of the app's pods or runs, or of
// one that has since been replaced.
func (a *app) hasPart(name string) bool {
	if slices.ContainsFunc(a.pods, func(p *state.Pod) bool { return p.Name == name }) ||
		slices.ContainsFunc(a.runs, func(r *run) bool { return r.Name == name }) {
		return true
	}
	if !strings.HasPrefix(name, a.name+"-") {
		return false
	}
	owner := ownerByName(name)
	return owner.Kind != "" && (owner.Name == a.name || ownerOfSet(owner.Name, nil).Name == a.name || taskOf(owner.Name) == a.name)
}

// called returns the apps that a name most surely means. If a namespace is given,
// only its apps count, and those whose namespace the evidence does not show.
func (v *view) called(name, namespace string) []*app {
	var found []*app
	best := byLabel
	for _, a := range v.apps {
		if namespace != "" && a.namespace != "" && a.namespace != namespace {
			continue
		}
		switch match := a.match(name); {
		case match > best:
			best, found = match, []*app{a}
		case match == best:
			found = append(found, a)
		}
	}
	return found
}

// nameApps finds the apps that the page is about, and keeps apart those of one name
// in several namespaces. The likeliest to be meant keeps the bare name, and the
// others are called as in the cluster's DNS: cart.staging.
func (v *view) nameApps() {
	for _, a := range v.called(v.opts.Service, v.opts.Namespace) {
		a.paged = true
		a.markPath()
	}
	claim := func(a *app) int {
		ready, _, wanted := a.counts()
		rank := 0
		for _, reason := range []bool{a.namespace == v.opts.Namespace, a.onPath, ready < wanted} {
			if rank *= 2; reason {
				rank++
			}
		}
		return rank
	}
	holders := map[string]*app{}
	for _, a := range v.apps {
		if holder := holders[a.name]; holder == nil || claim(a) > claim(holder) {
			holders[a.name] = a
		}
	}
	for _, a := range v.apps {
		holder := holders[a.name]
		holder.ambiguous = holder.ambiguous || a.namespace != holder.namespace && claim(a) == claim(holder)
		if a.namespace != holder.namespace || a.name == v.opts.Service && v.elsewhere(a.namespace) {
			a.subject = a.name + "." + a.namespace
		}
	}
}

// elsewhere reports that a namespace is known not to be the page's.
func (v *view) elsewhere(namespace string) bool {
	return namespace != "" && v.opts.Namespace != "" && namespace != v.opts.Namespace
}

func (v *view) isPagedPod(p *state.Pod) bool { return p.Name == v.opts.Service }

// subjectOf returns what the page calls the app of a finding: the name of a pod or
// a run, if it gave one. A fault in another replica than that pod is the workload's.
func (v *view) subjectOf(f *finding) string {
	a := f.app
	if a == nil || !a.paged || a.subject != a.name || a.match(v.opts.Service) != byPodName ||
		f.pod != nil && !v.isPagedPod(f.pod) && slices.ContainsFunc(a.pods, v.isPagedPod) {
		return f.Subject
	}
	return v.opts.Service
}

// pagedWorkload returns the subject of the app that the page is about, if any is.
func (v *view) pagedWorkload() string {
	var name string
	for _, a := range v.apps {
		if a.paged && (name == "" || a.subject == a.name) {
			name = a.subject
		}
	}
	return name
}

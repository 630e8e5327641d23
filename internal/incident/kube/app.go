package kube

import (
	"slices"

	"github.com/casebook/casebook/internal/incident/kube/state"
)

// live reports whether a pod is meant to be serving.
func live(p *state.Pod) bool {
	return p.Phase != "Succeeded" && p.Phase != "Failed" && p.Phase != "Terminating"
}

// wasEvicted reports whether a pod's node evicted or rejected it.
func wasEvicted(p *state.Pod) bool {
	return p.Phase == "Failed" && p.Reason != "" && p.Reason != "DeadlineExceeded"
}

// controller returns the Deployment or its like, else the newest ReplicaSet, else nil.
func (a *app) controller() *state.Workload {
	if a.workload == nil && len(a.sets) > 0 {
		return a.sets[0]
	}
	return a.workload
}

// spec returns the template of the app's pods, or the nearest thing that was read.
func (a *app) spec() (*state.Spec, state.Labels) {
	if w := a.controller(); w != nil && w.Detail > state.Row {
		return &w.Template, w.TemplateLabels
	}
	if len(a.pods) > 0 {
		return &a.pods[0].Spec, a.pods[0].Labels
	}
	return &state.Spec{}, nil
}

// authored returns a pod's container as its template has it, before a service
// mesh or another webhook rewrote its probes.
func (a *app) authored(p *state.Pod, c *state.Container) *state.Container {
	for _, set := range a.sets {
		if set.Ref == p.Owner {
			if i := slices.IndexFunc(set.Template.Containers, func(t *state.Container) bool { return t.Name == c.Name }); i >= 0 {
				return set.Template.Containers[i]
			}
		}
	}
	return c
}

// counts returns how many pods the app has ready, has at all, and wants.
func (a *app) counts() (ready, existing, wanted int) {
	for _, p := range a.pods {
		if live(p) {
			existing++
			if p.Ready {
				ready++
			}
		}
	}
	w := a.controller()
	switch {
	case w == nil || !w.Counted:
		return ready, existing, max(existing, 1)
	case len(a.pods) == 0:
		return w.Ready, w.Current, w.Desired
	}
	return ready, max(existing, w.Current), w.Desired
}

// needed reports whether anything is known to depend on the app.
func (a *app) needed() bool { return a.onPath || len(a.callers) > 0 }

func (a *app) markPath() {
	if a.onPath {
		return
	}
	a.onPath = true
	for _, addr := range a.addresses {
		if addr.callee != nil {
			addr.callee.markPath()
		}
	}
}

// dependants returns the names of all that call the app, directly or not.
func (a *app) dependants() []string {
	var names []string
	seen := map[*app]bool{a: true}
	for queue := []*app{a}; len(queue) > 0; queue = queue[1:] {
		for _, addr := range queue[0].callers {
			if !seen[addr.caller] {
				seen[addr.caller] = true
				queue, names = append(queue, addr.caller), append(names, addr.caller.subject)
			}
		}
	}
	return names
}

// lastWords returns the log that best says why the app exits, or nil.
func (a *app) lastWords() *state.Log {
	var best *state.Log
	for _, log := range a.logs {
		if log.Fatal.Line > 0 && (best == nil || log.Gravity > best.Gravity) {
			best = log
		}
	}
	return best
}

package kube

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

const (
	// nearLimit is the share of its CPU limit at which a container is being throttled.
	nearLimit = 0.9
	// starvedLimit, in cores, lets a container run for 2 ms in every 100. That
	// stalls almost any request, whatever the container's average use.
	starvedLimit = 0.02
)

// cpuThrottling finds a container that kubectl top shows at its CPU limit, or a
// paged one whose limit is too low for any work.
func (v *view) cpuThrottling(a *app) *finding {
	var worst *finding
	for _, pod := range a.pods {
		if pod.Phase != "Running" {
			continue
		}
		for _, c := range pod.Containers {
			worst = strongest(worst, podContainer{v, a, pod, c}.throttled())
		}
	}
	return worst
}

func (p podContainer) throttled() *finding {
	limit := p.Limits["cpu"]
	if limit.Value() == 0 || p.Now.Phase != "running" {
		return nil
	}
	// Sidecars often have tiny limits, and are listed after the main container.
	main := !p.Init && p.Index == 0
	var f *finding
	switch used := p.cpuUsed(); {
	case used.Value() >= nearLimit*limit.Value():
		f = p.finding(fault.CPUThrottling, lead, fmt.Sprintf("%s uses %s of CPU and is throttled at its limit of %s", p.title(), used.Text, limit.Text), used.Seen, limit.Seen)
		if p.app.onPath {
			f.Strength = broken
		}
	case used.Text == "" && main && p.app.paged && limit.Value() <= starvedLimit:
		what := fmt.Sprintf("%s has a CPU limit of only %s, so it is throttled after %.0f ms of work in every 100 ms", p.title(), limit.Text, limit.Value()*100)
		f = p.finding(fault.CPUThrottling, possible, what, limit.Seen)
	default:
		return nil
	}
	const leastUseful = 250
	raised := fmt.Sprintf("%.0fm", max(2000*limit.Value(), leastUseful))
	in := p.in(f.Namespace)
	f.Remedy.Checks = []string{in.kubectl("top", "pod", p.pod.Name, "--containers")}
	p.amend(f, in.kubectl("set", "resources", p.app.ref().String(), "--containers="+p.Name, "--limits=cpu="+raised))
	return p.advise(f, fmt.Sprintf("Raise the CPU limit, to %s as a first guess, or remove it and keep the request.", raised))
}

// cpuUsed returns what kubectl top says of the container. A pod's total counts
// only if the container is its only one.
func (p podContainer) cpuUsed() state.Amount {
	alone := !slices.ContainsFunc(p.pod.Containers, func(c *state.Container) bool { return c != p.Container && c.Now.Phase == "running" })
	for _, u := range p.usage[p.pod.Name] {
		if (u.Namespace == p.pod.Namespace || u.Namespace == "" && p.app.subject == p.app.name) && (u.Container == p.Name || u.Container == "" && alone) {
			return u.CPU
		}
	}
	return state.Amount{}
}

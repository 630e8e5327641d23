package kube

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// portConflict explains a container that exits because another in its pod has its
// port. Declaring a port opens nothing, so two declarations alone are no fault.
func (v *view) portConflict(a *app) *finding {
	if !a.failing() || a.trouble.Kind != fault.CrashLoop {
		return nil
	}
	const advice = "Move one of the two to another port: the containers of a pod share one set of ports."
	pod := a.trouble.pod
	complaint, logged := a.logged(state.PortTaken)
	for _, c := range pod.Containers {
		for _, other := range pod.Containers {
			if c.Restarts == 0 || c.Ready || other == c || other.Now.Phase != "running" {
				continue
			}
			for _, port := range c.Ports {
				taken := slices.Concat(other.Ports, other.Reserved)
				if i := slices.IndexFunc(taken, func(p state.Port) bool { return p.Number == port.Number && p.Protocol == port.Protocol }); i >= 0 {
					what := fmt.Sprintf("its containers %s and %s both listen on port %s, so %[1]s keeps exiting", c.Name, other.Name, port.Number)
					return v.advise(a.explain(fault.PortConflict, what, complaint, port.Seen, taken[i].Seen), advice)
				}
			}
		}
	}
	if !logged {
		return nil
	}
	what := "it keeps exiting because its port is in use (" + text.Clip(state.Unstamped(complaint.Quote), maxWords) + ")"
	return v.advise(a.explain(fault.PortConflict, what, complaint), "Find what else listens on the port, in the pod or, with hostNetwork, on its node, and move one of the two.")
}

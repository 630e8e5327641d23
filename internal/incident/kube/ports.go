package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// forwardsNowhere looks for a port of s that its pods do not serve. Declaring
// ports is optional, so this convinces only where the port is needed.
func (v *view) forwardsNowhere(s *service) *finding {
	var worst *finding
	wrong := 0
	for i, port := range s.Ports {
		f := v.wrongTarget(s, i)
		if f == nil {
			continue
		}
		if wrong++; wrong < len(s.Ports) && !slices.ContainsFunc(s.callers, func(addr *address) bool { return addr.Port == port.Number }) {
			f.Strength = lead
		}
		worst = strongest(worst, f)
	}
	return cmp.Or(worst, v.portWithdrawn(s))
}

func (v *view) wrongTarget(s *service, i int) *finding {
	a, port := s.meant, s.Ports[i]
	spec, _ := a.spec()
	declared, probed := listening(spec)
	if port.Target == "" || len(declared) == 0 {
		return nil
	}
	in, path := v.in(s.Namespace), fmt.Sprintf("/spec/ports/%d/", i)
	f := a.finding(fault.PortMismatch, named, "", port.Seen, declared[0].Seen)
	f.Remedy.Risk = reroutes
	same := func(p state.Port) bool { return p.Number == port.Target || p.Name == port.Target }
	if j := slices.IndexFunc(declared, same); j >= 0 {
		if slices.ContainsFunc(declared, func(p state.Port) bool { return same(p) && p.Protocol == port.Protocol }) {
			return nil
		}
		f.What = fmt.Sprintf("its Service %s forwards port %s over %s, but the container listens on %s/%s", s.Name, port.Number, port.Protocol, declared[j].Number, declared[j].Protocol)
		f.Remedy.Summary = fmt.Sprintf("Change the protocol of the Service's port to %s.", declared[j].Protocol)
		f.Remedy.Command, f.Remedy.Undo = in.patch(s.Ref, replace(path+"protocol", declared[j].Protocol)), in.patch(s.Ref, replace(path+"protocol", port.Protocol))
		return f
	}
	var numbers []string
	for _, p := range declared {
		numbers = append(numbers, p.Number)
	}
	f.What = fmt.Sprintf("its Service %s forwards port %s to targetPort %s, but the container listens on %s", s.Name, port.Number, port.Target, text.Some(numbers, 3))
	if _, err := strconv.Atoi(port.Target); err != nil {
		if !v.unresolved(s, port) {
			return nil
		}
		f.What += " and has no port of that name"
	} else if s.served(port.Target) {
		return nil
	} else if !a.needed() {
		f.Strength = lead
	} else if !probed {
		f.Strength = likely
	}
	f.Remedy.Summary = fmt.Sprintf("Forward the Service's port to %s.", numbers[0])
	f.Remedy.Command = in.patch(s.Ref, replace(path+"targetPort", portValue(numbers[0])))
	f.Remedy.Undo = in.patch(s.Ref, replace(path+"targetPort", portValue(port.Target)))
	return f
}

// listening returns the ports that a pod declares, and whether a probe bears one out.
func listening(spec *state.Spec) (declared []state.Port, probed bool) {
	for _, c := range spec.Containers {
		declared = append(declared, c.Ports...)
		for _, probe := range []*state.Probe{c.Readiness, c.Liveness} {
			probed = probed || probe != nil && slices.ContainsFunc(c.Ports, func(p state.Port) bool { return probe.Port != "" && (p.Number == probe.Port || p.Name == probe.Port) })
		}
	}
	return declared, probed
}

// served reports any sign that a pod of s uses the port: an injected sidecar
// declares it, a variable names it, or a probe checks it.
func (s *service) served(port string) bool {
	for _, a := range s.apps {
		template, _ := a.spec()
		specs := []*state.Spec{template}
		for _, p := range a.pods {
			specs = append(specs, &p.Spec)
		}
		for _, spec := range specs {
			if slices.Contains(declaredPorts(spec), port) || slices.ContainsFunc(spec.Containers, func(c *state.Container) bool {
				return c.Readiness != nil && c.Readiness.Port == port || c.Liveness != nil && c.Liveness.Port == port
			}) {
				return true
			}
		}
	}
	return false
}

// unresolved reports that no pod has a port with the name of the target. Older
// descriptions of pods hide those names, but the Service's endpoints then lack a port.
func (v *view) unresolved(s *service, port state.Port) bool {
	if s.Detail == state.Described {
		// A user who may not read endpoints sees none for any Service.
		return s.meant.serving() && !strings.Contains(port.Endpoints, ":") && slices.ContainsFunc(v.Services, backed)
	}
	whole := s.meant.controller() != nil && s.meant.controller().Detail == state.Whole
	for _, a := range s.apps {
		for _, p := range a.pods {
			declared, _ := listening(&p.Spec)
			if slices.ContainsFunc(declared, func(d state.Port) bool { return d.Name == port.Target }) {
				return false
			}
			whole = whole || p.Detail == state.Whole
		}
	}
	return whole
}

func (s *service) offers(port string) bool {
	return slices.ContainsFunc(s.Ports, func(p state.Port) bool { return p.Number == port })
}

// portWithdrawn blames a Service whose callers all agree on a port that it lacks.
// A lone caller is as likely to be wrong itself.
func (v *view) portWithdrawn(s *service) *finding {
	if !s.outvoted() {
		return nil
	}
	asked, port, in := s.callers[0], s.Ports[0], v.in(s.Namespace)
	what := fmt.Sprintf("its Service %s offers port %s, but all its callers use %s", s.Name, port.Number, asked.Port)
	f := s.meant.finding(fault.PortMismatch, named, what, port.Seen, asked.Seen)
	f.Remedy = fault.Remedy{
		Summary: fmt.Sprintf("Offer port %s again.", asked.Port), Risk: reroutes,
		Command: in.patch(s.Ref, replace("/spec/ports/0/port", portValue(asked.Port))),
		Undo:    in.patch(s.Ref, replace("/spec/ports/0/port", portValue(port.Number))),
	}
	return f
}

func (s *service) outvoted() bool {
	if len(s.callers) < 2 || len(s.apps) == 0 || !s.proxied() {
		return false
	}
	first := s.callers[0]
	return first.Port != "" && !s.offers(first.Port) &&
		!slices.ContainsFunc(s.callers, func(addr *address) bool { return addr.Port != first.Port }) &&
		slices.ContainsFunc(s.callers, func(addr *address) bool { return addr.caller != first.caller })
}

// proxied reports that only the Service's own ports lead anywhere. A headless
// one resolves to its pods, with all of theirs.
func (s *service) proxied() bool {
	return s.ClusterIP != "None" && s.Type != "ExternalName" && len(s.Ports) > 0
}

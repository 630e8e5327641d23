package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/read/table"
)

// complaint returns the app's last line about a failed connection to any of the targets.
func (a *app) complaint(targets ...string) (fault.Citation, bool) {
	for _, log := range a.logs {
		for _, seen := range slices.Backward(log.Unreachable) {
			if slices.ContainsFunc(targets, func(t string) bool { return len(t) > 2 && strings.Contains(seen.Quote, t) }) {
				return seen, true
			}
		}
	}
	return fault.Citation{}, false
}

// wrongPort reports that the Service does not offer the address's port.
func (addr *address) wrongPort() bool {
	return addr.service != nil && addr.Port != "" && addr.service.proxied() && !addr.service.offers(addr.Port)
}

// badAddress blames a caller for a port or a name that is not there.
func (v *view) badAddress(addr *address) *finding {
	if _, _, wanted := addr.caller.counts(); wanted == 0 || addr.caller.kind == "job" && !addr.caller.paged || addr.Doubtful && !addr.caller.failing() {
		return nil
	}
	written := strings.TrimSuffix(addr.Host+":"+addr.Port, ":")
	f := addr.caller.finding(fault.BadAddress, named, fmt.Sprintf("its %s points at %s, but ", addr.Setting, written), addr.Seen)
	s, host, clue := addr.service, addr.Host, addr.Host
	switch {
	case s == nil && (addr.callee != nil || !v.listsServices(addr.target.namespace)):
		return nil
	case s == nil:
		f.What, f.Strength = f.What+"there is no such Service", lead // an optional feature may be off
		if s = v.intended(addr); s != nil {
			f.What, f.Strength, host = f.What+"; there is one named "+s.Name, broken, strings.Replace(host, addr.target.name, s.Name, 1)
		}
	case !addr.wrongPort() || s.outvoted():
		return nil
	default:
		f.What, clue = f.What+fmt.Sprintf("Service %s offers port %s", s.Name, s.Ports[0].Number), ":"+addr.Port
		f.Citations = append(f.Citations, s.Ports[0].Seen)
	}
	if complaint, ok := addr.caller.complaint(clue); ok {
		f.Citations, f.Strength = append(f.Citations, complaint), max(f.Strength, likely)
	}
	f.Remedy.Checks = []string{v.in(addr.target.namespace).kubectl("get", "services")}
	if s == nil || len(s.Ports) == 0 {
		return v.advise(f, fmt.Sprintf("Correct %s, or create the Service.", addr.Setting))
	}
	right := host
	if s.offers(addr.Port) {
		right += ":" + addr.Port
	} else if addr.Port != "" {
		right += ":" + s.Ports[0].Number
	}
	if addr.Bare { // else the value holds more than was kept
		words := []string{"set", "env", addr.caller.ref().String(), "--containers=" + addr.container.Name, "--env=" + addr.Setting + "=" + right}
		if host, port, _ := strings.Cut(right, ":"); addr.PortSetting != "" {
			words = append(words[:len(words)-1], "--env="+addr.Setting+"="+host, "--env="+addr.PortSetting+"="+port)
		}
		v.amend(f, v.in(f.Namespace).kubectl(words...))
	}
	return v.advise(f, fmt.Sprintf("Point %s at %s.", addr.Setting, right))
}

// listsServices reports whether the Services that were read seem to be all that
// a namespace has: most of its workloads that serve a port have one.
func (v *view) listsServices(namespace string) bool {
	verdict, known := v.listed[namespace]
	if known {
		return verdict
	}
	balance, some := 0, false
	for _, a := range v.apps {
		switch {
		case a.namespace != namespace:
		case v.exposed(a):
			balance, some = balance+1, true
		case len(a.callers) > 0:
			balance--
		}
	}
	v.listed[namespace] = some && balance >= 0
	return v.listed[namespace]
}

func (v *view) exposed(a *app) bool { return len(a.services) > 0 || v.services[a.place] != nil }

// intended returns the Service that a dangling address was probably meant for:
// one with nearly that name, one that the variable is named after, or the one that
// the caller's peers have in the same variable.
func (v *view) intended(addr *address) *service {
	for _, object := range v.Services {
		s := v.services[place{object.Namespace, object.Name}]
		if s.Namespace != addr.target.namespace || s.meant == addr.caller ||
			slices.ContainsFunc(s.callers, func(other *address) bool { return other.caller == addr.caller }) {
			continue
		}
		stem := addr.Setting[:max(0, strings.LastIndexByte(addr.Setting, '_'))]
		if alike(s.Name, addr.target.name) || table.Key(stem) == table.Key(s.Name) || addr.caller.failing() && s.calledAs(addr.Setting) {
			return s
		}
	}
	return nil
}

// calledAs reports whether a healthy app has the Service's address in a variable of that name.
func (s *service) calledAs(setting string) bool {
	return slices.ContainsFunc(s.callers, func(peer *address) bool { return peer.Setting == setting && peer.caller.serving() })
}

// missingService finds an app that is called by name, or was paged for, and has
// no Service. A full quota explains that: the refusal itself leaves no event.
func (v *view) missingService(a *app) *finding {
	if a.kind == "job" || v.exposed(a) || !v.listsServices(a.namespace) {
		return nil
	}
	spec, _ := a.spec()
	declared, _ := listening(spec)
	s, full := v.noRoom(a.namespace, one, "services", "count/services")
	var f *finding
	switch i := slices.IndexFunc(a.callers, func(addr *address) bool { return addr.service == nil }); {
	case i >= 0:
		addr := a.callers[i]
		f = a.finding(fault.MissingService, broken, fmt.Sprintf("it has no Service, though %s calls it as %s", addr.caller.subject, addr.Host), addr.Seen)
		if complaint, ok := addr.caller.complaint(addr.Host); ok {
			f.Citations, f.Strength = append(f.Citations, complaint), named
		}
	case full && len(declared) > 0 && len(a.callers) == 0:
		f = a.finding(fault.MissingService, lead, fmt.Sprintf("it listens on port %s, but has no Service", declared[0].Number), declared[0].Seen)
	default:
		return nil
	}
	in := v.in(a.namespace)
	f.Remedy.Checks = []string{in.kubectl("get", "services")}
	if len(declared) > 0 && a.kind == "deployment" && len(a.callers) > 0 {
		f.Remedy.Command = in.kubectl("expose", a.ref().String(), "--port="+cmp.Or(a.callers[0].Port, declared[0].Number), "--target-port="+declared[0].Number)
		f.Remedy.Undo, f.Remedy.Risk = in.kubectl("delete", "service/"+a.name), "It opens the port to the whole cluster."
	}
	if full {
		f.cause = v.quotaFinding(s, "no Service can be created for "+a.name, s.hard.Seen, f.Citations[0])
		if f.cause.Strength = named; !a.needed() {
			f.cause.Strength = lead
		}
	}
	return v.advise(f, "Apply the Service's manifest again.")
}

// alike reports whether two names differ by no more than a slip of the hand.
func alike(a, b string) bool {
	a, b = table.Key(a), table.Key(b)
	shorter := min(len(a), len(b))
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return shorter > 0 && a == b || shorter >= 4 && (max(len(a), len(b)) == 1 || swapped)
}

package kube

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// An address is a setting that points at something inside the cluster.
type address struct {
	state.Address
	caller    *app
	container *state.Container
	// target is the Service that the host names, whether or not that exists.
	target  place
	service *service
	callee  *app
}

func (v *view) joinAddresses() {
	for _, a := range v.apps {
		spec, _ := a.spec()
		for _, c := range spec.Containers {
			for _, written := range c.Addresses {
				v.joinAddress(&address{Address: written, caller: a, container: c})
			}
		}
	}
}

func (v *view) joinAddress(addr *address) {
	a := addr.caller
	target, inside := v.resolve(addr.Host, a.namespace)
	if !inside {
		if !addr.Doubtful && !isLocal(addr.Host) {
			a.outside = append(a.outside, addr.Address)
		}
		return
	}
	addr.target, addr.service, addr.callee = target, v.services[target], v.byName[target]
	if addr.service != nil {
		addr.callee = addr.service.meant
	}
	if addr.callee == a || addr.Doubtful && addr.service == nil {
		return
	}
	a.addresses = append(a.addresses, addr)
	if addr.service != nil {
		addr.service.callers = append(addr.service.callers, addr)
	}
	if addr.callee != nil {
		addr.callee.callers = append(addr.callee.callers, addr)
	}
}

func isLocal(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "" || host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// resolve reads a host as the cluster would, from within a namespace.
func (v *view) resolve(host, namespace string) (target place, inside bool) {
	if s := v.byIP[host]; s != nil {
		return place{s.Namespace, s.Name}, true
	}
	if _, err := netip.ParseAddr(host); err == nil || isLocal(host) {
		return place{}, false
	}
	parts := strings.Split(host, ".")
	if i := slices.Index(parts, "svc"); i >= 2 {
		return place{parts[i-1], parts[i-2]}, true
	}
	// One pod of a StatefulSet is pod.service, with or without the namespace.
	if len(parts) > 1 && ordinalName().MatchString(parts[0]) {
		if target, _ = v.resolve(strings.Join(parts[1:], "."), namespace); v.services[target] != nil {
			return target, true
		}
	}
	if len(parts) == 2 {
		target = place{parts[1], parts[0]}
		return target, v.services[target] != nil || v.byName[target] != nil || parts[1] == namespace
	}
	return place{namespace, host}, len(parts) == 1
}

// subjectOfService names a Service whose workload was not read.
func (v *view) subjectOfService(s *service) string {
	if v.elsewhere(s.Namespace) && (s.Name == v.opts.Service || v.byName[place{v.opts.Namespace, s.Name}] != nil) {
		return s.Name + "." + s.Namespace
	}
	return s.Name
}

func (v *view) calls() []fault.Call {
	var calls []fault.Call
	for _, a := range v.apps {
		for _, addr := range a.addresses {
			if addr.callee != nil {
				calls = append(calls, fault.Call{Caller: a.subject, Callee: addr.callee.subject})
			} else if addr.service != nil {
				calls = append(calls, fault.Call{Caller: a.subject, Callee: v.subjectOfService(addr.service)})
			}
		}
	}
	slices.SortFunc(calls, func(a, b fault.Call) int {
		return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Callee, b.Callee))
	})
	return slices.Compact(calls)
}

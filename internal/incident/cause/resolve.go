package cause

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

// resolve finds the component that a caller's metric or error means, or nil. A host's
// name, a setting's or a technology that nothing else knows becomes a component of its own.
func (s *system) resolve(caller *component, peer anomaly.Peer) *component {
	if found := s.known(caller, peer); found != nil {
		return found
	}
	host, _ := splitAddress(peer.Address)
	name := cmp.Or(peer.Name, host, s.unseen[peer.Address], anomaly.TechnologyNamed(peer.Technology).Name)
	if name == "" || slices.ContainsFunc(s.components, func(c *component) bool { return c != caller && c.technology.Answers(peer.Technology) }) {
		return nil
	}
	return s.named(name)
}

// splitAddress gives the port with its colon, and the host only if it is a name.
func splitAddress(address string) (host, port string) {
	host = address
	if i := strings.LastIndexByte(address, ':'); i >= 0 {
		host, port = address[:i], address[i:]
	}
	if strings.Trim(host, "0123456789.:[]") == "" || host == "localhost" {
		host = ""
	}
	return host, port
}

// known is resolve among the components that there are.
func (s *system) known(caller *component, peer anomaly.Peer) *component {
	host, port := splitAddress(peer.Address)
	others := slices.DeleteFunc(slices.Clone(s.components), func(c *component) bool { return c == caller })
	return cmp.Or(
		s.resembling(peer.Name), s.resembling(host),
		sole(caller, others, func(c *component) bool { return slices.Contains(c.addresses, peer.Address) }),
		sole(caller, others, func(c *component) bool { return port != "" && slices.Contains(c.addresses, port) }),
		sole(caller, others, func(c *component) bool {
			return c.technology.Answers(cmp.Or(peer.Technology, anomaly.ClientOf(peer.Name)))
		}),
		sole(caller, others, func(c *component) bool { return port != "" && port == ":"+c.technology.Port }),
	)
}

// sole returns the one component that fits. Of several, it is the one that the caller
// is known to call, or else the one that is in trouble, or else the one behind a pooler.
func sole(caller *component, all []*component, fits func(*component) bool) *component {
	called := func(c *component) bool {
		return slices.ContainsFunc(caller.calls, func(call Call) bool { return call.to == c })
	}
	troubled := func(c *component) bool {
		return slices.ContainsFunc(c.own, func(o Observation) bool { return o.Symptom.Trouble() && o.weight() >= convincing })
	}
	pooled := func(c *component) bool {
		return slices.ContainsFunc(all, func(pooler *component) bool { return pooler.technology.Fronts(c.technology) })
	}
	for _, keep := range []func(*component) bool{fits, called, troubled, pooled} {
		narrowed := slices.DeleteFunc(slices.Clone(all), func(c *component) bool { return !keep(c) })
		if len(narrowed) == 1 {
			return narrowed[0]
		} else if len(narrowed) > 1 {
			all = narrowed
		} else if !slices.ContainsFunc(all, fits) {
			return nil
		}
	}
	return nil
}

// resembling returns the component that a name means: itself, one of its replicas or
// pods, its name in the DNS, or a proxy's name for it such as be_cart. It may be nil.
func (s *system) resembling(name string) (best *component) {
	label, _, _ := strings.Cut(name, ".")
	if c := cmp.Or(s.find(name), s.find(label), s.find(anomaly.ReplicaStem(label))); c != nil || name == "" {
		return c
	}
	spaced := func(name string) string { return " " + strings.Join(anomaly.Words(name), " ") + " " }
	for _, c := range s.components {
		if strings.Contains(spaced(label), spaced(c.name)) && (best == nil || len(c.name) > len(best.name)) {
			best = c
		}
	}
	if strings.Contains(name, ".") && best != nil && spaced(label) != spaced(best.name) {
		return nil // api-eu.example.com is not our api
	}
	return best
}

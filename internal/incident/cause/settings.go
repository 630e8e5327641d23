package cause

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

// configure learns from configuration where components listen, and whom they call.
// Two that have each other's address are not linked, since a shared list would do that.
func (s *system) configure() {
	for _, setting := range s.Settings {
		if owner := s.ownerOf(setting); owner != nil && setting.Listens {
			owner.addresses = append(owner.addresses, setting.Address)
		}
	}
	var calls []Call
	for _, setting := range s.Settings {
		owner := s.ownerOf(setting)
		if owner == nil || setting.Listens {
			continue
		}
		listener := s.listener(setting.Address)
		if listener == owner {
			continue
		}
		callee := cmp.Or(listener, s.namedByKey(owner, setting), s.known(owner, anomaly.Peer{Address: setting.Address, Technology: setting.Technology}))
		if callee == nil {
			s.unseen[setting.Address] = unseenName(setting.Keys)
			continue
		}
		if listener == nil && strings.Contains(setting.Address, ":") {
			callee.addresses = append(callee.addresses, setting.Address)
		}
		calls = append(calls, Call{Evidence: setting.Evidence, from: owner, to: callee})
	}
	for _, call := range calls {
		if !slices.ContainsFunc(calls, func(back Call) bool { return back.from == call.to && back.to == call.from }) {
			s.connect(call.from, call.to, call.Evidence, false)
		}
	}
}

// ownerOf returns the component whose setting it is, or nil. In a file that is for
// several, as Compose's is, the first key that names one says which.
func (s *system) ownerOf(setting anomaly.Setting) *component {
	for _, name := range slices.Concat(setting.Owners, setting.Keys[:len(setting.Keys)-1]) {
		if c := s.find(name); c != nil {
			return c
		}
	}
	for _, name := range setting.Owners { // as in haproxy.cfg, whatever its job is called
		if technology := anomaly.TechnologyNamed(name); technology.Name != "" {
			return only(s.components, func(c *component) bool { return c.technology == technology })
		}
	}
	return nil
}

// listener returns the one component that is known to be at an address, or nil.
func (s *system) listener(address string) *component {
	return only(s.components, func(c *component) bool { return slices.Contains(c.addresses, address) })
}

// namedByKey returns the other component that a setting's keys name, as cart.url and CART_ADDR do, or nil.
func (s *system) namedByKey(owner *component, setting anomaly.Setting) *component {
	for _, key := range slices.Backward(setting.Keys) {
		if c := s.resembling(unseenName([]string{key})); c != nil && c != owner {
			return c
		}
	}
	return nil
}

// addressWords are those in a key that say nothing of whose address it is.
const addressWords = "url uri addr address host hostname port endpoint base dsn server value environment env"

// unseenName is what the innermost telling key calls an address, such as rates for ratesUrl. It may be "".
func unseenName(keys []string) string {
	for _, key := range slices.Backward(keys) {
		if words := slices.DeleteFunc(anomaly.KeyWords(key), func(word string) bool { return anomaly.Says(word, addressWords) }); len(words) > 0 {
			return strings.Join(words, "-")
		}
	}
	return ""
}

// only returns the one component that fits, or nil if none or several do.
func only(all []*component, fits func(*component) bool) *component {
	if fitting := slices.DeleteFunc(slices.Clone(all), func(c *component) bool { return !fits(c) }); len(fitting) == 1 {
		return fitting[0]
	}
	return nil
}

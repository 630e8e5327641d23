package intel

import (
	"net/netip"
	"strings"

	"github.com/casebook/casebook/internal/threat/indicator"
)

// A block is the addresses from first to last.
type block struct{ first, last netip.Addr }

func (b block) String() string { return b.first.String() + " - " + b.last.String() }

func (b block) contains(addr netip.Addr) bool {
	return b.first.Compare(addr) <= 0 && addr.Compare(b.last) <= 0
}

// parseBlock reads "first - last" or a prefix. Registries pad addresses with
// zeros, add "/128" to them, and shorten "198.51.100.0/24" to "198.51.100/24".
func parseBlock(s string) (block, bool) {
	if first, last, ok := strings.Cut(s, "-"); ok {
		b := block{blockEnd(first), blockEnd(last)}
		return b, b.first.IsValid() && b.last.IsValid()
	}
	if dots := strings.Count(s, "."); dots == 1 || dots == 2 {
		s = strings.Replace(s, "/", strings.Repeat(".0", 3-dots)+"/", 1)
	}
	prefix, err := netip.ParsePrefix(s)
	if err != nil {
		return block{}, false
	}
	return block{prefix.Masked().Addr(), indicator.LastAddr(prefix)}, true
}

func blockEnd(s string) netip.Addr {
	s, _, _ = strings.Cut(s, "/")
	end, _ := indicator.Parse(s) // what does not parse has no address
	addr, _ := end.Addr()
	return addr
}

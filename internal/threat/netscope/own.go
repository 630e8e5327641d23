package netscope

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Own is the user's own domains and address ranges. The zero value lists none.
type Own struct {
	domains []string
	ranges  []netip.Prefix
}

// ParseOwn reads domains, addresses and CIDR ranges. A domain covers every name
// under it, with or without a leading "*." or ".". Blank entries are ignored.
func ParseOwn(entries []string) (Own, error) {
	var own Own
	for _, entry := range entries {
		plain := strings.ToLower(refang(entry))
		if plain == "" {
			continue
		}
		if p, ok := parseRange(plain); ok {
			own.ranges = append(own.ranges, p)
			continue
		}
		name, ok := asciiName(strings.Trim(plain, "."))
		// No top label begins with a digit: that is a mistyped address.
		if top := name[strings.LastIndexByte(name, '.')+1:]; !ok || top < "a" {
			return Own{}, fmt.Errorf("%q is not a domain, address or range: write it like example.com, 192.0.2.1 or 192.0.2.0/24", entry)
		}
		own.domains = append(own.domains, name)
	}
	return own, nil
}

func parseRange(s string) (netip.Prefix, bool) {
	p, err := netip.ParsePrefix(s)
	if addr, addrErr := netip.ParseAddr(s); addrErr == nil {
		p, err = addr.Prefix(addr.BitLen())
	}
	if p.Addr().Is4In6() && p.Bits() >= 96 {
		p = netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-96)
	}
	return p, err == nil
}

func (o Own) hasName(name string) bool {
	return slices.ContainsFunc(o.domains, func(domain string) bool { return under(name, domain) })
}

func (o Own) overlaps(p netip.Prefix) bool {
	return slices.ContainsFunc(o.ranges, p.Overlaps)
}

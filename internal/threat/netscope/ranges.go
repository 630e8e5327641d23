package netscope

import (
	"net/netip"
	"sync"
)

// block is an entry of the IANA special-purpose address registries.
type block struct {
	prefix netip.Prefix
	class  Class
	reason string
}

// blocks are in order of precedence.
var blocks = sync.OnceValue(func() []block {
	var all []block
	add := func(class Class, reason string, prefixes ...string) {
		for _, p := range prefixes {
			all = append(all, block{netip.MustParsePrefix(p), class, reason})
		}
	}
	add(Private, "a loopback address", "127.0.0.0/8", "::1/128")
	add(Private, "a private address", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10")
	add(Private, "a link-local address", "169.254.0.0/16", "fe80::/10")
	add(Private, "a carrier-grade NAT address", "100.64.0.0/10")
	add(Private, "a multicast address", "224.0.0.0/4", "ff00::/8")
	add(Private, "a benchmarking address", "198.18.0.0/15", "2001:2::/48")
	add(Private, "a reserved address", "0.0.0.0/8", "192.0.0.0/24", "192.88.99.0/24", "240.0.0.0/4",
		"2001::/23", "::/3", "4000::/2", "8000::/1")
	add(Documentation, "an address reserved for documentation",
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20")
	return all
})

// classifyAddresses gives the strictest class among the readings of one value.
func classifyAddresses(addrs []netip.Addr, own Own) (Class, string) {
	class, reason := Public, "a public address"
	for _, addr := range addrs {
		c, why := classifyRange(netip.PrefixFrom(addr, addr.BitLen()), own)
		if c.withheld() {
			return c, why
		}
		if c == Documentation {
			class, reason = c, why
		}
	}
	return class, reason
}

// classifyRange judges a range by the strictest thing that it touches.
func classifyRange(p netip.Prefix, own Own) (Class, string) {
	if own.overlaps(p) {
		return Owned, "an address in one of your own ranges"
	}
	if v4, ok := wrapped(p.Addr()); ok && p.IsSingleIP() {
		return classifyRange(netip.PrefixFrom(v4, 32), own)
	}
	for _, b := range blocks() {
		if b.prefix.Overlaps(p) {
			return b.class, b.reason
		}
	}
	return Public, "a public address"
}

// wrapped returns the IPv4 address that an IPv6 transition address stands for.
func wrapped(addr netip.Addr) (netip.Addr, bool) {
	b := addr.As16()
	switch {
	case addr.Is4():
		return netip.Addr{}, false
	case addr.Is4In6(), [12]byte(b[:12]) == [12]byte{0, 0x64, 0xff, 0x9b}: // mapped, NAT64
		return netip.AddrFrom4([4]byte(b[12:])), true
	case b[0] == 0x20 && b[1] == 0x02: // 6to4
		return netip.AddrFrom4([4]byte(b[2:6])), true
	}
	return netip.Addr{}, false
}

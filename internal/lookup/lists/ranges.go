package lists

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"strings"

	"github.com/casebook/casebook/internal/threat/indicator"
)

// parseRange reads "a/24", "a-b", "a/255.255.255.0", "a 255.255.255.0" and
// "192.0.2.*".
func parseRange(s string) (item, bool) {
	plain := strings.ReplaceAll(s, "–", "-")
	if stars := strings.Count(plain, ".*"); stars > 0 && strings.HasSuffix(plain, strings.Repeat(".*", stars)) {
		return prefixItem(s, parseAddr(strings.ReplaceAll(plain, ".*", ".0")), 32-8*stars)
	}
	cut := strings.IndexAny(plain, "-/")
	if cut < 0 {
		cut = strings.IndexAny(plain, " \t")
	}
	if cut < 0 {
		return item{}, false
	}
	first := parseAddr(plain[:cut])
	if !first.IsValid() {
		return item{}, false
	}
	if prefix, err := netip.ParsePrefix(first.String() + plain[cut:]); err == nil {
		return prefixItem(s, first, prefix.Bits())
	}
	last := parseAddr(plain[cut+1:])
	if plain[cut] == '-' {
		return item{written: s, first: first, last: last}, last.BitLen() == first.BitLen() && !last.Less(first)
	}
	return prefixItem(s, first, maskBits(last))
}

func prefixItem(written string, addr netip.Addr, length int) (item, bool) {
	prefix := netip.PrefixFrom(addr, length)
	if !prefix.IsValid() {
		return item{}, false
	}
	return item{written: written, first: prefix.Masked().Addr(), last: indicator.LastAddr(prefix)}, true
}

// maskBits returns the length of an IPv4 mask, or -1 if addr is none.
func maskBits(addr netip.Addr) int {
	if !addr.Is4() {
		return -1
	}
	mask := binary.BigEndian.Uint32(addr.AsSlice())
	if ones := bits.OnesCount32(mask); ones >= 8 && ones == bits.LeadingZeros32(^mask) {
		return ones
	}
	return -1
}

// parseAddr returns the zero address unless s is one, perhaps defanged.
func parseAddr(s string) netip.Addr {
	parsed, err := indicator.Parse(s)
	if err != nil || parsed.Type != indicator.IP {
		return netip.Addr{}
	}
	addr, _ := parsed.Addr()
	return addr
}

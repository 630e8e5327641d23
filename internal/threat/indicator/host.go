package indicator

import (
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const (
	digits     = "0123456789"
	hexDigits  = digits + "abcdefABCDEF"
	maxName    = 253
	maxLabel   = 63
	maxMailbox = 64

	// unlistedTLDs are in use although no registry runs them.
	unlistedTLDs words = " example test invalid localhost local localdomain internal intranet lan corp home "
)

// Registrable returns the part of a canonical host that has one owner:
// "example.co.uk" for "www.example.co.uk", and "demo.github.io" for a name
// below that. It is "" for an address and for a public suffix.
func Registrable(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return ""
	}
	name, _ := publicsuffix.EffectiveTLDPlusOne(host) // "" with any error
	return name
}

// Registered returns the name that a registry holds for a canonical host. It
// differs from [Registrable] on shared hosting: for "demo.github.io" it is
// "github.io".
func Registered(host string) string {
	name := Registrable(host)
	if name == "" && onSharedHosting(host) {
		name = host
	}
	for {
		_, parent, _ := strings.Cut(name, ".")
		if !onSharedHosting(parent) {
			return name
		}
		name = parent
	}
}

// onSharedHosting reports whether name is, or lies below, a name that a
// registry has sold.
func onSharedHosting(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil {
		return false
	}
	suffix, icann := publicsuffix.PublicSuffix(name)
	return suffix != name || !icann && strings.Contains(name, ".")
}

// parseHostPort reads an address or a domain, and drops a port.
func parseHostPort(s string) (Indicator, bool) {
	if found, ok := parseHost(s); ok {
		return found, true
	}
	host, port := splitPort(s)
	if port == "" {
		return Indicator{}, false
	}
	return parseHost(host)
}

func parseHost(s string) (Indicator, bool) {
	if addr, ok := parseAddr(s); ok {
		return Indicator{IP, addr.String()}, true
	}
	name, ok := parseDomain(s)
	return Indicator{Domain, name}, ok
}

// splitPort returns s and "" unless s ends in a port.
func splitPort(s string) (host, port string) {
	colon := strings.LastIndexByte(s, ':')
	n, err := strconv.ParseUint(s[colon+1:], 10, 16)
	if colon < 0 || err != nil {
		return s, ""
	}
	return s[:colon], strconv.FormatUint(n, 10)
}

// parseAddr also reads "[2001:db8::1]", and the "192.000.002.001" of programs
// that pad their columns.
func parseAddr(s string) (netip.Addr, bool) {
	if strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		s = s[1 : len(s)-1]
	}
	if addr, err := netip.ParseAddr(s); err == nil {
		return addr.WithZone("").Unmap(), true
	}
	var octets [4]byte
	if strings.Count(s, ".") != len(octets)-1 {
		return netip.Addr{}, false
	}
	for i, part := range strings.Split(s, ".") {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || len(part) != 3 {
			return netip.Addr{}, false
		}
		octets[i] = byte(n)
	}
	return netip.AddrFrom4(octets), true
}

// parseDomain accepts a name under a top-level domain that exists.
func parseDomain(s string) (string, bool) {
	name, ok := asciiName(s)
	dot := strings.LastIndexByte(name, '.')
	if !ok || dot < 0 || name[dot+1] <= '9' || strings.Contains(Registrable(name), "_") {
		return "", false
	}
	suffix, icann := publicsuffix.PublicSuffix(name)
	if icann {
		return name, suffix != name
	}
	return name, strings.Contains(suffix, ".") || unlistedTLDs.has(suffix)
}

// asciiName returns a well-formed host name in lower-case punycode.
func asciiName(s string) (string, bool) {
	if len(s) > 4*maxName {
		return "", false
	}
	name := strings.ToLower(s)
	if strings.ContainsFunc(s, func(r rune) bool { return r > '~' }) {
		var err error
		if name, err = idna.Lookup.ToASCII(s); err != nil {
			return "", false
		}
	}
	name = strings.TrimSuffix(name, ".")
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel || label[0] == '-' || strings.TrimFunc(label, isLabel) != "" {
			return "", false
		}
	}
	return name, len(name) <= maxName
}

func isAlnum(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func isLabel(r rune) bool { return isAlnum(r) || r == '-' || r == '_' }

func isMailbox(r rune) bool { return isLabel(r) || r == '.' || r == '+' }

// LastAddr returns the highest address in a valid prefix.
func LastAddr(prefix netip.Prefix) netip.Addr {
	bytes := prefix.Addr().AsSlice()
	for i := range bytes {
		bytes[i] |= 0xff >> max(0, prefix.Bits()-8*i)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last
}

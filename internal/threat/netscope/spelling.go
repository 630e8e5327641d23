package netscope

import (
	"encoding/hex"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

var fangs = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("[.]", ".", "(.)", ".", "{.}", ".", "[dot]", ".", "(dot)", ".", "[DOT]", ".", "。", ".",
		"[:]", ":", "[://]", "://", "[/]", "/", "[@]", "@", "[at]", "@", "(at)", "@")
})

// refang undoes full-width characters, defanging and surrounding quotes.
func refang(value string) string {
	return fangs().Replace(strings.Trim(norm.NFKC.String(value), " \t\r\n\"'<>"))
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// splitHost returns the host of a URL, mail address or host:port in lower case,
// and what follows it. Unlike url.Parse it reads what a browser would accept.
func splitHost(s string) (host, rest string) {
	s = strings.ReplaceAll(s, `\`, "/")
	if scheme, after, ok := strings.Cut(s, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		s = after
	}
	host = strings.TrimPrefix(s, "//")
	if i := strings.IndexAny(host, "/?#"); i >= 0 {
		host, rest = host[:i], host[i:]
	}
	if i := strings.LastIndexByte(host, '@'); i >= 0 {
		host, rest = host[i+1:], host[:i]+" "+rest
	}
	host = strings.ToLower(host)
	if inner, ok := strings.CutPrefix(host, "["); ok {
		host, _, _ = strings.Cut(strings.TrimPrefix(inner, "ipv6:"), "]")
	} else if name, port, _ := strings.Cut(host, ":"); strings.Trim(port, "0123456789") == "" {
		host = name
	}
	if !strings.Contains(host, ":") {
		host = unescape(host)
	}
	return strings.TrimSuffix(host, "."), rest
}

// dialedHost returns the host that an HTTP client would dial for endpoint.
func dialedHost(endpoint string) (host string, ok bool) {
	if _, err := netip.ParseAddr(endpoint); err == nil {
		return endpoint, true
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "//" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" {
		return "", false
	}
	return u.Hostname(), true
}

// asciiName returns a host name as the DNS spells it.
func asciiName(host string) (string, bool) {
	name, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.VerifyDNSLength(true)).
		ToASCII(strings.TrimPrefix(host, "*."))
	return name, err == nil && name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

// readAddress returns every address that host can mean. Programs disagree on
// whether 010 is eight or ten, so there may be two.
func readAddress(host string) []netip.Addr {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr.WithZone("")}
	}
	var addrs []netip.Addr
	for _, base := range []int{0, 10} {
		if addr, ok := inetAton(host, base); ok {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// inetAton reads one to four numbers, of which the last fills the bytes left.
func inetAton(host string, base int) (netip.Addr, bool) {
	parts := strings.Split(host, ".")
	if len(parts) > 4 {
		return netip.Addr{}, false
	}
	var v uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, base, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		v = v<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(v >> 24), byte(v >> 16), byte(v >> 8), byte(v)}), true
}

// reverseZone returns the range that a name under in-addr.arpa or ip6.arpa covers.
func reverseZone(name string) (netip.Prefix, bool) {
	labels := strings.Split(name, ".")
	slices.Reverse(labels)
	parts := labels[min(2, len(labels)):]
	var addr netip.Addr
	var bits int
	switch {
	case under(name, "in-addr.arpa") && len(parts) <= 4:
		addr, _ = netip.ParseAddr(strings.Join(slices.Concat(parts, []string{"0", "0", "0", "0"})[:4], "."))
		bits = 8 * len(parts)
	case under(name, "ip6.arpa") && len(parts) <= 32:
		if b, err := hex.DecodeString(strings.Join(parts, "") + strings.Repeat("0", 32-len(parts))); err == nil {
			addr, _ = netip.AddrFromSlice(b)
		}
		bits = 4 * len(parts)
	}
	return netip.PrefixFrom(addr, bits), addr.IsValid()
}

// embedded returns the addresses that a name spells out, as 10.0.0.1.nip.io,
// ip-10-0-0-1.example.com and fe80--1.sslip.io do.
func embedded(name string) []netip.Addr {
	var addrs []netip.Addr
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	for i := 0; i+4 <= len(words); i++ {
		quad := strings.TrimLeft(strings.Join(words[i:i+4], "."), "abcdefghijklmnopqrstuvwxyz")
		if addr, ok := inetAton(quad, 10); ok {
			addrs = append(addrs, addr)
			i += 3
		}
	}
	// Elsewhere, labels such as "deadbeef" and "a--b" are only names.
	if !slices.ContainsFunc([]string{"nip.io", "sslip.io", "xip.io", "traefik.me", "rbndr.us"}, func(d string) bool { return under(name, d) }) {
		return addrs
	}
	for label := range strings.SplitSeq(name, ".") {
		if addr, err := netip.ParseAddr(strings.ReplaceAll(label, "-", ":")); err == nil {
			addrs = append(addrs, addr)
		}
	}
	for _, word := range words {
		if b, err := hex.DecodeString(word); err == nil && len(b) == 4 {
			addrs = append(addrs, netip.AddrFrom4([4]byte(b)))
		}
	}
	return addrs
}

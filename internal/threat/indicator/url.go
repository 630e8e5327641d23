package indicator

import (
	"encoding/binary"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxURL = 4096

	schemes words = " http https ftp ftps sftp tftp ws wss ldap ldaps rmi smb ssh tcp udp dns "
)

// realScheme undoes the defanging of a scheme.
func realScheme(s string) string {
	s = strings.ToLower(s)
	for _, pair := range [...][2]string{{"hxxp", "http"}, {"hxtp", "http"}, {"htxp", "http"}, {"meow", "http"}, {"fxp", "ftp"}} {
		if rest, ok := strings.CutPrefix(s, pair[0]); ok {
			return pair[1] + rest
		}
	}
	return s
}

// hostSpan locates the host and port in what follows "://".
func hostSpan(rest string) (start, end int) {
	end = strings.IndexAny(rest, `/\?#`)
	if end < 0 {
		end = len(rest)
	}
	return strings.LastIndexByte(rest[:end], '@') + 1, end
}

// parseURL leaves the path and query as they were written. A hostile URL is
// often one that net/url would refuse, and services match it byte for byte.
func parseURL(s string) (Indicator, bool) {
	scheme, rest, ok := strings.Cut(s, "://")
	if !ok || len(s) > maxURL || strings.ContainsFunc(s, endsURL) {
		return Indicator{}, false
	}
	scheme = realScheme(scheme)
	start, end := hostSpan(rest)
	host, port := splitPort(rest[start:end])
	if host, ok = urlHost(host); !ok || !schemes.has(scheme) {
		return Indicator{}, false
	}
	if port != "" && !words(" http:80 https:443 ftp:21 ").has(scheme+":"+port) {
		host += ":" + port
	}
	path, _, _ := strings.Cut(rest[end:], "#")
	if path != "" && path[0] != '?' {
		path = path[1:]
	}
	path = strings.ReplaceAll(path, "hxxp", "http") // a URL within the URL
	return Indicator{URL, scheme + "://" + host + "/" + path}, true
}

func endsURL(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// parseBareURL reads "example.com/path".
func parseBareURL(s string) (Indicator, bool) {
	host, path, _ := strings.Cut(s, "/")
	found, ok := parseHostPort(host)
	if !ok || found.Type == IP && path != "" && strings.Trim(path, digits+".") == "" {
		return Indicator{}, false // a mask is no path
	}
	return parseURL("http://" + s)
}

// urlHost returns the host that a browser would connect to.
func urlHost(s string) (string, bool) {
	s, err := url.PathUnescape(s)
	if err != nil {
		return "", false
	}
	if strings.HasPrefix(s, "[") {
		addr, ok := parseAddr(s)
		if addr.Is6() {
			return "[" + addr.String() + "]", ok
		}
		return addr.String(), ok
	}
	name, ok := asciiName(s)
	if addr, numeric := numericHost(name); numeric {
		return addr.String(), true
	}
	return name, ok
}

// numericHost reads the spellings of inet_aton, such as "0x7f.1" and
// "2130706433", in which the last number fills all the remaining bytes.
func numericHost(name string) (netip.Addr, bool) {
	parts := strings.Split(name, ".")
	if len(parts) > 4 || strings.ContainsAny(name, "_o") {
		return netip.Addr{}, false
	}
	var sum uint32
	for i, part := range parts {
		bits, shift := 8, 24-8*i
		if i == len(parts)-1 {
			bits, shift = 32-8*i, 0
		}
		n, err := strconv.ParseUint(part, 0, bits)
		if err != nil || strings.HasPrefix(part, "0b") {
			return netip.Addr{}, false
		}
		sum |= uint32(n) << shift
	}
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, sum))), true
}

// Package netscope decides what may be sent to a third-party look-up service.
//
// It judges a value by its spelling alone and resolves no name. Where a
// spelling can be read in two ways, the reading that keeps it at home wins, and
// what cannot be read at all is [Internal].
package netscope

import (
	"net/netip"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/casebook/casebook/internal/base/secrets"
)

// Class says whose business a value is. Its zero value is not Public.
type Class string

// Only a Public value may be sent to a service on another machine.
const (
	Public        Class = "public"
	Documentation Class = "documentation" // set aside for examples and tests
	Private       Class = "private"       // an address that the internet does not route
	Internal      Class = "internal"      // a name outside the public DNS
	Owned         Class = "owned"         // listed by the user as their own
	Secret        Class = "secret"        // holds a credential
)

// Classify judges an address, range, host name, URL, mail address or hash. A
// URL is also judged by the addresses, URLs and own names in its path and query.
//
// The reason is a noun phrase that completes "it is …", such as "a loopback
// address". It never repeats the value.
func Classify(value string, own Own) (Class, string) {
	plain := refang(value)
	if secrets.Contains(value) || secrets.Contains(plain) || secrets.Contains(unescape(plain)) {
		return Secret, "a value that holds a credential"
	}
	if isHash(plain) {
		return Public, "a hash"
	}
	if prefix, err := netip.ParsePrefix(plain); err == nil {
		return classifyRange(prefix, own)
	}
	host, rest := splitHost(plain)
	class, reason := classifyHost(host, own)
	if class.withheld() {
		return class, reason
	}
	for _, word := range strings.FieldsFunc(unescape(rest), func(r rune) bool { return strings.ContainsRune("?&=#,; \"'", r) }) {
		if c, why := classifyCarried(word, own); c.withheld() {
			return c, "a URL that holds " + why
		}
	}
	if Shareable(plain) != plain {
		return Secret, "a URL that may hold a token or a person's address"
	}
	return class, reason
}

// Loopback reports whether the host of a URL or host:port is, literally, this
// machine: localhost, a loopback address or the unspecified one. It admits only
// spellings that a dialer cannot take for the name of another machine.
func Loopback(endpoint string) bool {
	host, ok := dialedHost(endpoint)
	if addr, err := netip.ParseAddr(host); err == nil {
		addr = addr.Unmap()
		return addr.IsLoopback() || addr.IsUnspecified()
	}
	return ok && (host == "" || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost"))
}

// withheld reports whether a value is kept even from a service on loopback.
func (c Class) withheld() bool { return c != Public && c != Documentation }

func classifyHost(host string, own Own) (Class, string) {
	if addrs := readAddress(host); len(addrs) > 0 {
		return classifyAddresses(addrs, own)
	}
	name, ok := asciiName(host)
	if !ok {
		return Internal, "not a recognisable address, name or hash"
	}
	if own.hasName(name) {
		return Owned, "a name under one of your own domains"
	}
	if prefix, ok := reverseZone(name); ok {
		class, reason := classifyRange(prefix, own)
		return class, "the reverse name of " + reason
	}
	if class, reason := classifyAddresses(embedded(name), own); class.withheld() {
		return class, "a name that spells out " + reason
	}
	return classifyName(name)
}

func classifyName(name string) (Class, string) {
	if !strings.Contains(name, ".") {
		return Internal, "a host name with no domain"
	}
	for _, domain := range []string{"example.com", "example.net", "example.org", "example", "test", "invalid"} {
		if under(name, domain) {
			return Documentation, "a name reserved for documentation"
		}
	}
	// The top label decides, since github.io is a private suffix under a public
	// one. The list has some top labels only as wildcards, hence the "a.".
	top := name[strings.LastIndexByte(name, '.')+1:]
	_, topListed := publicsuffix.PublicSuffix("a." + top)
	if _, listed := publicsuffix.PublicSuffix(name); !listed && !topListed || top == "arpa" {
		return Internal, "a name outside the public DNS"
	}
	return Public, "a public name"
}

// classifyCarried judges one word of a URL's path or query. Most such words
// are no host, so only those that plainly name one count.
func classifyCarried(word string, own Own) (Class, string) {
	if _, after, ok := strings.Cut(word, "://"); ok {
		host, _ := splitHost(after)
		if class, reason := classifyHost(host, own); class.withheld() {
			return class, reason
		}
	}
	for part := range strings.SplitSeq(word, "/") {
		host, _ := splitHost(part)
		_, err := netip.ParseAddr(host)
		if err == nil || own.hasName(host) || hasInternalSuffix(host) {
			if class, reason := classifyHost(host, own); class.withheld() {
				return class, reason
			}
		}
	}
	return Public, ""
}

func hasInternalSuffix(name string) bool {
	switch name[max(0, strings.LastIndexByte(name, '.')):] {
	case ".local", ".internal", ".corp", ".lan", ".svc", ".intranet", ".localdomain", ".arpa":
		return name[0] != '.'
	}
	return false
}

func under(name, domain string) bool {
	return name == domain || strings.HasSuffix(name, "."+domain)
}

// isHash knows MD5, SHA-1 and the SHA-2 sizes, with or without a label.
func isHash(s string) bool {
	s = strings.ToLower(s)
	for _, label := range []string{"md5:", "sha1:", "sha256:", "sha512:"} {
		s = strings.TrimPrefix(s, label)
	}
	switch len(s) {
	case 32, 40, 56, 64, 96, 128:
		return strings.Trim(s, "0123456789abcdef") == ""
	}
	return false
}

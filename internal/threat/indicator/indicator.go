// Package indicator recognises addresses, domains, URLs, hashes and mail
// addresses, in prose or as one typed value, and gives each a single spelling.
//
// [Find] is cautious, because logs are full of things that only look like
// indicators. [Parse] is generous, because a person meant the value. [Defang]
// makes text safe to paste, and [Suspicions] judges a name by its looks.
// Nothing here does I/O, and time is linear in the length of the text.
package indicator

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// A Type is a kind of indicator.
type Type string

// The types of indicator.
const (
	IP     Type = "ip"
	Domain Type = "domain"
	URL    Type = "url"
	MD5    Type = "md5"
	SHA1   Type = "sha1"
	SHA256 Type = "sha256"
	Email  Type = "email"
)

// IsHash reports whether t is one of the file hashes.
func (t Type) IsHash() bool { return t == MD5 || t == SHA1 || t == SHA256 }

// An Indicator is a value in its canonical spelling, so that == compares
// meanings. Names are lower-case punycode, an IPv4-mapped address is IPv4, and
// a URL has no credentials, default port or fragment.
type Indicator struct {
	Type  Type   `json:"type"`
	Value string `json:"value"`
}

// Host returns the name or address that i is, or that it points at. A hash has
// none.
func (i Indicator) Host() string {
	switch i.Type {
	case IP, Domain:
		return i.Value
	case Email:
		_, host, _ := strings.Cut(i.Value, "@")
		return host
	case URL:
		_, rest, _ := strings.Cut(i.Value, "://")
		authority, _, _ := strings.Cut(rest, "/")
		return (&url.URL{Host: authority}).Hostname()
	}
	return ""
}

// HostOf is [Indicator.Host] for one whose type is text, as a report has it.
func HostOf(kind, value string) string { return Indicator{Type: Type(kind), Value: value}.Host() }

// Addr returns the host of i, if that is an address.
func (i Indicator) Addr() (netip.Addr, bool) {
	addr, err := netip.ParseAddr(i.Host())
	return addr, err == nil
}

// Parse reads one value as a person types or pastes it: in any case, defanged,
// quoted, with a port or a trailing dot, or as an international name. A host
// followed by a path is taken for an http URL.
func Parse(value string) (Indicator, error) {
	s := refang(strings.Trim(value, " \t\r\n\u00a0\u200b\ufeff\"'`<>")).text
	if _, err := netip.ParsePrefix(s); err == nil {
		return Indicator{}, fmt.Errorf("%q is a range: give one address in it", s)
	}
	for _, parse := range [...]func(string) (Indicator, bool){parseHash, parseHostPort, parseURL, parseEmail, parseBareURL} {
		if found, ok := parse(s); ok {
			return found, nil
		}
	}
	return Indicator{}, fmt.Errorf("%q is not an address, domain, URL, hash or mail address", text.Clip(value, 80))
}

func parseHash(s string) (Indicator, bool) {
	var t Type
	switch len(s) {
	case 32:
		t = MD5
	case 40:
		t = SHA1
	case 64:
		t = SHA256
	}
	if t == "" || strings.Trim(s, hexDigits) != "" {
		return Indicator{}, false
	}
	return Indicator{t, strings.ToLower(s)}, true
}

func parseEmail(s string) (Indicator, bool) {
	local, host, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(s), "mailto:"), "@")
	if local == "" || len(local) > maxMailbox || strings.TrimFunc(local, isMailbox) != "" {
		return Indicator{}, false
	}
	name, ok := parseDomain(host)
	return Indicator{Email, local + "@" + name}, ok
}

// words is a set written as a string of words between single spaces. It costs
// nothing at start-up.
type words string

func (w words) has(word string) bool {
	return word != "" && strings.Contains(string(w), " "+word+" ")
}

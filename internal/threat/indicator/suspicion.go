package indicator

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// A Suspicion is a reason to distrust a name that rests on its looks alone.
type Suspicion struct {
	Kind      string // one of the constants below
	Reason    string // one line
	Resembles string // the domain that is imitated, if any
}

// The kinds of suspicion.
const (
	AbusedTLD    = "suspicious_tld"
	MixedScripts = "mixed_scripts"
	Lookalike    = "lookalike_domain"
)

const (
	// abusedTLDs are cheap or free, and lead the rankings of phishing and spam.
	abusedTLDs words = " xyz top tk ml ga cf gq pw su icu cyou cfd sbs bond buzz click rest monster quest lol mom" +
		" zip mov loan win bid gdn xin cam "

	// lures are the words that phishing puts beside a brand.
	lures words = " login logon signin sso secure security verify verification account accounts update support help helpdesk" +
		" billing payment pay refund invoice auth id password reset recovery unlock confirm alert alerts wallet com "

	// mirrors put their customers' whole names in front of their own.
	mirrors words = " edgekey.net edgesuite.net akadns.net akamaiedge.net akamaized.net cloudflare.net fastly.net trafficmanager.net "
)

// Suspicions judges a canonical host name. own lists the user's domains, which
// are never suspect and whose imitations are. No suspicion is no proof of
// innocence.
func Suspicions(host string, own []string) []Suspicion {
	owner := Registrable(host)
	if owner == "" {
		return nil
	}
	var targets []brand
	for _, domain := range own {
		name, _ := asciiName(strings.TrimSpace(domain))
		if host == name || strings.HasSuffix(host, "."+name) {
			return nil
		}
		if mine := Registrable(name); mine != "" && mine != owner {
			targets = append(targets, brand{domain: mine, own: true})
		}
	}
	n := splitName(host, owner)
	var found []Suspicion
	if n.abused {
		found = append(found, Suspicion{Kind: AbusedTLD, Reason: fmt.Sprintf("the top-level domain .%s is much used for phishing and malware", n.tld)})
	}
	if slices.ContainsFunc(n.parts, mixesScripts) {
		found = append(found, Suspicion{Kind: MixedScripts, Reason: "the name mixes Latin letters with Cyrillic or Greek ones"})
	}
	if mirrors.has(Registered(host)) {
		return found
	}
	if !ownedByBrand(owner) {
		targets = append(targets, brands()...)
	}
	for _, b := range targets {
		if how := n.imitates(b); how != "" {
			return append(found, Suspicion{Lookalike, fmt.Sprintf("the name imitates %s: %s", b.domain, how), b.domain})
		}
	}
	return found
}

// A dissected name is one as a person reads it, in Unicode.
type dissected struct {
	label  string   // the label that its owner chose
	parts  []string // all that precedes the public suffix, split at dots and hyphens
	tld    string
	abused bool
	lured  bool // one of the parts is a lure
}

func splitName(host, owner string) dissected {
	label, suffix, _ := strings.Cut(owner, ".")
	n := dissected{label: readable(label), tld: host[strings.LastIndexByte(host, '.')+1:]}
	n.parts = strings.FieldsFunc(readable(strings.TrimSuffix(host, "."+suffix)), func(r rune) bool { return r == '.' || r == '-' })
	n.abused = abusedTLDs.has(n.tld)
	n.lured = slices.ContainsFunc(n.parts, lures.has)
	return n
}

func readable(name string) string {
	if decoded, err := idna.Punycode.ToUnicode(name); err == nil {
		return decoded
	}
	return name
}

// imitates says how n imitates b, or returns "".
func (n dissected) imitates(b brand) string {
	label, _, _ := strings.Cut(b.domain, ".")
	label = readable(label)
	baited := n.lured || n.abused
	if n.label == label {
		// Brands hold their names in most countries.
		if b.own || n.abused {
			return "it is the same name with another ending"
		}
		return ""
	}
	if how := misspelt(n.label, label, b.own || baited); how != "" {
		return how
	}
	// A user's name is expected in front of their suppliers' domains.
	distinct := !b.common && (!b.own || len(label) >= 5 && strings.Contains(n.label, label))
	if (distinct || baited) && strings.Contains("-"+strings.Join(n.parts, "-")+"-", "-"+label+"-") {
		return fmt.Sprintf("it puts %q in someone else's domain", label)
	}
	for _, part := range n.parts {
		if before, after, ok := strings.Cut(part, label); ok && len(label) >= 5 && lures.has(before+after) {
			return fmt.Sprintf("it joins %q to %q", label, before+after)
		}
		if how := misspelt(part, label, baited && !b.common); how != "" {
			return how
		}
	}
	return ""
}

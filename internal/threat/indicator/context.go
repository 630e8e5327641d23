package indicator

import (
	"encoding/hex"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"
)

const (
	// plainTLDs, like most country codes, seldom end anything but a domain.
	plainTLDs words = " com net org edu gov mil int info biz dev pro mobi asia online site website club shop store tech vip onion example "

	// fileTLDs end the names of files and fields far more often than domains.
	fileTLDs words = " py sh zip so mov md rs pl pm ps tf ml mk mo ac am in do id name java pub cab map run target" +
		" test invalid localhost local localdomain internal intranet lan corp home arpa "

	// fieldHeads start the names of fields, objects and syslog facilities.
	fieldHeads words = " user event host source src destination dest dst client server process file log logger logging console" +
		" http url dns request response req res message msg data error err rule alert agent cloud container service" +
		" window document self this os sys system auth authpriv kern daemon cron syslog mail email config env settings asp vb ado "

	// packageHeads start names that are written from the top down.
	packageHeads words = " com org java javax jakarta sun jdk android androidx kotlin scala "

	// hostCues are the words that announce a host.
	hostCues words = " domain domains host hostname rhost fqdn sni query qname rrname queryname dns nslookup dig ping whois" +
		" resolve resolved resolves resolving lookup visited contacted site website curl wget "

	// sshVendors name the algorithms of SSH, as in "aes128-gcm@openssh.com".
	sshVendors words = " openssh.com libssh.org lysator.liu.se "

	versionCues words = " v ver rv build release firmware kernel section oid "
	products    words = " opr nginx openresty curl php "
)

// cue returns the word before at, in lower case, across the punctuation of
// key=value pairs and JSON.
func (p *prose) cue(at int) string {
	before := strings.TrimRight(p.text[max(0, at-40):at], " \t:=\"'")
	return strings.ToLower(before[len(strings.TrimRightFunc(before, isAlnum)):])
}

// declared reports whether the writer has shown that text[at:end] is an
// indicator, by giving nothing else or by defanging its last dot.
func (p *prose) declared(at, end int) bool {
	const padding = " \t\r\n\"'`."
	if len(p.text)-(end-at) < 16 && strings.Trim(p.text[:at]+p.text[end:], padding) == "" {
		return true
	}
	dot := strings.LastIndexByte(p.text[at:end], '.')
	return dot >= 0 && len(p.spelled[at+dot]) >= len("[.]")
}

// meansDomain decides whether text[at:end], a well-formed name, is meant as one.
func (p *prose) meansDomain(at, end int, name string) bool {
	before, after := p.text[:at], p.text[end:]
	if p.declared(at, end) || strings.HasSuffix(before, "://") {
		return true
	}
	labels := strings.Split(name, ".")
	head, tld := labels[0], labels[len(labels)-1]
	written := p.text[at+strings.LastIndexByte(p.text[at:end], '.')+1 : end]
	switch {
	case inPath(before), strings.HasPrefix(after, "="), strings.HasPrefix(after, "@"), strings.HasPrefix(after, "()"),
		strings.HasSuffix(before, "@") && sshVendors.has(name),
		packageHeads.has(head):
		return false
	case tld == "com", head == "www":
		return true
	case written != strings.ToLower(written) && written != strings.ToUpper(written):
		return false // a class, or a sentence that lacks its space
	case fieldHeads.has(head) && (len(labels) == 2 || fieldHeads.has(labels[1])):
		return false
	}
	suffix, _ := publicsuffix.PublicSuffix(name)
	switch {
	case strings.Contains(suffix, ".") && tld != "arpa":
		return true
	case hostCues.has(p.cue(at)):
		return !fieldHeads.has(head) || !fileTLDs.has(tld)
	case fileTLDs.has(tld):
		return false
	case len(tld) == 2, plainTLDs.has(tld), abusedTLDs.has(tld), strings.HasPrefix(tld, "xn--"):
		return true
	}
	// The other top-level domains are dictionary words, and identifiers have
	// no hyphens.
	return strings.Contains(name, "-")
}

// inPath reports whether a name that follows before is that of a file. Two
// slashes introduce a host.
func inPath(before string) bool {
	switch trimmed := strings.TrimRight(before, `/\`); len(before) - len(trimmed) {
	case 0:
		return false
	case 1:
		return true
	default: // JSON doubles the backslashes of a Windows path
		return trimmed != "" && (isAlnum(rune(trimmed[len(trimmed)-1])) || strings.HasSuffix(trimmed, ":"))
	}
}

// meansVersion decides whether text[at:end], four numbers, is no address.
func (p *prose) meansVersion(at, end int, addr netip.Addr) bool {
	before, after := p.text[:at], p.text[end:]
	switch {
	case p.declared(at, end):
		return false
	case strings.HasSuffix(before, ".") && p.inside(at):
		return true
	case strings.HasPrefix(after, ":") && p.run(end+1, 1, unicode.IsDigit) > end+1:
		return false // a port follows
	case strings.HasSuffix(before, "/"):
		stem := before[max(0, at-40) : at-1]
		product := stem[len(strings.TrimRightFunc(stem, isLabel)):]
		lower := strings.ToLower(product)
		return products.has(lower) || product != lower && product != strings.ToUpper(product)
	case p.inside(at): // "libdemo-1.2.3.4", but not the end of a range
		return unicode.IsLetter(rune(before[at-2])) && addr.As4()[0] < 10
	}
	cue := p.cue(at)
	return versionCues.has(cue) || strings.HasSuffix(cue, "version")
}

// inPacketTrace recognises "192.0.2.1.5353 > 192.0.2.2.53", where the fifth
// number is a port.
func (p *prose) inPacketTrace(at, end int) bool {
	return strings.HasPrefix(p.text[end:], " > ") || strings.HasSuffix(p.text[:at], " > ")
}

// meansHash decides whether text[at:end], hex digits, is the hash of a file
// rather than a number, an identifier or a secret.
func (p *prose) meansHash(at, end int) bool {
	if p.declared(at, end) {
		return true
	}
	cue := p.cue(at)
	for _, ending := range [...]string{"id", "commit", "imphash", "token", "key", "secret", "password", "session", "bearer", "nonce", "etag"} {
		if strings.HasSuffix(cue, ending) {
			return false
		}
	}
	// A socket address in auditd, and the parts of a journal's cursor.
	if strings.HasSuffix(p.text[:at], "=") && (cue == "saddr" || cue == "s" || cue == "b") {
		return false
	}
	// auditd writes a command or a path in hex. One MD5 in seven million looks like that.
	decoded, _ := hex.DecodeString(p.text[at:end])
	spellsText := !slices.ContainsFunc(decoded, func(c byte) bool { return c != 0 && (c < ' ' || c > '~') })
	return !spellsText && strings.Trim(p.text[at:end], digits) != ""
}

// namesSchema reports whether the URL that starts at at is an XML namespace, which
// nobody visits.
func (p *prose) namesSchema(at int) bool {
	const padding = " \t\r\n\"'\\"
	before := strings.TrimRight(p.text[max(0, at-60):at], padding+":=")
	name := before[strings.LastIndexAny(before, padding)+1:]
	return name == "xmlns" || strings.HasPrefix(name, "xmlns:")
}

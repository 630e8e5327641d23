package indicator

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Find returns the indicators in s, plain or defanged, in order and without
// repeats. A URL is followed by its host; a mail address is not, since its
// domain is as often the victim's.
//
// A name that could be a file or a field ("setup.py", "user.name") counts only
// where the context says it is a domain: in a URL, defanged, after a word such
// as "domain" or "query", or as the whole of s.
func Find(s string) []Indicator {
	var found []Indicator
	seen := map[Indicator]bool{}
	add := func(i Indicator) {
		if !seen[i] {
			seen[i] = true
			found = append(found, i)
		}
	}
	p := refang(s)
	for m := range p.matches {
		if m.Type == URL && p.namesSchema(m.start) {
			continue
		}
		add(m.Indicator)
		if m.Type != URL {
			continue
		}
		if host, ok := parseHost(m.Host()); ok {
			add(host)
		}
	}
	return found
}

// A match begins at start, and its host is text[host:end]. The path of a URL
// lies past end, because it is searched too.
type match struct {
	Indicator
	start, host, end int
}

// matches yields the indicators of the text from left to right.
func (p *prose) matches(yield func(match) bool) {
	matchers := [...]func(int) (match, bool){p.url, p.email, p.domain, p.ipv6, p.ipv4, p.hash}
	for at := 0; at < len(p.text); {
		r, size := utf8.DecodeRuneInString(p.text[at:])
		next := at + size
		switch {
		case isEscape(p.text[at:]):
			next = at + len("%20")
		case isWord(r) || r == ':' || r == '_':
			next = max(next, p.run(at, len(p.text), isWord))
			for _, matchAt := range matchers {
				if m, ok := matchAt(at); ok {
					if !yield(m) {
						return
					}
					next = m.end
					break
				}
			}
		}
		at = next
	}
}

// run returns the end of the run of at most limit bytes that starts at at.
func (p *prose) run(at, limit int, in func(rune) bool) int {
	s := p.text[at:min(len(p.text), at+limit)]
	return at + len(s) - len(strings.TrimLeftFunc(s, in))
}

// trimmed moves end back over the punctuation that closes a sentence.
func (p *prose) trimmed(at, end int) int {
	if dots := strings.Index(p.text[at:end], ".."); dots >= 0 {
		end = at + dots
	}
	return at + len(strings.TrimRight(p.text[at:end], ".-_"))
}

// inside reports whether at continues a dotted or hyphenated word.
func (p *prose) inside(at int) bool {
	before := p.text[:at]
	if n := len(before); n > 0 && strings.IndexByte(".-_", before[n-1]) >= 0 {
		before = before[:n-1]
	}
	r, _ := utf8.DecodeLastRuneInString(before)
	return isWord(r) && !isEscape(before[max(0, len(before)-len("%20")):])
}

func (p *prose) url(at int) (match, bool) {
	colon := p.run(at, len("https"), isAlnum)
	if !strings.HasPrefix(p.text[colon:], "://") {
		return match{}, false
	}
	end := p.run(at, urlLimit(p.text[at:]), func(r rune) bool { return !endsURL(r) && !strings.ContainsRune("\"'`<>|\\“”‘’…，。", r) })
	rest := trimURL(p.text[colon+len("://") : end])
	start, stop := hostSpan(rest)
	if cut := strings.IndexAny(rest[start:stop], ",;&()$"); cut >= 0 {
		stop = start + cut
		rest = rest[:stop]
	}
	host := colon + len("://")
	found, ok := parseURL(p.text[at : host+len(rest)])
	return match{found, at, host + start, host + stop}, ok
}

// urlLimit returns how far the URL that starts s may reach. Each URL within it
// is read again, so their number is limited as well as its length.
func urlLimit(s string) int {
	const nested = 3
	s = s[:min(len(s), maxURL)]
	if parts := strings.SplitN(s, "://", nested+3); len(parts) == nested+3 {
		return len(s) - len(parts[nested+2])
	}
	return len(s)
}

// trimURL cuts s at a bracket that closes the prose around it, and before the
// punctuation of that prose.
func trimURL(s string) string {
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth < 0 {
			s = s[:i]
			break
		}
	}
	return strings.TrimRight(s, ".,;:!?*")
}

func (p *prose) email(at int) (match, bool) {
	sign := p.run(at, maxMailbox, isMailbox)
	if !strings.HasPrefix(p.text[sign:], "@") {
		return match{}, false
	}
	end := p.trimmed(sign+1, p.run(sign+1, maxName+1, isName))
	found, ok := parseEmail(p.text[at:end])
	return match{found, at, sign + 1, end}, ok && !sshVendors.has(found.Host())
}

func (p *prose) domain(at int) (match, bool) {
	if p.inside(at) {
		return match{}, false
	}
	end := p.trimmed(at, p.run(at, 2*maxName, isName))
	if !strings.Contains(p.text[at:end], ".") {
		return match{}, false
	}
	name, ok := parseDomain(p.text[at:end])
	return match{Indicator{Domain, name}, at, at, end}, ok && p.meansDomain(at, end, name)
}

func (p *prose) ipv4(at int) (match, bool) {
	end := p.trimmed(at, p.run(at, len("255.255.255.255.65535."), func(r rune) bool { return r == '.' || '0' <= r && r <= '9' }))
	if strings.Count(p.text[at:end], ".") == 4 && p.inPacketTrace(at, end) {
		end = at + strings.LastIndexByte(p.text[at:end], '.')
	}
	if end == at || p.run(end, 1, isAlnum) > end {
		return match{}, false
	}
	addr, ok := parseAddr(p.text[at:end])
	if !ok || p.meansVersion(at, end, addr) {
		return match{}, false
	}
	return match{Indicator{IP, addr.String()}, at, at, end}, true
}

func (p *prose) ipv6(at int) (match, bool) {
	const longest = 46
	end := p.trimmed(at, p.run(at, longest, func(r rune) bool { return r == ':' || r == '.' || strings.ContainsRune(hexDigits, r) }))
	s := p.text[at:end]
	if strings.Count(s, ":") < 2 || p.run(end, 1, isAlnum) > end || p.inside(at) {
		return match{}, false
	}
	if !strings.HasSuffix(s, "::") {
		s = strings.TrimSuffix(s, ":")
	}
	addr, ok := parseAddr(s)
	if !ok {
		s, _ = splitPort(s)
		addr, ok = parseAddr(s)
	}
	// "add::face" is code, and eight pairs of digits are part of a fingerprint.
	pairs := len(s) == len("00:11:22:33:44:55:66:77") && strings.Count(s, ":") == 7 && s[2] == ':'
	if !ok || pairs || !strings.ContainsAny(s, digits) {
		return match{}, false
	}
	return match{Indicator{IP, addr.String()}, at, at, at + len(s)}, true
}

func (p *prose) hash(at int) (match, bool) {
	end := p.run(at, 65, isWord)
	found, ok := parseHash(p.text[at:end])
	return match{found, at, end, end}, ok && p.meansHash(at, end)
}

// isEscape reports whether s starts with percent-encoded punctuation, which
// parts words as the punctuation would.
func isEscape(s string) bool {
	return len(s) >= 3 && s[0] == '%' && strings.IndexByte("02357", s[1]) >= 0 && strings.IndexByte(hexDigits, s[2]) >= 0
}

// isWord leaves out the scripts that are written without spaces, or a name
// would swallow the sentence around it.
func isWord(r rune) bool {
	return isAlnum(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Mn)
}

func isName(r rune) bool { return isWord(r) || r == '.' || r == '-' || r == '_' }

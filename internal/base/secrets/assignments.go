package secrets

import (
	"regexp"
	"strings"
	"sync"
)

// maxName bounds every look around a separator, which keeps a scan linear.
const maxName = 64

// assignment is a secret's name and the separator after it.
type assignment struct {
	name    string
	before  string // the text up to the name
	quoted  bool   // the name stood in quotes or brackets
	sep     byte   // '=' or ':'
	encoded bool   // the separator was percent-encoded
	spaced  bool   // white space follows the separator
	value   int    // offset of the value, or of its opening quote
}

// assignments finds the values in name=value, name: value and "name":"value".
func assignments(s string) []span {
	var found []span
	for i := 0; i < len(s); i++ {
		if c := s[i]; c != '=' && c != ':' && c != '%' {
			continue
		}
		if a, ok := assignmentAt(s, i); ok {
			if f, ok := a.secret(s); ok {
				found = append(found, f)
				i = max(i, f.end-1)
			}
		}
	}
	return found
}

func assignmentAt(s string, i int) (assignment, bool) {
	a := assignment{sep: s[i], value: i + 1}
	switch next := s[i:min(len(s), i+3)]; {
	case next == "%3D" || next == "%3d":
		a.sep, a.encoded, a.value = '=', true, i+3
	case next == "%3A" || next == "%3a":
		a.sep, a.encoded, a.value = ':', true, i+3
	case s[i] == '%' || strings.HasPrefix(next, "==") || strings.HasPrefix(next, "::"):
		return a, false
	case strings.HasPrefix(next, "=>") || strings.HasPrefix(next, ":="):
		a.sep, a.value = '=', i+2
	}

	head := strings.TrimRight(s[:i], " \t")
	bare := strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(head, "%22"), "%5D"), `"'\]`)
	start := nameStart(bare)
	a.name, a.before, a.quoted = bare[start:], s[:start], len(bare) < len(head)
	if strings.EqualFold(a.name, "key") { // "API key: …"
		start = nameStart(strings.TrimSuffix(a.before, " "))
		a.name, a.before = bare[start:], s[:start]
	}
	if kindOf(a.name) == ordinary || strings.HasSuffix(a.before, "/") && (a.sep == ':' || a.quoted) {
		return a, false // the latter is a path: "/etc/passwd: Permission denied"
	}

	gap := len(s) - a.value - len(strings.TrimLeft(s[a.value:], " \t"))
	a.spaced = gap > 0
	if a.spaced && a.sep == '=' && len(head) == i && !a.quoted {
		return a, false // "password= user=x" has an empty value
	}
	if a.value += gap; a.quoted && strings.HasPrefix(s[a.value:], `["`) {
		a.value++ // a form's field, or a header, as a list of one
	}
	return a, a.value < len(s)
}

// nameStart returns the offset of the name that ends s.
func nameStart(s string) int {
	i := len(s)
	for i > 0 && len(s)-i < maxName && isName(s[i-1]) {
		i--
	}
	switch before := s[:i]; {
	case strings.HasSuffix(before, "%") && len(s)-i > 2:
		return i + 2
	case strings.HasSuffix(before, `\`) && strings.HasPrefix(s[i:], "u00") && len(s)-i > 5:
		return i + 5
	case strings.HasSuffix(before, `\`) && strings.HasPrefix(s[i:], "n"):
		return i + 1
	}
	return i
}

// injection matches a value that breaks out of an SQL string. The attack is
// evidence and stays; what precedes its quote could be a real password.
var injection = sync.OnceValue(func() *regexp.Regexp {
	const gap, quote = `(?:\s|\+|%20|/\*\*/|\)|%29)`, `(?:'|%27)`
	return regexp.MustCompile(`(?i)^"?([^\s&"']*?)` + quote + gap + `*(?:` +
		`(?:or|and)` + gap + `*(?:` + quote + `?\w{0,8}` + quote + `?` + gap + `*(?:=|%3d)|(?:pg_)?sleep(?:\(|%28))` +
		`|union` + gap + `+(?:all` + gap + `+)?select|(?:;|%3b)` + gap + `*(?:drop|exec|select|waitfor)` + gap + `|--(?:[\s&"]|$))`)
})

// secret returns the part of the value to mask.
func (a assignment) secret(s string) (span, bool) {
	rest := s[a.value:]
	if m := injection().FindStringSubmatchIndex(rest[:min(len(rest), 2*maxName)]); m != nil {
		return span{a.value + m[2], a.value + m[3]}, true
	}
	if open, end, ok := quotedValue(rest); ok {
		// In `"GET /?token=" 200` the quote closes the text around the name.
		closing := a.sep == '=' && !a.quoted && !a.spaced && strings.IndexAny(rest[open:], " ,}") == 0
		return span{a.value + open, a.value + end}, !closing && !harmless(a.name, rest[open:end])
	}
	if !a.mayBeBare(rest) {
		return span{}, false
	}
	value := rest[:bareEnd(rest, a.encoded)]
	if s[0] == '/' && hasSuffix(a.before, "?", "&") && strings.HasPrefix(rest[len(value):], " ") {
		value = decodedValue(rest)
	}
	if a.sep == ':' && !a.quoted {
		value = a.afterColon(value, rest)
	}
	return span{a.value, a.value + len(value)}, !harmless(a.name, value)
}

// decodedValue returns the parameter that opens s, in a request that was decoded, so
// that a space does not end it.
func decodedValue(s string) string {
	if end := strings.IndexAny(s, "&\"\r\n"); end >= 0 {
		s = s[:end]
	}
	s, _, _ = strings.Cut(s, " HTTP/")
	return s
}

// mayBeBare rules out what only looks like an unquoted value: an object, a
// reference, or a part of job:token:rate5m or of an ARN.
func (a assignment) mayBeBare(rest string) bool {
	if a.sep == '=' {
		return !strings.HasPrefix(rest, "{{")
	}
	if !a.quoted && !a.spaced && (kindOf(a.name) == token || strings.HasSuffix(a.before, ":")) {
		word := rest[:bareEnd(rest[:min(len(rest), maxName)], a.encoded)]
		return len(word) >= 16 && !strings.Contains(word, ":") && !strings.HasSuffix(a.before, ":")
	}
	return !strings.ContainsAny(rest[:1], "{[<")
}

// afterColon tells a setting from a sentence ("invalid token: expired"), for
// which it returns "". word is the first word of rest.
func (a assignment) afterColon(word, rest string) string {
	if isStatus(word) || harmless(a.name, word) || a.name == "PASS" { // the last is a test's result
		return ""
	}
	lead := strings.TrimRight(a.before, " \t-")
	ownLine := lead == "" || hasSuffix(lead, "\n", `\n`)
	after := strings.TrimLeft(rest[len(word):], " \t")
	last := after == "" || strings.ContainsAny(after[:1], "\r\n\\\",;}#")
	// passwd is also a program, whose messages begin with its name.
	isPassword := kindOf(a.name) == password && a.name != "passwd"
	switch {
	case ownLine && isPassword && !last:
		return strings.TrimRight(rest[:lineEnd(rest)], " \t") // a phrase with spaces
	case generated(word), last && (ownLine || isPassword):
		return word
	}
	return ""
}

// quotedValue returns the bounds of the text inside the quotes that open s.
// The quotes may be escaped to any depth, or percent-encoded. With no closing
// quote the value runs to the end of the line, as in a log that was cut.
func quotedValue(s string) (start, end int, ok bool) {
	depth := len(s) - len(strings.TrimLeft(s, `\`))
	var quote string
	switch body := s[depth:]; {
	case strings.HasPrefix(body, "%22"):
		quote = "%22"
	case strings.HasPrefix(body, `"`), strings.HasPrefix(body, "'"):
		quote = body[:1]
	default:
		return 0, 0, false
	}
	start = depth + len(quote)
	slashes := 0
	for end = start; end < len(s) && s[end] != '\n' && s[end] != '\r'; end++ {
		if strings.HasPrefix(s[end:], quote) && slashes%(2*depth+2) == depth {
			return start, end - depth, true
		}
		if slashes++; s[end] != '\\' {
			slashes = 0
		}
	}
	return start, end, true
}

// bareEnd returns the length of the unquoted value that opens s. Passwords hold
// punctuation, so a delimiter ends one only where another field follows.
func bareEnd(s string, encoded bool) int {
	open := 0
	for i := range len(s) {
		switch c, rest := s[i], s[i+1:]; {
		case c <= ' ' || c == '"', c == '\'' && atBoundary(rest),
			c == '\\' && (strings.HasPrefix(rest, "u0026") || rest != "" && strings.ContainsAny(rest[:1], `"\nr`)),
			c == '<' && strings.HasPrefix(rest, "/"),
			c == '%' && encoded && (strings.HasPrefix(rest, "26") || strings.HasPrefix(rest, "20")),
			strings.IndexByte("&;,|", c) >= 0 && (atBoundary(rest) || atField(rest)):
			return i
		case c == '(' || c == '[' || c == '{':
			open++
		case c == ')' || c == ']' || c == '}':
			if open--; open < 0 && atBoundary(rest) {
				return i
			}
		}
	}
	return len(s)
}

func atBoundary(s string) bool {
	return s == "" || s[0] <= ' ' || strings.ContainsAny(s[:1], `"',;)]}`)
}

// atField reports whether s opens with name= or name:.
func atField(s string) bool {
	for i := range min(len(s), maxName) {
		if c := s[i]; !isName(c) && strings.IndexByte(" []%", c) < 0 {
			return i > 0 && (c == '=' || c == ':')
		}
	}
	return false
}

func lineEnd(s string) int {
	for i := range len(s) {
		if s[i] == '\n' || s[i] == '\r' || strings.HasPrefix(s[i:], `\n`) {
			return i
		}
	}
	return len(s)
}

package secrets

import (
	"encoding/hex"
	"strings"
	"sync"
)

// An export escapes the quotes that set a credential apart: as entities in XML, as
// numbers in a web server's log, by doubling in CSV. auditd writes a whole argument in
// hexadecimal, and a URL may spell a name as api%5Fkey. Such a text is searched as it was before that.

var escape = lazyRegexp(`&(?:quot|apos|amp|#34|#39|#x27);|\\+(?:x22|u002[267]|u003[dD])|%(?:5[Ff]|2[Dd]|[46][1-9A-Fa-f]|[57][0-9Aa])|""| a\d+=(?:[0-9A-F]{2})+\b`)

var escaped = sync.OnceValue(func() map[string]byte {
	return map[string]byte{
		"&quot;": '"', "&#34;": '"', "x22": '"', "u0022": '"', "&apos;": '\'', "&#39;": '\'', "&#x27;": '\'', "u0027": '\'',
		"&amp;": '&', "u0026": '&', "u003d": '=', "u003D": '=',
	}
})

// An unescaped is a text without its escapes.
type unescaped struct {
	text    []byte
	sources []span // of each byte
}

// unescape returns nil for a text that has no escapes.
func unescape(s string) *unescaped {
	doubled, audit := strings.Contains(s, `"":`), strings.Contains(s, "EXECVE")
	if !doubled && !audit && !strings.Contains(s, "%") && !strings.Contains(s, `\x22`) && !strings.Contains(s, `\u00`) && (!strings.Contains(s, "&") || !strings.Contains(s, ";")) {
		return nil
	}
	var u unescaped
	done := 0
	for _, m := range escape().FindAllStringIndex(s, -1) {
		at := span{m[0], m[1]}
		switch code := at.of(s); {
		case code == `""` && !doubled, code[0] == ' ' && !audit:
			continue
		case code == `""`:
			u.copy(s, done, at.start)
			u.add('"', at)
		case code[0] == '%':
			plain, _ := hex.DecodeString(code[1:]) // the pattern admits only a pair of digits
			u.copy(s, done, at.start)
			u.add(plain[0], at)
		case code[0] == ' ':
			at.start += strings.IndexByte(code, '=') + 1
			u.copy(s, done, at.start)
			u.addHex(s, at)
		default:
			u.copy(s, done, at.start)
			u.add(escaped()[strings.TrimLeft(code, `\`)], at)
		}
		done = at.end
	}
	if done == 0 {
		return nil
	}
	u.copy(s, done, len(s))
	return &u
}

func (u *unescaped) add(b byte, source span) {
	u.text, u.sources = append(u.text, b), append(u.sources, source)
}

func (u *unescaped) copy(s string, from, to int) {
	for i := from; i < to; i++ {
		u.add(s[i], span{i, i + 1})
	}
}

// addHex adds an argument between quotes, which auditd leaves out.
func (u *unescaped) addHex(s string, at span) {
	plain, _ := hex.DecodeString(at.of(s)) // the pattern admits only pairs of digits
	quote := byte('"')
	if strings.Contains(string(plain), `"`) {
		quote = '\''
	}
	u.add(quote, span{at.start, at.start})
	for i, b := range plain {
		u.add(b, span{at.start + 2*i, at.start + 2*i + 2})
	}
	u.add(quote, span{at.end, at.end})
}

// source returns where a part of the text stands in the original.
func (u *unescaped) source(f span) span {
	return span{u.sources[f.start].start, u.sources[f.end-1].end}
}

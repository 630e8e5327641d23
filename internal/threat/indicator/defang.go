package indicator

import "strings"

// Defang rewrites every indicator that [Find] sees in s so that nothing will
// make a link of it: "hxxps://example[.]com/a.php", "203[.]0[.]113[.]9". All
// else is kept byte for byte, so defanging twice changes nothing more.
func Defang(s string) string {
	p := refang(s)
	changed := false
	respell := func(at int, as string) {
		if _, done := p.spelled[at]; !done {
			p.respell(at, as)
			changed = true
		}
	}
	for m := range p.matches {
		switch scheme := strings.ToLower(p.text[m.start:m.host]); {
		case m.Type != URL:
		case strings.HasPrefix(scheme, "http"):
			respell(m.start+1, "x")
			respell(m.start+2, "x")
		case strings.HasPrefix(scheme, "ftp"):
			respell(m.start+1, "x")
		}
		host := p.text[m.host:m.end]
		for i := range len(host) {
			if host[i] == '.' || host[i] == ':' && m.Type == IP {
				respell(m.host+i, "["+host[i:i+1]+"]")
			}
		}
	}
	if !changed {
		return s
	}
	return p.String()
}

// prose is text with its defanging undone, and the means to put it back.
type prose struct {
	text    string
	spelled map[int]string // how the byte at an offset was written, if not as itself
}

func (p *prose) respell(at int, as string) {
	if p.spelled == nil {
		p.spelled = map[int]string{}
	}
	p.spelled[at] = as
}

// String returns the text as it is spelled.
func (p *prose) String() string {
	var b strings.Builder
	for i := range len(p.text) {
		if as, ok := p.spelled[i]; ok {
			b.WriteString(as)
		} else {
			b.WriteByte(p.text[i])
		}
	}
	return b.String()
}

func refang(s string) prose {
	if !strings.ContainsAny(s, `[({\`) {
		return prose{text: s}
	}
	var p prose
	var b strings.Builder
	for s != "" {
		meaning, size := disguise(s)
		if size == 0 {
			b.WriteByte(s[0])
			s = s[1:]
			continue
		}
		p.respell(b.Len(), s[:size])
		for i := 1; i < len(meaning); i++ {
			p.respell(b.Len()+i, "")
		}
		b.WriteString(meaning)
		s = s[size:]
	}
	p.text = b.String()
	return p
}

// disguise reads the defanged punctuation, if any, with which s starts.
func disguise(s string) (meaning string, size int) {
	if strings.HasPrefix(s, `\.`) {
		return ".", 2
	}
	inner, spaced := strings.CutPrefix(s, " ")
	if inner == "" {
		return "", 0
	}
	bracket := strings.IndexByte("[({", inner[0])
	if bracket < 0 {
		return "", 0
	}
	end := strings.IndexByte(inner[:min(len(inner), len("[dot]"))], "])}"[bracket])
	if end < 0 || spaced && !strings.HasPrefix(inner[end+1:], " ") {
		return "", 0
	}
	switch meaning = strings.ToLower(inner[1:end]); meaning {
	case "dot":
		meaning = "."
	case "at":
		meaning = "@"
	case ".", "@", ":", "/", "://":
	default:
		return "", 0
	}
	if spaced {
		end += 2
	}
	return meaning, end + 1
}

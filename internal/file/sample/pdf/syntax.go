package pdf

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
)

// A value is a name, a literal, a ref, a float64, a []value, a dict or nil.
type (
	value   any
	name    string
	literal string
	ref     int
	dict    map[name]value
)

const (
	maxNesting = 64

	// About how many bytes each takes in memory.
	valueCost, dictCost, objectCost = 32, 320, 200

	blanks     = "\x00\t\n\f\r "
	delimiters = blanks + "()<>[]{}/%"
)

// A tally is shared by all the parsers of one file.
type tally struct {
	// room is the memory that is left for values.
	room    int
	tooDeep bool
	// disguised is the first name that matters and was spelt with escapes.
	disguised string
}

// A parser reads values from data. It never fails, and always moves on.
type parser struct {
	data []byte
	*tally
}

func (p *parser) skip() {
	for {
		p.data = bytes.TrimLeft(p.data, blanks)
		if len(p.data) == 0 || p.data[0] != '%' {
			return
		}
		p.until("\r\n")
	}
}

func (p *parser) until(stops string) string {
	n := 0
	for n < len(p.data) && strings.IndexByte(stops, p.data[n]) < 0 {
		n++
	}
	word := string(p.data[:n])
	p.data = p.data[n:]
	return word
}

func (p *parser) accept(token string) (ok bool) {
	p.skip()
	p.data, ok = bytes.CutPrefix(p.data, []byte(token))
	return ok
}

// more reports whether a container goes on, and passes its end if not.
func (p *parser) more(end string) bool {
	return !p.accept(end) && len(p.data) > 0 && !bytes.HasPrefix(p.data, []byte("endobj"))
}

func (p *parser) value(depth int) value {
	if p.room -= valueCost; p.room < 0 || depth > maxNesting {
		p.tooDeep, p.data = true, nil
	}
	switch {
	case p.accept("<<"):
		d := dict{}
		p.room -= dictCost
		for p.more(">>") {
			if key, ok := p.value(depth + 1).(name); ok {
				d[key] = p.value(depth + 1)
			}
		}
		return d
	case p.accept("["):
		var list []value
		for p.more("]") {
			list = append(list, p.value(depth+1))
		}
		return list
	case p.accept("<"):
		digits := p.until(">")
		p.accept(">")
		return literal(unhex(digits))
	case p.accept("("):
		return p.literal()
	case p.accept("/"):
		return p.name()
	}
	return p.number()
}

func (p *parser) number() value {
	word := p.until(delimiters)
	if word == "" && len(p.data) > 0 {
		p.data = p.data[1:]
	}
	n, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return nil
	}
	ahead := *p
	ahead.skip()
	if _, err := strconv.Atoi(ahead.until(delimiters)); err == nil && ahead.accept("R") {
		p.data = ahead.data
		return ref(n)
	}
	return n
}

func (p *parser) name() name {
	spelt := p.until(delimiters)
	if !strings.Contains(spelt, "#") {
		return name(spelt)
	}
	var plain []byte
	for i := 0; i < len(spelt); i++ {
		if spelt[i] == '#' && i+2 < len(spelt) {
			plain = append(plain, unhex(spelt[i+1:i+3])...)
			i += 2
		} else {
			plain = append(plain, spelt[i])
		}
	}
	switch string(plain) {
	case "JavaScript", "JS", "OpenAction", "AA", "Launch", "EmbeddedFile", "SubmitForm", "URI":
		if p.disguised == "" {
			p.disguised = "/" + spelt
		}
	}
	return name(plain)
}

func (p *parser) literal() literal {
	var s []byte
	for open := 1; len(p.data) > 0; {
		c := p.data[0]
		p.data = p.data[1:]
		switch c {
		case '\\':
			s = p.escape(s)
			continue
		case '(':
			open++
		case ')':
			if open--; open == 0 {
				return literal(s)
			}
		}
		s = append(s, c)
	}
	return literal(s)
}

func (p *parser) escape(s []byte) []byte {
	var code byte
	n := 0
	for ; n < min(3, len(p.data)) && '0' <= p.data[n] && p.data[n] <= '7'; n++ {
		code = code<<3 | (p.data[n] - '0')
	}
	if n == 0 && len(p.data) > 0 {
		n, code = 1, p.data[0]
		if code == '\r' || code == '\n' {
			p.data = bytes.TrimPrefix(p.data[1:], []byte("\n"))
			return s
		}
		if i := strings.IndexByte("nrtbf", code); i >= 0 {
			code = "\n\r\t\b\f"[i]
		}
	}
	p.data = p.data[n:]
	return append(s, code)
}

// unhex decodes digits among blanks. A missing last digit is 0.
func unhex(digits string) []byte {
	data, _ := hex.DecodeString(strings.Join(strings.Fields(digits), "") + "0") // what precedes a fault is kept
	return data
}

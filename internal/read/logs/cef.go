package logs

import (
	"bytes"
	"encoding/hex"
	"strings"
)

// readCEF reads ArcSight's Common Event Format. A relay may have taken the
// leading "CEF:" for a syslog tag, so it is optional.
func readCEF(p *parser, b []byte) bool {
	b, _ = cutPrefix(b, "CEF:")
	if b = skipSpace(b); !hasPrefix(b, "0|") && !hasPrefix(b, "1|") {
		return false
	}
	mark := len(p.fields)
	b, ok := p.pipeHeader(b[2:], "deviceVendor", "deviceProduct", "deviceVersion", "deviceEventClassId", "name", "severity")
	if !ok {
		return false
	}
	p.Format, p.Source = CEF, Source{}
	p.spacedPairs(b)
	p.normalise(mark)
	return true
}

// readLEEF reads QRadar's Log Event Extended Format, versions 1 and 2.
func readLEEF(p *parser, b []byte) bool {
	b, ok := cutPrefix(b, "LEEF:")
	if !ok {
		return false
	}
	mark := len(p.fields)
	_, b, _ = cut(b, "|")
	if b, ok = p.pipeHeader(b, "deviceVendor", "deviceProduct", "deviceVersion", "deviceEventClassId"); !ok {
		return false
	}
	separator := [1]byte{'\t'}
	if named, rest, ok := cut(b, "|"); ok && len(named) <= 4 && !contains(named, "=") {
		if b = rest; len(named) == 1 {
			separator[0] = named[0]
		} else if _, code, ok := cut(named, "x"); ok && len(code) == 2 {
			_, _ = hex.Decode(separator[:], code) // a bad code leaves the tab
		}
	}
	if bytes.IndexByte(b, separator[0]) < 0 { // a relay or an editor has turned tabs into spaces
		p.spacedPairs(b)
		b = nil
	}
	for len(b) > 0 && len(p.fields) < maxFields {
		var pair []byte
		pair, b, _ = bytes.Cut(b, separator[:])
		if name, value, ok := cut(pair, "="); ok {
			p.add(view(skipSpace(name)), bytes.TrimRight(value, " \t"))
		}
	}
	p.Format, p.Source = LEEF, Source{}
	p.normalise(mark)
	return true
}

// pipeHeader adds one field for each name, or none if b has too few.
func (p *parser) pipeHeader(b []byte, names ...string) (rest []byte, ok bool) {
	mark := len(p.fields)
	for _, name := range names {
		end := 0
		for ; end < len(b) && b[end] != '|'; end++ {
			if b[end] == '\\' {
				end++
			}
		}
		if end >= len(b) {
			p.fields = p.fields[:mark]
			return nil, false
		}
		p.add(name, p.unescapeCEF(b[:end]))
		b = b[end+1:]
	}
	return b, true
}

// spacedPairs reads pairs whose values run on, spaces and all, to the next name.
func (p *parser) spacedPairs(b []byte) {
	b = skipSpace(b)
	for n := keyLength(b); n > 0 && len(p.fields) < maxFields; n = keyLength(b) {
		name, value := b[:n], b[n+1:]
		end := 0
		for end < len(value) && (value[end] != ' ' || keyLength(value[end+1:]) == 0) {
			end++
		}
		p.add(view(name), p.unescapeCEF(bytes.TrimRight(value[:end], " ")))
		b = skipSpace(value[end:])
	}
}

func (p *parser) unescapeCEF(b []byte) []byte {
	if bytes.IndexByte(b, '\\') < 0 {
		return b
	}
	start := len(p.scratch)
	for i := 0; i < len(b); i++ {
		c := b[i]
		if j := strings.IndexByte(`\|=nr`, at(b, i+1)); c == '\\' && j >= 0 {
			c = "\\|=\n\r"[j]
			i++
		}
		p.scratch = append(p.scratch, c)
	}
	return p.since(start)
}

package logs

import (
	"bytes"
	"encoding/hex"
)

// keyLength returns the length of the name in a leading "name=", or 0.
func keyLength(b []byte) int {
	for i, c := range b {
		switch {
		case c == '=':
			return i
		case isLetter(c), c == '_', c == '@':
		case i > 0 && (isDigit(c) || c == '.' || c == '-' || c == '[' || c == ']'):
		default:
			return 0
		}
	}
	return 0
}

// pairs adds every name=value in b, and counts the words that are not one.
func (p *parser) pairs(b []byte) (others int) {
	for b = skipSpace(b); len(b) > 0 && len(p.fields) < maxFields; b = skipSpace(b) {
		n := keyLength(b)
		if n == 0 {
			others++
			_, b = word(b)
			continue
		}
		name := view(b[:n])
		var value []byte
		if b = b[n+1:]; at(b, 0) == '"' {
			value, b = p.quoted(b)
			b = bytes.TrimLeft(b, ",;")
		} else {
			end := 0
			for end < len(b) && !isSpace(b[end]) {
				end++
			}
			value, b = bytes.TrimRight(b[:end], ",;"), b[end:]
		}
		p.add(name, value)
	}
	return others
}

// readKeyValue reads a line that starts with a pair, and is mostly pairs.
func readKeyValue(p *parser, b []byte) bool {
	if keyLength(b) == 0 {
		return false
	}
	mark := len(p.fields)
	others := p.pairs(b)
	if found := len(p.fields) - mark; found < 2 || others > 2*found {
		p.fields = p.fields[:mark]
		return false
	}
	p.Format = KeyValue
	p.normalise(mark)
	return true
}

// readLogged reads pairs after a logging library's own words, as in
// `WARN [org.keycloak.events] (thread-1) type="LOGIN_ERROR", ...`.
func readLogged(p *parser, b []byte) bool {
	level, rest := word(b)
	if !isLevel(level) {
		return false
	}
	for at(rest, 0) == '[' || at(rest, 0) == '(' {
		_, rest = word(rest)
	}
	return readKeyValue(p, rest)
}

// unescapeBytes undoes \\, \" and \xHH. Any other backslash stays, since it is
// more often part of a Windows path than an escape.
func (p *parser) unescapeBytes(b []byte) []byte {
	start := len(p.scratch)
	for i := 0; i < len(b); i++ {
		c := b[i]
		if next := at(b, i+1); c == '\\' && (next == '\\' || next == '"') {
			c = next
			i++
		} else if c == '\\' && next == 'x' && i+4 <= len(b) {
			var one [1]byte
			if _, err := hex.Decode(one[:], b[i+2:i+4]); err == nil {
				c = one[0]
				i += 3
			}
		}
		p.scratch = append(p.scratch, c)
	}
	return p.since(start)
}

// replace returns a copy of b with one byte replaced by another.
func (p *parser) replace(b []byte, from, to byte) []byte {
	return swap(p.join(view(b)), from, to)
}

func swap(b []byte, from, to byte) []byte {
	for i, c := range b {
		if c == from {
			b[i] = to
		}
	}
	return b
}

package evtx

import (
	"bytes"
	"encoding/binary"
)

// The tokens of binary XML.
const (
	tokenEnd = iota
	tokenOpen
	tokenCloseStart
	tokenCloseEmpty
	tokenClose
	tokenText
	tokenAttribute
	tokenCDATA
	tokenCharRef
	tokenEntityRef
	tokenPITarget
	tokenPIData
	tokenTemplate
	tokenValue
	tokenOptionalValue
	tokenFragment

	flagMore = 0x40
)

const maxNesting = 16 // of templates and direct fragments

// A renderer writes the records of one chunk as XML. Names and templates are
// stored once in a chunk, and referred to by offset.
type renderer struct {
	chunk       []byte
	out         []byte
	open        [][]byte // the names of the open elements, in UTF-16
	inAttribute bool
	budget      int
	broken      bool
}

// A cursor reads a range of the chunk. Reading past it breaks the record.
type cursor struct {
	x        *renderer
	pos, end int
}

func (c *cursor) take(n int) []byte {
	if n < 0 || c.pos < 0 || n > c.end-c.pos {
		c.x.broken = true
		return nil
	}
	c.pos += n
	return c.x.chunk[c.pos-n : c.pos]
}

func (c *cursor) uint(size int) int { return int(unsigned(c.take(size))) }

// text reads UTF-16 that follows its length.
func (c *cursor) text() []byte { return c.take(2 * c.uint(2)) }

// follow reads an offset, and returns a cursor at it. That is c itself if the
// item is defined in place, so that reading the item moves c past it.
func (c *cursor) follow(elsewhere *cursor) *cursor {
	offset := c.uint(4)
	if offset == c.pos {
		return c
	}
	*elsewhere = cursor{c.x, offset, len(c.x.chunk)}
	return elsewhere
}

func (c *cursor) name() []byte {
	at := c.follow(new(cursor))
	at.take(6) // a link and a hash
	name := at.text()
	at.take(2)
	return name
}

// A value fills a place in a template.
type value struct {
	kind byte
	cursor
}

// record appends one line, or nothing if the record is damaged.
func (x *renderer) record(start, end int) bool {
	mark := len(x.out)
	x.open, x.inAttribute, x.broken = x.open[:0], false, false
	x.fragment(cursor{x, start, end}, nil, 0, true)
	if x.broken || len(x.open) > 0 || len(x.out) == mark {
		x.out = x.out[:mark]
		return false
	}
	x.out = append(x.out, '\n')
	return true
}

// fragment renders tokens up to the end token. Only the elements of a template
// have a dependency id; those of a record or a value are direct.
func (x *renderer) fragment(c cursor, values []value, depth int, direct bool) {
	for !x.broken && c.pos < c.end {
		if x.budget--; x.budget < len(x.out) || depth > maxNesting {
			x.broken = true
			return
		}
		switch token := c.uint(1); token &^ flagMore {
		case tokenEnd:
			return
		case tokenFragment:
			c.take(3)
		case tokenTemplate:
			x.template(&c, depth+1)
			return
		case tokenOpen:
			if !direct {
				c.take(2)
			}
			c.take(4)
			x.open = append(x.open, c.name())
			x.markup("<", x.open[len(x.open)-1], "")
			if token&flagMore != 0 {
				c.take(4)
			}
		case tokenValue, tokenOptionalValue:
			i := c.uint(2)
			c.take(1)
			if i < len(values) {
				x.value(values[i], depth+1)
			}
		default:
			x.simple(token&^flagMore, &c)
		}
	}
}

// simple renders a token that needs nothing from its surroundings.
func (x *renderer) simple(token int, c *cursor) {
	switch token {
	case tokenAttribute:
		x.markup(" ", c.name(), `="`)
		x.inAttribute = true
	case tokenCloseStart:
		x.markup(">", nil, "")
	case tokenCloseEmpty:
		x.pop()
		x.markup("/>", nil, "")
	case tokenClose:
		x.markup("</", x.pop(), ">")
	case tokenText:
		c.take(1)
		x.out = appendText(x.out, c.text())
	case tokenCDATA:
		x.out = appendText(x.out, c.text())
	case tokenCharRef:
		x.out = appendText(x.out, c.take(2))
	case tokenEntityRef:
		x.out = append(appendText(append(x.out, '&'), c.name()), ';')
	case tokenPITarget:
		c.name()
	case tokenPIData:
		c.text()
	default:
		x.broken = true
	}
}

func (x *renderer) markup(before string, name []byte, after string) {
	if x.inAttribute {
		x.out, x.inAttribute = append(x.out, '"'), false
	}
	x.budget -= len(name)
	x.out = append(appendText(append(x.out, before...), name), after...)
}

func (x *renderer) pop() []byte {
	if len(x.open) == 0 {
		x.broken = true
		return nil
	}
	name := x.open[len(x.open)-1]
	x.open = x.open[:len(x.open)-1]
	return name
}

func (x *renderer) template(c *cursor, depth int) {
	c.take(5)
	definition := c.follow(new(cursor))
	definition.take(20) // a link and a GUID
	body := definition.section(definition.uint(4))

	sizes := c.take(4 * c.uint(4))
	x.budget -= len(sizes)
	values := make([]value, 0, len(sizes)/4)
	for ; len(sizes) >= 4; sizes = sizes[4:] {
		values = append(values, value{sizes[2], c.section(int(binary.LittleEndian.Uint16(sizes)))})
	}
	x.fragment(body, values, depth, false)
}

// section splits off the next n bytes.
func (c *cursor) section(n int) cursor {
	n = len(c.take(n))
	return cursor{c.x, c.pos - n, c.pos}
}

func (x *renderer) value(v value, depth int) {
	if v.kind == kindXML {
		x.fragment(v.cursor, nil, depth, true)
		return
	}
	data := v.take(v.end - v.pos)
	x.budget -= len(data)
	if v.kind&flagArray == 0 {
		x.out = appendValue(x.out, v.kind, data)
		return
	}
	for len(data) > 0 && x.budget > len(x.out) {
		n := itemSize(v.kind&^flagArray, data)
		x.out = appendValue(x.out, v.kind&^flagArray, data[:n])
		if data = data[n:]; len(data) > 0 {
			x.separate()
		}
	}
}

// separate parts the items of an array. Windows repeats an unnamed Data element
// for each; elsewhere they share their element.
func (x *renderer) separate() {
	if start := bytes.LastIndexByte(x.out, '<'); !x.inAttribute && bytes.HasPrefix(x.out[max(start, 0):], []byte("<Data>")) {
		x.out = append(x.out, "</Data><Data>"...)
	} else {
		x.out = append(x.out, ' ')
	}
	x.budget -= 1 << 10 // pays for the search
}

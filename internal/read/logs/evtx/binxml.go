package evtx

import (
	"bytes"
	"encoding/binary"
	"slices"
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

	templates map[int]*template // by offset
	values    []value           // those of the templates being filled in, outermost first
	draft     draft
}

// A draft is the memory in which one template after another is compiled.
type draft struct {
	text   []byte
	places []place
	open   [][]byte
}

// templateCost is about what an empty template takes of a chunk's budget.
const templateCost = 128

// A template is rendered once for each chunk, as text with places for values.
type template struct {
	text   []byte
	places []place
}

// A place is where in a template's text a value goes.
type place struct {
	at, value   int
	inAttribute bool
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
	x.fragment(cursor{x, start, end}, nil, 0)
	if x.broken || len(x.open) > 0 || len(x.out) == mark {
		x.out = x.out[:mark]
		return false
	}
	x.out = append(x.out, '\n')
	return true
}

// fragment renders tokens up to the end token. If they are the body of a template,
// it notes their places in t. Only a template's elements have a dependency id.
func (x *renderer) fragment(c cursor, t *template, depth int) {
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
			if t != nil {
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
			if t != nil {
				t.places = append(t.places, place{len(x.out), i, x.inAttribute})
				x.budget -= 16 // about its size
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
	offset := definition.pos
	definition.take(20) // a link and a GUID
	body := definition.section(definition.uint(4))

	sizes := c.take(4 * c.uint(4))
	x.budget -= len(sizes)
	first := len(x.values)
	for ; len(sizes) >= 4; sizes = sizes[4:] {
		x.values = append(x.values, value{sizes[2], c.section(int(binary.LittleEndian.Uint16(sizes)))})
	}
	t := x.templates[offset]
	if t == nil {
		if t = x.compile(body, depth); !x.broken {
			x.templates[offset] = t
		}
	}
	x.fill(t, x.values[first:], depth)
	x.values = x.values[:first]
}

// compile renders the body of a template, which must close all that it opens.
func (x *renderer) compile(body cursor, depth int) *template {
	t := &template{places: x.draft.places[:0]}
	own := renderer{chunk: x.chunk, budget: x.budget - len(x.out), broken: x.broken, templates: x.templates, out: x.draft.text[:0], open: x.draft.open[:0]}
	own.fragment(cursor{&own, body.pos, body.end}, t, depth)
	x.draft = draft{own.out, t.places, own.open}
	t.text, t.places, x.budget = bytes.Clone(own.out), slices.Clone(t.places), own.budget+len(x.out)-len(own.out)-templateCost
	x.broken = own.broken || own.inAttribute || len(own.open) > 0
	return t
}

func (x *renderer) fill(t *template, values []value, depth int) {
	x.budget -= len(t.places)
	done := 0
	for _, p := range t.places {
		if x.broken = x.broken || x.budget < len(x.out); x.broken {
			return
		}
		x.out, done = append(x.out, t.text[done:p.at]...), p.at
		if x.inAttribute = p.inAttribute; p.value < len(values) {
			x.value(values[p.value], depth+1)
		}
	}
	x.out, x.inAttribute = append(x.out, t.text[done:]...), false
}

// section splits off the next n bytes.
func (c *cursor) section(n int) cursor {
	n = len(c.take(n))
	return cursor{c.x, c.pos - n, c.pos}
}

func (x *renderer) value(v value, depth int) {
	if v.kind == kindXML {
		x.fragment(v.cursor, nil, depth)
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

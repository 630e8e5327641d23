package typeset

import (
	"fmt"
	"strings"
	"sync"

	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"

	"github.com/casebook/casebook/sessions/artifacts"
)

// Lengths in a PDF are in points.

type colour struct{ r, g, b int }

// The light colours of report.css.
var (
	ink     = colour{0x17, 0x1c, 0x24}
	muted   = colour{0x5a, 0x64, 0x73}
	accent  = colour{0x1f, 0x55, 0xb8}
	rule    = colour{0xe0, 0xe4, 0xea}
	surface = colour{0xf9, 0xfa, 0xfb}
	sunken  = colour{0xf1, 0xf3, 0xf6}
)

func (t tone) colour() colour {
	switch t {
	case grave:
		return colour{0xb3, 0x26, 0x1e}
	case caution:
		return colour{0x87, 0x54, 0x00}
	case notable:
		return accent
	case good:
		return colour{0x17, 0x6b, 0x3a}
	}
	return muted
}

func (c colour) tint() colour {
	return colour{255 - (255-c.r)/8, 255 - (255-c.g)/8, 255 - (255-c.b)/8}
}

const sans, bold, mono = "sans", "bold", "mono"

type style struct {
	font   string
	size   float64
	colour colour
}

var (
	body   = style{sans, 9, ink}
	strong = style{bold, 9, ink}
	aside  = style{sans, 8, muted}
	fixed  = style{mono, 8, ink}
)

// span is text in one style. A chip stands on a tint of its colour.
type span struct {
	style
	text string
	chip bool
	// cites is the evidence that a click leads to.
	cites artifacts.EvidenceID
	x     float64 // from the start of its row
	after float64 // more space before the next span
}

const chipPadding = 3

func (s style) of(text string) span { return span{style: s, text: text} }

// apart is text that the next span does not continue.
func (s style) apart(text string) span { return span{style: s, text: text, after: 4} }

func tag(word string) span {
	return span{style: style{bold, 7.5, toneOf(word).colour()}, text: word, chip: true}
}

// row is one line of type, or with no spans a gap.
type row struct {
	spans  []span
	height float64
	shaded bool
}

const leading = 13

func gap(height float64) []row { return []row{{height: height}} }

var repertoire = sync.OnceValue(func() *sfnt.Font {
	font, err := sfnt.Parse(goregular.TTF)
	if err != nil {
		panic(err) // it is compiled in
	}
	return font
})

// spell writes as escapes the characters that the fonts lack, which would else be lost.
func spell(s string) string {
	var b strings.Builder
	var scratch sfnt.Buffer
	for _, r := range s {
		if r <= '~' || cjkFontOf(r, false) != (cjkFont{}) {
			b.WriteRune(r)
		} else if glyph, _ := repertoire().GlyphIndex(&scratch, r); glyph != 0 {
			b.WriteRune(r)
		} else if r > 0xffff {
			fmt.Fprintf(&b, `\U%08x`, r)
		} else {
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// measure gives the width of text.
func (d *document) measure(s style, text string) float64 {
	var units int
	for _, r := range text {
		key := glyph{s.font, r}
		if _, known := d.advances[key]; !known && cjkFontOf(r, false) != (cjkFont{}) {
			d.advances[key] = 1000
		} else if !known {
			d.SetFont(s.font, "", s.size)
			d.advances[key] = d.GetStringSymbolWidth(string(r))
		}
		units += d.advances[key]
	}
	return float64(units) * s.size / 1000
}

type glyph struct {
	font string
	r    rune
}

// wrap sets spans, with a space between them, in rows of that width. A word that
// is wider than a row is cut where the row ends.
func (d *document) wrap(width float64, spans ...span) []row {
	var rows []row
	x := width // so that the first word begins a row
	for _, s := range spans {
		words, padding := strings.Fields(spell(s.text)), 0.0
		if s.chip && len(words) > 0 {
			words, padding = []string{strings.Join(words, " ")}, 2*chipPadding
		}
		joins := false
		for _, word := range words {
			for word != "" {
				part := d.fitting(s.style, word, width-padding)
				size := d.measure(s.style, part) + padding
				if x += d.measure(s.style, " "); x+size > width {
					rows, x, joins = append(rows, row{height: leading}), 0, false
				}
				last := &rows[len(rows)-1]
				if joins {
					last.spans[len(last.spans)-1].text += " " + part
				} else {
					s.text, s.x = part, x
					last.spans, last.height, joins = append(last.spans, s), max(last.height, s.size*11/8), true
				}
				if x, word = x+size, word[len(part):]; word != "" {
					x = width
				}
			}
		}
		if joins {
			x += s.after
		}
	}
	return rows
}

// fitting returns as much of a word as fits, and at least its first character.
func (d *document) fitting(s style, word string, width float64) string {
	for i, r := range word {
		if width -= d.measure(s, string(r)); width < 0 && i > 0 {
			return word[:i]
		}
	}
	return word
}

// draw puts a row's spans on the page, with their top left corner at x and y.
func (d *document) draw(r row, x, y float64) {
	baseline := y + r.height*3/4
	for _, s := range r.spans {
		left := x + s.x
		if s.chip {
			width := d.measure(s.style, s.text) + 2*chipPadding
			d.fill(s.colour.tint())
			d.RoundedRect(left, baseline-8, width, 10.5, 2, "1234", "F")
			if link, ok := d.anchors[s.cites]; ok {
				d.Link(left, baseline-8, width, 10.5, link)
			}
			left += chipPadding
		}
		d.write(s.style, left, baseline, s.text)
	}
}

func (d *document) write(s style, x, baseline float64, text string) {
	d.SetTextColor(s.colour.r, s.colour.g, s.colour.b)
	d.writeRuns(s, x, baseline, text)
}

func (d *document) fill(c colour) { d.SetFillColor(c.r, c.g, c.b) }

func (d *document) stroke(c colour, width float64) {
	d.SetDrawColor(c.r, c.g, c.b)
	d.SetLineWidth(width)
}

func (d *document) box(c colour, x, y, width, height float64) {
	d.fill(c)
	d.Rect(x, y, width, height, "F")
}

package typeset

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The type area of an A4 page.
const (
	left, right = 44.0, 551.0
	top, bottom = 44.0, 786.0
	full        = right - left
)

// document is a PDF under way.
type document struct {
	*fpdf.Fpdf
	y float64
	// ruled is where the page or the banner has already drawn a line.
	ruled float64
	// heading waits for the first block of its section, so that no page ends with it.
	heading string
	// header is a table's, and is set again on each of its pages.
	header   []cell
	anchors  map[artifacts.EvidenceID]int
	advances map[glyph]int
	// japanese is set if the report has any kana.
	japanese bool
}

// PDF returns A4 pages with their fonts embedded. The only links lead from
// citations to their evidence.
func (r Report) PDF() ([]byte, error) {
	r = r.clean()
	d := newDocument(r)
	d.masthead(r)
	d.banner(r.Banner)
	for _, s := range slices.Concat(r.Lead, r.Detail) {
		d.section(s)
	}
	d.footers(r)
	var b bytes.Buffer
	if err := d.Output(&b); err != nil {
		return nil, fmt.Errorf("write the PDF: %w", err)
	}
	pdf, err := withCJKFonts(b.Bytes())
	if err != nil {
		return nil, fmt.Errorf("add the fonts to the PDF: %w", err)
	}
	return pdf, nil
}

func newDocument(r Report) *document {
	d := &document{Fpdf: fpdf.New("P", "pt", "A4", ""), anchors: map[artifacts.EvidenceID]int{}, advances: map[glyph]int{}}
	d.japanese = strings.ContainsFunc(fmt.Sprint(r), isKana)
	d.SetCatalogSort(true)
	d.SetCreationDate(r.Dated.UTC())
	d.SetModificationDate(r.Dated.UTC())
	d.SetTitle(spell(text.Clip(r.Title, 200)), true)
	d.SetCreator("casebook", false)
	d.SetLang("en")
	d.SetAutoPageBreak(false, 0)
	// Copies, as fpdf writes into a font's bytes.
	d.AddUTF8FontFromBytes(sans, "", bytes.Clone(goregular.TTF))
	d.AddUTF8FontFromBytes(bold, "", bytes.Clone(gobold.TTF))
	d.AddUTF8FontFromBytes(mono, "", bytes.Clone(gomono.TTF))
	for _, s := range r.Detail {
		for _, l := range s.Lines {
			if l.Anchor != "" {
				d.anchors[l.Anchor] = d.AddLink()
			}
		}
	}
	d.turn()
	return d
}

func (d *document) turn() {
	d.AddPage()
	d.y, d.ruled = top, top
	if header := d.header; header != nil {
		d.header = nil
		d.place(block{cells: header})
		d.header = header
	}
}

func (d *document) footers(r Report) {
	small := style{sans, 7.5, muted}
	for page := 1; page <= d.PageCount(); page++ {
		d.SetPage(page)
		d.box(rule, left, bottom+14, full, 0.5)
		number := fmt.Sprintf("Page %d of %d", page, d.PageCount())
		d.write(small, left, bottom+26, spell("casebook · "+r.Kind+" "+r.Session))
		d.write(small, right-d.measure(small, number), bottom+26, number)
	}
}

// cell is a column of rows.
type cell struct {
	x, width float64
	rows     []row
}

func (d *document) cell(x, width float64, spans ...span) cell {
	return cell{x, width, d.wrap(width, spans...)}
}

func heightOf(rows []row) (height float64) {
	for _, r := range rows {
		height += r.height
	}
	return height
}

// block is cells side by side.
type block struct {
	cells []cell
	// least is the height of what first draws.
	least float64
	// behind, if set, draws under the part of the block on each page, and first over its first part.
	behind func(y, height float64)
	first  func(y float64)
}

// unbroken is the height up to which a block moves whole to the next page.
const unbroken = 160

// place sets a block below what came before.
func (d *document) place(b block) {
	height := b.least
	for _, c := range b.cells {
		height = max(height, heightOf(c.rows))
	}
	d.makeRoom(min(height, unbroken))
	for rest := slices.Clone(b.cells); ; d.turn() {
		here, height, more := make([]cell, len(rest)), b.least, false
		for i, c := range rest {
			n, used := 0, 0.0
			for ; n < len(c.rows) && d.y+used+c.rows[n].height <= bottom; n++ {
				used += c.rows[n].height
			}
			here[i], rest[i].rows = cell{c.x, c.width, c.rows[:n]}, c.rows[n:]
			height, more = max(height, used), more || n < len(c.rows)
		}
		if b.behind != nil {
			b.behind(d.y, height)
		}
		for _, c := range here {
			d.drawCell(c)
		}
		if b.first != nil {
			b.first(d.y)
		}
		if d.y, b.first, b.least = d.y+height, nil, 0; !more {
			return
		}
	}
}

// makeRoom turns the page unless that height fits, and sets a heading that waits.
func (d *document) makeRoom(height float64) {
	const above, below = 9, 24
	if d.heading != "" {
		height += above + below
	}
	if d.y+height > bottom {
		d.turn()
	}
	if d.heading == "" {
		return
	}
	if d.y > d.ruled {
		d.y += above
		d.box(rule, left, d.y, full, 0.5)
	}
	d.write(style{bold, 10.5, ink}, left, d.y+17, spell(d.heading))
	d.Bookmark(d.heading, 0, d.y)
	d.y, d.heading = d.y+below, ""
}

func (d *document) drawCell(c cell) {
	// Shaded rows in a run share one box, as two would show a seam.
	y := d.y
	for i, r := range c.rows {
		if r.shaded && (i == 0 || !c.rows[i-1].shaded) {
			run := c.rows[i:]
			if end := slices.IndexFunc(run, func(r row) bool { return !r.shaded }); end >= 0 {
				run = run[:end]
			}
			d.box(sunken, c.x, y, c.width, heightOf(run))
		}
		if r.shaded {
			d.draw(r, c.x+codePadding, y)
		} else {
			d.draw(r, c.x, y)
		}
		y += r.height
	}
}

func (d *document) masthead(r Report) {
	d.place(block{cells: []cell{{left, full, slices.Concat(
		d.wrap(full, style{bold, 16, ink}.of(r.Title)), gap(2),
		d.wrap(full, style{bold, 8, ink}.apart(strings.ToUpper(r.Kind)), style{mono, 8, muted}.apart(r.Session), aside.apart("begun "+r.Begun), tag(r.Status)), gap(10),
	)}}})
}

func (d *document) banner(b Banner) {
	const padding, side = 14, 170
	const divide = right - side
	hue, caption := b.tone().colour(), style{bold, 8, muted}

	what := cell{x: left + padding, width: divide - left - 2*padding}
	what.rows = slices.Concat(gap(9), d.wrap(what.width, caption.of(b.What.Heading)), d.wrap(what.width, style{bold, 16, hue}.of(b.Headline())))
	for _, l := range b.What.Lines {
		what.rows = slices.Concat(what.rows, gap(3), d.wrap(what.width, said(style{sans, 10, ink}, l)...))
	}

	sure := cell{x: divide + padding, width: side - 2*padding}
	figure := []span{style{bold, 16, ink}.apart(fmt.Sprintf("%.2f", b.Confidence)), aside.of("confidence")}
	if b.Abstained {
		figure = []span{style{bold, 16, muted}.of("No conclusion")}
	}
	sure.rows = slices.Concat(gap(9), d.wrap(sure.width, caption.of(b.Sure.Heading)), d.wrap(sure.width, figure...))
	meter := heightOf(sure.rows) + 1
	sure.rows = append(sure.rows, gap(8)...)
	for _, l := range b.Sure.Lines {
		sure.rows = append(sure.rows, d.wrap(sure.width, said(aside, l)...)...)
	}

	what.rows, sure.rows = append(what.rows, gap(11)...), append(sure.rows, gap(11)...)
	d.place(block{
		cells: []cell{what, sure},
		behind: func(y, height float64) {
			d.panel(rule, left, y, full, height)
			d.box(hue, left, y, 3, height)
			d.box(rule, divide, y, 0.5, height)
		},
		first: func(y float64) {
			if !b.Abstained {
				d.box(rule, sure.x, y+meter, sure.width, 3)
				d.box(hue, sure.x, y+meter, sure.width*b.Confidence, 3)
			}
		},
	})
	d.y += 6
	d.ruled = d.y
}

func (d *document) panel(border colour, x, y, width, height float64) {
	d.fill(surface)
	d.stroke(border, 0.5)
	d.Rect(x, y, width, height, "FD")
}

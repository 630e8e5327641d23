package typeset

import (
	"slices"
	"strings"

	"codeberg.org/go-pdf/fpdf"

	"github.com/casebook/casebook/sessions/artifacts"
)

const (
	codePadding             = 6
	chartWidth, chartHeight = 110, 18
	// A chart takes this much of a row, with its times.
	chartRoom, chartDepth = chartWidth + 14, chartHeight + 11
)

func (d *document) section(s Section) {
	d.heading = s.Heading
	switch s.Layout {
	case Tagged:
		d.tagged(s)
	case Pairs, Values:
		d.pairs(s)
	case Timeline:
		d.timeline(s)
	case Story:
		d.story(s)
	case Path:
		d.path(s)
	case Evidence:
		d.evidence(s)
	default:
		d.prose(s)
	}
	if len(s.Columns) > 0 {
		d.table(s)
	}
}

// said is a line's text and its citations.
func said(s style, l Line) []span {
	spans := []span{s.of(l.Text)}
	for _, id := range l.Cites {
		spans = append(spans, span{style: style{mono, 7.5, accent}, text: string(id), chip: true, cites: id})
	}
	return spans
}

// line sets all that a line says from x to the margin, with its chart.
func (d *document) line(x float64, l Line) block {
	b, width := d.beside(l.Chart, right-x)
	rows := d.wrap(width, append([]span{strong.apart(l.Label)}, said(body, l)...)...)
	for _, more := range l.More {
		rows = append(rows, d.wrap(width, body.of(more))...)
	}
	if l.Code != "" {
		code := slices.Concat(gap(2), d.wrap(width-2*codePadding, fixed.of(l.Code)), gap(3))
		for i := range code {
			code[i].shaded = true
		}
		if len(rows) > 0 {
			rows = append(rows, gap(3)...)
		}
		rows = append(rows, code...)
	}
	b.cells = []cell{{x, width, rows}}
	return b
}

// beside begins a block with the chart, if any, at the right margin, and returns what is left of a width.
func (d *document) beside(c *artifacts.Chart, width float64) (block, float64) {
	if c == nil || len(c.Values) == 0 {
		return block{}, width
	}
	return block{least: chartDepth, first: func(y float64) { d.chart(c, right-chartWidth, y) }}, width - chartRoom
}

func (d *document) prose(s Section) {
	const indent, tagged = 18, 42
	for i, l := range s.Lines {
		if i+1 < len(s.Lines) && s.Lines[i+1].Depth > l.Depth {
			d.makeRoom(4 * leading) // for the first of what stands under it, too
		}
		x := left + float64(l.Depth*indent)
		var mark cell
		switch {
		case l.Tag != "":
			mark = d.cell(x, tagged, tag(l.Tag))
		case l.Mark != "":
			mark = d.cell(x, indent, style{sans, 9, muted}.of(strings.Replace(l.Mark, "-", "•", 1)))
		}
		b := d.line(x+mark.width, l)
		b.cells = append([]cell{mark}, b.cells...)
		d.place(b)
		d.y += 4
	}
}

func (d *document) tagged(s Section) {
	const indent = 48
	for _, l := range s.Lines {
		b := d.line(left, l)
		if l.Tag != "" {
			b = d.line(left+indent, l)
			b.cells = append([]cell{d.cell(left, indent, tag(l.Tag))}, b.cells...)
		}
		d.place(b)
		d.y += 4
	}
}

func (d *document) pairs(s Section) {
	name, value, width := style{sans, 9, muted}, body, 0.0
	if s.Layout == Values {
		value = fixed
	}
	for _, l := range s.Lines {
		width = min(max(width, d.measure(name, spell(l.Label))+1), full/3)
	}
	for _, l := range s.Lines {
		d.place(block{cells: []cell{
			d.cell(left, width, name.of(l.Label)),
			d.cell(left+width+14, full-width-14, append(said(value, l), value.of(l.Code))...),
		}})
		d.y += 2
	}
}

func (d *document) timeline(s Section) {
	const axis = left + 114
	for i, l := range s.Lines {
		what := d.cell(axis+12, right-axis-12, said(body, l)...)
		what.rows = append(what.rows, gap(4)...)
		b := block{cells: []cell{what}, behind: func(y, height float64) { d.box(rule, axis-0.5, y, 1, height) }}
		dot := rule
		if !s.Repeats(i) {
			b.cells, dot = append([]cell{d.cell(left, axis-left-4, style{mono, 7.5, muted}.of(l.Label))}, what), accent
		}
		b.first = func(y float64) {
			d.fill(dot)
			d.Circle(axis, y+6.5, 2.5, "F")
		}
		d.place(b)
	}
}

// story sets the steps as a timeline.
func (d *document) story(s Section) {
	drawn := newDiagram(s)
	d.prose(drawn.Intro)
	var steps Section
	for _, step := range drawn.Steps {
		step.Text = sentenceCase(step.Tag) + ": " + step.Text
		steps.Lines = append(steps.Lines, step.Line)
	}
	d.timeline(steps)
}

// path draws a box for each line, with an arrow down to the next.
func (d *document) path(s Section) {
	const padding, names, arrow = 10, 100, 13
	for i, l := range s.Lines {
		border, role := rule, muted
		if i == 0 {
			border, role = grave.colour(), grave.colour()
		}
		charted, width := d.beside(l.Chart, full-names-3*padding)
		who := cell{left + padding, names, slices.Concat(gap(4), d.wrap(names, style{bold, 7, role}.of(strings.ToUpper(s.Role(i)))), d.wrap(names, strong.of(l.Label)), gap(7))}
		what := cell{left + names + 2*padding, width, slices.Concat(gap(5), d.wrap(width, said(body, l)...), gap(6))}
		d.place(block{
			cells:  []cell{who, what},
			behind: func(y, height float64) { d.panel(border, left, y, full, height) },
			first: func(y float64) {
				if charted.first != nil {
					d.chart(l.Chart, right-padding-chartWidth, y+5)
				}
			},
		})
		if i < len(s.Lines)-1 {
			const x = left + 24
			d.stroke(muted, 1)
			d.polyline([]fpdf.PointType{{X: x, Y: d.y + 2}, {X: x, Y: d.y + arrow - 2}})
			d.polyline([]fpdf.PointType{{X: x - 3, Y: d.y + arrow - 5}, {X: x, Y: d.y + arrow - 2}, {X: x + 3, Y: d.y + arrow - 5}})
			d.y += arrow
		}
	}
	d.y += 4
}

func (d *document) evidence(s Section) {
	const indent = 30
	for _, l := range s.Lines {
		b, width := d.beside(l.Chart, full-indent)
		rows := slices.Concat(d.wrap(width, fixed.of(l.Code)), d.wrap(width, style{sans, 7.5, muted}.of(l.Text)))
		for i := range rows {
			rows[i].height = 11
		}
		number := d.cell(left, indent, style{mono, 8, accent}.of(string(l.Anchor)))
		for i := range number.rows {
			number.rows[i].height = 11
		}
		chart := b.first
		b.cells, b.first = []cell{number, {left + indent, width, rows}}, func(y float64) {
			d.SetLink(d.anchors[l.Anchor], y, d.PageNo())
			if chart != nil {
				chart(y)
			}
		}
		d.place(b)
		d.y += 6
	}
}

func (d *document) table(s Section) {
	const gutter = 12
	styled := func(column Column, text string) span {
		switch {
		case column.Tag:
			return tag(text)
		case column.Code:
			return fixed.of(text)
		}
		return body.of(text)
	}
	widths := make([]float64, len(s.Columns))
	for i, column := range s.Columns {
		widths[i] = d.measure(aside, column.Name)
		for _, cells := range s.Rows {
			set := styled(column, cells[i])
			widths[i] = max(widths[i], d.measure(set.style, spell(set.text))+2*chipPadding)
		}
		widths[i] += gutter + 1
	}
	share(widths, full+gutter)
	across := func(content func(i int) span) (cells []cell) {
		x := left
		for i, width := range widths {
			cells = append(cells, cell{x, width - gutter, slices.Concat(gap(2), d.wrap(width-gutter, content(i)), gap(2))})
			x += width
		}
		return cells
	}
	header := across(func(i int) span { return aside.of(s.Columns[i].Name) })
	d.makeRoom(4 * leading)
	d.place(block{cells: header})
	d.header = header
	for _, cells := range s.Rows {
		d.place(block{
			cells: across(func(i int) span { return styled(s.Columns[i], cells[i]) }),
			first: func(y float64) { d.box(rule, left, y, full, 0.5) },
		})
	}
	d.header = nil
}

// share fits widths to a total. The narrow keep what they want, and the rest get equal parts.
func share(widths []float64, total float64) {
	limit, rest := total, total
	for i, width := range slices.Sorted(slices.Values(widths)) {
		if part := rest / float64(len(widths)-i); width > part {
			limit, rest = part, 0
			break
		}
		rest -= width
	}
	for i, width := range widths {
		widths[i] = min(width, limit) + rest/float64(len(widths))
	}
}

func (d *document) chart(c *artifacts.Chart, x, y float64) {
	p := newPlot(c)
	scaled := func(line []point) (points []fpdf.PointType) {
		for _, at := range line {
			points = append(points, fpdf.PointType{X: x + float64(at.X*chartWidth)/plotWidth, Y: y + float64(at.Y*chartHeight)/plotHeight})
		}
		return points
	}
	d.box(rule, x, y+chartHeight, chartWidth, 0.5)
	if len(p.After) > 0 {
		d.fill(grave.colour().tint())
		d.Polygon(scaled(p.Area()), "F")
		d.stroke(grave.colour(), 1)
		d.polyline(scaled(p.After))
	}
	d.stroke(muted, 1)
	d.polyline(scaled(p.Before))
	times := style{sans, 6, muted}
	d.write(times, x, y+chartHeight+7, p.From)
	d.write(times, x+chartWidth-d.measure(times, p.To), y+chartHeight+7, p.To)
}

func (d *document) polyline(points []fpdf.PointType) {
	d.SetLineJoinStyle("round")
	d.MoveTo(points[0].X, points[0].Y)
	for _, p := range points[1:] {
		d.LineTo(p.X, p.Y)
	}
	d.DrawPath("D")
}

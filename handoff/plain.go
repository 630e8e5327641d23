package handoff

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/base/text"
)

const width = 100

func (o outline) plain() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "%s\n%s\n", text.Line(o.title), text.Line(o.subtitle))
	for _, s := range o.sections {
		fmt.Fprintf(&b, "\n%s\n", strings.ToUpper(s.heading))
		for _, l := range s.lines {
			first := "  " + strings.Repeat("   ", l.depth)
			if l.mark != "" {
				first += l.mark + " "
			}
			hanging := strings.Repeat(" ", len(first))
			if said := words(text.Line(l.lead()), text.Line(l.text), cited(l.cites)); said != "" {
				wrap(&b, first, hanging, said)
			}
			for _, more := range l.more {
				wrap(&b, hanging, hanging, text.Line(more))
			}
			for _, apart := range []string{l.code, sparkline(l.chart)} {
				if apart != "" { // unwrapped, so that it can be copied
					fmt.Fprintf(&b, "%s  %s\n", hanging, text.Line(apart))
				}
			}
		}
		columns := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, row := range s.table {
			for _, cell := range row {
				fmt.Fprint(columns, "\t", text.Line(cell))
			}
			fmt.Fprintln(columns)
		}
		_ = columns.Flush() // a buffer cannot fail
	}
	return b.Bytes()
}

func wrap(b *bytes.Buffer, first, hanging, paragraph string) {
	b.WriteString(first)
	column := len(first)
	for i, word := range strings.Fields(paragraph) {
		size := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case column+1+size > width:
			b.WriteString("\n" + hanging)
			column = len(hanging)
		default:
			b.WriteByte(' ')
			column++
		}
		b.WriteString(word)
		column += size
	}
	b.WriteByte('\n')
}

// words joins the parts that are not empty.
func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

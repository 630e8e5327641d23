package office

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/cursor"
	"github.com/casebook/casebook/internal/file/sample/rtf"
)

// A destination is a group of Rich Text whose content is being gathered.
type destination struct {
	name  string
	depth int
	data  []byte
	// half is set while an object's last byte lacks its second digit.
	half bool
	// ignoredAt is the depth of a group inside that Word would skip, or 0.
	ignoredAt int
}

func (d document) richText(ctx context.Context, data []byte) {
	var open destination
	// around are the fields whose instructions hold the one that is open.
	var around []destination
	nest := fields{document: d}
	objects, closed := 0, false
	finish := func() {
		switch open.name {
		case "objdata":
			objects++
			d.object(fmt.Sprintf("!object-%d", objects), open.data)
		case "fldinst":
			nest.text(open.data)
			nest.end(ctx)
		case "template":
			d.external(remoteTemplate, "", string(open.data))
		}
		if open = (destination{}); len(around) > 0 {
			open, around = around[len(around)-1], around[:len(around)-1]
		}
	}
	finishAll := func() {
		for open.name != "" {
			finish()
		}
	}
	for t := range rtf.Tokens(data) {
		switch {
		case t.Kind == rtf.Close && t.Depth == open.depth:
			if finish(); d.Stopped(ctx) {
				return
			}
		case t.Kind != rtf.Word:
			open.gather(t)
		case string(t.Data) == "objupdate":
			d.Trait(forcedObject, "", `\objupdate`)
		case string(t.Data) == "fldinst" && open.name == "fldinst" && t.Depth > open.depth && len(around) < maxNesting:
			nest.text(open.data)
			nest.begin()
			around, open = append(around, destination{name: open.name, depth: open.depth}), destination{name: open.name, depth: t.Depth}
		case string(t.Data) == "objdata", string(t.Data) == "fldinst", string(t.Data) == "template":
			finishAll()
			if open = (destination{name: string(t.Data), depth: t.Depth}); open.name == "fldinst" {
				nest.begin()
			}
		default:
			open.gather(t)
		}
		closed = closed || t.Kind == rtf.Close && t.Depth == 1
	}
	finishAll()
	if !closed {
		d.Gap("", "the document is cut off")
	}
}

func (g *destination) gather(t rtf.Token) {
	switch {
	case g.name == "":
	case g.ignoredAt > 0:
		if t.Kind == rtf.Close && t.Depth == g.ignoredAt {
			g.ignoredAt = 0
		}
	case t.Kind == rtf.Word:
		if (string(t.Data) == "*" || string(t.Data) == "fldrslt" && g.name == "fldinst") && t.Depth > g.depth {
			g.ignoredAt = t.Depth
		} else if string(t.Data) == "u" && g.name != "objdata" {
			g.data = append(g.data, byte(t.Number))
		}
	case t.Kind == rtf.Binary, g.name != "objdata":
		g.data, g.half = append(g.data, t.Data...), false
	default:
		g.unhex(t.Data)
	}
}

// unhex passes over whatever is not a digit, as Word does.
func (g *destination) unhex(digits []byte) {
	for _, b := range digits {
		var n byte
		switch {
		case b-'0' <= 9:
			n = b - '0'
		case b|0x20-'a' < 6:
			n = b | 0x20 - 'a' + 10
		default:
			continue
		}
		if g.half = !g.half; g.half {
			g.data = append(g.data, n<<4)
		} else {
			g.data[len(g.data)-1] |= n
		}
	}
}

// object reads an OLE 1.0 object, by [MS-OLEDS].
func (d document) object(spot string, data []byte) {
	const linked = 1
	c := cursor.At(data, 4)
	format, class, topic := c.Number(4), narrowed(c.Counted(4)), narrowed(c.Counted(4))
	c.Counted(4) // an item within the topic
	if format == linked {
		d.external(remoteObject, spot, topic)
		return
	}
	native := c.Counted(4)
	if c.Short {
		d.Gap(spot, "the embedded object is cut off or damaged")
	}
	if strings.EqualFold(class, "Package") {
		d.packaged(spot, native)
	} else if len(native) > 0 {
		d.Nested(spot[1:], bytes.NewReader(native))
	}
}

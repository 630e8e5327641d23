package office

import (
	"bytes"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/compound"
	"github.com/casebook/casebook/internal/file/sample/cursor"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/script"
)

// The layout is that of [MS-OVBA].
const (
	chunkSize = 4096
	maxSource = 8 << 20 // bytes in one project

	versionRecord    = 0x09
	streamNameRecord = 0x1a
	wideNameRecord   = 0x32
	offsetRecord     = 0x31
)

// A module is the source of some macros, and where it was found.
type module struct{ spot, source string }

// project reads the modules that a VBA storage lists.
func (d document) project(ctx context.Context, spot string, storage *compound.Entry) {
	directory, whole := decompress(d.Read(spot, storage.Child("dir").Content(), maxSource), maxSource)
	var modules []module
	var name string
	left := maxSource
	for c := cursor.At(directory, 0); len(c.Data) > 0 && left > 0 && !d.Stopped(ctx); {
		switch id, record := c.Number(2), c.Counted(4); id {
		case versionRecord:
			c.Take(2) // it is longer than it says
		case streamNameRecord:
			name = string(record)
		case wideNameRecord:
			name = notebook.Wide(record)
		case offsetRecord:
			stream := d.Read(spot, storage.Child(name).Content(), maxSize)
			source, ok := decompress(cursor.At(stream, cursor.At(record, 0).Number(4)).Data, left)
			modules, whole = append(modules, module{spot + "!" + name, notebook.Text(source)}), whole && ok
			left -= len(source)
		}
	}
	if !whole || len(modules) == 0 || left <= 0 {
		d.Gap(spot, "the macro project is damaged, or has over %d MiB of source", maxSource>>20)
		for _, e := range storage.Children[:min(len(storage.Children), maxSalvaged)] {
			modules = append(modules, carve(spot+"!"+e.Name, d.Read(spot, e.Content(), maxSource))...)
		}
	}
	d.compareCompiled(spot, d.Read(spot, storage.Child("_VBA_PROJECT").Content(), maxSource), modules)
	d.macros(ctx, modules)
}

// compareCompiled looks among the names of the compiled code for a macro that runs
// by itself. Office runs that code, so the source can be swapped for a harmless one.
func (d document) compareCompiled(spot string, compiled []byte, modules []module) {
	name := compiledRunner().Find(compiled)
	if name != nil && !slices.ContainsFunc(modules, func(m module) bool { return autoRunner().MatchString(continuation().ReplaceAllString(m.source, " ")) }) {
		d.Gap(spot, "the compiled macros name %s, which their source lacks, and compiled code is not read", name)
	}
}

const maxSalvaged = 32

// salvage looks for macros in a file whose structure is lost.
func (d document) salvage(ctx context.Context, data []byte) {
	modules := carve("", data)
	if !slices.ContainsFunc(modules, func(m module) bool { return m.source != "" }) {
		// Source that does not repeat itself is stored much as it is.
		modules = []module{{"", notebook.Text(bytes.ReplaceAll(data[:min(len(data), maxSource)], []byte{0}, []byte("\n")))}}
		if !autoRunner().MatchString(modules[0].source) {
			return
		}
	}
	d.macros(ctx, modules)
}

// carve finds modules by the word that starts each.
func carve(spot string, data []byte) (modules []module) {
	const headerSize = 3
	for at := headerSize; at < len(data) && len(modules) < maxSalvaged; at++ {
		i := bytes.Index(data[at:], []byte("\x00Attribut"))
		if i < 0 {
			break
		}
		at += i
		source, _ := decompress(data[at-headerSize:], maxSource/maxSalvaged)
		modules = append(modules, module{spot, notebook.Text(source)})
	}
	return modules
}

// decompress returns as much as it can, and whether that is all.
func decompress(packed []byte, limit int) (out []byte, whole bool) {
	const signature, isCompressed = 0x3000, 0x8000
	c := cursor.At(packed, 0)
	if c.Number(1) != 1 {
		return nil, false
	}
	for len(c.Data) > 0 {
		header := c.Number(2)
		if header&0x7000 != signature || len(out) >= limit {
			return out, header == 0 // padding
		}
		chunk, ok := c.Take(header&0xfff+1), true
		if header&isCompressed != 0 {
			chunk, ok = expand(chunk)
		}
		if out = append(out, chunk...); !ok {
			return out, false
		}
	}
	return out, !c.Short
}

func expand(chunk []byte) (out []byte, ok bool) {
	for c := cursor.At(chunk, 0); len(c.Data) > 0; {
		for flags, bit := c.Number(1), 0; bit < 8 && len(c.Data) > 0; bit++ {
			if flags>>bit&1 == 0 {
				out = append(out, c.Take(1)...)
				continue
			}
			// The further into the chunk, the more of a token is its offset.
			lengthBits := 16 - max(bits.Len(uint(max(len(out), 1)-1)), 4)
			token := c.Number(2)
			back, length := token>>lengthBits+1, token&(1<<lengthBits-1)+3
			if back > len(out) || len(out)+length > chunkSize {
				return out, false
			}
			for range length {
				out = append(out, out[len(out)-back])
			}
		}
	}
	return out, true
}

// autoNames are those of the macros that Office runs unasked.
const autoNames = `auto_?(?:open|close|exec|exit|new)|document_?(?:open|close|new|beforeclose)|workbook_(?:open|activate|beforeclose)`

var (
	procedure  = match.Lazy(`(?im)^[ \t]*(?:(?:public|private|friend|static)[ \t]+)*(?:sub|function)[ \t]+\S.*`)
	autoRunner = match.Lazy(`(?im)(?:^|:)[ \t]*(?:(?:public|private|friend|static)[ \t]+)*(?:sub|function)[ \t]+` +
		`(?:` + autoNames + `|\w+_painted)\b.*`)
	compiledRunner = match.Lazy(`(?i)` + autoNames)
	starter        = match.Lazy(`(?im)^[^'\n]*(?:\bshell\b[ ($]|wscript\.shell|shell\.application|shellexecute|win32_process|\bmacscript\b|createthread|virtualalloc).*`)
	continuation   = match.Lazy(` _\r?\n`)
)

func (d document) macros(ctx context.Context, modules []module) {
	var trigger, triggerSpot, act string
	for _, m := range modules {
		source := continuation().ReplaceAllString(m.source, " ")
		find := func(at []int) (spot, line string) {
			return fmt.Sprintf("%s:%d", m.spot, strings.Count(source[:at[0]], "\n")+1), strings.TrimSpace(source[at[0]:at[1]])
		}
		if at := procedure().FindStringIndex(source); at != nil {
			spot, line := find(at)
			d.Trait(macro, spot, line)
		}
		if at := autoRunner().FindStringIndex(source); at != nil {
			triggerSpot, trigger = find(at)
			d.Trait(autoRun, triggerSpot, trigger)
		}
		downloads := script.Inspect(ctx, d.Book, m.spot, source).Downloads
		if at := starter().FindStringIndex(source); at != nil {
			var spot string
			spot, act = find(at)
			d.Trait(macroRuns, spot, act)
		} else if downloads && act == "" {
			act = "a download"
		}
		d.Indicators(m.spot, source, downloads)
	}
	if trigger != "" && act != "" {
		d.Trait(autoRunActs, triggerSpot, trigger+" … "+act)
	}
}

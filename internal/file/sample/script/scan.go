package script

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	maxDepth   = 4
	maxDecoded = 32 << 20 // bytes, over all layers
	maxHanded  = 8        // text layers that are also handed on
	maxLong    = 200      // and more of those that are long enough to be a file
	longLayer  = 100      // bytes
	maxHits    = 64
	reach      = 500 // bytes within which two things belong together
)

// A scanner reads one piece of code and the layers encoded in it.
type scanner struct {
	book    *notebook.Book
	budget  int
	decoded int // layers
	handed  int
	isPage  bool
	// blank is set for a page with next to nothing to read, and leaving once its code goes elsewhere.
	blank, leaving bool
	conduct        Conduct
}

// code is text with its cheap disguises removed, and a lower-case twin with the
// same offsets. Its lines are those of the source.
type code struct{ spot, plain, lower string }

var seams = match.Lazy(`' ?\+ ?'|" ?[+&] ?"`)

func undisguise(spot, source string) code {
	plain := make([]byte, 0, len(source))
	for line := range strings.Lines(source) {
		if comment(line) {
			line = "\n"
		}
		for i := 0; i < len(line); i++ {
			c := line[i]
			if c == '\'' || c == '"' {
				i, plain = joinAt(line, i, plain)
			} else if c != '^' && c != '`' && c != 0 {
				plain = append(plain, c)
			}
		}
	}
	c := code{spot: spot, plain: string(plain)}
	for i, b := range plain {
		if 'A' <= b && b <= 'Z' {
			plain[i] = b + 'a' - 'A'
		}
	}
	c.lower = string(plain)
	return c
}

// joinAt skips the seam between two joined strings, if the quote at i starts
// one, and otherwise keeps the quote.
func joinAt(line string, i int, plain []byte) (int, []byte) {
	if next := line[i:min(i+5, len(line))]; strings.ContainsAny(next, "+&") {
		if at := seams().FindStringIndex(next); at != nil && at[0] == 0 {
			return i + at[1] - 1, plain
		}
	}
	return i, append(plain, line[i])
}

func comment(line string) bool {
	line = strings.TrimSpace(line)
	if strings.Contains(line, "#>") || strings.Contains(line, "*/") || strings.Contains(line, "\r") {
		return false // the comment may end on this line
	}
	return slices.ContainsFunc([]string{"#", "// ", ":: ", "REM ", "rem "}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

// find returns where p matches, in order.
func (c code) find(p pattern) []int {
	var hits []int
	for cue := range strings.FieldsSeq(p.cues) {
		for from, found := 0, 0; from < len(c.lower) && found < maxHits; {
			i := strings.Index(c.lower[from:], cue)
			if i < 0 {
				break
			}
			i += from
			start, end := max(0, i-reach), min(len(c.lower), i+2*reach)
			for _, at := range p.re().FindAllStringIndex(c.lower[start:end], -1) {
				hits = append(hits, start+at[0])
				found++
			}
			from = i + reach
		}
	}
	slices.Sort(hits)
	return slices.Compact(hits)
}

// findNear is find for the surroundings of some offsets, which are in order.
func (c code) findNear(p pattern, offsets []int) (hits []int) {
	for i := 0; i < len(offsets); {
		start, end := max(0, offsets[i]-2*reach), offsets[i]
		for ; i < len(offsets) && offsets[i] <= end; i++ {
			end = min(len(c.lower), offsets[i]+3*reach)
		}
		for _, at := range (code{lower: c.lower[start:end]}).find(p) {
			hits = append(hits, start+at)
		}
	}
	return hits
}

// at returns the spot of an offset, and the text of its line round about.
func (c code) at(offset int) (spot, quote string) {
	start := max(strings.LastIndexByte(c.plain[:offset], '\n')+1, offset-80)
	quote, _, _ = strings.Cut(c.plain[start:min(len(c.plain), offset+reach)], "\n")
	return fmt.Sprintf("%s:%d", c.spot, strings.Count(c.plain[:offset], "\n")+1), quote
}

func (s *scanner) note(signal notebook.Signal, c code, offset int) {
	spot, quote := c.at(offset)
	s.book.Trait(signal, spot, quote)
	if signal.Weight >= 0.5 || signal == downloadAndRun {
		s.book.Indicators(spot, quote, true)
	}
}

func (s *scanner) scan(ctx context.Context, spot, source string, depth int) {
	c := undisguise(spot, source)
	for _, rule := range rules {
		if hits := c.find(rule.pattern); len(hits) > 0 {
			s.note(*rule.signal, c, hits[0])
		}
	}
	s.delivery(c, depth)
	if s.blank {
		s.redirection(c, depth)
	}
	if depth > 0 {
		if hits := c.find(asksPassword); s.isPage && len(hits) > 0 {
			s.note(encodedForm, c, hits[0])
		}
	}
	s.layers(ctx, c, depth)
}

func (s *scanner) layers(ctx context.Context, c code, depth int) {
	saving := s.isPage && len(c.find(saves)) > 0
	count := 0
	var handed []layer
	for l := range encodedIn(c.plain) {
		if s.book.Stopped(ctx) {
			return
		}
		data := inflate(l.data, s.budget+1)
		if s.budget -= len(data); s.budget < 0 {
			s.book.Gap(c.spot, "its encoded layers hold more than %d MiB", maxDecoded>>20)
			return
		}
		source, isText := readable(data)
		isFile := packaged(data) || bytes.HasPrefix(data, []byte("\x1f\x8b\x08")) // gzip within gzip
		if !isText && !isFile || isSourceMap(data) {
			continue
		}
		count++
		s.decoded++
		spot := fmt.Sprintf("%s!%s-%d", c.spot, l.encoding, count)
		name, before := strings.TrimPrefix(spot, "!"), s.decoded
		switch {
		case isFile:
			s.payload(c, l.offset, data, saving)
			s.book.Nested(name, bytes.NewReader(data))
		case depth == maxDepth:
			s.book.Gap(c.spot, "it is encoded more than %d layers deep", maxDepth)
		default:
			s.scan(ctx, spot, source, depth+1)
			// Signatures should see the outermost and innermost layers too.
			room := s.handed < maxHanded || depth == 0 && len(source) >= longLayer && len(handed) < maxLong
			within := func(outer layer) bool { return outer.offset <= l.offset && l.end <= outer.end }
			if (depth == 0 || s.decoded == before) && room && !slices.ContainsFunc(handed, within) {
				s.handed, handed = s.handed+1, append(handed, l)
				s.book.Nested(name, trait.Decoded{Reader: strings.NewReader(source)})
			}
		}
	}
}

// isSourceMap reports whether data is a bundler's copy of the code around it.
func isSourceMap(data []byte) bool {
	return bytes.HasPrefix(data, []byte(`{"version":3,`)) && json.Valid(data)
}

func (s *scanner) payload(c code, offset int, data []byte, saving bool) {
	switch {
	case saving && !bytes.HasPrefix(data, []byte("%PDF-")):
		s.note(smuggling, c, offset)
	case program(data):
		s.note(embeddedProgram, c, offset)
	}
}

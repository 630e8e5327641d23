package sample

import (
	"bytes"
	"io"

	"github.com/casebook/casebook/internal/file/sample/entropy"
)

const (
	minString = 6
	maxString = 16 << 10 // a longer run is taken in pieces

	scanWindow = 256 << 10
	// scanOverlap lets a string that starts in one window end in it too.
	scanOverlap = 2 * (maxString + minString)
)

// A scanner makes one pass over content, for its entropy and its strings.
type scanner struct {
	entropy.Meter
	// found is given each string, which is valid only during the call.
	found   func(s []byte, offset int64)
	strings int
	narrow  []byte
}

func (s *scanner) scan(content *io.SectionReader) error {
	buffer := make([]byte, min(content.Size(), scanWindow+scanOverlap))
	// UTF-16LE text is at even or at odd offsets. Big-endian text is the same, one byte on.
	ascii, even, odd := 0, 0, 1
	for base := int64(0); base < content.Size(); base += scanWindow {
		window := buffer[:min(int64(len(buffer)), content.Size()-base)]
		if n, err := content.ReadAt(window, base); n < len(window) {
			return err
		}
		_, _ = s.Write(window[:min(len(window), scanWindow)]) // it never fails
		ascii = s.runs(window, base, ascii, 1) - scanWindow
		even = s.runs(window, base, even, 2) - scanWindow
		odd = s.runs(window, base, odd, 2) - scanWindow
	}
	return nil
}

// runs reports the strings of a width that start in a window, and returns where
// to go on. It looks at every sixth character, since no string fits between.
func (s *scanner) runs(window []byte, base int64, from, width int) int {
	character := func(i int) bool {
		return i+width <= len(window) && (width == 1 || window[i+1] == 0) && window[i]-' ' <= '~'-' '
	}
	for from < min(len(window), scanWindow) {
		start := from + (minString-1)*width
		end := start + width
		if !character(start) {
			from = end
			continue
		}
		for start > from && character(start-width) {
			start -= width
		}
		for end-start < maxString*width && character(end) {
			end += width
		}
		if end-start >= minString*width {
			end = start + width*s.report(window[start:end], base+int64(start), width)
		}
		from = end
	}
	return max(from, scanWindow)
}

// report returns how many characters it took. Of a full run it leaves the last
// word, which may be the start of a URL.
func (s *scanner) report(run []byte, offset int64, width int) int {
	if width > 1 {
		s.narrow = s.narrow[:0]
		for i := 0; i < len(run); i += width {
			s.narrow = append(s.narrow, run[i])
		}
		run = s.narrow
	}
	if len(run) == maxString {
		if cut := bytes.LastIndexAny(run, ` "<>`) + 1; cut > maxString/2 {
			run = run[:cut]
		}
	}
	s.strings++
	s.found(run, offset)
	return len(run)
}

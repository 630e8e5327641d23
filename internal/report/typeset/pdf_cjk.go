package typeset

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/japanese"
)

// A cjkFont is one of the Chinese, Japanese and Korean fonts that a PDF may name
// without embedding it, and for which a viewer uses one of its own. Embedded ones
// would add tens of megabytes to the program. Every glyph is one em wide.
type cjkFont struct {
	// placeholder is the core font that stands for it until fpdf has written the file.
	placeholder            string
	name, encoding, glyphs string
	supplement             int
}

var (
	japaneseFont = cjkFont{"Helvetica", "HeiseiKakuGo-W5", "UniJIS-UCS2-H", "Japan1", 2}
	chineseFont  = cjkFont{"Courier", "STSong-Light", "UniGB-UCS2-H", "GB1", 2}
	koreanFont   = cjkFont{"ZapfDingbats", "HYGoThic-Medium", "UniKS-UCS2-H", "Korea1", 1}
)

func isKana(r rune) bool { return 0x3041 <= r && r <= 0x30ff }

// cjkFontOf returns the zero font for a character that none of them has. Ideographs
// are shared, and take their Japanese forms if the text is Japanese.
func cjkFontOf(r rune, inJapanese bool) cjkFont {
	ideograph := 0x4e00 <= r && r <= 0x9fa5
	switch {
	case r < 0x3001 || r > 0xffff:
		return cjkFont{}
	case 0xac00 <= r && r <= 0xd7a3:
		return koreanFont
	case ideograph && !inJapanese:
		return chineseFont
	}
	if _, err := japanese.ShiftJIS.NewEncoder().String(string(r)); err == nil && unicode.IsGraphic(r) {
		return japaneseFont
	} else if ideograph {
		return chineseFont
	}
	return cjkFont{}
}

// writeRuns sets text in a style's font, and its CJK characters in theirs.
func (d *document) writeRuns(s style, x, baseline float64, text string) {
	for text != "" {
		font := cjkFontOf([]rune(text[:min(len(text), 4)])[0], d.japanese)
		end := strings.IndexFunc(text, func(r rune) bool { return cjkFontOf(r, d.japanese) != font })
		if end < 0 {
			end = len(text)
		}
		run, width := text[:end], d.measure(s, text[:end])
		if font == (cjkFont{}) {
			d.SetFont(s.font, "", s.size)
		} else {
			d.SetFont(font.placeholder, "", s.size)
			var codes []byte
			for _, r := range run {
				codes = append(codes, byte(r>>8), byte(r))
			}
			run = string(codes)
		}
		d.Text(x, baseline, run)
		x, text = x+width, text[end:]
	}
}

// withCJKFonts appends to a PDF an update that replaces each placeholder in use,
// since fpdf cannot write a font that is not embedded.
func withCJKFonts(pdf []byte) ([]byte, error) {
	var objects, index bytes.Buffer
	var next int
	trailer := regexp.MustCompile(`(?s)^trailer\n<<\n/Size (\d+)\n(.*)>>\nstartxref\n(\d+)\n`).FindSubmatch(pdf[max(0, bytes.LastIndex(pdf, []byte("trailer\n"))):])
	if trailer == nil {
		return nil, errors.New("it has no trailer")
	}
	if _, err := fmt.Sscan(string(trailer[1]), &next); err != nil {
		return nil, err
	}
	put := func(number any, format string, args ...any) {
		fmt.Fprintf(&index, "%v 1\n%010d 00000 n \n", number, len(pdf)+objects.Len())
		fmt.Fprintf(&objects, "%v 0 obj\n%s\nendobj\n", number, fmt.Sprintf(format, args...))
	}
	for _, f := range []cjkFont{japaneseFont, chineseFont, koreanFont} {
		at := bytes.Index(pdf, []byte(" 0 obj\n<</Type /Font\n/BaseFont /"+f.placeholder+"\n"))
		if at < 0 {
			continue
		}
		put(string(pdf[bytes.LastIndexByte(pdf[:at], '\n')+1:at]),
			"<</Type /Font /Subtype /Type0 /BaseFont /%s /Encoding /%s /DescendantFonts [%d 0 R]>>", f.name, f.encoding, next)
		put(next, "<</Type /Font /Subtype /CIDFontType0 /BaseFont /%s /DW 1000 /FontDescriptor %d 0 R"+
			" /CIDSystemInfo <</Registry (Adobe) /Ordering (%s) /Supplement %d>>>>", f.name, next+1, f.glyphs, f.supplement)
		put(next+1, "<</Type /FontDescriptor /FontName /%s /Flags 4 /FontBBox [0 -200 1000 900]"+
			" /ItalicAngle 0 /Ascent 880 /Descent -120 /CapHeight 740 /StemV 80>>", f.name)
		next += 2
	}
	if objects.Len() == 0 {
		return pdf, nil
	}
	return fmt.Appendf(pdf, "%sxref\n0 1\n0000000000 65535 f \n%strailer\n<<\n/Size %d\n%s/Prev %s\n>>\nstartxref\n%d\n%%%%EOF\n",
		&objects, &index, next, trailer[2], trailer[3], len(pdf)+objects.Len()), nil
}

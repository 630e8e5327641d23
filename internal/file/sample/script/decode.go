package script

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"io"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/file/notebook"
)

// minLayer is the length of the shortest layer that could hold a command.
const minLayer = 20

// A layer is a stretch of code, decoded.
type layer struct {
	encoding string
	offset   int
	data     []byte
}

const (
	digits       = "0123456789"
	hexDigits    = digits + "abcdefABCDEF"
	alphanumeric = hexDigits + "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ"
)

// An encoding is found as a long run of its alphabet.
var encodings = []struct {
	name, alphabet string
	decode         func(string) []byte
}{
	{"base64", alphanumeric + "+/", fromBase64},
	{"base64", alphanumeric + "+/\r\n", fromWrapped},
	{"hex", hexDigits + `\x`, fromHex},
	{"percent", alphanumeric + "%._~*@/+-", fromPercent},
	{"charcodes", hexDigits + "xhHrRwW$[]()&+, ", fromCodes},
}

// encodedIn yields whatever in source decodes, sense or not.
func encodedIn(source string) iter.Seq[layer] {
	return func(yield func(layer) bool) {
		for _, e := range encodings {
			for offset, run := range runsOf(source, e.alphabet) {
				if data := e.decode(run); len(data) >= minLayer && !yield(layer{e.name, offset, data}) {
					return
				}
			}
		}
	}
}

func runsOf(source, alphabet string) iter.Seq2[int, string] {
	var member [256]bool
	for i := range len(alphabet) {
		member[alphabet[i]] = true
	}
	return func(yield func(int, string) bool) {
		start := 0
		for i := 0; i <= len(source); i++ {
			if i < len(source) && member[source[i]] {
				continue
			}
			if i-start > minLayer && !yield(start, source[start:i]) {
				return
			}
			start = i + 1
		}
	}
}

func fromBase64(run string) []byte {
	data, _ := base64.RawStdEncoding.DecodeString(run) // what precedes a bad end is kept
	return data
}

// fromWrapped decodes base64 that is broken into lines, as in a here-document.
func fromWrapped(run string) []byte {
	lines := strings.Fields(run)
	for len(lines) > 0 && len(lines[0]) < 60 {
		lines = lines[1:]
	}
	if len(lines) < 2 {
		return nil
	}
	return fromBase64(strings.Join(lines, ""))
}

func fromHex(run string) []byte {
	data, _ := hex.DecodeString(strings.ReplaceAll(run, `\x`, "")) // as for base64
	return data
}

func fromPercent(run string) []byte {
	if strings.Count(run, "%") < 8 {
		return nil
	}
	decoded, _ := url.PathUnescape(run) // empty if it is something else
	return []byte(decoded)
}

// fromCodes decodes "104,105", "Chr(104)&Chr(105)" and "[char]0x68+[char]0x69".
func fromCodes(run string) []byte {
	var data []byte
	for word := range strings.FieldsFuncSeq(run, func(r rune) bool { return strings.ContainsRune("$[]()&+, ", r) }) {
		if !unicode.IsDigit(rune(word[0])) {
			continue
		}
		n, err := strconv.ParseUint(word, 0, 8)
		if err != nil {
			break
		}
		data = append(data, byte(n))
	}
	return data
}

// inflate returns up to limit bytes of data decompressed, or data itself if it
// is not compressed. Bare deflate has no mark, and is known by its result.
func inflate(data []byte, limit int) []byte {
	if _, isText := readable(data); isText || packaged(data) {
		return data
	}
	var r io.Reader
	if z, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		r = z
	} else if z, err := zlib.NewReader(bytes.NewReader(data)); err == nil {
		r = z
	} else {
		r = flate.NewReader(bytes.NewReader(data))
	}
	out, _ := io.ReadAll(io.LimitReader(r, int64(limit))) // a damaged end hides nothing before it
	if len(out) < minLayer {
		return data
	}
	return out
}

// readable returns data as text, if it is text. -EncodedCommand takes UTF-16.
func readable(data []byte) (string, bool) {
	source := string(data)
	if len(data) > 3 && data[1] == 0 && data[3] == 0 || bytes.HasPrefix(data, []byte{0xff, 0xfe}) {
		source = notebook.Wide(data)
	}
	odd := 0
	for _, r := range source {
		if r == unicode.ReplacementChar || r < ' ' && !unicode.IsSpace(r) {
			odd++
		}
	}
	return source, odd*30 < len(source)
}

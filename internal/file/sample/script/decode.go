package script

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"io"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/read/unpack"
)

// minLayer is the length of the shortest layer that could hold a command.
const minLayer = 20

// A layer is a stretch of code, decoded.
type layer struct {
	encoding    string
	offset, end int
	data        []byte
}

const (
	digits       = "0123456789"
	hexDigits    = digits + "abcdefABCDEF"
	alphanumeric = hexDigits + "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ"
)

// An encoding is found as a long run of its alphabet. Those with the longer runs come first.
var encodings = []struct {
	name, alphabet string
	decode         func(string) []byte
}{
	{"base64", alphanumeric + "+/\r\n", fromWrapped},
	{"base64", alphanumeric + "-_", fromBase64URL},
	{"base64", alphanumeric + "+/", fromBase64},
	{"hex", hexDigits + " \r\n", fromSpacedHex},
	{"hex", hexDigits + `\x`, fromHex},
	{"percent", alphanumeric + "%._~*@/+-", fromPercent},
	{"charcodes", hexDigits + "xhHrRwW$[]()&+, ", fromCodes},
}

// encodedIn yields whatever in source decodes, sense or not.
func encodedIn(source string) iter.Seq[layer] {
	return func(yield func(layer) bool) {
		for _, e := range encodings {
			for offset, run := range runsOf(source, e.alphabet) {
				if data := e.decode(run); len(data) >= minLayer && !yield(layer{e.name, offset, offset + len(run), data}) {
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

// fromBase64URL leaves short runs, which are mostly names and ids.
func fromBase64URL(run string) []byte {
	if len(run) < 60 || !strings.ContainsAny(run, "-_") {
		return nil
	}
	data, _ := base64.RawURLEncoding.DecodeString(run) // as for base64
	return data
}

// fromSpacedHex decodes a dump. A word before it may end in letters that are digits too.
func fromSpacedHex(run string) []byte {
	words := strings.Fields(run)
	if len(words) < 2 {
		return nil
	}
	if len(words[0]) < len(words[1]) || len(words[0])%2 == 1 {
		words = words[1:]
	}
	return fromHex(strings.Join(words, ""))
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

// inflaters are reused, since every hash and id in a text is tried as bare deflate.
var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// inflate returns up to limit bytes of data decompressed, or data itself if it
// is not compressed. Bare deflate has no mark, and is known by its result.
func inflate(data []byte, limit int) []byte {
	if _, isText := readable(data); isText || packaged(data) {
		return data
	}
	r, err := unpack.Gzip(bytes.NewReader(data))
	if err != nil {
		r, err = zlib.NewReader(bytes.NewReader(data))
	}
	if err != nil {
		r = inflaters.Get().(io.ReadCloser)
		defer inflaters.Put(r)
		_ = r.(flate.Resetter).Reset(bytes.NewReader(data), nil) // it reads nothing yet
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

package pdf

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/ascii85"
	"fmt"
	"io"
	"strconv"

	"github.com/casebook/casebook/internal/file/notebook"
)

type object struct {
	number     ref
	generation int
	value      value
	stream     []byte // still encoded
}

func (o object) spot() string { return fmt.Sprintf("!object %d", o.number) }

// A file is every object that is written in a PDF. The cross-reference table is
// not trusted, since readers repair it, so superseded objects are kept too.
type file struct {
	book    *notebook.Book
	objects []object
	latest  map[ref]object
	// trailer is the last that names an encryption.
	trailer dict
	// encrypted is set if it takes a password.
	encrypted bool
	lock      lock
	budget    int // bytes of streams that may still be decoded
	tally
}

func (f *file) scan(ctx context.Context, data []byte) {
	for rest := data; !f.book.Stopped(ctx); {
		before, after, found := bytes.Cut(rest, []byte("obj"))
		if _, trailer, ok := bytes.Cut(before, []byte("trailer")); ok {
			f.noteTrailer(f.dict((&parser{trailer, &f.tally}).value(0)))
		}
		if !found {
			return
		}
		rest = after
		if o, ok := objectID(before); ok {
			p := parser{rest, &f.tally}
			o.value = p.value(0)
			if p.accept("stream") {
				o.stream = p.stream(o.value)
			}
			f.add(o)
			rest = p.data
		}
	}
}

// objectID reads the "12 0 " that ends before.
func objectID(before []byte) (object, bool) {
	last := func() (int, error) {
		whole := bytes.TrimRight(before, blanks)
		before = bytes.TrimRight(whole, "0123456789")
		return strconv.Atoi(string(whole[len(before):]))
	}
	generation, _ := last() // viewers do without
	n, err := last()
	return object{number: ref(n), generation: generation}, err == nil
}

func (f *file) noteTrailer(d dict) {
	if d["Encrypt"] != nil {
		f.trailer = d
	}
}

// stream believes the stated length only if the stream does end there.
func (p *parser) stream(header value) []byte {
	body := bytes.TrimPrefix(bytes.TrimPrefix(p.data, []byte("\r")), []byte("\n"))
	d, _ := header.(dict)
	if n, ok := d["Length"].(float64); ok && n >= 0 && n <= float64(len(body)) {
		if end := body[int(n):]; bytes.Contains(end[:min(len(end), 12)], []byte("endstream")) {
			p.data = end
			return body[:int(n)]
		}
	}
	body, p.data, _ = bytes.Cut(body, []byte("endstream"))
	return body
}

func (f *file) add(o object) {
	f.room -= objectCost
	f.objects = append(f.objects, o)
	f.latest[o.number] = o
	if d, ok := o.value.(dict); ok && d["Type"] == name("XRef") {
		f.noteTrailer(d)
	}
}

// unpack adds the objects that are inside object streams.
func (f *file) unpack(ctx context.Context) {
	for _, o := range f.objects {
		d, _ := o.value.(dict)
		first, ok := f.resolve(d["First"]).(float64)
		if !ok || o.stream == nil || f.book.Stopped(ctx) {
			continue
		}
		data := f.decode(o)
		if first < 0 || !(first <= float64(len(data))) {
			continue
		}
		for index := (parser{data[:int(first)], &f.tally}); len(index.data) > 0; {
			number, _ := index.value(0).(float64)
			offset, ok := index.value(0).(float64)
			if !ok || offset < 0 || !(first+offset < float64(len(data))) {
				continue
			}
			p := parser{data[int(first+offset):], &f.tally}
			size := len(p.data)
			f.add(object{number: ref(number), value: p.value(0)})
			// Objects may overlap, so each is paid for.
			if !f.spend(size - len(p.data)) {
				return
			}
		}
	}
}

func (f *file) spend(n int) bool {
	if f.budget -= n; f.budget < 0 {
		f.book.Gap("", "its streams hold more than %d MiB", maxDecoded>>20)
	}
	return f.budget >= 0
}

func (f *file) resolve(v value) value {
	for range maxNesting {
		r, ok := v.(ref)
		if !ok {
			return v
		}
		v = f.latest[r].value
	}
	return nil
}

func (f *file) dict(v value) dict {
	d, _ := f.resolve(v).(dict)
	return d
}

// list returns an array, or a lone value as an array of one.
func (f *file) list(v value) []value {
	switch v := f.resolve(v).(type) {
	case nil:
		return nil
	case []value:
		return v
	default:
		return []value{v}
	}
}

// text returns a string, or the content of a stream.
func (f *file) text(v value) string {
	if r, ok := v.(ref); ok && f.latest[r].stream != nil {
		return notebook.Text(f.decode(f.latest[r]))
	}
	if s, ok := f.resolve(v).(literal); ok && !f.encrypted && f.spend(len(s)) {
		return notebook.Text([]byte(s))
	}
	return ""
}

// decode undoes a stream's filters, or notes why it cannot.
func (f *file) decode(o object) []byte {
	data, d := o.stream, f.dict(o.value)
	if f.encrypted || !f.spend(len(data)) {
		return nil
	}
	data = f.lock.decrypt(f.lock.streams, o, data)
	for _, parameters := range f.list(d["DecodeParms"]) {
		if predictor, _ := f.resolve(f.dict(parameters)["Predictor"]).(float64); predictor > 1 {
			f.book.Gap(o.spot(), "the stream uses a predictor, which is not decoded")
			return nil
		}
	}
	for _, filter := range f.list(d["Filter"]) {
		switch filter, _ := f.resolve(filter).(name); filter {
		case "FlateDecode", "Fl":
			// Readers ignore zlib's header and checksum.
			data = f.book.Read(o.spot(), flate.NewReader(bytes.NewReader(data[min(2, len(data)):])), maxStream)
		case "ASCIIHexDecode", "AHx":
			data = unhex(string(bytes.TrimRight(data, ">"+blanks)))
		case "ASCII85Decode", "A85":
			data, _, _ = bytes.Cut(data, []byte("~>"))
			var r io.Reader = bytes.NewReader(data)
			data = f.book.Read(o.spot(), ascii85.NewDecoder(r), maxStream)
		default:
			f.book.Gap(o.spot(), "the stream uses the filter %s, which is not decoded", filter)
			return nil
		}
		if !f.spend(len(data)) {
			return nil
		}
	}
	return data
}

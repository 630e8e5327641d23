package sample_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
	"github.com/casebook/casebook/internal/file/sample"
)

// endless is a head, and then a block for ever.
type endless struct{ head, block []byte }

func (e endless) ReadAt(p []byte, offset int64) (n int, _ error) {
	head := int64(len(e.head))
	n = copy(p, e.head[min(offset, head):])
	for n < len(p) {
		n += copy(p[n:], e.block[(offset+int64(n)-head)%int64(len(e.block)):])
	}
	return n, nil
}

// measure inspects content, and reports the most that the process had in memory.
func measure(b *testing.B, name string, content *io.SectionReader) {
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		b.Skipf("the peak of memory cannot be reset here: %v", err)
	}
	for b.Loop() {
		if len(sample.Inspect(b.Context(), name, content).Gaps) == 0 {
			b.Fatal("it is past the limits, and left no gap")
		}
	}
	peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(load(b, "/proc/self/status").Data)[1]), 64)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(peak*1024/1e6, "peak-MB")
}

// BenchmarkHugeFile has 2 GiB of each kind that is parsed in memory.
func BenchmarkHugeFile(b *testing.B) {
	noise := Noise(3 << 16)
	for _, c := range []struct{ name, head, block string }{
		{"a.exe", string(PlainProgram().Data), string(noise)},
		{"a.eml", "From: a@supplier.example\nContent-Type: image/png\nContent-Transfer-Encoding: base64\n\n", base64.StdEncoding.EncodeToString(noise)},
		{"a.pdf", "%PDF-1.7\n", "1 0 obj<</A 1>>endobj\n"},
		{"a.rtf", `{\rtf1{\object{\*\objdata `, fmt.Sprintf("%x", noise)},
		{"a.html", "<html>", "<a href=x>y</a>"},
	} {
		b.Run(c.name, func(b *testing.B) {
			measure(b, c.name, io.NewSectionReader(endless{[]byte(c.head), []byte(c.block)}, 0, 2<<30))
		})
	}
}

// BenchmarkBombs has archives that would unpack to 4 GiB or more.
func BenchmarkBombs(b *testing.B) {
	zeros := file("zeros", make([]byte, 1<<20))
	stream := gzipped(zeros).Data
	for _, f := range []File{
		file("stream.gz", bytes.Repeat(stream, 4096)), nestedBomb(),
		Zip("wide.zip", slices.Repeat([]File{file("a.gz", bytes.Repeat(stream, 40))}, 128)...),
	} {
		b.Run(f.Name, func(b *testing.B) { measure(b, f.Name, f.Reader()) })
	}
}

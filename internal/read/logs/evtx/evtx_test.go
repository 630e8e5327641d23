package evtx_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/read/logs/evtx"
)

var le = binary.LittleEndian

func wide(s string) (b []byte) {
	for _, c := range utf16.Encode([]rune(s)) {
		b = le.AppendUint16(b, c)
	}
	return b
}

// file builds a log of one record, whose template is <Data> around one value.
func file(kind byte, value []byte) []byte {
	c := append([]byte("ElfChnk\x00"), make([]byte, 504)...)
	c = append(append(c, "**\x00\x00"...), make([]byte, 20)...)
	c = append(c, 0x0f, 1, 1, 0, 0x0c, 1, 0, 0, 0, 0)
	c = append(le.AppendUint32(c, uint32(len(c)+4)), make([]byte, 24)...)
	body := len(c)
	c = append(c, 0x01, 0, 0, 0, 0, 0, 0)
	c = append(le.AppendUint32(c, uint32(len(c)+4)), 0, 0, 0, 0, 0, 0, 4, 0)
	c = append(append(c, wide("Data\x00")...), 0x02, 0x0d, 0, 0, kind, 0x04, 0x00)
	le.PutUint32(c[body-4:], uint32(len(c)-body))
	c = append(le.AppendUint16(le.AppendUint32(c, 1), uint16(len(value))), kind, 0)
	c = append(c, value...)
	size := uint32(len(c) + 4 - 512)
	c = le.AppendUint32(c, size)
	le.PutUint32(c[516:], size)
	le.PutUint32(c[48:], uint32(len(c)))

	f := make([]byte, 4096+64<<10)
	copy(f, evtx.Magic)
	copy(f[4096:], c)
	return f
}

func readAll(file []byte) (xml []byte, err error) {
	for r := evtx.NewReader(bytes.NewReader(file)); ; {
		lines, err := r.Next()
		if errors.Is(err, io.EOF) {
			return xml, nil
		} else if err != nil {
			return xml, err
		}
		xml = append(xml, lines...)
	}
}

func Example() {
	xml, err := evtx.NewReader(bytes.NewReader(file(0x01, wide("a < b")))).Next()
	fmt.Print(string(xml), err)
	// Output:
	// <Data>a &lt; b</Data>
	// <nil>
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		kind        byte
		value, want string
	}{
		{0x07, "\xfe\xff\xff\xff", "-2"},
		{0x08, "\xfe\xff\xff\xff", "4294967294"},
		{0x14, "\x6d\x00\x00\xc0", "0xc000006d"},
		{0x0f, "\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\xf0", "{04030201-0605-0807-090A-0B0C0D0E0FF0}"},
		{0x13, "\x01\x01\x00\x00\x00\x00\x00\x05\x12\x00\x00\x00", "S-1-5-18"},
		{0x81, string(wide("a\n\x00😀\x00")), "a&#10;</Data><Data>😀"},
	} {
		got, err := readAll(file(c.kind, []byte(c.value)))
		if want := "<Data>" + c.want + "</Data>\n"; string(got) != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestCutFileKeepsItsRecords(t *testing.T) {
	got, err := readAll(file(0x04, []byte{7})[:8000])
	if string(got) != "<Data>7</Data>\n" || err == nil || !strings.Contains(err.Error(), "byte 8000") {
		t.Errorf("got %q, %v", got, err)
	}
}

// TestAgainstLibevtx compares the number of records, and every event id and
// named value, with what evtxexport prints.
func TestAgainstLibevtx(t *testing.T) {
	program := testenv.Program(t, "evtxexport")
	element := regexp.MustCompile(`<(?:EventID[^>]*|Data Name="[^"]*")(?:/>|>([^<]*)<)`)
	for name, records := range map[string]int{
		"application-no-crc32": 17, "rdp-core": 1910, "security-1-record": 1, "security-new-user": 4,
		"security-short": 7, "security": 2261, "system": 1881,
	} {
		path := testenv.Data(t, "evtx", name+".evtx")
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		ours, err := readAll(data)
		if torn := name == "rdp-core"; (err != nil) != torn {
			t.Errorf("%s: error %v", name, err)
		}
		theirs, err := exec.Command(program, "-f", "xml", path).Output()
		if err != nil {
			t.Fatal(err)
		}
		if got, want := bytes.Count(ours, []byte("\n")), bytes.Count(theirs, []byte("<EventID")); got != want || got != records {
			t.Errorf("%s: %d records, want %d and %d", name, got, want, records)
		}
		got, want := element.FindAllSubmatch(ours, -1), element.FindAllSubmatch(theirs, -1)
		if len(got) != len(want) {
			t.Errorf("%s: %d values, want %d", name, len(got), len(want))
		}
		for i := range min(len(got), len(want)) {
			if canonical(got[i][1]) != canonical(want[i][1]) {
				t.Fatalf("%s: got %s, want %s", name, got[i][0], want[i][0])
			}
		}
	}
}

// canonical removes the padding that libevtx adds to numbers and times.
func canonical(b []byte) string {
	s := strings.Join(strings.Fields(html.UnescapeString(string(b))), " ")
	if n, err := strconv.ParseUint(s, 0, 64); err == nil && strings.HasPrefix(s, "0x") {
		return fmt.Sprintf("%#x", n)
	}
	if when, err := time.Parse(time.RFC3339Nano, s); err == nil {
		return when.String()
	}
	return s
}

func FuzzReader(f *testing.F) {
	f.Add(file(0x81, wide("a\x00b\x00"))[4096:4800])
	f.Add(file(0x21, []byte{0x0f, 1, 1, 0, 0x0c, 1, 0, 0, 0, 0, 0x26, 2, 0, 0, 0, 0, 0, 0})[4096:4800])
	header := file(0, nil)[:4096:4096]
	f.Fuzz(func(t *testing.T, chunk []byte) {
		xml, _ := readAll(append(header, chunk...))
		if len(xml) > 0 && xml[len(xml)-1] != '\n' {
			t.Errorf("half a record: %q", xml)
		}
	})
}

// Templates are kept for a chunk, so damage to one reaches the records after it.
func TestDamagedTemplatesGiveWholeLines(t *testing.T) {
	whole, err := os.ReadFile(testenv.Data(t, "evtx", "security-short.evtx"))
	if err != nil {
		t.Fatal(err)
	}
	rng, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		damaged := bytes.Clone(whole)
		for range 3 {
			damaged[4096+512+rng.IntN(6000)] = byte(rng.IntN(16))
		}
		xml, err := readAll(damaged)
		if lines := bytes.Count(xml, []byte("\n")); lines > 7 || lines < 7 && err == nil {
			t.Fatalf("%d of 7 records, and the error %v", lines, err)
		} else if err != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

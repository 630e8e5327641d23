package logs_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/casebook/casebook/internal/read/logs"
)

func TestYear(t *testing.T) {
	for _, c := range []struct {
		name, days string
		opts       logs.Options
		want       string
	}{
		{"past the reference", "Dec 10", logs.Options{}, "2023-12-10"},
		{"New Year", "Dec 31,Jan  1", logs.Options{}, "2023-12-31 2024-01-01"},
		{"out of order", "Jan  1,Dec 31,Jan  1", logs.Options{}, "2024-01-01 2023-12-31 2024-01-01"},
		{"copied in between", "Dec 20,Jan  3", logs.Options{Reference: date(2024, 12, 25)}, "2023-12-20 2024-01-03"},
		{"long silence", "Feb  1,Oct  1", logs.Options{}, "2023-02-01 2023-10-01"},
		{"leap day", "Dec 31,Feb 29", logs.Options{Reference: date(2026, 6, 1)}, "2023-12-31 2024-02-29"},
		{"year given", "Dec 31,Jan  1", logs.Options{Year: 2010}, "2010-12-31 2011-01-01"},
		{"zone given", "Mar  3", logs.Options{Location: time.FixedZone("east", 11*3600)}, "2024-03-02"},
	} {
		input := strings.ReplaceAll(c.days+",", ",", " 10:00:00 web1 app: x\n")
		got := collect(t, input, c.opts, func(r *logs.Record) string { return r.Time.Format(time.DateOnly) })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestYearOfALineThatDoesNotStartTheRecord(t *testing.T) {
	const line = "Mar  3 10:00:00 web1 app: x"
	for _, input := range []string{"  " + line, `{"message":"` + line + `"}`, "old.log:" + line} {
		got := collect(t, input, logs.Options{Reference: date(2024, 12, 31)}, func(r *logs.Record) string { return r.Time.Format(time.DateOnly) })
		if !slices.Equal(got, []string{"2024-03-03"}) {
			t.Errorf("%q: got %v", input, got)
		}
	}
}

func TestFacilityIsNoHost(t *testing.T) {
	got := collect(t, "Mar  3 10:00:00 daemon.err app: x\nMar  3 10:00:00 mail.example app: x", logs.Options{}, func(r *logs.Record) string { return string(r.Host) })
	if !slices.Equal(got, []string{"", "mail.example"}) {
		t.Errorf("got %q", got)
	}
}

func TestAssumptions(t *testing.T) {
	for _, c := range []struct {
		input string
		opts  logs.Options
		want  []string
	}{
		{"2024-03-03T10:00:00Z web1 app: x", logs.Options{}, nil},
		{"Dec 10 10:00:00 web1 app: x", logs.Options{}, []string{"start in 2023, to end by 2024-06-01", "as UTC"}},
		{"Feb 29 10:00:00 web1 app: x", logs.Options{Year: 2023}, []string{"start in 2023.", "29 February", "as UTC"}},
		{"time,user\n01/02/2024 10:00 UTC,a", logs.Options{}, []string{"2 January"}},
		{"time,user\n01/02/2024 10:00 UTC,a", logs.Options{DayFirst: true}, []string{"1 February"}},
	} {
		if got := each(t, c.input, c.opts, func(*logs.Record) {}); !slices.EqualFunc(got, c.want, strings.Contains) {
			t.Errorf("%q: got %q, want %q", c.input, got, c.want)
		}
	}
}

func TestTrustedProxies(t *testing.T) {
	opts := logs.Options{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}
	const request = ` - - [03/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "curl/8" `
	for input, want := range map[string]string{
		"10.0.0.1" + request + `"198.51.100.1, 203.0.113.9, 10.0.0.2"`:                     "203.0.113.9",
		"10.0.0.1" + request + `rt=0.1 xff="[2001:db8::9]:443"`:                            "2001:db8::9",
		"10.0.0.1" + request + `"198.51.100.1, unknown"`:                                   "10.0.0.1",
		"10.0.0.1" + request + `"-"`:                                                       "10.0.0.1",
		"203.0.113.9" + request + `"198.51.100.1"`:                                         "203.0.113.9",
		"198.51.100.1, 203.0.113.9, 10.0.0.2" + request:                                    "203.0.113.9",
		`{"remote_addr":"10.0.0.1","http_x_forwarded_for":"203.0.113.9"}`:                  "203.0.113.9",
		"#Fields: c-ip X-Forwarded-For\n10.0.0.1 198.51.100.1,+203.0.113.9:5022,+10.0.0.2": "203.0.113.9",
	} {
		if got := collect(t, input, opts, func(r *logs.Record) string { return r.SrcIP.String() }); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %v, want %s", input, got, want)
		}
	}
}

func TestLinesAndLimits(t *testing.T) {
	long := strings.Repeat("x", 5*logs.MaxRecord)
	for _, c := range []struct{ name, input, want string }{
		{"blank lines", "a\n\n \r\nb", "1:1 4:1"},
		{"NULs from a rotation", strings.Repeat("\x00", 2*logs.MaxRecord) + "a\n\x00\x00b\n", "1:1 2:1"},
		{"carriage returns alone", "a\rbb\rc\r", "1:1 2:2 3:1"},
		{"UTF-16", "\xff\xfea\x00\n\x00b\x00", "1:1 2:1"},
		{"array on one line", `[{"a":1},{"a":22}]`, "1:7 2:8"},
		{"indented array", "[\n{\n\"a\":1},\n\n{}\n]", "2:8 5:2"},
		{"an envelope past the limit", `{"a":{"b":[` + strings.Repeat(`{"time":1709460000,"x":"`+long[:1e6]+`"},`, 3) + `{"b":1}]}}`, "1:1000026 2:1000026 3:1000026 4:7"},
		{"a piece with no end", "2024-03-03T10:00:00Z stdout P " + long[:logs.MaxRecord-30], "1:cut"},
		{"at the limit", long[:logs.MaxRecord] + "\r\nb", "1:1048576 2:1"},
		{"over-long line", "a\n" + long + "\nb", "1:1 2:cut 3:1"},
		{"over-long element", `[{"a":"}` + long + `"},{"b":1}]`, "1:cut 2:7"},
	} {
		got := collect(t, c.input, logs.Options{}, func(r *logs.Record) string {
			if r.Cut && len(r.Raw) == logs.MaxRecord {
				return fmt.Sprint(r.Line, ":cut")
			}
			return fmt.Sprint(r.Line, ":", len(r.Raw))
		})
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestPastedLine(t *testing.T) {
	got := collect(t, "\x1b[1;31mMar\u00a0\u00a03 10:00:00\x1b[0m web1 sshd[1]: Invalid user pi from\u00a0203.0.113.9", logs.Options{}, summary)
	if want := "syslog linux//sshd 2024-03-03T10:00:00Z src=203.0.113.9 user=pi ssh-invalid-user:failure unknown"; !slices.Equal(got, []string{want}) {
		t.Errorf("got %q", got)
	}
}

func TestBinaryFiles(t *testing.T) {
	for input, want := range map[string]string{
		"LPKSHHRH\x00\x00": `journalctl --file 'it'\''s.journal' -o json`,
		"\x7fELF\x02\x01\x01\x00\x00\x00\x03\x00>\x00": "export the log as text",
		"a\x00b\x00c\x00\n\x00":                        "byte order mark",
	} {
		err := logs.NewSplitter(strings.NewReader(input), "a.tar!it's.journal", logs.Options{}).Next(new(logs.Chunk))
		if !errors.Is(err, logs.ErrBinary) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", input, err, want)
		}
	}
}

func TestFailedStreamKeepsWhatWasRead(t *testing.T) {
	fault := errors.New("fault")
	var got []string
	for r, err := range logs.Read(logs.NewSplitter(io.MultiReader(strings.NewReader("one\ntwo"), iotest.ErrReader(fault)), "", logs.Options{})) {
		if errors.Is(err, fault) {
			got = append(got, err.Error())
		} else {
			got = append(got, string(r.Raw))
		}
	}
	if want := []string{"one", "two", "after line 2: fault"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoginRecords(t *testing.T) {
	for size, timeAt := range map[int]int{384: 340, 400: 344} {
		var file []byte
		for _, entry := range []struct {
			kind       byte
			user, host string
		}{{7, "ops", "203.0.113.9"}, {6, "LOGIN", ""}, {6, "a \"b\"", "2001:db8::9"}} {
			b := make([]byte, size)
			b[0] = entry.kind
			copy(b[44:], entry.user)
			copy(b[76:], entry.host)
			binary.LittleEndian.PutUint32(b[timeAt:], 1709460000)
			file = append(file, b...)
		}
		want := []string{
			"utmp linux//auth 2024-03-03T10:00:00Z src=203.0.113.9 user=ops utmp:success",
			"utmp linux//auth 2024-03-03T10:00:00Z user=LOGIN",
			`utmp linux//auth 2024-03-03T10:00:00Z src=2001:db8::9 user=a "b" utmp:failure`,
		}
		if got := collect(t, string(file), logs.Options{}, summary); !slices.Equal(got, want) {
			t.Errorf("size %d: got %q", size, got)
		}
	}
}

// inParallel parses each chunk on a goroutine of its own.
func inParallel(input string, chunkSize int) []string {
	s := logs.NewSplitter(strings.NewReader(input), "", logs.Options{ChunkSize: chunkSize, Reference: date(2024, 6, 1)})
	var parts []*strings.Builder
	var wg sync.WaitGroup
	c := new(logs.Chunk)
	err := s.Next(c)
	for ; err == nil; err = s.Next(c) {
		chunk, part := c, new(strings.Builder)
		c, parts = new(logs.Chunk), append(parts, part)
		wg.Go(func() {
			for r := range chunk.Records() {
				part.WriteString(everything(r))
			}
		})
	}
	wg.Wait()
	var all strings.Builder
	for _, part := range parts {
		all.WriteString(part.String())
	}
	return append(s.Assumptions(), all.String(), err.Error())
}

// Damage leaves the Splitter inside an envelope or a split line, which must not
// depend on where a chunk ends.
func TestDamagedStreamsInAnyChunks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, s := range samples(t) {
		for range 8 {
			from := rng.IntN(len(s.input))
			input := s.input[:from] + s.input[min(from+1+rng.IntN(2)*rng.IntN(len(s.input)), len(s.input)):]
			if got, want := inParallel(input, 1), inParallel(input, 0); !slices.Equal(got, want) {
				t.Fatalf("%q in small chunks gives\n%q\nwant\n%q", input, got, want)
			}
		}
	}
}

// FuzzChunks checks that no input causes a panic, and that the size of the
// chunks changes nothing.
func FuzzChunks(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.input)
	}
	f.Add("Dec 31 23:59:59 h a: x\nJan  1 00:00:00 h a: x\nDec 31 23:59:59 h a: x\nFeb 29 00:00:00 h a: x\n")
	f.Fuzz(func(t *testing.T, input string) {
		want := inParallel(input, 0)
		for _, size := range []int{1, 200} {
			if got := inParallel(input, size); !slices.Equal(got, want) {
				t.Fatalf("chunks of %d bytes give\n%q\nwant\n%q", size, got, want)
			}
		}
	})
}

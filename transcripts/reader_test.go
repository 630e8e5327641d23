package transcripts_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/transcripts"
)

var newline = []byte("\n")

// seal chains bodies as docs/transcript.md says to, without the Writer.
func seal(bodies ...string) []byte {
	var content []byte
	hash := ""
	for _, body := range bodies {
		hash = fmt.Sprintf("%x", sha256.Sum256([]byte(hash+body)))
		content = fmt.Appendf(content, `%s,"hash":"%s"}`+"\n", body, hash)
	}
	return content
}

func body(version, seq int, session string) string {
	return fmt.Sprintf(`{"v":%d,"seq":%d,"id":"E","session":%q,"time":"2026-03-01T12:00:00Z","type":"note_added","step":"","data":{}`,
		version, seq, session)
}

func TestReadsWhatWasWritten(t *testing.T) {
	whole, written := sample(t)
	if got, err := read(whole); err != nil || !reflect.DeepEqual(got, written) {
		t.Errorf("read %+v, %v\nwant %+v", got, err, written)
	}
}

func TestCutAtEveryByteKeepsTheWholeLinesAndGoesOn(t *testing.T) {
	whole, _ := sample(t)
	for cut := range len(whole) + 1 {
		end := bytes.LastIndexByte(whole[:cut], '\n') + 1
		reader := transcripts.NewReader(bytes.NewReader(whole[:cut]))
		events, err := readAll(reader)
		at := reader.Position()
		if err != nil || len(events) != bytes.Count(whole[:cut], newline) || at.Offset != int64(end) || !bytes.Equal(reader.Torn(), whole[end:cut]) {
			t.Fatalf("cut at %d: %d events up to %d, torn %q, %v", cut, len(events), at.Offset, reader.Torn(), err)
		}

		var more memory
		if _, err := transcripts.NewWriter(&more, at).Append(noon, "", transcripts.ResumeStarted{}); err != nil {
			t.Fatal(err)
		}
		if all, err := read(slices.Concat(whole[:end], more.Bytes())); err != nil || len(all) != len(events)+1 {
			t.Fatalf("cut at %d, then appended: %d events, %v", cut, len(all), err)
		}
		if rest, err := readAll(transcripts.NewReaderAt(bytes.NewReader(whole[end:]), at)); err != nil || len(events)+len(rest) != 3 {
			t.Fatalf("cut at %d, then followed: %d more events, %v", cut, len(rest), err)
		}
	}
}

func TestChangeOfAnyByteIsDamageAtItsLine(t *testing.T) {
	whole, _ := sample(t)
	for i, was := range whole {
		line := bytes.Count(whole[:i], newline) + 1
		for _, now := range []byte{was ^ 1, was ^ 0x20, 0, 0xff, '\n', '\r', ' ', '"', '}', '2'} {
			if now == was {
				continue
			}
			changed := bytes.Clone(whole)
			changed[i] = now
			events, err := read(changed)
			if damage, ok := errors.AsType[*transcripts.DamageError](err); !ok || damage.Line != line || len(events) != line-1 {
				t.Fatalf("byte %d from %q to %q: %d events, %v; want damage at line %d", i, was, now, len(events), err, line)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	whole, _ := sample(t)
	lines := bytes.SplitAfter(whole, newline)
	first := body(1, 1, "S")
	for name, test := range map[string]struct {
		content []byte
		want    string
	}{
		"line removed":    {slices.Concat(lines[0], lines[2]), "line 2: its hash does not match"},
		"line doubled":    {slices.Concat(lines[0], lines[0]), "line 2: its hash does not match"},
		"blank line":      {slices.Concat(whole, newline), "line 4: its hash does not match"},
		"CRLF":            {bytes.ReplaceAll(whole, newline, []byte("\r\n")), "line 1: its line ending was converted to CRLF"},
		"gap in seq":      {seal(first, body(1, 3, "S")), "line 2: its seq is 3"},
		"another session": {seal(first, body(1, 2, "T")), "line 2: it belongs to another session"},
		"no version":      {seal(body(0, 1, "S")), "line 1: it has no version"},
		"not JSON":        {seal("hello"), "line 1: it is no event"},
		"endless line":    {make([]byte, transcripts.MaxLine+1<<20), "line 1: it is longer than any event"},
	} {
		if _, err := read(test.content); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestNewerTranscriptIsRefusedAndNotCalledDamaged(t *testing.T) {
	if _, err := read(seal(body(transcripts.Version+1, 1, "S"))); !errors.Is(err, transcripts.ErrNewer) {
		t.Errorf("a newer version: %v", err)
	}
	if _, err := (transcripts.Event{Type: "not_yet_invented"}).Decode(); !errors.Is(err, transcripts.ErrNewer) {
		t.Errorf("an unknown type: %v", err)
	}
}

func TestDataOfTheWrongShapeIsDamage(t *testing.T) {
	_, err := transcripts.Event{Seq: 7, Type: "step_started", Data: []byte(`{"round":"one"}`)}.Decode()
	if damage, ok := errors.AsType[*transcripts.DamageError](err); !ok || damage.Line != 7 {
		t.Errorf("got %v, want damage at line 7", err)
	}
}

// replaced is a file whose content changes to next once it has been read from.
type replaced struct {
	*bytes.Reader
	next []byte
}

func (r *replaced) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	offset, _ := r.Seek(0, io.SeekCurrent)
	r.Reset(r.next)
	_, _ = r.Seek(offset, io.SeekStart) // memory cannot fail to seek
	return n, err
}

func TestTornLineReplacedWhileItIsReadIsNoDamage(t *testing.T) {
	whole, want := sample(t)
	first := whole[:bytes.IndexByte(whole, '\n')+1]
	for size := 1; len(first)+size < len(whole); size++ {
		crashed := slices.Concat(first, bytes.Repeat([]byte("x"), size))
		got, err := readAll(transcripts.NewReader(&replaced{bytes.NewReader(crashed), whole}))
		if err != nil || len(got) != len(want) {
			t.Fatalf("a torn line of %d bytes: read %d events, %v", size, len(got), err)
		}
	}
}

func TestAStepMayHaveAnyName(t *testing.T) {
	for _, step := range []string{"", "follow-up", "two words", `a "quoted\" one`, "étape", `","step":"`} {
		var file memory
		written, err := transcripts.NewWriter(&file, transcripts.Position{Session: "S"}).Append(noon, step, transcripts.StepStarted{Round: 1})
		if err != nil {
			t.Fatal(err)
		}
		if read, err := transcripts.NewReader(&file).Next(); err != nil || !reflect.DeepEqual(read, written) {
			t.Errorf("wrote %+v, read %+v, %v", written, read, err)
		}
	}
}

package transcripts_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/transcripts"
)

func TestLineLayout(t *testing.T) {
	var file memory
	local := noon.Add(1500 * time.Nanosecond).In(time.FixedZone("", 3600))
	event, err := transcripts.NewWriter(&file, transcripts.Position{Session: "S"}).Append(local, "", transcripts.NoteAdded{Text: "<a&b>"})
	want := seal(`{"v":2,"seq":1,"id":"` + event.ID + `","session":"S","time":"2026-03-01T12:00:00.000001Z",` +
		`"type":"note_added","step":"","data":{"id":"","by":"","text":"<a&b>"}`)
	if err != nil || !bytes.Equal(file.Bytes(), want) {
		t.Errorf("wrote %s (%v)\nwant  %s", file.Bytes(), err, want)
	}
}

func TestCallKeyIsAsDocumented(t *testing.T) {
	want := fmt.Sprintf("%x", sha256.Sum256([]byte("ping\n2\n{}")))[:32]
	if got := transcripts.CallKey("ping", []byte("{}"), 2); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryTypeDecodesAsItselfAndIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../docs/transcript.md")
	if err != nil {
		t.Fatal(err)
	}
	writer := transcripts.NewWriter(new(memory), transcripts.Position{Session: "S"})
	for name, zero := range transcripts.Types() {
		event, err := writer.Append(noon, "", zero)
		if err != nil {
			t.Fatal(err)
		}
		if data, err := event.Decode(); err != nil || event.Type != name || reflect.TypeOf(data) != reflect.TypeOf(zero) {
			t.Errorf("%s came back as %s, %T, %v", name, event.Type, data, err)
		}
		if !bytes.Contains(manual, []byte("| `"+name+"` |")) {
			t.Errorf("docs/transcript.md does not list %s", name)
		}
	}
}

func TestWriterStopsAfterAFault(t *testing.T) {
	fault := errors.New("no space left")
	for name, file := range map[string]*memory{"write": {writeErr: fault}, "sync": {syncErr: fault}} {
		writer := transcripts.NewWriter(file, transcripts.Position{Session: "S"})
		_, err := writer.Append(noon, "", transcripts.ResumeStarted{})
		if err = errors.Join(err, writer.Sync()); !errors.Is(err, fault) {
			t.Fatalf("a failed %s gave %v", name, err)
		}
		file.writeErr, file.syncErr = nil, nil
		size, syncs := file.Len(), file.syncs
		_, err = writer.Append(noon, "", transcripts.ResumeStarted{})
		if !errors.Is(err, fault) || !errors.Is(writer.Sync(), fault) || file.Len() != size || file.syncs != syncs {
			t.Errorf("the writer went on after a failed %s: %v", name, err)
		}
	}
}

func TestSyncWithNothingNewIsFree(t *testing.T) {
	var file memory
	writer := transcripts.NewWriter(&file, transcripts.Position{Session: "S"})
	_, err := writer.Append(noon, "", transcripts.ResumeStarted{})
	if err = errors.Join(err, writer.Sync(), writer.Sync()); err != nil || file.syncs != 1 {
		t.Errorf("%d syncs, %v", file.syncs, err)
	}
}

func TestTooLargeAnEventIsRefusedAndTheWriterGoesOn(t *testing.T) {
	var file memory
	writer := transcripts.NewWriter(&file, transcripts.Position{Session: "S"})
	if _, err := writer.Append(noon, "", transcripts.NoteAdded{Text: strings.Repeat("x", transcripts.MaxLine)}); !errors.Is(err, transcripts.ErrTooLarge) {
		t.Fatalf("got %v", err)
	}
	if _, err := writer.Append(noon, "", transcripts.NoteAdded{Text: strings.Repeat("x", 1<<20)}); err != nil {
		t.Fatal(err)
	}
	if events, err := read(file.Bytes()); err != nil || len(events) != 1 {
		t.Errorf("%d events, %v", len(events), err)
	}
}

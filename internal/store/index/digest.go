package index

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/oklog/ulid/v2"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// The bounds of one row.
const (
	maxKeys    = 1000
	maxKey     = 500 // characters
	maxColumn  = 32 << 10
	maxSummary = 300
)

// places names the columns of a row's text.
var places = [...]string{"keys", "title", "note", "summary", "details", "evidence"}

// details is what a row holds besides its text. The Entry is its last field.
type details struct {
	Entry
	approval, triggers string // as in [head]
}

// reading is a row, and the state of the transcript just before it was read.
type reading struct {
	row  row
	from stamp
}

func (x *Index) stat(session id) stamp {
	info, err := os.Stat(x.transcripts + string(filepath.Separator) + session.String() + ".jsonl")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return stamp{}
	case err != nil:
		return unsure
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// read makes a session's row from its transcript.
func (x *Index) read(session id) reading {
	from := x.stat(session)
	state, err := x.store.Skim(session.String())
	if err == nil {
		return reading{digest(session, from, state), from}
	}
	if _, absent := errors.AsType[*sessions.NotFoundError](err); absent || !x.begun(session) {
		return reading{newRow(session, from, 0, "", ""), from}
	}
	at := from
	if _, damaged := errors.AsType[*transcripts.DamageError](err); !damaged {
		at = unsure // it may be mended with no change to the file
	}
	d := details{Entry: Entry{Session: session.String(), Status: Unreadable, Error: err.Error()}}
	return reading{d.row(session, at, madeAt(session), [len(places)]string{}), from}
}

// begun is false for a transcript that sessions.Store.IDs leaves out.
func (x *Index) begun(session id) bool {
	if _, err := os.Stat(filepath.Join(x.store.Dir(), "checkpoints", session.String()+".json")); err == nil {
		return true
	}
	f, err := x.store.Transcript(session.String())
	if err != nil {
		return true
	}
	defer f.Close()
	_, err = transcripts.NewReader(f).Next()
	return !errors.Is(err, io.EOF)
}

// madeAt is the time in an id, for a session that cannot say when it started.
func madeAt(session id) int64 {
	return ulid.MustParse(session.String()).Timestamp().UnixMicro()
}

func digest(session id, at stamp, state *sessions.SessionArtifactContext) row {
	report := state.Report()
	d := details{Entry: Entry{
		Session: state.ID, Kind: state.Start.Kind, Title: secrets.Mask(state.Start.Title), Status: string(state.Status),
		Started: state.Started, Updated: state.Updated, Parent: state.Start.Parent,
	}}
	var summary string
	if v := report.Verdict; v != nil {
		summary = secrets.Mask(v.Summary)
		d.Label, d.Confidence, d.Summary = v.Label, v.Confidence, text.Clip(summary, maxSummary)
	}
	switch approval, proposed := state.Approval(); {
	case !proposed:
	case approval.Decision == nil:
		d.approval = strconv.FormatInt(approval.Expires.UnixMicro(), 10)
	case approval.Decision.Approved:
		d.approval = Approved
	default:
		d.approval = Denied
	}
	if c := state.Closure; c != nil {
		d.Outcome, d.Cause, d.triggers = string(c.Outcome), secrets.Mask(c.Cause), wordSet{}.keys(triggerKeys(c.Triggers))
	}
	var notes []string
	for _, note := range slices.Backward(state.Notes) {
		notes = append(notes, secrets.Mask(note.Text))
	}
	if len(notes) > 0 {
		d.Note = text.Clip(notes[0], maxSummary)
	}

	w := wordSet{}
	return d.row(session, at, state.Started.UnixMicro(), [...]string{
		w.keys(keysOf(report)), w.words(d.Title), w.words(notes...), w.words(summary),
		w.words(state.ID, d.Label, d.Cause, secrets.Mask(strings.Join(detailsOf(report), "\n"))),
		w.words(quotedBy(state, report)...),
	})
}

func (d details) row(session id, at stamp, started int64, columns [len(places)]string) row {
	encoded, _ := json.Marshal(d.Entry) // all of it was decoded from JSON
	head := []string{text.Line(d.Kind), d.Status, text.Line(d.Label), text.Line(cmp.Or(d.Outcome, NotClosed)), d.approval, d.triggers}
	return newRow(session, at, started, slices.Concat(head, columns[:], []string{string(encoded)})...)
}

// keysOf lists what a later investigation may ask after, the weightiest first.
func keysOf(report artifacts.Report) []string {
	keys := []string{report.Fact("service"), report.Fact("sha256"), report.Fact("sha1"), report.Fact("md5")}
	if v := report.Verdict; v != nil && !v.Abstained && len(v.Suspects) > 0 {
		keys = append(keys, v.Suspects[0].Service)
	}
	for _, f := range report.Findings {
		keys = append(keys, f.Entities["ip"])
	}
	for _, i := range report.Indicators {
		keys = append(keys, i.Value)
	}
	return keys
}

// detailsOf lists the rest of what a search reads. It leaves out the background,
// where other cases are quoted.
func detailsOf(report artifacts.Report) (all []string) {
	for _, f := range report.Facts {
		all = append(all, f.Value)
	}
	if v := report.Verdict; v != nil {
		for _, suspect := range v.Suspects {
			all = append(all, suspect.Service)
		}
	}
	for _, f := range report.Findings {
		all = append(append(all, f.Signal, f.Summary), f.Attack...)
		all = append(all, slices.Sorted(maps.Values(f.Entities))...)
	}
	return all
}

// Sighting is the kind of the evidence in which one case quotes another.
const Sighting = "sighting"

// quotedBy lists the evidence that a report cites, apart from that of other cases.
func quotedBy(state *sessions.SessionArtifactContext, report artifacts.Report) (quoted []string) {
	seen := map[artifacts.EvidenceID]bool{}
	walk.Each(report, func(id artifacts.EvidenceID) {
		if e, ok := state.Evidence(id); ok && !seen[id] && e.Kind != Sighting {
			seen[id], quoted = true, append(quoted, secrets.Mask(e.Value))
		}
	})
	return quoted
}

// TriggerKey is the value by which [Index.Seen] finds the closed cases that had a
// trigger. No indicator or service is spelled that way.
func TriggerKey(t artifacts.Trigger) string { return "!" + t.Signal + "!" + t.Entity }

func triggerKeys(triggers []artifacts.Trigger) (keys []string) {
	for _, t := range triggers {
		keys = append(keys, TriggerKey(t))
	}
	return keys
}

// keyOf is the one spelling of an indicator or a service.
func keyOf(value string) string {
	return strings.Join(strings.Fields(text.Fold(text.Clip(value, maxKey))), "_")
}

// wordsOf splits text, and trims the punctuation around each word.
func wordsOf(s string) []string {
	words := strings.Fields(text.Fold(s))
	for i, word := range words {
		words[i] = strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) })
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// wordSet keeps a row from holding a word twice.
type wordSet map[string]bool

func (w wordSet) keys(values []string) string {
	var kept []string
	for _, value := range values {
		if key := keyOf(secrets.Mask(value)); key != "" && !w[key] && len(kept) < maxKeys {
			w[key], kept = true, append(kept, key)
		}
	}
	return strings.Join(kept, " ")
}

func (w wordSet) words(texts ...string) string {
	var column []byte
	for _, word := range wordsOf(strings.Join(texts, " ")) {
		if !w[word] && len(column)+len(word) < maxColumn {
			w[word], column = true, append(append(column, word...), ' ')
		}
	}
	return string(column)
}

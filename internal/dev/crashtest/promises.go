package crashtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/casebook/casebook/internal/base/jsondiff"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

var errRefused = errors.New("the resume stopped")

// conclusion is what a crash must not change.
type conclusion struct {
	kind     string
	Report   artifacts.Report     `json:"report"`
	Evidence []artifacts.Evidence `json:"evidence"`
}

// recover finishes the case after a crash, and checks every promise.
func (t *trial) recover() error {
	if err := t.survey(); err != nil {
		return err
	}
	return t.conclude()
}

// conclude finishes the case, and holds it to the reference.
func (t *trial) conclude() error {
	err := t.finish()
	if len(t.repeats) > 0 {
		return errors.Join(t.repeats...)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errRefused, err)
	}
	got, err := t.conclusions()
	if err != nil || t.lost { // without an action's result, the report may rightly differ
		return err
	}
	if len(got) != len(t.want) {
		return fmt.Errorf("the store has %d sessions, and had %d with no crash", len(got), len(t.want))
	}
	for id, want := range t.want {
		if err := t.compare(want, got[id]); err != nil {
			return fmt.Errorf("session %s: %w", id, err)
		}
	}
	return nil
}

// survey reads what the crash has left, which must hold all that was acknowledged.
func (t *trial) survey() error {
	ids, err := t.runtime.Store.IDs()
	if err != nil {
		return err
	}
	lines := map[string]int{}
	for _, id := range ids {
		// A transcript that cannot be read shows as a loss here, or stops the resume.
		_, _ = t.runtime.Store.Scan(id, func(_ *sessions.SessionArtifactContext, event transcripts.Event, data transcripts.Data) error {
			t.survived(event, data)
			lines[id] = event.Seq
			return nil
		})
	}
	for id, promised := range t.promised {
		if lines[id] < promised {
			return fmt.Errorf("session %s had acknowledged line %d, but only %d survived", id, promised, lines[id])
		}
	}
	return nil
}

// conclusions reads each session, all of which a power cut must leave.
func (t *trial) conclusions() (map[string]conclusion, error) {
	ids, err := t.runtime.Store.IDs()
	if err != nil {
		return nil, err
	}
	durable, all := t.disk.survivors(), map[string]conclusion{}
	for _, id := range ids {
		state, err := t.examine(id, durable[transcriptPath(id)])
		if err != nil {
			return nil, fmt.Errorf("session %s: %w", id, err)
		}
		concluded := conclusion{kind: state.Start.Kind, Report: state.Report()}
		for _, cited := range verifiers.Cited(concluded.Report) {
			evidence, _ := state.Evidence(cited)
			concluded.Evidence = append(concluded.Evidence, evidence)
		}
		all[id] = concluded
	}
	return all, nil
}

// examine checks a finished session. Many crashes end in the same sequence of
// events, so the audit and the replay, which are slow, see each sequence once.
func (t *trial) examine(id string, synced []byte) (*sessions.SessionArtifactContext, error) {
	sequence := sha256.New()
	found, err := t.runtime.Store.Inspect(id, func(_ *sessions.SessionArtifactContext, event transcripts.Event, _ transcripts.Data) error {
		_, err := fmt.Fprintln(sequence, event.Session, event.Step, event.Type)
		return err
	})
	if err != nil {
		return nil, err
	}
	if found.Lost > 0 {
		return nil, sessions.LostError(found.State, found.Lost)
	}
	if lines := bytes.Count(synced, []byte("\n")); lines != found.State.Seq {
		return nil, fmt.Errorf("it has %d lines, but only %d are synced", found.State.Seq, lines)
	}
	if _, seen := t.examined.LoadOrStore(string(sequence.Sum(nil)), true); seen {
		return found.State, nil
	}
	if _, err := t.runtime.Audit(id, ""); err != nil {
		return nil, fmt.Errorf("audit: %w", err)
	}
	if _, err := t.runtime.Replay(t.ctx, bytes.NewReader(synced)); err != nil {
		return nil, fmt.Errorf("replay: %w", err)
	}
	return found.State, nil
}

func (t *trial) compare(want, got conclusion) error {
	if t.found { // the evidence is then the finder's, so only the answer must agree
		want, got = want.answer(), got.answer()
	}
	before, err := json.Marshal(want)
	if err != nil {
		return err
	}
	after, err := json.Marshal(got)
	if err != nil {
		return err
	}
	change, err := jsondiff.First(before, after)
	if change != nil {
		return fmt.Errorf("%s is %s, and was %s with no crash", change.Path, change.New, change.Old)
	}
	return err
}

// answer keeps the verdict's label and the findings' signals.
func (c conclusion) answer() conclusion {
	var bare artifacts.Report
	if verdict := c.Report.Verdict; verdict != nil {
		bare.Verdict = &artifacts.Verdict{Label: verdict.Label}
	}
	for _, finding := range c.Report.Findings {
		bare.Findings = append(bare.Findings, artifacts.Finding{Signal: finding.Signal, Severity: finding.Severity})
	}
	return conclusion{Report: bare}
}

package runtime_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

func TestReplayNamesTheFirstDifference(t *testing.T) {
	// Each version of the step pings the hosts, and reports only its choice.
	version := func(choice string, hosts ...string) runtime.Step {
		return judge(func(s *runtime.Scope) artifacts.Report {
			for _, name := range hosts {
				ask(s, ping, name)
			}
			return artifacts.Report{Choice: choice}
		})
	}
	recorded := artifacts.Report{Choice: "old"}
	for want, step := range map[string]runtime.Step{
		`step judge (round 1, line 6) differs in report.choice: recorded "old", replayed "new"`: version("new", "a"),

		`the argument name of ping: recorded "a", replayed "b"`:   version("old", "b"),
		`its calls: recorded ping {"name":"a"}, replayed nothing`: version("old"),
		`its calls: recorded nothing, replayed submit`:            judge(func(s *runtime.Scope) artifacts.Report { return ask(s, submit, "a") }),
		`recorded an artifact, replayed step judge: stuck`:        reporting(recorded, errors.New("stuck")),
		`the list of steps: recorded judge, replayed look`:        look(ping),
		`verification: recorded pass, replayed fail picky`: runtime.NewStep("judge", func(s *runtime.Scope) (judged, error) {
			ask(s, ping, "a")
			return judged{recorded}, nil
		}, objecting(false)),
	} {
		b := newBed(t, version("old", "a"))
		b.completes(b.start())
		b.toy().Steps[0] = step
		difference, _ := errors.AsType[*runtime.Difference](b.replay())
		wantText(t, difference, want)
		b.wantWork("ping a:1")
	}
}

func TestAnotherRevisionIsHeldToItsVerdictAndFindings(t *testing.T) {
	type hostAndPort struct {
		Name string `json:"name"`
		Port int    `json:"port"`
	}
	pingPort := runtime.Tool[hostAndPort, reply]{Name: "ping", Reach: runtime.Local}
	pingA := func(s *runtime.Scope) artifacts.Report { return ask(s, ping, "a") }
	for name, test := range map[string]struct {
		revised func(*runtime.Scope) artifacts.Report
		want    string
	}{
		"a new tool": {func(s *runtime.Scope) artifacts.Report { return pingA(s).Merge(ask(s, submit, "a")) }, ""},
		"a new argument": {func(s *runtime.Scope) artifacts.Report {
			answer, _ := pingPort.Call(s, hostAndPort{"a", 443})
			return artifacts.Report{Findings: []artifacts.Finding{{Signal: "up", Severity: artifacts.Info, Summary: answer.Text, Evidence: []artifacts.EvidenceID{answer.Evidence}}}}
		}, ""},
		"another question": {func(s *runtime.Scope) artifacts.Report { return ask(s, ping, "b") }, `the argument name of ping: recorded "a", replayed "b"`},
		"a lost finding":   {func(*runtime.Scope) artifacts.Report { return artifacts.Report{} }, `report.findings[0].signal`},
		"a graver finding": {func(s *runtime.Scope) artifacts.Report {
			report := pingA(s)
			report.Findings[0].Severity = artifacts.High
			return report
		}, `recorded "info", replayed "high"`},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, judge(pingA))
			b.completes(b.start())
			b.toy().Revision, b.toy().Steps[0] = 2, judge(test.revised)
			compared, err := b.Compare(t.Context(), strings.NewReader(b.transcript()))
			if wantText(t, compared.Build, "revision 1"); test.want != "" {
				wantText(t, err, test.want)
			} else if err != nil {
				t.Error(err)
			}
			b.wantWork("ping a:1")
		})
	}
}

func TestAudit(t *testing.T) {
	b := newBed(t, look(ping))
	head := b.completes(b.start("a")).Head
	must(t, b.Store.PostNote(b.id, "on-call", "later"))
	whole := b.transcript()
	audit := func(transcript, head string) error {
		must(t, os.WriteFile(filepath.Join(b.Store.Dir(), "transcripts", b.id+".jsonl"), []byte(transcript), 0o600))
		_, err := b.Audit(b.id, head)
		if b.transcript() != transcript {
			t.Error("the audit changed the transcript")
		}
		return err
	}
	lines := strings.SplitAfter(whole, "\n")
	must(t, audit(whole+`{"v":1,`, strings.ToUpper(head)))
	wantText(t, audit(strings.Join(lines[:8], ""), head), "has no event with the hash")
	wantText(t, audit(strings.Join(lines[:3], ""), ""), "line 4: it ends here, but checkpoints/")
	wantText(t, audit(strings.Replace(whole, "a is up", "a is UP", 1), ""), "damaged at line 5")

	b.toy().Steps[0] = runtime.NewStep("look", func(*runtime.Scope) (host, error) { return host{}, nil })
	must(t, audit(whole, "")) // to be of another revision is no damage
}

func TestAuditChecksTheArtifactsOfItsOwnRevision(t *testing.T) {
	b := newBed(t, look(ping))
	_, err := b.Create(runtime.Request{Kind: "toy", ID: b.id, Input: input{}})
	must(t, err)
	session, err := b.Store.Open(b.id, b.Hooks)
	must(t, err)
	must(t, errors.Join(session.Append("look", transcripts.VerifierRequest{Artifact: []byte(`{"other":1}`)}),
		session.Append("look", transcripts.VerifierResult{Status: transcripts.Pass, Verifiers: []transcripts.Verified{}}),
		session.Append("look", transcripts.CheckpointWritten{}), session.Close()))
	_, err = b.Audit(b.id, "")
	wantText(t, err, "line 4: its checkpoint_written breaks a schema")
}

func TestAuditChecksEachEventsSchema(t *testing.T) {
	b := newBed(t, look(ping))
	_, err := b.Create(runtime.Request{Kind: "toy", ID: b.id, Input: input{}})
	must(t, err)
	session, err := b.Store.Open(b.id, b.Hooks)
	must(t, err)
	must(t, errors.Join(session.Append("look", transcripts.PermissionDecision{Decision: "perhaps"}), session.Close()))
	_, err = b.Audit(b.id, "")
	wantText(t, err, "line 2: its permission_decision breaks a schema: /decision")
}

package file_test

import (
	"slices"
	"testing"

	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/dev/capturetest"
	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

func (b *bench) submitted(server *capetest.Server, want int) {
	b.t.Helper()
	if got := server.Submissions(); got != want {
		b.t.Errorf("%d submissions, want %d", got, want)
	}
}

func TestTheGate(t *testing.T) {
	b := newBench(t)
	b.ended(b.triage(PackedProgram()), "sandbox", "skipped", "")
	server := b.sandbox(capetest.Results{})
	b.triage(PlainProgram())
	b.options.Threshold = 0.61
	b.holds(fact(b.triage(PackedProgram()), "gate"), "score 0.60 against a threshold of 0.61, from packed_code 0.60")
	b.submitted(server, 0)

	b.options.Threshold = 0.6
	b.expect(b.triage(PackedProgram()), "suspicious", "packed_code") // a quiet run acquits nothing
	b.submitted(server, 1)

	b.options.Detonate = true
	if v := b.triage(PlainProgram()).Verdict; v.Label != "benign" || v.Confidence <= 0.7 {
		t.Errorf("after a quiet run: %+v", v)
	}
	b.submitted(server, 2)
}

func TestARunConvicts(t *testing.T) {
	b := newBench(t)
	b.sandbox(capetest.Results{Report: capetest.Malicious, Capture: capturetest.Beacon().Pcap()})
	h := b.triage(PackedProgram())
	b.ended(h, "sandbox_report", "found", "")
	b.ended(h, "sandbox_capture", "found", "")
	b.ended(h, "sandbox_memory", "skipped", "install")
	v := h.Verdict
	if v.Label != "malicious" || !slices.Contains(v.Attack, "T1547.001") || !slices.Contains(v.IOCs, artifacts.Indicator{Type: "domain", Value: "c2.example.com"}) {
		t.Errorf("verdict %+v", v)
	}
}

func TestASampleThatNeverRanIsNotVouchedFor(t *testing.T) {
	b := newBench(t)
	b.sandbox(capetest.Results{Report: capetest.NeverRan})
	b.options.Detonate = true
	v := b.triage(PlainProgram()).Verdict
	b.holds(v.Basis, "no whole account")
	if v.Confidence > 0.7 {
		t.Errorf("confidence %v", v.Confidence)
	}
}

func TestALateReportIsCollectedByARetry(t *testing.T) {
	b := newBench(t)
	server := b.sandbox(capetest.Results{Report: capetest.Malicious})
	server.DelayReport(100)
	b.env["CAPE_MAX_POLLS"] = "3"
	h := b.triage(PackedProgram())
	b.expect(h, "suspicious", "packed_code")
	b.ended(h, "sandbox", "failed", "after 3 polls; resume --retry-failed")

	server.DelayReport(0)
	h = b.conclude(b.Resume(t.Context(), h.Session, runtime.Resumption{RetryFailed: true}))
	if h.Verdict.Label != "malicious" || len(h.FailedChecks()) > 0 {
		t.Errorf("%s, with the failed checks %v", h.Verdict.Label, h.FailedChecks())
	}
	b.submitted(server, 1)
}

func TestALostReplyIsFoundByHash(t *testing.T) {
	b := newBench(t)
	server := b.sandbox(capetest.Results{Report: capetest.Malicious})
	b.triage(PackedProgram()) // an older task, with the same hash
	server.LoseReply()
	if h := b.triage(PackedProgram()); h.Verdict.Label != "malicious" || fact(h, "sandbox_task") != "2" {
		t.Errorf("%s, from task %s", h.Verdict.Label, fact(h, "sandbox_task"))
	}
	b.submitted(server, 2)
}

func TestAFaultySandboxLeavesTheStaticVerdict(t *testing.T) {
	b := newBench(t)
	b.sandbox(capetest.Results{Status: "failed_analysis"})
	h := b.triage(PackedProgram())
	b.expect(h, "suspicious", "packed_code")
	b.ended(h, "sandbox", "failed", "failed_analysis")

	b.env["CAPE_TOKEN"] = "wrong"
	h = b.triage(PackedProgram())
	b.expect(h, "suspicious", "packed_code")
	b.ended(h, "sandbox", "failed", "CAPE_TOKEN")
}

func TestARecoveredTaskIsFollowed(t *testing.T) {
	b := newBench(t)
	server := b.sandbox(capetest.Results{Report: capetest.Malicious, Members: 2, Recovered: 1})
	h := b.triage(PackedProgram())
	if h.Verdict.Label != "malicious" || fact(h, "sandbox_task") != "2" || server.Tasks()[0].Memory {
		t.Errorf("%s from task %s of %+v", h.Verdict.Label, fact(h, "sandbox_task"), server.Tasks())
	}
	b.submitted(server, 1)

	b.sandbox(capetest.Results{Recovered: 1})
	b.ended(b.triage(PackedProgram()), "sandbox", "failed", "no task has replaced it")
}

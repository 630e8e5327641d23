package runtime

import (
	"slices"

	"github.com/casebook/casebook/internal/base/jsondiff"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Another revision's transcript is replayed to learn whether the verdict and the findings
// still stand. Its calls need not be today's, nor its checks and citations.

// standIn answers a call that another revision did not make. If it asked the same with
// fewer arguments, that answer serves. If its step never used the tool, the tool is unavailable.
// Otherwise the call has not ended, since nothing shows what the answer would be.
func (r *replay) standIn(q question) sessions.CallState {
	recorded := slices.DeleteFunc(r.state.Calls(), func(call sessions.CallState) bool { return call.Asked.Tool != q.Tool })
	if len(recorded) == 0 {
		return sessions.CallState{Failure: &transcripts.Failure{Code: transcripts.CodeUnavailable, Message: "the recorded revision did not call " + q.Tool}}
	}
	recorded = slices.DeleteFunc(recorded, func(call sessions.CallState) bool {
		return call.Asked.Poll != q.poll || !jsondiff.Extends(call.Asked.Args, q.args)
	})
	if len(recorded) != 1 {
		return sessions.CallState{}
	}
	return recorded[0]
}

// verdictAndFindings is the part of a report's conclusions that revisions have in common.
func verdictAndFindings(c artifacts.Report) artifacts.Report {
	if c.Verdict != nil {
		c.Verdict.Evidence = nil
	}
	for i := range c.Findings {
		c.Findings[i].Evidence = nil
	}
	return artifacts.Report{Verdict: c.Verdict, Findings: c.Findings, Action: c.Action, Items: c.Items}
}

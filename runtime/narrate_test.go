package runtime_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

func TestOnlyClaimsThatPassAreKept(t *testing.T) {
	const truth = "a is up."
	for name, test := range map[string]struct {
		model          script
		kept           string
		dropped, calls int
	}{
		"all true":           {script{draft: claims("", truth)}, truth, 0, 2},
		"an id in the text":  {script{draft: claims("", "a is up [$1].")}, truth, 0, 2},
		"said twice":         {script{draft: claims("", truth, truth)}, truth, 0, 2},
		"a lie, kept up":     {script{draft: claims("", truth, "203.0.113.99 is up.")}, truth, 1, 3},
		"a lie, mended":      {script{draft: claims("", truth, "9 are up."), repair: claims("", "It is up.", "It answers.")}, truth + "|It is up.", 0, 3},
		"a lie, withdrawn":   {script{draft: claims("", truth, "9 are up."), repair: claims("", truth)}, truth, 1, 3},
		"a broken repair":    {script{draft: claims("", truth, "9 are up."), repair: "Sorry."}, truth, 1, 4},
		"a name of the case": {script{draft: claims("", "It is ledger that is up.")}, "", 1, 3},
		"a lower label":      {script{draft: claims("", "The risk is low.")}, "", 1, 3},
		"empty or too long":  {script{draft: claims("", "", strings.Repeat("up ", 200))}, "", 2, 3},
		"bad citations":      {script{draft: `{"claims":[{"text":"Up."},{"text":"Up.","evidence":["ev-000000000000"]}]}`}, "", 2, 3},
		"a flood":            {script{draft: claims("", strings.Fields("A B C D E F G 1 2 3 4 5 6 7 8")...), repair: claims("")}, "A|B|C|D|E|F", 8, 3},
	} {
		t.Run(name, func(t *testing.T) {
			b, server := advised(t, test.model.answer)
			n := b.completes(b.start("a")).Report().Narrative
			var kept []string
			for _, claim := range n.Claims {
				kept = append(kept, claim.Text)
			}
			wantPrinted(t, []any{strings.Join(kept, "|"), n.Dropped, len(server.Prompts())}, fmt.Sprint([]any{test.kept, test.dropped, test.calls}))
		})
	}
}

func TestTheModelIsToldWhyAClaimWasRejected(t *testing.T) {
	b, server := advised(t, script{draft: claims("", "9 are up.")}.answer)
	b.completes(b.start("a"))
	wantPrinted(t, read(server.Prompts()[2]).Rejected, `[{["9" is not in the evidence that it cites]}]`)
	wantText(t, b.told(transcripts.Rejection), `9 are up.: "9" is not`)
}

func TestAModelsRatingIsOnlyAnOpinion(t *testing.T) {
	for name, test := range map[string]struct{ floor, draft, want string }{
		"lower":                   {"medium", claims("low", "a is up."), ""},
		"off the scale":           {"medium", claims("critical", "a is up."), ""},
		"higher":                  {"medium", claims("high", "a is up."), "high"},
		"higher, with no claim":   {"medium", claims("high"), ""},
		"higher, on a lie":        {"medium", claims("high", "a is up.", "9 are down."), ""},
		"an abstention":           {"low", claims("inconclusive", "a is up."), "inconclusive"},
		"a label that is no rank": {"outage", claims("high", "a is up."), ""},
	} {
		t.Run(name, func(t *testing.T) {
			b, _ := advised(t, script{draft: test.draft}.answer)
			b.toy().Steps[1] = advise(test.floor)
			report := b.completes(b.start("a")).Report()
			v := report.Verdict
			wantPrinted(t, []any{v.Label, v.Confidence, v.Abstained}, "["+test.floor+" 0.8 false]")
			wantPrinted(t, report.Narrative.Rating, test.want)
		})
	}
}

func TestAStepCannotCheckpointUnsupportedProse(t *testing.T) {
	t.Parallel()
	b := newBed(t, look(ping), judge(func(s *runtime.Scope) artifacts.Report {
		seen := runtime.Artifact[looked](s).Report.Findings[0].Evidence
		return artifacts.Report{Narrative: &artifacts.Narrative{Model: "m", Claims: []artifacts.Claim{artifacts.Cited("9 are up.", seen...)}}}
	}))
	wantText(t, b.stopsWith(transcripts.CodeNotVerified)(b.start("a")).Failure.Message, `"9" is not in the evidence`)
}

package runtime_test

import (
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

func TestAllClearMustBeEarned(t *testing.T) {
	type earlier struct {
		Report artifacts.Report `json:"report"`
	}
	checked := artifacts.Examined{Input: "a.log", Records: 9, Understood: 9, Checks: 1}
	unknown := artifacts.Examined{Input: "b.log", Records: 9, Understood: 1, Checks: 1}
	saw := func(inputs ...artifacts.Examined) artifacts.Report { return artifacts.Report{Examined: inputs} }
	says := func(label string, allClear bool, inputs ...artifacts.Examined) artifacts.Report {
		return artifacts.Report{Examined: inputs, Verdict: &artifacts.Verdict{Label: label, AllClear: allClear, Summary: "So it is.", Abstained: true}}
	}
	for name, test := range map[string]struct {
		first, second artifacts.Report
		objection     string
	}{
		"low, and the step forgets":    {saw(), says("low", false), "no input that was examined"},
		"benign, and the step forgets": {saw(), says("benign", false), "no input that was examined"},
		"nothing is amiss":             {saw(unknown), says("insufficient_evidence", true), "such as b.log"},
		"half is too little":           {saw(checked), says("low", false, unknown), "1 of 2 inputs"},
		"a later step undermines it":   {says("low", false, checked), saw(unknown), "such as b.log"},
		"an earlier step earned it":    {saw(checked), says("low", false), ""},
		"an alarm needs none":          {saw(unknown), says("high", false), ""},
		"nor does an abstention":       {saw(), says("inconclusive", false), ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, runtime.NewStep("first", func(*runtime.Scope) (earlier, error) { return earlier{test.first}, nil }), reporting(test.second, nil))
			b.toy().EarnsAllClear = true
			state, err := b.start("a")
			if test.objection == "" {
				b.completes(state, err)
				return
			}
			b.stopsWith(transcripts.CodeNotVerified)(state, err)
			wantText(t, err, "all-clear-is-earned (fail)")
			wantText(t, err, test.objection)
		})
	}
}

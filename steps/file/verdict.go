package file

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/file/internal/calls"
	"github.com/casebook/casebook/steps/internal/memory"
	"github.com/casebook/casebook/steps/internal/survey"
	"github.com/casebook/casebook/verifiers"
)

// The verdict's labels.
const (
	benign       = "benign"
	inconclusive = "inconclusive"
	suspicious   = "suspicious"
	malicious    = "malicious"
)

// Scale lists the labels in rising order.
func Scale() []string { return []string{benign, inconclusive, suspicious, malicious} }

// reach lists the labels that a model may choose among. It may voice a suspicion,
// but cannot convict a file against which the checks have nothing.
func reach(floor string) []string {
	if floor == benign || floor == inconclusive {
		return []string{benign, inconclusive, suspicious}
	}
	return Scale()
}

// The most confidence that a benign verdict gets, without and with a watched run.
const (
	staticBenign  = 0.7
	watchedBenign = 0.85
	// doubt is what a weak sign or a failed check takes from that.
	doubt = 0.1
)

const maxKeyEvidence = 5

// classification is the verdict, and what kept it from seeing the whole file.
type classification struct {
	Blind  string           `json:"blind,omitempty"`
	Report artifacts.Report `json:"report"`
}

// benignWasSeen rejects a clean bill for what could not be looked into.
var benignWasSeen = verifiers.Rule[classification]{Name: "benign-was-seen", Check: func(c classification, _ verifiers.Ledger) []string {
	if v := c.Report.Verdict; v == nil || v.Label == benign && c.Blind != "" {
		return []string{"it has no verdict, or calls benign what it could not see"}
	}
	return nil
}}

func judge(s *runtime.Scope) (classification, error) {
	id, static, dynamic := runtime.Artifact[identity](s), runtime.Artifact[staticResult](s), runtime.Artifact[behaviour](s)
	suppressor := s.Suppressor()
	seen := gathered(s, suppressor)
	score, counted := seen.score()
	c := classification{Blind: cmp.Or(unexamined(id, static, dynamic), unexplained(seen)), Report: suppressor.Report()}

	floor := floor(score, counted, c.Blind, id, static, dynamic)
	story := runtime.Story{Verdict: floor, Scale: reach(floor.Label)}
	key, attack := []artifacts.Claim{}, []string{}
	for _, t := range counted[:min(len(counted), maxKeyEvidence)] {
		key = append(key, artifacts.Cited(t.Summary, t.Evidence))
	}
	c.Report.Findings = findings(seen.Signs)
	for _, f := range c.Report.Findings {
		if story.Known = append(story.Known, artifacts.Cited(f.Summary, f.Evidence...)); *f.Weight > 0 {
			attack = append(attack, f.Attack...)
		}
	}
	if id.readable() {
		story.Known = append(story.Known, artifacts.Cited("Its real type is "+id.Description+".", id.Evidence))
	}

	model := s.Advisor()
	v := model.Narrate(story)
	v.Classification, v.KeyEvidence, v.IOCs = v.Label, key, []artifacts.Indicator{}
	slices.Sort(attack)
	v.Attack = slices.Compact(attack)
	iocs := iocsOf(id, static.Members, seen)
	c.Report.Indicators = indicators(iocs, seen)
	if v.Label == suspicious || v.Label == malicious { // what a harmless file links to indicates no compromise
		v.IOCs = iocs
	}
	c.Report.Choice, c.Report.Verdict, c.Report.Recommendation = v.Label, &v, recommend(v.Label, id)
	survey.Offer(c.Report.Recommendation, v.IOCs, s.Own())
	c.Report = memory.Recall(s, c.Report.Merge(model.Report()))
	return c, nil
}

// unexamined says what could not be looked into, or is "".
func unexamined(id identity, static staticResult, dynamic behaviour) string {
	switch {
	case !id.readable():
		return "the file could not be read"
	case id.Form != "" && !dynamic.Watched:
		return "the recording could not be read through"
	case id.Form != calls.MemoryImage && static.Inspected == "":
		return "its content could not be inspected"
	case len(static.Unseen) > 0:
		gap := static.Unseen[0]
		return fmt.Sprintf("%s was not fully checked: %s", text.Clip(gap.Place, 120), gap.Reason)
	case !static.Report.Merge(dynamic.Report).SupportsAllClear():
		return cmp.Or(static.Unknown, "no check applies to it") + "; find out what made it, or have a sandbox run it with --detonate"
	}
	return ""
}

// unexplained names a rhythm that is too weak to accuse, and still rules out an all-clear.
func unexplained(seen observations) string {
	for _, x := range seen.Signs {
		if x.Signal == "beaconing" && x.Weight < trait.Suspicious {
			return "timing alone cannot tell an implant from a program that polls (" + x.Quote + ")"
		}
	}
	return ""
}

// floor is the verdict that the evidence sets.
func floor(score float64, counted []trait.Trait, unseen string, id identity, static staticResult, dynamic behaviour) artifacts.Verdict {
	basis := "It rests on static analysis alone: the file was not run."
	switch {
	case id.Form != "":
		basis = "It rests on the recording."
	case dynamic.Watched:
		basis = "It rests on static analysis and a run in the sandbox."
	case dynamic.Report.Fact(taskFact) != "":
		basis = "It rests on static analysis: the sandbox gave no whole account of its run."
	}
	if score >= trait.Suspicious {
		v := artifacts.Verdict{Label: suspicious, Confidence: score, Summary: counted[0].Summary, Basis: basis}
		if score >= trait.Malicious {
			v.Label = malicious
		}
		if place := counted[0].Place; strings.Contains(place, "!") { // which leads to a member
			v.Summary += " It is at " + text.Clip(place, 120) + "."
		}
		if more := len(counted) - 1; more > 0 {
			v.Summary += fmt.Sprintf(" The findings have %s.", text.Count(more, "more sign"))
		}
		if top := counted[0]; !strings.Contains(top.Summary+".", top.Quote+".") { // a look-up's summary is its quote
			v.Summary += " Seen: " + text.Clip(top.Quote, 160)
		}
		if unseen != "" {
			v.Basis += " There may be more, since " + unseen + "."
		}
		for _, t := range counted {
			v.Evidence = append(v.Evidence, t.Evidence)
		}
		return v
	}

	read := slices.DeleteFunc([]artifacts.EvidenceID{id.Evidence, static.Inspected}, func(e artifacts.EvidenceID) bool { return e == "" })
	if unseen != "" {
		v := artifacts.Verdict{Label: inconclusive, Abstained: true, Evidence: read,
			Summary: "Nothing harmful was seen, but " + unseen + ".", Basis: "Not checked is not clean."}
		if !id.readable() {
			v.Summary = "The file could not be read."
		}
		return v
	}
	v := artifacts.Verdict{Label: benign, Confidence: staticBenign, Basis: basis, Evidence: read,
		Summary: fmt.Sprintf("Static analysis found nothing harmful in this file (%s).", cmp.Or(id.Description, "of no known type"))}
	if dynamic.Watched && id.Form == "" {
		v.Confidence, v.Summary = watchedBenign, "Neither static analysis nor a run in the sandbox found anything harmful."
	} else if id.Form == calls.Capture {
		v.Summary = "The recording shows nothing harmful in what is not encrypted."
	} else if id.Form != "" {
		v.Summary = "The recording shows nothing harmful."
	}
	if len(counted) > 0 {
		v.Summary += " One thing stands out, though ordinary files show it too: " + counted[0].Summary
	}
	if len(counted)+len(static.Report.Merge(dynamic.Report).Checks(artifacts.Failed)) > 0 {
		v.Confidence = math.Round(100*(v.Confidence-doubt)) / 100
	}
	return v
}

package runtime

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/recorded"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// The verifiers that every artifact must pass.
const (
	schemaVerifier    = "schema"
	citationsVerifier = "citations"
	claimsVerifier    = "claims"
	allClearVerifier  = "all-clear-is-earned" // if the investigation EarnsAllClear
)

// verify judges an artifact as it was recorded, not as the step holds it.
func (a *attempt) verify(raw json.RawMessage) transcripts.VerifierResult {
	shape := judge(schemaVerifier, func() ([]string, error) { return verifiers.SchemaOf(a.step.artifact).Validate(raw) })
	if shape.Status != transcripts.Pass {
		return tally([]transcripts.Verified{shape}) // the rules may assume the shape
	}
	var named []string
	for _, skill := range skillsOf(a.state) {
		named = append(named, skill.Verifiers...)
	}
	results := []transcripts.Verified{shape}
	artifact := reflect.New(a.step.artifact)
	unreadable := recorded.Decode(raw, artifact.Interface())
	always := []verifiers.Rule[any]{{Name: citationsVerifier, Check: verifiers.Citations}, {Name: claimsVerifier, Check: verifiers.Narratives}}
	for _, rule := range append(always, a.step.rules...) {
		if !rule.Optional || slices.Contains(named, rule.Name) {
			results = append(results, judge(rule.Name, func() ([]string, error) {
				return rule.Check(artifact.Elem().Interface(), a.evidence), unreadable
			}))
		}
	}
	if a.investigation.EarnsAllClear {
		results = append(results, judge(allClearVerifier, func() ([]string, error) { return a.unearnedAllClear(raw) }))
	}
	for _, name := range named {
		if !a.investigation.hasVerifier(name) {
			results = append(results, transcripts.Verified{
				Name: name, Status: transcripts.Unverified, Reasons: []string{"a skill requires it, and this release does not have it"},
			})
		}
	}
	return tally(results)
}

// unearnedAllClear objects if the handoff, once it has this artifact, would say that
// nothing is wrong although too little was examined.
func (a *attempt) unearnedAllClear(raw json.RawMessage) ([]string, error) {
	var offered struct {
		Report artifacts.Report `json:"report"`
	}
	if err := recorded.Decode(raw, &offered); err != nil || offered.Report.Verdict == nil && offered.Report.Examined == nil {
		return nil, err
	}
	var merged artifacts.Report
	for _, earlier := range a.state.Artifacts() {
		if !earlier.Stale && earlier.Step != a.step.name {
			merged = merged.Merge(earlier.Report)
		}
	}
	merged = merged.Merge(offered.Report)
	if v := merged.Verdict; v == nil || !v.AllClear && v.Label != "low" && v.Label != "benign" || merged.SupportsAllClear() {
		return nil, nil
	}
	why := "the report lists no input that was examined"
	if unchecked := merged.Unchecked(); len(unchecked) > 0 {
		why = fmt.Sprintf("%d of %d inputs were not understood or not checked, such as %s", len(unchecked), len(merged.Examined), unchecked[0].Input)
	}
	return []string{fmt.Sprintf("the verdict %s says that nothing is wrong, but %s", merged.Verdict.Label, why)}, nil
}

// judge runs one verifier. One that cannot run has not passed.
func judge(name string, check func() ([]string, error)) (result transcripts.Verified) {
	result = transcripts.Verified{Name: name, Status: transcripts.Unverified}
	defer func() {
		if cause := recover(); cause != nil {
			result.Reasons = []string{fmt.Sprint("it panicked: ", cause)}
		}
	}()
	switch reasons, err := check(); {
	case err != nil:
		result.Reasons = []string{err.Error()}
	case len(reasons) > 0:
		result.Status, result.Reasons = transcripts.Fail, reasons
	default:
		result.Status = transcripts.Pass
	}
	return result
}

func tally(results []transcripts.Verified) transcripts.VerifierResult {
	total := transcripts.VerifierResult{Status: transcripts.Pass, Verifiers: results}
	for _, result := range results {
		if result.Status != transcripts.Pass && total.Status != transcripts.Fail {
			total.Status = result.Status
		}
	}
	return total
}

// objections puts into words why an artifact did not pass.
func objections(result transcripts.VerifierResult) string {
	var said []string
	for _, v := range result.Verifiers {
		if v.Status != transcripts.Pass {
			said = append(said, fmt.Sprintf("%s (%s): %s", v.Name, v.Status, strings.Join(v.Reasons, "; ")))
		}
	}
	return strings.Join(said, "; ")
}

package sessions

import (
	"slices"

	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The working memory is bounded so that it fits a small model's prompt.
const (
	memoryQuestions = 5
	memoryEvidence  = 12
)

// WorkingMemory is the gist of an investigation so far.
type WorkingMemory struct {
	// Hypothesis is the leading answer, once a step has given one.
	Hypothesis    *artifacts.Verdict   `json:"hypothesis,omitempty"`
	OpenQuestions []string             `json:"open_questions,omitempty"`
	KeyEvidence   []artifacts.Evidence `json:"key_evidence,omitempty"`
}

// Memory derives the working memory from the verified artifacts that are not
// stale. The key evidence is what the hypothesis cites, then the gravest findings.
func (c *SessionArtifactContext) Memory() WorkingMemory {
	var report artifacts.Report
	for _, artifact := range c.Artifacts() {
		if !artifact.Stale {
			report = report.Merge(artifact.Report)
		}
	}
	memory := WorkingMemory{
		Hypothesis:    report.Verdict,
		OpenQuestions: report.Questions[:min(len(report.Questions), memoryQuestions)],
	}
	slices.SortStableFunc(report.Findings, func(a, b artifacts.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	walk.Each([]any{report.Verdict, report.Findings}, func(id artifacts.EvidenceID) {
		if evidence := c.evidence[id]; len(memory.KeyEvidence) < memoryEvidence && !slices.Contains(memory.KeyEvidence, evidence) {
			memory.KeyEvidence = append(memory.KeyEvidence, evidence)
		}
	})
	return memory
}

// Branch lists the choice of each step that made one, in the steps' order.
func (c *SessionArtifactContext) Branch() []string {
	var choices []string
	for _, artifact := range c.Artifacts() {
		if artifact.Report.Choice != "" {
			choices = append(choices, artifact.Report.Choice)
		}
	}
	return choices
}

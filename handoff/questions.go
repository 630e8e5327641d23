package handoff

import (
	"fmt"
	"slices"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Question is one that was put to the finished case, with its answer.
type Question struct {
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	Text string    `json:"text"`
	// Answer is what the case knows. Narrative is a model's answer, if there is a model.
	Answer    []artifacts.Claim    `json:"answer"`
	Narrative *artifacts.Narrative `json:"narrative,omitempty"`
	// Unanswered says what the case could not tell, and what to add.
	Unanswered []string `json:"unanswered,omitempty"`
}

func questions(state *sessions.SessionArtifactContext) (all []Question) {
	for _, asked := range state.Questions {
		q := Question{Time: asked.Time, By: asked.By, Text: asked.Text, Answer: []artifacts.Claim{}}
		switch r := asked.Answer; {
		case r != nil:
			q.Answer, q.Narrative, q.Unanswered = append(q.Answer, r.Background...), r.Narrative, slices.Clone(r.Questions)
			for _, failed := range r.Checks(artifacts.Failed, artifacts.Skipped) {
				q.Unanswered = append(q.Unanswered, fmt.Sprintf("The %s did not help: %s", failed.Name, failed.Reason))
			}
		case asked.Failure != nil:
			q.Unanswered = []string{"It could not be answered: " + asked.Failure.Message}
		default:
			q.Unanswered = []string{"It has not been answered yet."}
		}
		all = append(all, q)
	}
	return all
}

func (h Handoff) questions() (lines []line) {
	for _, q := range h.Questions {
		lines = append(append(lines, line{label: fmt.Sprintf("%s asked, %s:", q.By, stamp(q.Time)), text: q.Text}), q.lines()...)
	}
	return lines
}

func (q Question) lines() (lines []line) {
	if q.Narrative != nil {
		for _, claim := range q.Narrative.Claims {
			lines = append(lines, line{mark: "-", label: "The model says:", text: claim.Text, cites: claim.Evidence})
		}
	}
	return slices.Concat(lines, claims(q.Answer), items(q.Unanswered))
}

// Answer is the latest question of a case, with the evidence that its answer cites.
type Answer struct {
	Session string `json:"session"`
	Question
	Evidence []Evidence `json:"evidence"`
}

// Answer returns the latest question's. The case must have one.
func (h Handoff) Answer() Answer {
	a := Answer{Session: h.Session, Question: h.Questions[len(h.Questions)-1], Evidence: []Evidence{}}
	var cited []artifacts.EvidenceID
	for _, l := range a.lines() {
		cited = append(cited, l.cites...)
	}
	for _, e := range h.Evidence {
		if slices.Contains(cited, e.ID) {
			a.Evidence = append(a.Evidence, e)
		}
	}
	return a
}

// AnswerText sets the latest answer alone, for a terminal.
func (h Handoff) AnswerText() []byte {
	a, safe := h.Answer(), h.defanger()
	h.Evidence = a.Evidence
	o := outline{title: safe(a.Text), subtitle: fmt.Sprintf("%s %s", h.Kind, h.Session), sections: []section{{heading: "Answer", lines: a.lines()}}}
	if len(a.Evidence) > 0 {
		o.sections = append(o.sections, section{heading: "Evidence", lines: h.evidence()})
	}
	for _, s := range o.sections {
		s.rewrite(safe)
	}
	return o.plain()
}

package sessions

import (
	"errors"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// A Question was put to a finished case. It changes nothing of the case's verdict or proposal.
type Question struct {
	transcripts.QuestionAsked
	Time time.Time
	// Answer is the report of the step that answered it. If that failed, Failure says why.
	Answer  *artifacts.Report
	Failure *transcripts.Failure
}

// Asking returns the question that keeps a finished case incomplete, or nil.
func (c *SessionArtifactContext) Asking() *Question {
	if !c.asking {
		return nil
	}
	return &c.Questions[len(c.Questions)-1]
}

// Concluded reports whether the case's own steps have all passed. It may be answering a question.
func (c *SessionArtifactContext) Concluded() bool { return c.Status == Complete || c.asking }

func (c *SessionArtifactContext) ask(event transcripts.Event, asked transcripts.QuestionAsked) error {
	if c.Status != Complete {
		return errors.New("it puts a question to a case that has not finished")
	}
	c.Questions = append(c.Questions, Question{QuestionAsked: asked, Time: event.Time})
	c.usual = c.Start.Settings
	c.restrict(asked.Offline, asked.NoThirdParty)
	c.asking, c.Status, c.Step = true, Incomplete, transcripts.AnswerStep
	return nil
}

// endQuestion leaves the case as it was before the question, whether or not that was answered.
func (c *SessionArtifactContext) endQuestion(failure *transcripts.Failure) {
	c.Asking().Failure = failure
	c.forgetStep()
	c.asking, c.Status, c.Step, c.Start.Settings = false, Complete, "", c.usual
}

package sessions

import (
	"errors"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Closure is a case's outcome, with the verdict that it judges. If the case goes
// on afterwards, its own verdict may come to differ from that one.
type Closure struct {
	transcripts.CaseClosed
	Time       time.Time `json:"time"`
	Label      string    `json:"label"`
	Confidence float64   `json:"confidence"`
	Abstained  bool      `json:"abstained,omitempty"`
	// Triggers are those of the findings behind that verdict.
	Triggers []artifacts.Trigger `json:"-"`
}

func (c *SessionArtifactContext) close(event transcripts.Event, closed transcripts.CaseClosed) error {
	report := c.Report()
	verdict := report.Verdict
	if c.Status != Complete || verdict == nil {
		return errors.New("it closes a case that has no final verdict")
	}
	c.Closure = &Closure{
		CaseClosed: closed, Time: event.Time,
		Label: verdict.Label, Confidence: verdict.Confidence, Abstained: verdict.Abstained, Triggers: report.Triggers(),
	}
	return nil
}

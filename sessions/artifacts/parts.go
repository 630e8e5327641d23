package artifacts

// Hop is one service on the way from an incident's cause to its symptom.
type Hop struct {
	Service string `json:"service"`
	// Claim is what it showed, or else how it is tied to the hop before.
	Claim
}

// Survey is what was gathered from public sources, and how.
type Survey struct {
	// Authority is the operator's statement, word for word.
	Authority string `json:"operator_authority" jsonschema:"minLength=1"`
	// Briefing has one sentence to a claim.
	Briefing []Claim `json:"briefing,omitempty"`
	// Trace lists the questions in the order in which they were planned.
	Trace        []Move       `json:"trace,omitempty"`
	FinishReason FinishReason `json:"finish_reason,omitempty"`
	// Table lists all the evidence, cited by a claim or not.
	Table []EvidenceID `json:"table,omitempty"`
}

// Answered counts the sources that gave a whole answer to every question, and
// those that were asked. One that was skipped is neither.
func (s Survey) Answered() (answered, asked int) {
	failed := map[string]bool{}
	for _, move := range s.Trace {
		if move.State != Skipped {
			failed[move.Tool] = failed[move.Tool] || move.State == Failed
		}
	}
	for _, fault := range failed {
		if !fault {
			answered++
		}
	}
	return answered, len(failed)
}

// Move is one question that was put to a source.
type Move struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
	// ChosenBy is "policy" or "model".
	ChosenBy string     `json:"chosen_by" jsonschema:"enum=policy,enum=model"`
	State    CheckState `json:"state" jsonschema:"enum=found,enum=clean,enum=failed,enum=skipped"`
	Rows     int        `json:"rows"`
}

// Item is one entry of a batch, and how it ended.
type Item struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256,omitempty"`
	// Session is empty if it was not investigated, and Label is then "error" or
	// "skipped". Identical items share a session.
	Session    string  `json:"session,omitempty"`
	Label      string  `json:"label,omitempty"`
	Confidence float64 `json:"confidence"`
	Error      string  `json:"error,omitempty"`
	// IOCs are those of its verdict.
	IOCs []Indicator `json:"iocs,omitempty"`
}

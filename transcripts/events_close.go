package transcripts

// Outcome is what really happened in a case, as a person judged it.
type Outcome string

// The outcomes.
const (
	Confirmed     Outcome = "confirmed"      // the verdict was right, whatever it was
	FalsePositive Outcome = "false-positive" // it raised an alarm, and nothing was wrong
	Missed        Outcome = "missed"         // something was wrong, and it did not say so
	WrongCause    Outcome = "wrong-cause"    // something was wrong, but not what it said
	Undetermined  Outcome = "undetermined"   // nobody found out
)

// Outcomes lists the outcomes by name.
func Outcomes() []string {
	return []string{string(Confirmed), string(FalsePositive), string(Missed), string(WrongCause), string(Undetermined)}
}

// CaseClosed is a person's word on a finished session's verdict. A later one corrects it.
type CaseClosed struct {
	Outcome Outcome `json:"outcome" jsonschema:"enum=confirmed,enum=false-positive,enum=missed,enum=wrong-cause,enum=undetermined"`
	// Cause names what was really behind it, such as a service.
	Cause string `json:"cause,omitempty"`
	By    string `json:"by"`
}

func (CaseClosed) eventType() string { return "case_closed" }

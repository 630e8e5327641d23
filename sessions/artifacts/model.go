package artifacts

// Narrative is prose that a model wrote. Each claim in it has been checked
// against the evidence that it cites; its reasoning has not.
type Narrative struct {
	// Model names its author, as provider/model.
	Model  string  `json:"model"`
	Claims []Claim `json:"claims,omitempty"`
	// Dropped counts the claims that failed the check twice.
	Dropped int `json:"dropped"`
	// Rating is the model's own label, where it is higher than the verdict's. It is
	// an opinion, and changes neither the verdict nor the exit code.
	Rating string `json:"rating,omitempty"`
}

// ModelUse is what models have cost an investigation so far.
type ModelUse struct {
	// Model is the last one that answered.
	Model        string `json:"model,omitempty"`
	Calls        int    `json:"calls"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"output_tokens"`
	LatencyMS    int64  `json:"latency_ms"`
	// FinishReason says why the loop of pivots ended.
	FinishReason FinishReason `json:"finish_reason,omitempty"`
	// GivenUp says, for the first model and then the second, why it is asked no more.
	GivenUp []Check `json:"given_up,omitempty"`
}

// FinishReason says why a model's loop, or a collection, ended.
type FinishReason string

// The finish reasons.
const (
	AgentStopped     FinishReason = "agent_stopped"
	CoveredAllTools  FinishReason = "covered_all_tools"
	BudgetExhausted  FinishReason = "budget_exhausted"
	RetriesExhausted FinishReason = "retries_exhausted" // too many refused, malformed or repeated calls
	ModelFailed      FinishReason = "model_failed"
)

package runtime

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/transcripts"
)

// ordering is a model's reply when it plans.
type ordering struct {
	Thought string   `json:"thought"`
	Order   []string `json:"order"`
}

// Plan lets the model put tools in the order in which their answers matter, and
// records why. It returns all of them whatever the model says: one that it leaves
// out keeps its place after the others.
func (a *Advisor) Plan(tools ...string) []string {
	if !a.Available() || len(tools) == 0 {
		return tools
	}
	task := []string{"You plan an investigation. Say how you would go about it, and order these tools from the most telling to the least:"}
	for _, tool := range a.scope.attempt.investigation.Tools {
		if slices.Contains(tools, tool.Name) {
			task = append(task, fmt.Sprintf("- %s: %s", tool.Name, tool.Description))
		}
	}
	plan, ok := consult[ordering](a, 1, prompt{
		System: a.system(strings.Join(task, "\n")), User: message(a.brief(nil, nil, nil)), SchemaName: orderingSchema,
		Schema: object(property{"thought", json.RawMessage(`{"type":"string"}`)}, property{"order", list(enum(tools), len(tools))}),
	})
	if !ok {
		return tools
	}
	a.tell(1, transcripts.Thought, "%s", plan.Thought)
	var ordered []string
	for _, tool := range append(plan.Order, tools...) {
		if slices.Contains(tools, tool) && !slices.Contains(ordered, tool) {
			ordered = append(ordered, tool)
		}
	}
	return ordered
}

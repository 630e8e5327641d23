package llmtest_test

import (
	"fmt"

	"github.com/casebook/casebook/internal/dev/llmtest"
)

// A test passes such a script to New, and the server's Config to llm.New.
func ExampleReplies() {
	script := llmtest.Replies(llmtest.Answer{Status: 429}, llmtest.Answer{Content: `{"risk":"low"}`})
	for turn := range 3 {
		a := script(llmtest.Prompt{Turn: turn})
		fmt.Printf("%d %#q\n", a.Status, a.Content)
	}
	// Output:
	// 429 ``
	// 0 `{"risk":"low"}`
	// 0 `{"risk":"low"}`
}

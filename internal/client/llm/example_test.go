package llm_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/casebook/casebook/internal/client/llm"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"<think>Many tries.</think> {\"risk\": \"high\"}"}}]}`)
	}))
	defer server.Close()

	client := llm.New(llm.Config{Provider: "llama.cpp", Model: "any", BaseURL: server.URL}, func(string) string { return "" })
	reply, err := client.Complete(context.Background(), llm.Request{
		System: "You rate alerts.",
		User:   "60 failed logins from 203.0.113.9, then one success.",
		Schema: json.RawMessage(`{"type":"object","properties":{"risk":{"enum":["low","high"]}},"required":["risk"]}`),
	})
	fmt.Println(string(reply.JSON), err)
	// Output: {"risk":"high"} <nil>
}

//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casebook/casebook/handoff"
)

func TestOfficialMCPClientDrivesAnInvestigation(t *testing.T) {
	b := newBench(t)
	cmd := b.command("mcp", "--offline")
	cmd.Dir = b.incident[3]
	agent, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	b.check(err)
	defer agent.Close()
	call := func(tool, args string, fails bool) (prose, structured string) {
		t.Helper()
		result, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
		b.check(err)
		encoded, err := json.Marshal(result.StructuredContent)
		b.check(err)
		if prose = result.Content[0].(*mcp.TextContent).Text; result.IsError != fails {
			t.Fatalf("%s: %s", tool, prose)
		}
		return prose, string(encoded)
	}

	offered, err := agent.ListTools(t.Context(), nil)
	b.check(err)
	var names []string
	for _, tool := range offered.Tools {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != "add_evidence ask get_evidence get_handoff investigate_alert investigate_file investigate_incident investigate_osint resume search" {
		t.Errorf("it offers: %s", got)
	}

	prose, structured := call("investigate_incident", `{"payload":"title: Slow\nstarted_at: 2026-03-09T14:08:00Z","service":"checkout","evidence":["."]}`, false)
	var h handoff.Handoff
	if b.check(json.Unmarshal([]byte(structured), &h)); h.Verdict.Label != "deployment_regression" || prose != string(b.run("handoff", h.Session)) {
		t.Errorf("got %s", prose)
	}
	var only struct{ Report string }
	if b.check(json.Unmarshal([]byte(structured), &only)); only.Report != prose || len(structured) > len(prose)*5/4 {
		t.Errorf("a client that shows only the structured content gets %d bytes for a report of %d", len(structured), len(prose))
	}
	session := `"session":"` + h.Session + `"`
	for tool, args := range map[string]string{"search": `{"term":"payments"}`, "get_handoff": "{" + session + "}", "resume": "{" + session + "}"} {
		_, structured = call(tool, args, false)
		b.contains(structured, session)
	}
	_, structured = call("get_handoff", "{"+session+`,"json":true}`, false)
	b.check(json.Unmarshal([]byte(structured), &h))
	_, structured = call("get_evidence", "{"+session+`,"evidence":"e1"}`, false)
	b.contains(structured, h.Evidence[0].Fingerprint)
	prose, _ = call("investigate_file", `{"paths":["../page.yaml"]}`, true)
	b.contains(prose, "not in an allowed folder")

	_, structured = call("investigate_incident", `{"payload":"title: Slow\nstarted_at: 2026-03-09T14:08:00Z","service":"checkout"}`, false)
	b.contains(structured, `"label":"insufficient_evidence"`)
	b.check(json.Unmarshal([]byte(structured), &h))
	session = `"session":"` + h.Session + `"`
	prose, _ = call("add_evidence", "{"+session+`,"paths":["../page.yaml"]}`, true)
	b.contains(prose, "not in an allowed folder")
	_, structured = call("add_evidence", "{"+session+`,"paths":["."]}`, false)
	b.contains(structured, session, `"label":"deployment_regression"`, "The verdict went from")
	prose, structured = call("ask", "{"+session+`,"question":"why not checkout?"}`, false)
	b.contains(prose, "checkout ranks 2", "EVIDENCE", "metrics.csv")
	b.contains(structured, "checkout ranks 2")
	prose, _ = call("ask", "{"+session+`,"question":" "}`, true)
	b.contains(prose, "cannot be asked")
	b.run("replay", h.Session)
}

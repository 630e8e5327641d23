//go:build unix

package main

import (
	"bufio"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/standin"
)

// Temporal's SDK imports testify, and so httptest, of which the linker keeps only
// the initialiser. Nothing of ours may import it.
func TestNoTestDoubleIsLinkedIn(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}}: {{join .Imports " "}}`, ".").Output()
	if err != nil || !strings.Contains(string(linked), "casebook/runtime: ") {
		t.Fatalf("go list: %v", err)
	}
	double := regexp.MustCompile(`(?m)^(github.com/casebook/\S+):.* (\S+/internal/dev/\S+|net/http/httptest|testing)( |$)`)
	for _, found := range double.FindAllStringSubmatch(string(linked), -1) {
		t.Errorf("%s is in the binary, and imports %s", found[1], found[2])
	}
}

func TestAKilledDemoEndsTheSameAndAsksNoService(t *testing.T) {
	b := newBench(t)
	const demo = "careless-domain"
	services, err := standin.Start(standin.Demo())
	b.check(err)
	defer services.Close()
	env := []string{"CASEBOOK_RESOLVER=" + services.Resolver()}
	for name, value := range services.Env() {
		if strings.HasPrefix(name, "CASEBOOK_") {
			env = append(env, name+"="+value)
		}
	}
	killed := func() string {
		cmd := b.command("demo", demo, "--until-killed")
		stdout, err := cmd.StdoutPipe()
		b.check(err)
		_, err = cmd.StdinPipe()
		b.check(err)
		b.check(cmd.Start())
		id, err := bufio.NewReader(stdout).ReadString('\n')
		_, _ = cmd.Process.Kill(), cmd.Wait()
		b.check(err)
		return strings.TrimSpace(id)
	}

	resumed := b.handoff(b.exits(0, env, "resume", killed(), "--json"))
	interrupted := killed()
	s := b.serve(env...)
	whole := s.ended(s.start(`{"demo":"` + demo + `"}`))
	for _, h := range []handoff.Handoff{resumed, s.ended(interrupted)} {
		if h.Verdict.Label != "high" || h.Verdict.Summary != whole.Verdict.Summary || len(h.Findings) != len(whole.Findings) || len(h.Sent) > 0 {
			t.Errorf("it ended with %+v, having sent %v; unbroken, with %+v", h.Verdict, h.Sent, whole.Verdict)
		}
	}
	if asked := services.Requests(); len(asked) > 0 {
		t.Errorf("the services were asked %v", asked)
	}
}

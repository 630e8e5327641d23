package osint_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/llmtest"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

func TestTheBudgetIsKeptAndWhatItCutIsNamed(t *testing.T) {
	for _, test := range []struct {
		budget  int
		noToken bool
		want    string
	}{
		{1, false, "1 budget_exhausted 0"}, {6, false, "6 budget_exhausted 7"}, {10, false, "10 budget_exhausted 0"},
		{11, false, "11 covered_all_tools 0"}, {10, true, "10 covered_all_tools 0"},
	} {
		t.Run(test.want, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, standin.Demo())
			if b.options.Budget = test.budget; test.noToken {
				delete(b.env, "GITHUB_TOKEN")
			}
			h := b.survey()
			asked := slices.DeleteFunc(h.Trace, func(m artifacts.Move) bool { return m.State == artifacts.Skipped })
			b.want(fmt.Sprint(len(asked), " ", h.FinishReason, " ", fact(h, "hosts_unchecked")), test.want)
			b.want(strings.Contains(fmt.Sprint(h.Coverage), "raise --budget"), fmt.Sprint(h.FinishReason == artifacts.BudgetExhausted))
		})
	}
}

func TestASourceThatFailedIsNotCovered(t *testing.T) {
	for _, test := range []struct{ sources, failed, label string }{
		{"wayback", "wayback", "low"},
		{"internetdb", "internetdb", "low"},
		{"dns", "dns_records, resolve_hosts", "inconclusive"},
		{"registration passive_dns wayback github internetdb", "registration, passive_dns, wayback, github_search, internetdb", "inconclusive"},
	} {
		t.Run(test.sources, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, certified(tidy(), "app"))
			for source := range strings.FieldsSeq(test.sources) {
				b.sources.Fail(source, standin.RateLimited)
			}
			h := b.survey()
			b.want(gaps(h, artifacts.Failed), test.failed)
			b.want(outline(h), test.label+":")
			b.want(h.FinishReason, "agent_stopped")
		})
	}
}

func TestNothingIsSentWhereThatIsForbidden(t *testing.T) {
	for name, settings := range map[string]transcripts.Settings{"offline": {Offline: true}, "no third party": {NoThirdParty: true}, "own": {Own: []string{domain}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, standin.Demo())
			b.settings = settings
			h := b.survey()
			b.want(outline(h), "inconclusive:")
			b.want(h.Verdict.Summary, "No source could be asked about "+domain+".")
			b.want(b.sources.Requests(), "[]")
		})
	}
}

func TestGivenHostsAreOneCallAndStayInsideTheDomain(t *testing.T) {
	t.Parallel()
	b := newBench(t, certified(tidy("; more", "uat A 203.0.113.7"), "app"))
	b.options.Hosts = []string{"UAT", "https://app." + domain + "/", "not" + domain, "no name"}
	h := b.survey()
	b.want(outline(h), "low: forgotten_host")
	b.want(fact(h, "hosts_unchecked"), "2")
	b.want(len(slices.DeleteFunc(h.Trace, func(m artifacts.Move) bool { return m.Tool != "resolve_hosts" })), "1")
	b.want(strings.Contains(fmt.Sprint(b.sources.Requests()), "not"+domain), "false")
}

func TestALongListOfHostsCrowdsOutNoneThatWasFound(t *testing.T) {
	t.Parallel()
	// A wildcard keeps the guesses out of the table, and so the test quick.
	b := newBench(t, certified(tidy("; more", "* A 198.51.100.10\napp CNAME gone.cloud.example."), "app"))
	for i := range 2100 {
		b.options.Hosts = append(b.options.Hosts, fmt.Sprint("guess", i))
	}
	h := b.survey()
	b.want(outline(h), "high: dangling_cname")
	b.want(fact(h, "hosts_unchecked"), "101")
}

// advise adds a model that plans backwards, makes its moves, and then writes one
// true sentence, one that cites nothing and one with an invented address.
func (b *bench) advise(moves ...string) {
	server := llmtest.New(b, func(p llmtest.Prompt) llmtest.Answer {
		var shown struct {
			Turn  int
			Known []artifacts.Claim
		}
		_ = json.Unmarshal([]byte(p.User), &shown) // the runtime wrote it
		switch {
		case strings.Contains(string(p.Schema), `"order"`):
			return llmtest.Answer{Content: `{"thought":"a hunch","order":["wayback"]}`}
		case shown.Turn > 0:
			tool, arguments, _ := strings.Cut(append(moves, "finish {}")[shown.Turn-1], " ")
			return llmtest.Answer{Content: fmt.Sprintf(`{"thought":"a hunch","tool":%q,"arguments":%s}`, tool, arguments)}
		}
		cited := shown.Known[0].Evidence
		claims, _ := json.Marshal([]artifacts.Claim{artifacts.Cited("A record was seen.", cited...), {Text: "All is well."}, artifacts.Cited("It is at 192.0.2.99.", cited...)})
		return llmtest.Answer{Content: fmt.Sprintf(`{"claims":%s,"risk":"low"}`, claims)}
	})
	b.settings.Models = []transcripts.Model{transcripts.Model(server.Config("ollama"))}
}

func about(tool, label string) string { return fmt.Sprintf(`%s {"host":"%s.%s"}`, tool, label, domain) }

func chosen(h handoff.Handoff) (moves []string) {
	for _, move := range h.Trace {
		if move.ChosenBy == "model" {
			moves = append(moves, move.Tool+" "+move.Subject)
		}
	}
	return moves
}

func TestAModelPlansPivotsAndWritesWithinTheBudget(t *testing.T) {
	t.Parallel()
	b := newBench(t, standin.Demo())
	b.advise(`dns_records {"host":"neighbour.example"}`, about("dns_records", "db"), about("wayback", "db"))
	h := b.survey()
	b.want(outline(h), careless)
	b.want(h.Trace[0].Tool, "wayback")
	b.want(chosen(h), "[dns_records db."+domain+"]")
	b.want(h.Narrative.Claims, "[{A record was seen. [e1]}]")
	b.want(h.Narrative.Dropped, "2")
}

func TestAModelCannotMakeAHostOfAWildcard(t *testing.T) {
	t.Parallel()
	b := newBench(t, certified(tidy("; more", "* A 203.0.113.7"), "test"))
	b.advise(about("dns_records", "test"))
	h := b.survey()
	b.want(outline(h), "low:")
	b.want(chosen(h), "[]")
}

func TestAModelsQuestionThatFailedIsReportedOnce(t *testing.T) {
	t.Parallel()
	b := newBench(t, certified(tidy(), "app"))
	b.sources.Fail("wayback", standin.RateLimited)
	b.advise(about("wayback", "app"))
	b.want(gaps(b.survey(), artifacts.Failed), "wayback, model: wayback")
}

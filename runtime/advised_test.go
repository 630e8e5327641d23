package runtime_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/llmtest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// neighbours are the hosts that a model may ask about.
var neighbours = strings.Fields("b c d e f g h")

// advise is a step that lets a model ping a neighbour, and tell the story of a verdict.
func advise(label string) runtime.Step {
	return judge(func(s *runtime.Scope) artifacts.Report {
		story := runtime.Story{Scale: []string{"low", "inconclusive", "medium", "high"}, Names: []string{"ledger"}}
		for _, f := range runtime.Artifact[looked](s).Report.Findings {
			story.Known = append(story.Known, artifacts.Cited(f.Summary, f.Evidence...))
		}
		story.Verdict = artifacts.Verdict{Label: label, Confidence: 0.8, Summary: "Hosts are up.", Evidence: artifacts.Support(story.Known...)}
		model := s.Advisor()
		story.Learned = model.Explore(story.Known, runtime.Offer(ping.Name, "whether a host is up.", func(s *runtime.Scope, h host) ([]artifacts.Claim, error) {
			if !slices.Contains(neighbours, h.Name) {
				return nil, errors.New("the case names no such host")
			}
			answer, err := ping.Call(s, h)
			return []artifacts.Claim{artifacts.Cited(answer.Text, answer.Evidence)}, err
		}))
		verdict := model.Narrate(story)
		return artifacts.Report{Verdict: &verdict}.Merge(model.Report())
	})
}

// shown is a prompt as a scripted model reads it.
type shown struct {
	Turn     int // zero when it is asked to write
	Known    []artifacts.Claim
	Evidence []struct{ ID artifacts.EvidenceID }
	Turns    []struct{ Action, Status, Observation string } `json:"your_turns"`
	Rejected []struct{ Reasons []string }
}

func read(p llmtest.Prompt) (s shown) {
	_ = json.NewDecoder(strings.NewReader(p.User)).Decode(&s) // a reminder may follow
	return s
}

// script is a model that makes its moves in turn and then finishes. Asked to write,
// it gives its draft or its repair, in which $N is the id of the Nth evidence shown.
type script struct {
	moves         []string
	draft, repair string
}

func (m script) answer(p llmtest.Prompt) llmtest.Answer {
	s, content := read(p), m.draft
	switch {
	case s.Turn > len(m.moves):
		content = move("finish", `{}`)
	case s.Turn > 0:
		content = m.moves[s.Turn-1]
	case len(s.Rejected) > 0 && m.repair != "":
		content = m.repair
	case content == "":
		content = claims("low", "a is up.")
	}
	for i, e := range s.Evidence {
		content = strings.ReplaceAll(content, fmt.Sprint("$", i+1), string(e.ID))
	}
	return llmtest.Answer{Content: content, InputTokens: 100, OutputTokens: 10}
}

func move(tool, arguments string) string {
	return fmt.Sprintf(`{"thought":"a hunch","tool":%q,"arguments":%s}`, tool, arguments)
}

func pings(names ...string) (moves []string) {
	for _, name := range names {
		moves = append(moves, move("ping", fmt.Sprintf(`{"name":%q}`, name)))
	}
	return moves
}

// claims is a draft whose claims all cite the first evidence.
func claims(risk string, texts ...string) string {
	for i, text := range texts {
		texts[i] = fmt.Sprintf(`{"text":%q,"evidence":["$1"]}`, text)
	}
	return fmt.Sprintf(`{"claims":[%s],"risk":%q}`, strings.Join(texts, ","), risk)
}

// advised returns a bed whose checks give medium, and its model.
func advised(t *testing.T, answer func(llmtest.Prompt) llmtest.Answer) (*bed, *llmtest.Server) {
	t.Parallel()
	b := newBed(t, look(ping), advise("medium"))
	return b, b.addModel("ollama", answer)
}

func (b *bed) addModel(provider string, answer func(llmtest.Prompt) llmtest.Answer) *llmtest.Server {
	server := llmtest.New(b.t, answer)
	b.settings.Models = append(b.settings.Models, transcripts.Model(server.Config(provider)))
	return server
}

// told returns the text of each model_step in a phase.
func (b *bed) told(phase transcripts.Phase) (texts []string) {
	for _, step := range eventsOf[transcripts.ModelStep](b) {
		if step.Phase == phase {
			texts = append(texts, step.Text)
		}
	}
	return texts
}

func (b *bed) denials() (rules []string) {
	for _, d := range eventsOf[transcripts.PermissionDecision](b) {
		if d.Decision == transcripts.Deny {
			rules = append(rules, d.Tool+":"+d.Rule)
		}
	}
	return rules
}

func wantPrinted(t testing.TB, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func wantModelCheck(t testing.TB, r artifacts.Report, state artifacts.CheckState, reason string) {
	t.Helper()
	if len(r.Coverage) != 1 || r.Coverage[0].State != state || !strings.Contains(r.Coverage[0].Reason, reason) {
		t.Errorf("the coverage is %v, want the model %s with %q", r.Coverage, state, reason)
	}
}

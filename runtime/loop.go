package runtime

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

const (
	// finishTool is how a model says that it has seen enough.
	finishTool = "finish"
	// loopRetries is how many refused, malformed or repeated calls a loop forgives.
	loopRetries = 2
	// recentTurns is how many turns a prompt repeats in full.
	recentTurns = 4
)

// DefaultBudget bounds a model's loop where the settings do not.
func DefaultBudget() transcripts.Budget {
	return transcripts.Budget{Steps: 8, ToolCalls: 10, Tokens: 50_000, Time: 10 * time.Minute}
}

// Pivot is a tool as a model may use it.
type Pivot struct {
	tool, description string
	args              *verifiers.Schema
	follow            func(*Scope, json.RawMessage) ([]artifacts.Claim, error)
}

// Offer lets a model use a tool, if the skills allow it. P is a flat struct of
// the few things that the model chooses; follow makes the real call from them,
// and says what it showed.
//
// follow must refuse, with an error, any value that the case does not already
// hold. Otherwise a tool would echo what a model invented, and make it evidence.
func Offer[P any](tool, description string, follow func(*Scope, P) ([]artifacts.Claim, error)) Pivot {
	return Pivot{
		tool: tool, description: description, args: verifiers.SchemaOf(reflect.TypeFor[P]()),
		follow: func(s *Scope, raw json.RawMessage) ([]artifacts.Claim, error) {
			var args P
			if err := json.Unmarshal(raw, &args); err != nil {
				return nil, err
			}
			return follow(s, args)
		},
	}
}

// Explore lets the model follow pivots, a thought, an action and an observation
// at a time, until it stops or the budget is spent. It returns what the pivots
// showed. known is what the step has established, weightiest first.
func (a *Advisor) Explore(known []artifacts.Claim, pivots ...Pivot) []artifacts.Claim {
	l := loop{Advisor: a, known: known, millis: -a.scope.attempt.spent().millis, calls: -a.scope.attempt.spent().calls}
	for _, pivot := range pivots {
		if forbidding(a.scope.attempt.state, pivot.tool) == "" {
			l.pivots = append(l.pivots, pivot)
		}
	}
	if !a.Available() || len(l.pivots) == 0 {
		return nil
	}
	a.use.FinishReason = l.run()
	a.tell(l.number, transcripts.Finish, "%s", a.use.FinishReason)
	return l.learned
}

type loop struct {
	*Advisor
	pivots  []Pivot
	known   []artifacts.Claim
	learned []artifacts.Claim
	turns   []turn
	number  int // of the latest turn
	// calls and millis offset what the step had spent before the loop.
	calls  int
	millis int64
}

// move is a model's reply in the loop.
type move struct {
	Thought   string          `json:"thought"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// turn is an action and its observation, as later prompts repeat them.
type turn struct {
	Action      string `json:"action"`
	Status      status `json:"status"`
	Observation string `json:"observation,omitempty"`

	asked string // the action in full
}

// status is how a turn ended.
type status string

const (
	answered  status = "ok"
	failed    status = "failed"
	refused   status = "refused"
	malformed status = "malformed"
	repeated  status = "repeated"
)

// made reports whether the call reached its tool. Any other turn is a mistake.
func (t turn) made() bool { return t.Status == answered || t.Status == failed }

func (l *loop) run() artifacts.FinishReason {
	for mistakes := 0; mistakes <= loopRetries; {
		if l.exhausted() {
			return artifacts.BudgetExhausted
		}
		l.number++
		m, ok := consult[move](l.Advisor, l.number, l.prompt())
		if !ok {
			return artifacts.ModelFailed
		}
		l.tell(l.number, transcripts.Thought, "%s", m.Thought)
		if m.Tool == finishTool {
			return artifacts.AgentStopped
		}
		if len(m.Arguments) == 0 || string(m.Arguments) == "null" {
			m.Arguments = json.RawMessage("{}")
		}
		t := turn{asked: m.Tool + " " + string(m.Arguments)}
		t.Action = excerpt(t.asked, promptQuote)
		l.tell(l.number, transcripts.Action, "%s", t.Action)
		t.Status, t.Observation = l.act(m, t.asked)
		t.Observation = excerpt(t.Observation, 2*promptQuote)
		l.tell(l.number, transcripts.Observation, "%s: %s", t.Status, t.Observation)
		if l.turns = append(l.turns, t); !t.made() {
			mistakes++
		}
	}
	return artifacts.RetriesExhausted
}

// exhausted measures time by what calls are recorded to have taken, so that a
// resume and a replay stop at the same turn.
func (l *loop) exhausted() bool {
	set, usual, spent := l.scope.attempt.state.Start.Settings.Budget, DefaultBudget(), l.scope.attempt.spent()
	return len(l.turns) >= cmp.Or(set.Steps, usual.Steps) ||
		l.calls+spent.calls >= cmp.Or(set.ToolCalls, usual.ToolCalls) ||
		l.tokens >= cmp.Or(set.Tokens, usual.Tokens) ||
		time.Duration(l.millis+spent.millis)*time.Millisecond >= cmp.Or(set.Time, usual.Time)
}

// act carries out a move, and returns what the model is told of it.
func (l *loop) act(m move, asked string) (_ status, observation string) {
	if i := slices.IndexFunc(l.turns, func(t turn) bool { return t.asked == asked && t.made() }); i >= 0 {
		return repeated, "you asked this before, and the answer was: " + l.turns[i].Observation
	}
	refuse := func(rule, reason string) string {
		return l.scope.refuse(text.Clip(m.Tool, 60), m.Arguments, rule, excerpt(reason, promptQuote)).Error()
	}
	i := slices.IndexFunc(l.pivots, func(p Pivot) bool { return p.tool == m.Tool })
	if i < 0 {
		return refused, refuse("not-offered", "it is not among the tools offered to the model")
	}
	if err := fits(l.pivots[i].args, m.Arguments); err != nil {
		return malformed, refuse("arguments", "the arguments do not fit: "+err.Error())
	}
	claims, err := l.pivots[i].follow(l.scope, m.Arguments)
	switch {
	case err != nil && !isFailure(err):
		return refused, refuse("not-in-case", err.Error())
	case err != nil && Gap("", err).State == artifacts.Skipped:
		return refused, err.Error()
	case err != nil:
		l.calls++ // the step counts only calls that were answered
		l.noteGap(m.Tool, err)
		return failed, err.Error()
	}
	var said []string
	for _, claim := range claims {
		l.learned, said = append(l.learned, claim), append(said, claim.Text)
	}
	return answered, cmp.Or(strings.Join(said, " "), "nothing")
}

// noteGap puts a pivot that failed into the coverage, under a name that no check
// of a step has, and without the model's arguments.
func (l *loop) noteGap(tool string, err error) {
	gap := Gap("model: "+tool, err)
	if gap.Reason = text.Line(gap.Reason); !slices.Contains(l.gaps, gap) {
		l.gaps = append(l.gaps, gap)
	}
}

func (l *loop) prompt() prompt {
	task := []string{"You help to investigate a case. Its required checks have run. Choose one tool that could change or sharpen " +
		"the conclusion, or " + finishTool + " if none would. The tools:"}
	names := []string{finishTool}
	shapes := []json.RawMessage{json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`)}
	for _, p := range l.pivots {
		task = append(task, fmt.Sprintf("- %s: %s", p.tool, p.description))
		if names = append(names, p.tool); !slices.ContainsFunc(shapes, func(s json.RawMessage) bool { return string(s) == string(flat(p.args)) }) {
			shapes = append(shapes, flat(p.args))
		}
	}
	if settings := l.scope.attempt.state.Start.Settings; settings.Offline || settings.NoThirdParty {
		task = append(task, "Outside services are switched off for this case, so a tool that needs one will be refused.")
	}
	turns := slices.Clone(l.turns)
	for i := range max(len(turns)-recentTurns, 0) {
		turns[i].Observation = ""
	}
	return prompt{
		System: l.system(strings.Join(task, "\n")),
		User: message(struct {
			brief
			Turn  int    `json:"turn"`
			Turns []turn `json:"your_turns,omitempty"`
		}{l.brief(nil, l.known, l.learned), l.number, turns}),
		SchemaName: moveSchema,
		Schema: object(
			property{"thought", json.RawMessage(`{"type":"string"}`)},
			property{"tool", enum(names)},
			property{"arguments", encode(map[string][]json.RawMessage{"anyOf": shapes})},
		),
	}
}

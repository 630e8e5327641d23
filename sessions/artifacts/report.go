package artifacts

import (
	"cmp"
	"slices"
)

// Report is what a step tells the reader of the handoff. An artifact carries
// one in a field named "report"; the rest of it is for later steps alone.
type Report struct {
	// Choice names the branch that the step took, such as deployment_regression.
	Choice         string          `json:"choice,omitempty"`
	Facts          []Fact          `json:"facts,omitempty"`
	Verdict        *Verdict        `json:"verdict,omitempty"`
	Findings       []Finding       `json:"findings,omitempty"`
	Timeline       []Moment        `json:"timeline,omitempty"`
	Indicators     []Indicator     `json:"indicators,omitempty"`
	Coverage       []Check         `json:"coverage,omitempty"`
	Recommendation *Recommendation `json:"recommendation,omitempty"`
	Action         *Action         `json:"action,omitempty"`
	Narrative      *Narrative      `json:"narrative,omitempty"`
	Model          *ModelUse       `json:"model,omitempty"`
	Lines          *Lines          `json:"lines,omitempty"`
	Suppressed     []Suppressed    `json:"suppressed,omitempty"`
	// Examined says what was understood of each input. See [Report.SupportsAllClear].
	Examined []Examined `json:"examined,omitempty"`
	// Background is what else is known, and bears on no verdict.
	Background []Claim `json:"background,omitempty"`
	// Precedents say how earlier cases like this one were closed. They bear on no verdict.
	Precedents []Claim `json:"precedents,omitempty"`
	// Path leads from the cause to the symptom.
	Path []Hop `json:"path,omitempty"`
	// Stories each tell what one actor did, gravest first.
	Stories []Story `json:"stories,omitempty"`
	// Hosts sum up the findings by machine, gravest first.
	Hosts []Host `json:"hosts,omitempty"`
	// Survey is what was gathered by asking outside sources, and how.
	Survey *Survey `json:"survey,omitempty"`
	// Items are a batch's sessions.
	Items []Item `json:"items,omitempty"`
	// Children are the cases that this one opened to follow a lead.
	Children []Item `json:"children,omitempty"`
	// Assumptions are what was taken for granted, such as a time zone.
	Assumptions []string `json:"assumptions,omitempty"`
	// Questions, unless nil, replace the open questions of earlier steps.
	Questions []string `json:"open_questions,omitzero"`
}

// Fact is a labelled value that says what the case is: its service, its owner.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Recommendation is what a person should do next.
type Recommendation struct {
	Name    string   `json:"name" jsonschema:"minLength=1"`
	Summary string   `json:"summary" jsonschema:"minLength=1"`
	Risk    Severity `json:"risk" jsonschema:"enum=info,enum=low,enum=medium,enum=high,enum=critical"`
	// Steps come in the order in which to take them. They are advice, so they
	// need not cite evidence.
	Steps []Claim `json:"steps,omitempty"`
	// Commands only read, and would confirm the verdict.
	Commands []string `json:"commands,omitempty"`
}

// Action is the one thing that an investigation proposes, or its statement
// that it has nothing to propose. casebook never carries it out.
type Action struct {
	Name    string `json:"name" jsonschema:"minLength=1"`
	Summary string `json:"summary" jsonschema:"minLength=1"`
	// NeedsApproval is false for a no-action result.
	NeedsApproval bool   `json:"needs_approval"`
	Target        string `json:"target,omitempty"`
	Owner         string `json:"owner,omitempty"`
	Undo          string `json:"undo,omitempty"`
	// Command and UndoCommand are for a person to run.
	Command     string       `json:"command,omitempty"`
	UndoCommand string       `json:"undo_command,omitempty"`
	Evidence    []EvidenceID `json:"evidence,omitempty"`
}

// Merge lays a later step's report over r. Lists grow; a fact or check of the
// same name, and anything of which there is only one, is replaced.
func (r Report) Merge(later Report) Report {
	r.Choice = cmp.Or(later.Choice, r.Choice)
	r.Verdict = cmp.Or(later.Verdict, r.Verdict)
	r.Recommendation = cmp.Or(later.Recommendation, r.Recommendation)
	r.Action = cmp.Or(later.Action, r.Action)
	r.Narrative = cmp.Or(later.Narrative, r.Narrative)
	r.Model = cmp.Or(later.Model, r.Model)
	r.Survey = cmp.Or(later.Survey, r.Survey)
	r.Path = slices.Concat(r.Path, later.Path)
	r.Stories = slices.Concat(r.Stories, later.Stories)
	r.Hosts = slices.Concat(r.Hosts, later.Hosts)
	r.Items = slices.Concat(r.Items, later.Items)
	r.Children = slices.Concat(r.Children, later.Children)
	r.Lines = cmp.Or(later.Lines, r.Lines)
	r.Suppressed = slices.Concat(r.Suppressed, later.Suppressed)
	r.Background = slices.Concat(r.Background, later.Background)
	r.Precedents = slices.Concat(r.Precedents, later.Precedents)
	r.Findings = slices.Concat(r.Findings, later.Findings)
	r.Timeline = slices.Concat(r.Timeline, later.Timeline)
	r.Facts = overlay(r.Facts, later.Facts, func(f Fact) string { return f.Name })
	r.Coverage = overlay(r.Coverage, later.Coverage, func(c Check) string { return c.Name })
	r.Examined = overlay(r.Examined, later.Examined, func(e Examined) string { return e.Input })
	r.Indicators = overlay(r.Indicators, later.Indicators, func(i Indicator) Indicator { return i })
	r.Assumptions = overlay(r.Assumptions, later.Assumptions, func(a string) string { return a })
	if later.Questions != nil {
		r.Questions = later.Questions
	}
	return r
}

// Fact returns the value of the fact of that name, or "".
func (r Report) Fact(name string) string {
	if i := slices.IndexFunc(r.Facts, func(f Fact) bool { return f.Name == name }); i >= 0 {
		return r.Facts[i].Value
	}
	return ""
}

// Checks returns the coverage that ended in one of the given states.
func (r Report) Checks(states ...CheckState) []Check {
	return slices.DeleteFunc(slices.Clone(r.Coverage), func(c Check) bool { return !slices.Contains(states, c.State) })
}

// overlay replaces the items of earlier that later names again, and appends the
// rest. Items of later never replace each other.
func overlay[T any, K comparable](earlier, later []T, key func(T) K) []T {
	merged := slices.Clone(earlier)
	place := make(map[K]int, len(earlier))
	for i, item := range earlier {
		place[key(item)] = i
	}
	for _, item := range later {
		if i, ok := place[key(item)]; ok {
			merged[i] = item
			delete(place, key(item))
		} else {
			merged = append(merged, item)
		}
	}
	return merged
}

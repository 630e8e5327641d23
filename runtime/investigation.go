package runtime

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/casebook/casebook/verifiers"
)

// Investigation is one kind of case, ready to run.
type Investigation struct {
	Kind string
	// Revision counts from 1, which 0 stands for too. Raise it when the steps, a
	// schema or the reasoning change. A session from an earlier revision then runs
	// its steps again when it is resumed, and one from a later revision is refused.
	// The Input may gain optional fields, and must otherwise stay as it is.
	Revision int
	// Input is a zero value of the type that [Input] gives to its steps.
	Input any
	// Steps run in order. No two may share a name or a type of artifact.
	Steps []Step
	Tools []Binding
	// Answer, if it is set, is the step that answers [Runtime.Ask]. Its name is transcripts.AnswerStep.
	Answer Step
	// Rounds is the budget for [Scope.Again]. Less than 2 allows one round.
	Rounds int
	// Children lists the kinds that its steps may open with [Investigate]. One that has
	// Children and no Tools is a batch: see [Runtime.Dispatch].
	Children []string
	// EarnsAllClear adds a verifier to every step: no verdict may say that nothing is
	// wrong unless the report so far satisfies artifacts.Report.SupportsAllClear.
	EarnsAllClear bool
}

// Step is one stage of an investigation's reasoning.
type Step struct {
	name     string
	artifact reflect.Type
	think    func(*Scope) (any, error)
	rules    []verifiers.Rule[any]
}

// NewStep makes a step whose artifact is the struct T. A field of T that is an
// artifacts.Report with the JSON name "report" reaches the handoff.
//
// The artifact must fit T's schema, pass verifiers.Citations and pass the given
// rules. An error from think fails the step, so a call that fails should become
// coverage instead: see [Gap].
func NewStep[T any](name string, think func(*Scope) (T, error), rules ...verifiers.Rule[T]) Step {
	step := Step{name: name, artifact: reflect.TypeFor[T](), think: func(s *Scope) (any, error) { return think(s) }}
	for _, rule := range rules {
		step.rules = append(step.rules, verifiers.Rule[any]{
			Name: rule.Name, Optional: rule.Optional,
			Check: func(artifact any, evidence verifiers.Ledger) []string { return rule.Check(artifact.(T), evidence) },
		})
	}
	return step
}

// Schemas returns the schemas of the investigation's input, of each step's
// artifact, and of each tool's arguments and result, by names such as "input",
// "step.triage" and "tool.read_changes.result".
func (inv Investigation) Schemas() map[string]*verifiers.Schema {
	schemas := map[string]*verifiers.Schema{"input": verifiers.SchemaOf(reflect.TypeOf(inv.Input))}
	for _, step := range inv.Steps {
		schemas["step."+step.name] = verifiers.SchemaOf(step.artifact)
	}
	if inv.Answer.name != "" {
		schemas["step."+inv.Answer.name] = verifiers.SchemaOf(inv.Answer.artifact)
	}
	for _, tool := range inv.Tools {
		schemas["tool."+tool.Name+".args"] = tool.args
		schemas["tool."+tool.Name+".result"] = tool.result
	}
	return schemas
}

func (inv Investigation) stepNames() []string {
	names := make([]string, len(inv.Steps))
	for i, step := range inv.Steps {
		names[i] = step.name
	}
	return names
}

func (inv Investigation) step(name string) (Step, error) {
	if i := slices.Index(inv.stepNames(), name); i >= 0 {
		return inv.Steps[i], nil
	}
	if name == inv.Answer.name {
		return inv.Answer, nil
	}
	return Step{}, fmt.Errorf("this release's %s investigation has no step %q", inv.Kind, name)
}

func (inv Investigation) hasVerifier(name string) bool {
	common := name == schemaVerifier || name == citationsVerifier || name == claimsVerifier || name == allClearVerifier && inv.EarnsAllClear
	return common || slices.ContainsFunc(inv.Steps, func(step Step) bool {
		return slices.ContainsFunc(step.rules, func(rule verifiers.Rule[any]) bool { return rule.Name == name })
	})
}

// check finds the mistakes in a definition before a session is made of it.
func (inv Investigation) check() error {
	if inv.Input == nil || len(inv.Steps) == 0 {
		return fmt.Errorf("the %s investigation needs an input type and a step", inv.Kind)
	}
	for i, step := range inv.Steps {
		clashes := func(other Step) bool { return other.name == step.name || other.artifact == step.artifact }
		if step.name == "" || step.artifact.Kind() != reflect.Struct || slices.ContainsFunc(inv.Steps[:i], clashes) {
			return fmt.Errorf("step %q of the %s investigation needs a name and a struct of its own", step.name, inv.Kind)
		}
	}
	return nil
}

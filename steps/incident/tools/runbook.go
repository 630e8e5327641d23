package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/runbook"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

const maxRunbookSteps = 4

func readRunbook(ctx context.Context, call *runtime.Call, q calls.RunbookQuery) (calls.Runbook, error) {
	book, from, err := load(ctx, call, q.File, runbook.Read)
	if err != nil {
		return calls.Runbook{}, err
	}
	matches := func(s string) []string {
		s = strings.ToLower(s)
		return slices.DeleteFunc(slices.Clone(q.Words), func(word string) bool { return !strings.Contains(s, word) })
	}
	whole := []string{q.File.Name, book.Title}
	var best []runbook.Step
	bestScore := -1
	for _, section := range book.Sections {
		whole = append(whole, section.Heading, section.Text)
		// A heading says what a section is for, and a list is something to do.
		score, steps := 2*len(matches(section.Heading))+len(matches(section.Text)), section.Steps
		if len(steps) > 0 {
			score += 3 * len(q.Words)
		} else if strings.TrimSpace(section.Text) != "" {
			steps = []runbook.Step{{Text: section.Text, Line: section.Line}}
		}
		if len(steps) > 0 && score > bestScore {
			best, bestScore = steps, score
		}
	}
	found := calls.Runbook{Title: text.Clip(secrets.Mask(book.Title), 200), Matched: matches(strings.Join(whole, "\n"))}
	for _, step := range best[:min(len(best), maxRunbookSteps)] {
		if said := text.Clip(text.Line(secrets.Mask(step.Text)), 400); said != "" {
			found.Steps = append(found.Steps, artifacts.Cited(said, from.Cite("runbook_step", step.Line, said)))
		}
	}
	return found, nil
}

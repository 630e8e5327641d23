package tools

import (
	"context"
	"slices"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert"
)

// Add returns the amendment that gives an alert more logs, which are read as its first were.
func Add(ctx context.Context, to *sessions.SessionArtifactContext, paths ...string) (runtime.Amendment, error) {
	input, err := inputOf(to)
	if err != nil {
		return runtime.Amendment{}, err
	}
	added, err := inputs.Pin(ctx, paths, nil)
	if err != nil {
		return runtime.Amendment{}, err
	}
	var earlier []artifacts.File
	var pasted []alert.Source
	known := map[artifacts.File]alert.Source{}
	for _, source := range input.Sources {
		if !source.Pasted() {
			earlier, known[source.File] = append(earlier, source.File), source
		} else {
			pasted = append(pasted, source)
		}
	}
	joined, err := inputs.Join(ctx, earlier, added, func(file artifacts.File) string {
		if isSample(file.Path) {
			return ""
		}
		return alert.Kind // a line says whose it is
	})
	input.Sources, input.Gone = nil, joined.Gone
	for _, file := range joined.Files {
		source, had := known[file]
		if !had {
			source = sourceOf(file)
			pasted = slices.DeleteFunc(pasted, func(p alert.Source) bool { return !source.Sample && inputs.HasLines(ctx, file, pastedText(p)) })
		}
		input.Sources = append(input.Sources, source)
	}
	input.Sources = append(input.Sources, pasted...)
	if input.Reading.Year != 0 && len(input.Gone) == 0 {
		input.Reading.FirstMonth = firstMonth(input.Sources)
	}
	return runtime.Amendment{Reason: joined.Reason(), Input: input}, err
}

// WithRules returns an alert's input with the rules and lists of o in place of its own,
// for a fork. Each that o leaves empty stays as it was.
func WithRules(ctx context.Context, of *sessions.SessionArtifactContext, o Options) (alert.Input, error) {
	input, err := inputOf(of)
	if err != nil {
		return input, err
	}
	pinned, err := pinRuleset(ctx, o.Rules, o.Blocklists, o.Allowlists)
	if len(o.Rules) > 0 {
		input.Ruleset.Rules, input.Ruleset.SHA256 = pinned.Rules, pinned.SHA256
	}
	if len(o.Blocklists) > 0 {
		input.Ruleset.Lists.Block = pinned.Lists.Block
	}
	if len(o.Allowlists) > 0 {
		input.Ruleset.Lists.Allow = pinned.Lists.Allow
	}
	if o.Installed.Path != "" {
		input.Ruleset.Installed = o.Installed
	}
	return input, err
}

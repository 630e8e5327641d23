package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/app/fleet"
	"github.com/casebook/casebook/internal/app/server"
	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps"
	"github.com/casebook/casebook/transcripts"
)

// modelFlags choose a model. None is used unless a provider is named.
type modelFlags struct {
	first, fallback llm.Config
	budget          transcripts.Budget
}

func (m *modelFlags) add(flags *pflag.FlagSet) {
	defer under(modelHeading, flags)()
	var names []string
	for _, p := range llm.Providers() {
		names = append(names, p.Name)
	}
	flags.StringVar(&m.first.Provider, "provider", "none", "who runs the model: none, "+strings.Join(names, ", "))
	flags.StringVar(&m.first.Model, "model", "", "the model's `name`")
	flags.StringVar(&m.first.BaseURL, "model-url", "", "the provider's base `URL`, if not its usual one")
	flags.DurationVar(&m.first.Timeout, "model-timeout", 0, "the limit on one reply (default 2m hosted, else 5m)")
	flags.IntVar(&m.first.ContextTokens, "model-context", 0, "the model's context, in `tokens` (default 16384 on Ollama)")
	flags.StringVar(&m.fallback.Provider, "fallback-provider", "none", "the provider to use if the first fails")
	flags.StringVar(&m.fallback.Model, "fallback-model", "", "the fallback's model `name`")
	flags.StringVar(&m.fallback.BaseURL, "fallback-model-url", "", "the fallback's base `URL`")
	usual := runtime.DefaultBudget()
	flags.IntVar(&m.budget.Steps, "max-steps", usual.Steps, "the most turns that the model may take to follow leads")
	flags.IntVar(&m.budget.ToolCalls, "max-tool-calls", usual.ToolCalls, "the tool calls after which the model follows no more leads")
	flags.IntVar(&m.budget.Tokens, "max-tokens", usual.Tokens, "the tokens after which the model follows no more leads")
	flags.DurationVar(&m.budget.Time, "max-time", usual.Time, "the time after which the model follows no more leads")
}

// apply puts the chosen models, with their defaults, into a session's settings.
func (m *modelFlags) apply(settings *transcripts.Settings) error {
	if m.budget.Steps < 1 || m.budget.ToolCalls < 1 || m.budget.Tokens < 1 || m.budget.Time <= 0 {
		return usage(errors.New("--max-steps, --max-tool-calls, --max-tokens and --max-time must be more than zero"))
	}
	m.fallback.Timeout, m.fallback.ContextTokens = m.first.Timeout, m.first.ContextTokens
	for i, config := range []llm.Config{m.first, m.fallback} {
		if config.Provider == "" || strings.EqualFold(config.Provider, "none") {
			return nil // a fallback is no reason to use a model
		}
		if strings.EqualFold(config.Provider, "ollama") && config.BaseURL == os.Getenv("OLLAMA_HOST") {
			config.BaseURL = "" // Resolve reads it again, and names the variable if it is wrong
		}
		resolved, err := llm.Resolve(config, os.Getenv)
		if err != nil && i > 0 {
			err = fmt.Errorf("the fallback, whose flags begin with --fallback-: %w", err)
		}
		if err != nil {
			return usage(err)
		}
		settings.Models, settings.Budget = append(settings.Models, transcripts.Model(resolved)), m.budget
	}
	return nil
}

// keyVariables names every environment variable that may hold one of our keys.
func keyVariables() []string {
	return slices.Concat(llm.KeyVariables(), steps.KeyVariables(), delivery.KeyVariables(), server.KeyVariables(), []string{fleet.KeyVariable})
}

// keys returns the keys in the environment, so that they can be kept out of everything.
func keys() []string {
	// An open model server is often given a word such as "none" for its key.
	// Masking that everywhere would garble the evidence.
	const shortestModelKey = 10
	var values []string
	for _, name := range keyVariables() {
		value := strings.Trim(os.Getenv(name), " \t\r\n\"'")
		if len(value) >= shortestModelKey || value != "" && !slices.Contains(llm.KeyVariables(), name) {
			values = append(values, value)
		}
	}
	return values
}

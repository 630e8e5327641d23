package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/index"
)

// completedAmong is how many of the latest sessions a shell is offered.
const completedAmong = 500

// teachShell completes each ID in a command's usage line, and each flag that
// takes one of a few words.
func (a *app) teachShell(command *cobra.Command) {
	if usage := strings.Fields(command.Use)[1:]; len(usage) > 0 && usage[0] == "ID" {
		command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) >= len(usage) || usage[len(args)] != "ID" {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.sessionsLike(command, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
		}
	}
	command.Flags().VisitAll(func(f *pflag.Flag) {
		if c, ok := f.Value.(choice); ok {
			_ = command.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp)) // it exists, and has none
		}
	})
	for _, below := range command.Commands() {
		a.teachShell(below)
	}
}

// sessionsLike gives nothing on any fault, since a shell has no place to show one.
func (a *app) sessionsLike(command *cobra.Command, typed string) (ids []cobra.Completion) {
	if a.configure(command.Flags()) != nil {
		return nil
	}
	store, err := a.store()
	if err != nil {
		return nil
	}
	latest, _ := index.Open(store).Find(index.Query{Limit: completedAmong})
	for _, e := range latest {
		if strings.HasPrefix(e.Session, strings.ToUpper(typed)) {
			// The title is left out: it is untrusted, and completion scripts use eval.
			about := fmt.Sprintf("%s, %s, %s", word(e.Kind), word(cmp.Or(e.Label, e.Status)), e.Started.UTC().Format("2 Jan 15:04 UTC"))
			ids = append(ids, cobra.CompletionWithDesc(e.Session, about))
		}
	}
	return ids
}

// word keeps only what no shell gives a meaning to.
func word(s string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || r == '_' {
			return r
		}
		return -1
	}, text.Clip(s, 40))
}

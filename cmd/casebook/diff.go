package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/desk"
)

func (a *app) diffCommand() *cobra.Command {
	format := string(handoff.Text)
	command := &cobra.Command{
		Use:   "diff ID ID",
		Short: "Show what appeared, went and changed between two investigations",
		Long: `Compare the verdict, findings and evidence of two investigations of one kind, the
earlier first. What the later one could not look at is "not rechecked", never "went".`,
		Example: "  casebook diff 7Q3ZK 9XW2M\n  casebook diff 7Q3ZK 9XW2M --json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("give two sessions' ids, the earlier first")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			store, err := a.store()
			if err != nil {
				return err
			}
			var both [2]handoff.Handoff
			for i, short := range args {
				id, err := store.Resolve(short)
				if err == nil {
					both[i], err = desk.Handoff(store, id)
				}
				if err != nil {
					return err
				}
			}
			difference, err := handoff.Compare(both[0], both[1])
			if err != nil {
				return usage(err)
			}
			if both[1].Started.Before(both[0].Started) {
				a.say("the second began before the first, so this reads backwards in time")
			}
			if a.json || format == string(handoff.JSON) {
				return a.printJSON(difference)
			}
			_, err = a.stdout.Write(difference.Render(handoff.Format(format)))
			return err
		},
	}
	command.Flags().Var(oneOf(&format, "json", "md", "txt"), "format", "the `format`: json, md, txt")
	return command
}

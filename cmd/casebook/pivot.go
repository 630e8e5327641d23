package main

import (
	"bufio"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/steps/alert/tools"
)

func (a *app) pivotCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pivot ID VALUE",
		Short: "List every event of an address or user in an alert's logs",
		Long: `Read an alert's inputs again, and list every record that names an address, a
user, or any address in a CIDR range, whether a rule matched it or not. Records
come in time order, and times are in UTC.`,
		Example: "  casebook pivot 7Q3ZK 203.0.113.9\n  casebook pivot 7Q3ZK deploy --json",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			store, err := a.store()
			if err != nil {
				return err
			}
			id, err := store.Resolve(args[0])
			if err != nil {
				return err
			}
			state, err := store.Read(id)
			if err != nil {
				return err
			}
			buffered, found := bufio.NewWriter(a.stdout), 0
			a.stdout = buffered
			unread, err := tools.Pivot(command.Context(), state, args[1], func(e tools.Event) error {
				found++
				when := "(no time)"
				if !e.Time.IsZero() {
					when = e.Time.Format(time.DateTime)
				}
				return a.print(e, "%s %s %s", when, e.Source, indicator.Defang(e.Text))
			})
			if err := errors.Join(err, buffered.Flush()); err != nil {
				return err
			}
			a.say("%s", text.Count(found, "event"))
			for _, fault := range unread {
				a.say("not searched: %s", text.Line(fault.Error()))
			}
			if len(unread) > 0 {
				return exitCheckFailed
			}
			return nil
		},
	}
}

package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/store/index"
)

func (a *app) searchCommand() *cobra.Command {
	var q index.Query
	command := &cobra.Command{
		Use:   "search TERM...",
		Short: "Find past cases by indicator, service, hash or words",
		Long: `Find the sessions that have every term among their indicators, services, hashes,
title, verdict, findings, notes or quoted evidence, newest first. An indicator may
be defanged. A domain also finds the names under it, and a word or a hash may be
cut short.`,
		Example: "  casebook search 203.0.113.9\n  casebook search payments deploy --kind incident",
		RunE: func(_ *cobra.Command, args []string) error {
			if q.Text = strings.TrimSpace(strings.Join(args, " ")); q.Text == "" {
				return usage(errors.New("give an indicator, a service, a hash or words to search for"))
			}
			return a.printSessions(q)
		},
	}
	queryFlags(command, &q)
	return command
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/batch"
	"github.com/casebook/casebook/steps/osint/tools"
)

func (a *app) osintCommand() *cobra.Command {
	var o tools.Options
	var target, targets, hosts string
	command := &cobra.Command{
		Use:   "osint DOMAIN --authority TEXT",
		Short: "Say what the public record shows of a domain",
		Long: `Give a briefing on a domain from its registration, the DNS, certificates, passive
DNS, the Wayback Machine, public code and Shodan's InternetDB.

It is passive: it asks those services and your resolver, and never connects to the
domain's hosts, scans or logs in. They do learn which domain you asked about.
Survey only what you have a right to; --authority records that right.`,
		Example: `  casebook osint example.com --authority 'Our own domain; yearly review'
  casebook osint --targets domains.txt --authority 'Ticket SEC-42' --output-dir reports`,
		Args: func(_ *cobra.Command, args []string) error {
			given := len(args)
			for _, flag := range []string{target, targets} {
				if flag != "" {
					given++
				}
			}
			switch {
			case given != 1:
				return errors.New("give one domain, or a file of them with --targets")
			case strings.TrimSpace(o.Authority) == "":
				return errors.New("give --authority: who allows this survey, and why")
			case o.Budget < 1:
				return errors.New("--budget must be 1 or more")
			case o.Parallel < 1:
				return errors.New("--parallel must be 1 or more")
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.Authority, "authority", "", "who allows this survey, and why; the `text` is recorded word for word")
	flags.StringVar(&target, "target", "", "the `domain`, in place of the argument")
	flags.StringVar(&targets, "targets", "", "a `file` of domains, one a line")
	flags.StringVar(&hosts, "hosts", "", "a `file` of more names to resolve, one a line")
	flags.StringVar(&o.Resolver, "resolver", "", "the DNS server's `address` (default the system's)")
	flags.IntVar(&o.Budget, "budget", tools.DefaultBudget, "the most questions to ask about one domain")
	flags.IntVar(&o.Parallel, "parallel", tools.DefaultParallel, "the most --targets to survey at a time; more need workers with rate limits of their own")

	return a.investigates(command, func(_ context.Context, _ *runtime.Runtime, args []string) (request runtime.Request, err error) {
		if o.Hosts, err = readNames("--hosts", hosts, tools.MaxHosts); err != nil {
			return request, err
		}
		listed, err := readNames("--targets", targets, batch.MaxEntries)
		switch {
		case err != nil:
			return request, err
		case targets != "":
			request, err = tools.NewBatchRequest(listed, o)
		default:
			request, err = tools.NewRequest(append(args, target)[0], o)
		}
		if err != nil {
			return request, usage(err)
		}
		return request, nil
	})
}

func readNames(flag, path string, limit int) (names []string, err error) {
	if path == "" {
		return nil, nil
	}
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		names, err = inputs.Names(f, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", flag, path, inputs.Cause(err))
	}
	return names, nil
}

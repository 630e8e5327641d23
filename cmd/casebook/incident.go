package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/tools"
)

// sourceFlags say what an incident's investigation may read.
type sourceFlags struct{ tools.Options }

func (f *sourceFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.Evidence, "evidence", nil, "a `folder`, file or git repository to read; may be repeated")
	flags.StringVar(&f.Prometheus, "prometheus", "", "the `URL` of a Prometheus to query")
	flags.StringVar(&f.Loki, "loki", "", "the `URL` of a Loki to query")
	flags.StringVar(&f.Jaeger, "jaeger", "", "the `URL` of a Jaeger to query")
	flags.StringVar(&f.Matcher, "matcher", "", "`labels` that narrow every query, as in namespace=shop")
	flags.StringArrayVar(&f.Queries, "queries", nil, "a `file` of your own queries for Prometheus; may be repeated")
	flags.BoolVar(&f.Kube, "kube", false, "read the cluster with your kubectl")
	flags.StringVar(&f.Context, "context", "", "the `name` of kubectl's context (default its current one)")
	flags.StringVar(&f.Namespace, "namespace", "", "the `name` of the namespace (default the context's)")
	flags.StringVar(&f.Zone, "tz", "", "the `zone` of times that have none, such as Europe/Paris or +02:00 (default UTC)")
	flags.BoolVar(&f.DayFirst, "day-first", false, "read 03/04/2026 as the third of April")
}

// sources checks the flags. Its result makes any number of requests.
func (f *sourceFlags) sources(ctx context.Context, rt *runtime.Runtime) (tools.Sources, error) {
	sources, err := tools.NewSources(ctx, rt, f.Options)
	if err != nil {
		return sources, usage(err)
	}
	return sources, nil
}

func (a *app) incidentCommand() *cobra.Command {
	var from sourceFlags
	var title, service string
	command := &cobra.Command{
		Use:   "incident PAYLOAD",
		Short: "Find why production is broken",
		Long: `Find why production is broken, and propose one action for a person to take.

PAYLOAD is a JSON or YAML file, or - for standard input. Only title is required.
The other fields are incident_id, service, impact_summary, symptoms,
severity_hint, started_at, recent_deployment, runbook_reference and
ownership_team. It may also be a notification from Alertmanager, Grafana or
PagerDuty. With --title, no payload is needed.

Evidence is recognised by its content, gzipped or not: metrics, traces, logs,
the output of kubectl, a caller,callee topology, change records, a git
repository, and runbooks. Prometheus, Loki, Jaeger and the cluster are only read.
Credentials come from the environment, as PROMETHEUS_TOKEN and LOKI_TOKEN do.`,
		Example: `  casebook incident page.yaml --evidence ./exports --evidence ~/src/shop
  casebook incident --title 'Checkout is slow' --service checkout --prometheus http://localhost:9090
  casebook incident alert.json --kube --namespace shop`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 0 && title == "" {
				return errors.New("give one payload: a JSON or YAML file, or - for standard input; or else --title")
			}
			return nil
		},
	}
	command.Flags().StringVar(&title, "title", "", "what is wrong, in a few `words`; it replaces the payload's")
	command.Flags().StringVar(&service, "service", "", "the `name` of the service that shows the symptoms; it replaces the payload's")
	from.add(command)
	return a.investigates(command, func(ctx context.Context, rt *runtime.Runtime, args []string) (runtime.Request, error) {
		sources, err := from.sources(ctx, rt)
		if err != nil {
			return runtime.Request{}, err
		}
		page, err := a.readPage(sources, args)
		if err != nil {
			return runtime.Request{}, err
		}
		if page, err = tools.Retitle(page, title, service); err != nil {
			return runtime.Request{}, usage(err)
		}
		return sources.Request(ctx, page)
	})
}

// readPage reads the payload, if there is one.
func (a *app) readPage(sources tools.Sources, args []string) (incident.Page, error) {
	switch {
	case len(args) == 0:
		return incident.Page{}, nil
	case args[0] == "-":
		return sources.ReadPage(a.stdin)
	}
	f, err := os.Open(args[0])
	if err != nil {
		return incident.Page{}, fmt.Errorf("the payload: cannot read %s: %w", args[0], inputs.Cause(err))
	}
	defer f.Close()
	return sources.ReadPage(f)
}

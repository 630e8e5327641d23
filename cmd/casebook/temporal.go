package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/fleet"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/runtime"
)

// taskQueue is the flags that name the workers' queue.
type taskQueue struct{ fleet.Config }

func temporalFlags(command *cobra.Command) *taskQueue {
	q, flags := &taskQueue{fleet.Config{Getenv: os.Getenv}}, command.Flags()
	defer under(temporalHeading, flags)()
	flags.StringVar(&q.Address, "temporal", "", "the `host:port` of the Temporal server through which workers get their sessions")
	flags.StringVar(&q.Namespace, "temporal-namespace", "default", "its `namespace`")
	flags.StringVar(&q.Queue, "temporal-queue", "casebook", "the task `queue` of the workers that share this store")
	flags.BoolVar(&q.TLS, "temporal-tls", false, "reach it over TLS, as a key or a certificate implies")
	return q
}

func (q *taskQueue) dial(ctx context.Context, warn func(string)) (*fleet.Fleet, error) {
	switch q.Address = strings.TrimSpace(q.Address); {
	case !fleet.ValidAddress(q.Address): // not quoted, since it may hold a password
		return nil, usage(errors.New("--temporal takes a host and a port, such as localhost:7233"))
	case q.Namespace == "" || q.Queue == "":
		return nil, usage(errors.New("--temporal-namespace and --temporal-queue cannot be empty"))
	}
	q.Warn = func(message string) { warn(secrets.Without(message, keys()...)) }
	f, err := fleet.Dial(ctx, q.Config)
	if err != nil && ctx.Err() == nil {
		err = withHint(err, "check --temporal, --temporal-namespace, --temporal-tls and the TEMPORAL_ variables in docs/scaling.md")
	}
	return f, err
}

// takeOver has the workers, if there are any, run a command's sessions. Ctrl-C cancels them.
func (q *taskQueue) takeOver(ctx context.Context, a *app, rt *runtime.Runtime, offline bool) (hangUp func(), err error) {
	return q.delegate(ctx, rt, offline, (*fleet.Fleet).Run, func(message string) { a.say("%s", message) })
}

// serve has the workers, if there are any, run a server's sessions. They outlive it.
func (q *taskQueue) serve(ctx context.Context, rt *runtime.Runtime, offline bool, log *slog.Logger) (hangUp func(), err error) {
	return q.delegate(ctx, rt, offline, (*fleet.Fleet).Submit, func(message string) { log.Warn(message) })
}

type delegation func(*fleet.Fleet, context.Context, string, runtime.Resumption) error

// delegate gives the runtime its Delegate. An offline session sends nothing off
// this machine, not even its id, so it stays here unless Temporal is here too.
func (q *taskQueue) delegate(ctx context.Context, rt *runtime.Runtime, offline bool, run delegation, warn func(string)) (hangUp func(), err error) {
	if q.Address == "" {
		return func() {}, nil
	}
	elsewhere := !netscope.Loopback(strings.TrimSpace(q.Address))
	if offline && elsewhere {
		warn("--offline keeps the work on this machine, so --temporal is not used")
		return func() {}, nil
	}
	f, err := q.dial(ctx, warn)
	if err != nil {
		return nil, err
	}
	if f.Unattended {
		warn(fmt.Sprintf("no worker is polling the queue %s; sessions wait until casebook worker is started", q.Queue))
	}
	rt.Delegate = func(ctx context.Context, id string, how runtime.Resumption) error {
		if elsewhere && isOffline(rt, id) {
			return resumeHere(ctx, *rt, id, how)
		}
		return run(f, ctx, id, how)
	}
	return f.Close, nil
}

func isOffline(rt *runtime.Runtime, id string) bool {
	state, err := rt.Store.Read(id)
	return err == nil && state.Start.Settings.Offline
}

// resumeHere does a worker's part, whose events the hooks hear of from the transcript.
func resumeHere(ctx context.Context, rt runtime.Runtime, id string, how runtime.Resumption) error {
	rt.Hooks.Observe = nil
	_, err := rt.Resume(ctx, id, how)
	return err
}

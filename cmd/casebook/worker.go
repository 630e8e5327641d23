package main

import (
	"cmp"
	"errors"
	"math/big"
	goruntime "runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/fleet"
)

func (a *app) workerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "worker --temporal HOST:PORT",
		Short: "Run the sessions that serve and other commands hand to Temporal",
		Long: `Run sessions from a Temporal task queue. Every worker must see the store, and the
files under investigation, at the same paths as whoever starts the work. Each
session brings its own settings; keys come from the worker's environment.

On SIGTERM or Ctrl-C it takes no more, and after --drain hands the rest to others.`,
		Example: "  casebook worker --temporal localhost:7233 --sessions /mnt/casebook --rate-share 1/3",
		Args:    cobra.NoArgs,
	}
	var (
		w                     fleet.Worker
		offline, noThirdParty bool
	)
	queue, flags := temporalFlags(command), command.Flags()
	flags.IntVar(&w.Slots, "parallel", 0, "how many sessions run at a time (default 4 for each processor)")
	privacyFlags(flags, &offline, &noThirdParty)
	a.rulesDirFlag(flags)
	flags.Var(&a.rateShare, "rate-share", "this worker's `part` of each look-up service's rate limit, such as 1/3 (default all of it)")
	flags.DurationVar(&w.Drain, "drain", 20*time.Second, "how long sessions may go on after SIGTERM")
	flags.DurationVar(&w.Takeover, "takeover", 30*time.Second, "how long a worker may be silent before others try its sessions")

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		switch {
		case w.Slots < 0:
			return usage(errors.New("--parallel must be 1 or more"))
		case w.Drain < 0 || w.Takeover < time.Second:
			return usage(errors.New("--drain cannot be negative, and --takeover must be 1s or more"))
		}
		if w.Runtime, err = a.runtime(); err != nil {
			return err
		}
		w.Runtime.Offline, w.Runtime.NoThirdParty = offline, noThirdParty
		ctx, stop := interruptible(command.Context())
		defer stop()
		w.Slots, w.Log = cmp.Or(w.Slots, 4*goruntime.GOMAXPROCS(0)), a.logger()
		queue.Log = w.Log
		f, err := queue.dial(ctx, func(message string) { w.Log.Warn(message) })
		if err != nil {
			return err
		}
		defer f.Close()
		return f.Work(ctx, w)
	}
	return command
}

// share is a flag that takes a part of the whole, as a fraction or a decimal.
type share float64

func (s *share) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }
func (s *share) Type() string   { return "share" }

func (s *share) Set(word string) error {
	var part float64
	if exact, ok := new(big.Rat).SetString(strings.ReplaceAll(word, " ", "")); ok {
		part, _ = exact.Float64()
	}
	if part < 0.001 || part > 1 {
		return errors.New("it must be from 1/1000 to 1, such as 1/3 or 0.25")
	}
	*s = share(part)
	return nil
}

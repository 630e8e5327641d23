//go:build linux

// Command record records a set of faults on the lab, in about thirteen minutes.
//
//	go run ./internal/dev/lab/record dev|holdout FOLDER
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/casebook/casebook/internal/dev/lab"
)

func main() {
	if err := record(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

func record(args []string) error {
	sets := map[string]struct {
		cases []lab.Case
		seed  uint64
	}{"dev": {dev, 1}, "holdout": {holdout, 2}}
	if len(args) != 2 || sets[args[0]].cases == nil {
		return errors.New("usage: record dev|holdout FOLDER")
	}
	set, out := sets[args[0]], args[1]
	if old, _ := os.ReadDir(out); len(old) > 0 {
		return fmt.Errorf("%s is not empty", out)
	}
	dir, err := os.MkdirTemp("", "lab")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return lab.Record(ctx, lab.Options{Dir: dir}, set.cases, set.seed, out)
}

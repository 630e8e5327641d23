package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/app/view"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

func (a *app) demoCommand() *cobra.Command {
	var child bool
	command := &cobra.Command{
		Use:   "demo [NAME]",
		Short: "Investigate an invented case, crash part-way and resume",
		Long: `Investigate an invented case in another process, kill that process part-way,
resume by the session's id, and show that the handoff regenerates byte for byte.
It needs no keys, model or network. The cases are:

  ` + strings.Join(demos.Names(), "\n  "),
		Example:   "  casebook demo\n  casebook demo slow-dependency",
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: demos.Names(),
		RunE: func(command *cobra.Command, args []string) error {
			name := append(args, demos.Default)[0]
			rt, err := a.runtime()
			if err != nil {
				return err
			}
			if child {
				return a.runUntilKilled(command.Context(), rt, name)
			}
			return a.demo(command.Context(), rt, name)
		},
	}
	command.Flags().Bool("offline", true, "a demo never leaves this machine")
	command.Flags().BoolVar(&child, "until-killed", false, "")
	_ = command.Flags().MarkHidden("until-killed") // it fails only for a flag that does not exist
	return command
}

// demoRequest asks for a demo. The session names its recording, so that it asks no
// service wherever it is resumed.
func demoRequest(ctx context.Context, store *sessions.Store, name string) (runtime.Request, error) {
	dir, err := demos.Extract(name, filepath.Join(store.Dir(), "blobs", "demo"))
	if err != nil {
		return runtime.Request{}, err
	}
	request, _, err := evals.Load(ctx, dir)
	request.Settings.Offline, request.Settings.Recording = true, name
	return request, err
}

func (a *app) demo(ctx context.Context, rt *runtime.Runtime, name string) error {
	a.say("1. Investigating %s in a process that will be killed.", name)
	id, err := a.startAndKill(ctx, rt.Store.Dir(), name)
	if err != nil {
		return err
	}
	state, err := rt.Store.Read(id)
	if err != nil {
		return err
	}
	a.say("2. Killed it in the %s step, after %d events. Resuming by id alone.", state.Step, state.Seq)
	rt.Hooks.Observe = view.Progress(a.stderr)
	if state, err = rt.Resume(ctx, id, runtime.Resumption{}); err != nil {
		return err
	}
	h, first, err := renderJSON(state)
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stderr)
	if err := a.printHandoff(h, ending{format: string(handoff.Text)}); err != nil {
		return err
	}

	if state, err = rt.Store.Read(id); err != nil {
		return err
	}
	_, again, err := renderJSON(state)
	if err != nil {
		return err
	}
	if !bytes.Equal(first, again) {
		return errors.New("the handoff that the transcript gives is not the one that the run gave")
	}
	fmt.Fprintln(a.stderr)
	a.say("3. Regenerated the handoff from the transcript alone: identical (SHA-256 %.8x).", sha256.Sum256(again))
	a.say("See every event with: casebook show %s%s", id, a.sessionsArgument())
	return rt.Store.SaveHandoff(id, again)
}

// startAndKill runs this program again, and kills it once it has printed the id
// of a session that is part-way through a step.
func (a *app) startAndKill(ctx context.Context, store, name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	child := exec.CommandContext(ctx, self, "demo", name, "--until-killed", "--sessions", store)
	child.Stderr = a.stderr
	stdout, err := child.StdoutPipe()
	if err != nil {
		return "", err
	}
	if _, err := child.StdinPipe(); err != nil { // held open, for the child to wait on
		return "", err
	}
	if err := child.Start(); err != nil {
		return "", err
	}
	id, err := bufio.NewReader(stdout).ReadString('\n')
	_ = child.Process.Kill() // it may have ended already, which err then shows
	_ = child.Wait()         // its status is that it was killed
	if err != nil {
		return "", errors.New("the investigation ended before it could be killed")
	}
	return strings.TrimSpace(id), nil
}

// runUntilKilled stalls at the first tool result after the first checkpoint.
func (a *app) runUntilKilled(ctx context.Context, rt *runtime.Runtime, name string) error {
	request, err := demoRequest(ctx, rt.Store, name)
	if err != nil {
		return err
	}
	progress, underWay := view.Progress(a.stderr), false
	rt.Hooks.Observe = func(event transcripts.Event, data transcripts.Data) {
		progress(event, data)
		switch data.(type) {
		case transcripts.CheckpointWritten:
			underWay = true
		case transcripts.ToolResult:
			if underWay {
				fmt.Fprintln(a.stdout, event.Session)
				_, _ = io.Copy(io.Discard, a.stdin) // returns only if the parent has gone
			}
		}
	}
	_, err = rt.Start(ctx, request)
	return err
}

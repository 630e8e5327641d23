package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// status is an exit code. As an error it says that all has been told already.
type status int

const (
	exitError       status = 1
	exitUsage       status = 2
	exitCheckFailed status = 3
	exitFailOn      status = 4
	exitInterrupted status = 130
)

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// userError is an error with the next move.
type userError struct {
	error
	hint  string
	usage bool
}

func (e *userError) Unwrap() error { return e.error }

func withHint(err error, hint string) error { return &userError{error: err, hint: hint} }

func usage(err error) error { return &userError{error: err, usage: true} }

// exit reports err, and is the one place that picks an exit code.
func (a *app) exit(command *cobra.Command, err error) int {
	if told, ok := errors.AsType[status](err); ok || err == nil {
		return int(told)
	}
	code, hint := exitError, advice(err)
	if wrapped, ok := errors.AsType[*userError](err); ok && wrapped.usage {
		code, hint = exitUsage, fmt.Sprintf("see %s --help", command.CommandPath())
	} else if ok {
		hint = strings.TrimPrefix(hint+", then "+wrapped.hint, ", then ")
	}
	message := err.Error()
	if errors.Is(err, context.Canceled) {
		code, message = exitInterrupted, "interrupted"
	}
	fmt.Fprintln(a.stderr, "casebook:", text.Line(secrets.Without(message, keys()...)))
	if hint != "" {
		fmt.Fprintln(a.stderr, "hint:", text.Line(hint))
	}
	return int(code)
}

// advice is the next move for the errors that any command can meet.
func advice(err error) string {
	var unknown *sessions.NotFoundError
	var damage *transcripts.DamageError
	switch {
	case errors.As(err, &unknown) && unknown.Ambiguous:
		return "give more of the id"
	case errors.As(err, &unknown):
		return "casebook list shows the sessions in this store; --sessions names another"
	case errors.As(err, &damage):
		return "casebook never repairs a transcript: restore it from a copy, or investigate afresh"
	case errors.Is(err, sessions.ErrLocked):
		return "wait for that run to end; casebook show --follow watches it"
	case errors.Is(err, runtime.ErrActionChanged):
		return "read the handoff again, and pass the digest that it shows to --digest"
	case errors.Is(err, runtime.ErrActionExpired):
		return "investigate again or, if the proposal still holds, renew it with casebook renew"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return "free some space"
	case errors.Is(err, fs.ErrPermission):
		return "check who owns that file"
	}
	return ""
}

// each runs f on every id. With several, a fault in one is reported and the rest
// go on, and the result is the gravest.
func (a *app) each(command *cobra.Command, ids []string, f func(id string) error) error {
	if len(ids) == 0 {
		a.say("there are no sessions in this store; --sessions names another")
	}
	var worst status
	for _, id := range ids {
		code := status(a.exit(command, f(id)))
		if code == exitInterrupted {
			return code
		}
		if worst != exitError && (code == exitError || code > worst) {
			worst = code
		}
	}
	if worst == 0 {
		return nil
	}
	return worst
}

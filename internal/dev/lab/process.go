//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const patience = 90 * time.Second // for a program to start on a busy machine

// A process is a program that listens on addr and can be started again.
type process struct {
	addr string
	dir  string
	log  string
	env  []string
	args func() []string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
}

// start returns once the program accepts connections.
func (p *process) start(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	// The address must be free, or the lab would talk to some other program.
	free, err := net.Listen("tcp", p.addr)
	if err != nil {
		return err
	}
	free.Close()
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	args := p.args()
	cmd, exited := exec.Command(args[0], args[1:]...), make(chan struct{})
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, log, log
	cmd.Env = append([]string{"TZ=UTC", "GOMAXPROCS=1"}, p.env...)
	// Linux shares the CPU between sessions first. In one session, the programs
	// of a busy machine all slow down together, which looks like a fault.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // most exits here are faults, made on purpose
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		select {
		case <-exited:
			said, _ := os.ReadFile(p.log)
			return fmt.Errorf("%s exited as it started: %s", args[0], said)
		case <-ctx.Done():
			return fmt.Errorf("start %s: %w", args[0], ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", p.addr); err == nil {
			return conn.Close()
		}
	}
}

// signal returns a channel that is closed once the program has exited.
// A program that is not running ignores the signal.
func (p *process) signal(sig syscall.Signal) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cmd == nil {
		gone := make(chan struct{})
		close(gone)
		return gone
	}
	_ = p.cmd.Process.Signal(sig)
	return p.exited
}

func (p *process) stop(sig syscall.Signal) { <-p.signal(sig) }

func fixed(args ...string) func() []string { return func() []string { return args } }

// run runs a program to its end, and returns its standard output.
func run(ctx context.Context, dir string, env []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w: %s", args[0], err, exit.Stderr)
	}
	return out, err
}

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Package fleettest runs the real Temporal server on loopback.
package fleettest

import (
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/protobuf/proto"

	"github.com/casebook/casebook/internal/app/fleet"
	"github.com/casebook/casebook/internal/dev/testenv"
)

// A Server keeps its data in a file, and is killed when its test ends.
type Server struct {
	Address string
	// Client reaches the default namespace.
	Client client.Client

	tb           testing.TB
	program, dir string
	port         int
	process      *exec.Cmd
}

// New starts a server, or skips the test if the temporal program is not installed.
func New(tb testing.TB) *Server {
	s := &Server{tb: tb, program: testenv.Program(tb, "temporal"), dir: tb.TempDir()}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	s.Address, s.port = l.Addr().String(), l.Addr().(*net.TCPAddr).Port
	_ = l.Close() // only its number was wanted
	tb.Cleanup(s.Kill)
	s.Start()
	if s.Client, err = client.Dial(client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Client.Close)
	return s
}

// Config returns the way to a task queue on the server.
func (s *Server) Config(queue string) fleet.Config {
	return fleet.Config{Address: s.Address, Namespace: "default", Queue: queue, Getenv: func(string) string { return "" }, Warn: func(string) {}}
}

// Start starts the server again after Kill, and returns once it answers.
func (s *Server) Start() {
	s.tb.Helper()
	output, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		s.tb.Fatal(err)
	}
	defer output.Close()
	s.process = exec.Command(s.program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(s.port),
		"--db-filename", filepath.Join(s.dir, "temporal.db"), "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF",
		"--dynamic-config-value", "matching.numTaskqueueReadPartitions=1", "--dynamic-config-value", "matching.numTaskqueueWritePartitions=1")
	s.process.Env = []string{"HOME=" + s.dir, "TEMPORAL_VERSION_CHECK_DISABLED=true"}
	s.process.Stdout, s.process.Stderr = output, output
	if err := s.process.Start(); err != nil {
		s.tb.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		f, err := fleet.Dial(s.tb.Context(), s.Config("probe"))
		if err == nil {
			f.Close()
			return
		}
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(output.Name())
			s.tb.Fatalf("%v\n%s", err, said)
		}
	}
}

// Kill ends the server without warning.
func (s *Server) Kill() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Kill() // it may have ended already
		_ = s.process.Wait()         // its status is that it was killed
	}
}

// CPU returns the processor time of the process that Kill has ended.
func (s *Server) CPU() time.Duration {
	return s.process.ProcessState.UserTime() + s.process.ProcessState.SystemTime()
}

// History returns all that the server keeps of a session's latest workflow and,
// once that has ended, how many attempts it made.
func (s *Server) History(tb testing.TB, session string) (stored []byte, attempts int) {
	tb.Helper()
	for all := s.Client.GetWorkflowHistory(tb.Context(), "casebook-"+session, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		if err == nil {
			stored, err = proto.MarshalOptions{}.MarshalAppend(stored, event)
		}
		if err != nil {
			tb.Fatalf("the history of session %s: %v", session, err)
		}
		attempts = max(attempts, int(event.GetActivityTaskStartedEventAttributes().GetAttempt()))
	}
	return stored, attempts
}

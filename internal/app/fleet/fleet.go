// Package fleet runs sessions on many machines, through Temporal.
//
// Each session is one workflow with one activity, which resumes it from the store
// that all share. Temporal only says who works next: the transcript is the truth
// and the session's lock keeps out a second writer. So its history holds an id, a
// runtime.Resumption and fixed codes, and never text from a case or an error.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"golang.org/x/time/rate"

	"github.com/casebook/casebook/internal/client/remote"
)

// KeyVariable names the environment variable that holds Temporal's API key.
const KeyVariable = "TEMPORAL_API_KEY"

// Config says which task queue to use, and how to reach it.
type Config struct {
	// Address is a host and a port.
	Address          string
	Namespace, Queue string
	// TLS is implied by a key or a certificate.
	TLS bool
	// Getenv supplies the API key, TEMPORAL_CA_FILE, TEMPORAL_CERT_FILE and TEMPORAL_KEY_FILE.
	Getenv func(string) string
	// Warn is told of trouble that is being waited out.
	Warn func(message string)
	// Log, unless nil, gets the SDK's own warnings and errors.
	Log *slog.Logger
}

// Fleet is a connection to a task queue. It is safe for concurrent use.
type Fleet struct {
	// Unattended says that no worker had polled the queue lately when it was dialled.
	Unattended bool

	config   Config
	temporal client.Client
	runs     sync.RWMutex // read-locked by each Run
	// These keep a thousand sessions from each giving the same warning.
	outage      rate.Sometimes
	unconfirmed sync.Once
}

// Dial connects, and checks that the namespace can be used.
func Dial(ctx context.Context, c Config) (*Fleet, error) {
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.fault(err))
	}
	queue, err := temporal.DescribeTaskQueue(ctx, c.Queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		temporal.Close()
		return nil, cmp.Or(ctx.Err(), c.fault(err))
	}
	return &Fleet{
		Unattended: len(queue.GetPollers()) == 0,
		config:     c, temporal: temporal, outage: rate.Sometimes{Interval: time.Minute},
	}, nil
}

// Close waits for each Run to return, so that its cancellation is not cut off,
// and ends the connection.
func (f *Fleet) Close() {
	f.runs.Lock()
	defer f.runs.Unlock()
	f.temporal.Close()
}

// ValidAddress reports whether Dial can take an address.
func ValidAddress(address string) bool {
	host, port, err := net.SplitHostPort(address)
	return err == nil && host != "" && port != "" && strings.Trim(port, "0123456789") == "" && !strings.ContainsAny(host, "/@ ")
}

func (c Config) fault(err error) error {
	return fmt.Errorf("the Temporal server at %s: %w", c.Address, err)
}

func (c Config) options() (client.Options, error) {
	o := client.Options{HostPort: c.Address, Namespace: c.Namespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}
	if c.Log != nil {
		o.Logger = log.NewStructuredLogger(slog.New(warningsOnly{c.Log.Handler()}))
	}
	setting := func(name string) string { return strings.Trim(c.Getenv(name), " \t\r\n\"'") }
	secure, err := remote.TLS("TEMPORAL", func(suffix string) string { return setting("TEMPORAL" + suffix) })
	if err != nil {
		return o, err
	}
	key := setting(KeyVariable)
	if key != "" {
		o.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	if c.TLS || key != "" || secure.RootCAs != nil || len(secure.Certificates) > 0 {
		o.ConnectionOptions.TLS = secure
	}
	return o, nil
}

// warningsOnly drops the SDK's account of its routine.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (h warningsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warningsOnly{h.Handler.WithAttrs(attrs)}
}

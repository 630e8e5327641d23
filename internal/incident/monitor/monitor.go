// Package monitor reads metrics from [Prometheus], logs from [Loki] and traces
// from [Jaeger].
//
// It sends only GET requests, to query endpoints. Credentials come from the
// environment, as package remote describes, and are in no error. Every answer is
// bounded, and one that is partial says so. Making a client does no I/O, and
// clients are safe for concurrent use.
package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/client/remote"
)

// KeyVariables names the variables whose values must not be recorded.
var KeyVariables = slices.Concat(remote.KeyVariables("PROMETHEUS"), remote.KeyVariables("LOKI"), remote.KeyVariables("JAEGER"))

// AtOnce is how many queries a server should be given at a time.
const AtOnce = 4

const (
	patience     = time.Minute
	maxReply     = 64 << 20
	mostWarnings = 5
)

// client is what the servers have in common.
type client struct {
	name   string
	server *remote.Server
}

func newClient(name, url string, getenv func(string) string) client {
	config := remote.Config{URL: url, Setting: "--" + strings.ToLower(name), Prefix: strings.ToUpper(name), Scheme: "Bearer", Patience: patience}
	return client{name, remote.New(config, getenv)}
}

// Endpoint returns the server's URL, or "" if that is unusable.
func (c client) Endpoint() string { return c.server.Endpoint() }

// Check reports a URL or a credential that cannot work, and sends nothing. Call
// it before recording the URL, since it refuses one that holds a password.
func (c client) Check() error { return c.server.Check() }

func (c client) get(ctx context.Context, path string, query url.Values) ([]byte, error) {
	reply, err := c.server.Get(ctx, path, query, maxReply)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	if reply.Type == "text/html" {
		return nil, c.unreadable()
	}
	body, err := io.ReadAll(reply)
	if errors.Is(err, remote.ErrTooLarge) {
		err = fmt.Errorf("%w; narrow the label matcher", err)
	}
	return body, err
}

// ask decodes the data of a reply.
func (c client) ask(ctx context.Context, path string, query url.Values, data any) (warnings []string, err error) {
	body, err := c.get(ctx, path, query)
	if err != nil {
		return nil, err
	}
	reply := struct {
		Status   string
		Data     any
		Warnings []string
	}{Data: data}
	if json.Unmarshal(body, &reply) != nil || reply.Status != "success" {
		return nil, c.unreadable()
	}
	return c.quote(reply.Warnings), nil
}

func (c client) quote(warnings []string) (quoted []string) {
	for _, warning := range warnings[:min(len(warnings), mostWarnings)] {
		quoted = append(quoted, c.server.Quote(warning))
	}
	return quoted
}

func (c client) unreadable() error {
	return fmt.Errorf("the reply is not one that %s gives; check %s, and whether a proxy wants a sign-in", c.name, c.server.Setting)
}

// serviceOf returns the first of the named labels that is set. A job is often
// written as namespace/name.
func serviceOf(labels map[string]string, names []string) string {
	for _, name := range names {
		if value := labels[name]; value != "" && !strings.HasPrefix(value, "unknown_service") {
			return value[strings.LastIndexByte(value, '/')+1:]
		}
	}
	return ""
}

var errBackwards = errors.New("the range ends before it starts; check the page's time")

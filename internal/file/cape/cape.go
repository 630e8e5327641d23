// Package cape is a client of the CAPEv2 sandbox.
//
// [Client.Submit] runs a sample, so it is never retried, and its failure is
// [ErrNotSubmitted] only if it surely had no effect. After any other failure
// [Client.Find] tells whether the task exists. All other calls only read, and
// wait out a rate limit. A client is safe for concurrent use.
package cape

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/client/remote"
)

// KeyVariables names the variables whose values must not be recorded.
var KeyVariables = remote.KeyVariables("CAPE")

var (
	// ErrNotSubmitted marks a submission that surely started no task.
	ErrNotSubmitted = errors.New("the sample was not submitted")
	// ErrNotFound marks a search that the sandbox answered with no such task.
	ErrNotFound = errors.New("the sandbox has no such task")
	// ErrFailed marks a task that will never have a report.
	ErrFailed = errors.New("the task failed")
	// ErrAbsent marks a download that the sandbox did not keep or does not offer.
	ErrAbsent = errors.New("the sandbox does not offer it")
)

const maxAnswer = 16 << 20

// A Client talks to the sandbox that CAPE_URL names.
type Client struct {
	server *remote.Server
	getenv func(string) string
}

// New does no I/O. CAPE_URL may end in /apiv2 or not.
func New(getenv func(string) string) *Client {
	base := strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(getenv("CAPE_URL")), "/"), "/apiv2")
	config := remote.Config{URL: base, Setting: "CAPE_URL", Prefix: "CAPE", Scheme: "Token", Patience: 2 * time.Minute}
	return &Client{remote.New(config, getenv), func(name string) string { return strings.TrimSpace(getenv(name)) }}
}

// Missing says why there is no sandbox, or is "". A sandbox that is named but
// wrongly set up is not missing: its calls fail.
func (c *Client) Missing() string {
	if c.getenv("CAPE_URL") == "" {
		return "CAPE_URL is not set; point it at an isolated CAPEv2 sandbox"
	}
	return ""
}

// Endpoint returns the sandbox's URL, or "" if CAPE_URL is unusable.
func (c *Client) Endpoint() string { return c.server.Endpoint() }

// Polls returns how many times, and how often, to ask for a task's status.
func (c *Client) Polls() (n int, every time.Duration, err error) {
	count, interval := cmp.Or(c.getenv("CAPE_MAX_POLLS"), "180"), cmp.Or(c.getenv("CAPE_POLL_INTERVAL"), "5")
	if n, err = strconv.Atoi(count); err != nil || n < 1 {
		return 0, 0, fmt.Errorf("CAPE_MAX_POLLS is %q; give a whole number, 1 or more", count)
	}
	if every, err = time.ParseDuration(interval); err != nil {
		every, err = time.ParseDuration(interval + "s")
	}
	if err != nil || every < 0 {
		return 0, 0, fmt.Errorf("CAPE_POLL_INTERVAL is %q; give seconds, or a duration such as 500ms", interval)
	}
	return n, every, nil
}

// An envelope is how CAPE wraps an answer, and a refusal, both under HTTP 200.
type envelope struct {
	// Error is true for a refusal, and otherwise false or a list.
	Error  any
	Value  any `json:"error_value"`
	Errors []any
	Data   json.RawMessage
}

// A refusal is what CAPE said in declining a request.
type refusal string

func (r refusal) Error() string { return "the sandbox says: " + string(r) }

func (r refusal) mentions(phrase string) bool {
	return strings.Contains(strings.ToLower(string(r)), phrase)
}

var (
	errWebPage    = errors.New("the sandbox sent a web page; check CAPE_URL, and that this user may download reports")
	errUnreadable = errors.New("the reply is not in CAPEv2's form; check CAPE_URL and any proxy")
)

func (c *Client) get(ctx context.Context, path string, limit int64) (remote.Reply, error) {
	reply, err := c.server.Get(ctx, "apiv2/tasks/"+path+"/", nil, limit)
	if err == nil && reply.Type == "text/html" {
		reply.Close()
		return remote.Reply{}, errWebPage
	}
	return reply, err
}

// ask decodes the answer at path into data.
func (c *Client) ask(ctx context.Context, path string, data any) error {
	reply, err := c.get(ctx, path, maxAnswer)
	if err != nil {
		return err
	}
	return c.open(reply, data)
}

// open reads and closes an envelope.
func (c *Client) open(reply remote.Reply, data any) error {
	defer reply.Close()
	raw, err := io.ReadAll(io.LimitReader(reply, maxAnswer))
	if err != nil {
		return err
	}
	var e envelope
	if json.Unmarshal(raw, &e) != nil {
		return errUnreadable
	}
	if e.Error == true {
		said := fmt.Sprint(e.Value)
		if len(e.Errors) > 0 {
			reasons, _ := json.Marshal(e.Errors) // it was just decoded
			said += " " + string(reasons)
		}
		return refusal(c.server.Quote(said))
	}
	if json.Unmarshal(e.Data, data) != nil {
		return errUnreadable
	}
	return nil
}

package cape

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/client/remote"
)

const maxSample = 100 << 20

// A Submission is a sample to run.
type Submission struct {
	// Name decides how the sandbox opens the sample. Any folders are dropped.
	Name string
	// SHA256 is what Content must hash to, so that only the file that was
	// judged is run.
	SHA256 string
	// Tag is kept with the task, for [Client.Find].
	Tag     string
	Content io.Reader
}

// Submit starts a task. Where the sandbox starts one for each member of an
// archive, it returns the first, whose report names the rest.
func (c *Client) Submit(ctx context.Context, s Submission) (task int, err error) {
	upload, err := c.form(s)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrNotSubmitted, err)
	}
	var created struct {
		IDs []int `json:"task_ids"`
	}
	reply, err := c.server.Post(ctx, "apiv2/tasks/create/file/", upload, maxAnswer)
	if err == nil {
		err = c.open(reply, &created)
	}
	switch {
	case err == nil && len(created.IDs) > 0:
		return slices.Min(created.IDs), nil
	case hadNoEffect(err):
		return 0, fmt.Errorf("%w: %w", ErrNotSubmitted, err)
	}
	return 0, fmt.Errorf("the sandbox may have the sample: %w", cmp.Or(err, errUnreadable))
}

func hadNoEffect(err error) bool {
	if e, ok := errors.AsType[*remote.Error](err); ok {
		// Any other status may come from a proxy that gave up waiting.
		return slices.Contains([]int{
			http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
			http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
			http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge, http.StatusTooManyRequests,
		}, e.Status)
	}
	_, refused := errors.AsType[refusal](err)
	return refused || remote.Unsent(err)
}

// form holds the whole sample, because its hash must be known before a byte is
// sent, and because CAPE's web server reads no upload of unknown length.
func (c *Client) form(s Submission) (remote.Upload, error) {
	content, err := io.ReadAll(io.LimitReader(s.Content, maxSample+1))
	if err != nil {
		return remote.Upload{}, err
	}
	if len(content) > maxSample {
		return remote.Upload{}, fmt.Errorf("it is over the limit of %d MiB; submit it by hand", maxSample>>20)
	}
	if sum := sha256.Sum256(content); !strings.EqualFold(hex.EncodeToString(sum[:]), s.SHA256) {
		return remote.Upload{}, errors.New("it has changed since it was hashed; investigate it again")
	}
	dump, err := strconv.ParseBool(cmp.Or(c.getenv("CAPE_MEMORY"), "false"))
	if err != nil {
		return remote.Upload{}, errors.New("CAPE_MEMORY is neither true nor false")
	}
	var frame bytes.Buffer
	w := multipart.NewWriter(&frame)
	field := func(name, value string) {
		if value != "" {
			_ = w.WriteField(name, value) // a buffer takes every write
		}
	}
	field("custom", s.Tag)
	field("route", c.getenv("CAPE_ROUTE"))
	if dump {
		field("memory", "1")
	}
	_, _ = w.CreateFormFile("file", fileName(s.Name))
	before := frame.Len()
	_ = w.Close()
	return remote.Upload{
		Type: w.FormDataContentType(), Size: int64(frame.Len() + len(content)),
		Content: io.MultiReader(bytes.NewReader(frame.Bytes()[:before]), bytes.NewReader(content), bytes.NewReader(frame.Bytes()[before:])),
	}, nil
}

// fileName keeps the end of a name, with its extension, in letters that are
// safe in a header and in the guest.
func fileName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || strings.ContainsRune(`"<>|:*?%&;`, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	return cmp.Or(strings.TrimRight(name[max(0, len(name)-100):], ". "), "sample")
}

// A record is a task as a search lists it.
type record struct {
	ID     int
	Status string
	Tag    string `json:"custom"`
}

// recovered is the last status of a task that CAPE has started again, as a new task
// with the same tag.
const recovered = "recovered"

// ErrReplaced says that a task will have no report, and that [Client.Find] gives its successor.
var ErrReplaced = errors.New("the sandbox started it again as another task")

func failed(status string) bool { return strings.HasPrefix(status, "failed") || status == "banned" }

// Find returns the task that [Client.Submit] made with this hash and tag,
// whatever has become of it, or the one that replaced it. With no tag it returns anyone's newest task that
// has a report.
func (c *Client) Find(ctx context.Context, sha256, tag string) (int, error) {
	tasks, err := c.search(ctx, sha256)
	if err != nil {
		return 0, fmt.Errorf("search the sandbox: %w", err)
	}
	if tag == "" {
		slices.Reverse(tasks)
	}
	replaced := 0
	for _, t := range tasks {
		switch mine := tag != "" && t.Tag == tag; {
		case mine && t.Status == recovered:
			replaced = t.ID
		case mine, tag == "" && t.Status == "reported":
			return t.ID, nil
		}
	}
	if replaced != 0 {
		return replaced, nil
	}
	return 0, ErrNotFound
}

// search returns a sample's tasks, oldest first.
func (c *Client) search(ctx context.Context, digest string) ([]record, error) {
	sum, err := hex.DecodeString(digest)
	if err != nil || len(sum) != sha256.Size {
		return nil, fmt.Errorf("%.70q is not a SHA-256 hash", digest)
	}
	var tasks []record
	err = c.ask(ctx, fmt.Sprintf("search/sha256/%x", sum), &tasks)
	slices.SortFunc(tasks, func(a, b record) int { return cmp.Compare(a.ID, b.ID) })
	return tasks, err
}

// Status reports whether the task's report is ready. It fails with [ErrFailed]
// if there will be none.
func (c *Client) Status(ctx context.Context, task int) (reported bool, err error) {
	var status string
	if err := c.ask(ctx, fmt.Sprint("status/", task), &status); err != nil {
		return false, fmt.Errorf("task %d: %w", task, err)
	}
	if status == recovered {
		return false, fmt.Errorf("task %d: %w", task, ErrReplaced)
	}
	if failed(status) {
		return false, fmt.Errorf("%w: task %d ended as %s; see the sandbox's log", ErrFailed, task, c.server.Quote(status))
	}
	return status == "reported", nil
}

package cape_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/file/cape"
)

func submission(content, tag string) cape.Submission {
	return cape.Submission{Name: "a.exe", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), Tag: tag, Content: strings.NewReader(content)}
}

// with returns a client with pairs of variables changed.
func with(env map[string]string, pairs ...string) *cape.Client {
	for i := 0; i < len(pairs); i += 2 {
		env[pairs[i]] = pairs[i+1]
	}
	return cape.New(func(name string) string { return env[name] })
}

// submitted returns a client whose sandbox has task 1.
func submitted(tb testing.TB, results capetest.Results) (*cape.Client, *capetest.Server) {
	tb.Helper()
	server := capetest.New(tb, results)
	client := cape.New(server.Getenv)
	if task, err := client.Submit(tb.Context(), submission("sample", "mine")); task != 1 || err != nil {
		tb.Fatal(task, err)
	}
	return client, server
}

func TestJourney(t *testing.T) {
	server := capetest.New(t, capetest.Results{Capture: []byte("packets")})
	client := with(server.Env(), "CAPE_URL", server.URL+"/apiv2/", "CAPE_ROUTE", "inetsim", "CAPE_MEMORY", "true")
	server.DelayReport(3)
	s := submission("sample", "mine")
	s.Name = "C:\\in/in\"voice\r\n.pdf.exe"
	task, err := client.Submit(t.Context(), s)
	if want := (capetest.Task{ID: 1, Name: "in_voice__.pdf.exe", SHA256: s.SHA256, Tag: "mine", Route: "inetsim", Memory: true}); err != nil || server.Tasks()[0] != want {
		t.Fatal(server.Tasks(), err)
	}
	if _, err := client.Report(t.Context(), task, "a"); err == nil || !strings.Contains(err.Error(), "still being analyzed") {
		t.Errorf("an early report: %v", err)
	}
	if _, err := client.Capture(t.Context(), task); err == nil || errors.Is(err, cape.ErrAbsent) {
		t.Errorf("an early capture: %v", err)
	}
	server.Throttle(1)
	for _, want := range []bool{false, false, false, true} {
		if reported, err := client.Status(t.Context(), task); reported != want || err != nil {
			t.Fatal(reported, err)
		}
	}
	if got := drain(t)(client.Capture(t.Context(), task)); got != "packets" {
		t.Errorf("the capture is %q", got)
	}
	if _, err := client.Memory(t.Context(), task); !errors.Is(err, cape.ErrAbsent) {
		t.Errorf("no dump: %v", err)
	}
	if _, err := client.Status(t.Context(), 9); err == nil {
		t.Error("an unknown task has a status")
	}
}

func drain(t *testing.T) func(io.ReadCloser, error) string {
	return func(r io.ReadCloser, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		content, err := io.ReadAll(r)
		if err := errors.Join(err, r.Close()); err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
}

func TestUnansweredSubmissionIsFound(t *testing.T) {
	for name, fault := range map[string]func(*capetest.Server, context.CancelFunc){
		"lost": func(s *capetest.Server, _ context.CancelFunc) { s.LoseReply() },
		"interrupted": func(s *capetest.Server, cancel context.CancelFunc) {
			arrived, _ := s.HoldReply()
			go func() { <-arrived; cancel() }()
		},
	} {
		client, server := submitted(t, capetest.Results{})
		ctx, cancel := context.WithCancel(t.Context())
		fault(server, cancel)
		s := submission("sample", "second")
		if _, err := client.Submit(ctx, s); err == nil || errors.Is(err, cape.ErrNotSubmitted) {
			t.Errorf("%s: %v", name, err)
		}
		for tag, want := range map[string]int{"mine": 1, "second": 2, "": 2, "other": 0} {
			if task, err := client.Find(t.Context(), s.SHA256, tag); task != want || errors.Is(err, cape.ErrNotFound) != (want == 0) {
				t.Errorf("%s, tag %q: task %d, %v", name, tag, task, err)
			}
		}
		if server.Submissions() != 2 {
			t.Errorf("%s: %d submissions", name, server.Submissions())
		}
	}
}

func TestNotSubmitted(t *testing.T) {
	server := capetest.New(t, capetest.Results{})
	closed := httptest.NewServer(nil)
	closed.Close()
	changed := submission("sample", "")
	changed.Content = strings.NewReader("another")
	server.Throttle(1)
	for _, test := range []struct {
		client *cape.Client
		sample cape.Submission
		want   string
	}{
		{with(server.Env()), submission("x", ""), "throttled"},
		{with(server.Env()), submission("", ""), "empty file"},
		{with(server.Env()), changed, "changed"},
		{with(server.Env(), "CAPE_TOKEN", "wrong-token"), submission("x", ""), "CAPE_TOKEN"},
		{with(server.Env(), "CAPE_MEMORY", "perhaps"), submission("x", ""), "CAPE_MEMORY"},
		{with(server.Env(), "CAPE_URL", server.URL+"/other"), submission("x", ""), "CAPE_URL and its path"},
		{with(server.Env(), "CAPE_URL", "sandbox"), submission("x", ""), "not a URL"},
		{with(server.Env(), "CAPE_URL", closed.URL), submission("x", ""), "connection"},
	} {
		if _, err := test.client.Submit(t.Context(), test.sample); !errors.Is(err, cape.ErrNotSubmitted) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
	if server.Submissions() != 0 {
		t.Errorf("%d submissions", server.Submissions())
	}
}

// No reply that leaves room for doubt passes for an answer.
func TestDoubtfulReplies(t *testing.T) {
	for body, status := range map[string]int{"busy": 503, "gave up": 504, "crashed": 500, "see": 302, "<html>sign in": 200, "{}": 200, `{"error":[],"data":{}}`: 200} {
		var posts atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				posts.Add(1)
			} else {
				w.Header().Set("Retry-After", "3600")
			}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}))
		client, s := with(map[string]string{"CAPE_URL": server.URL}), submission("x", "mine")
		if _, err := client.Submit(t.Context(), s); err == nil || errors.Is(err, cape.ErrNotSubmitted) || posts.Load() != 1 {
			t.Errorf("%s: %d posts, %v", body, posts.Load(), err)
		}
		if _, err := client.Find(t.Context(), s.SHA256, s.Tag); err == nil || errors.Is(err, cape.ErrNotFound) {
			t.Errorf("%s: Find: %v", body, err)
		}
		if _, err := client.Report(t.Context(), 1, "a"); err == nil {
			t.Errorf("%s passed for a report", body)
		}
		server.Close()
	}
}

func TestFailedTask(t *testing.T) {
	client, _ := submitted(t, capetest.Results{Status: "failed_processing"})
	if _, err := client.Status(t.Context(), 1); !errors.Is(err, cape.ErrFailed) {
		t.Error(err)
	}
	if _, err := client.Find(t.Context(), submission("sample", "").SHA256, ""); !errors.Is(err, cape.ErrNotFound) {
		t.Errorf("a failed task was offered for its report: %v", err)
	}
}

func TestMemory(t *testing.T) {
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	member, _ := w.Create("../memory.dmp")
	fmt.Fprint(member, "PAGEDU64")
	w.Close()
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	for _, dump := range [][]byte{[]byte("PAGEDU64"), zipped.Bytes()} {
		client, _ := submitted(t, capetest.Results{Memory: dump})
		if got := drain(t)(client.Memory(t.Context(), 1)); got != "PAGEDU64" {
			t.Errorf("got %q", got)
		}
	}
	client, _ := submitted(t, capetest.Results{Memory: zipped.Bytes()[:40]})
	if _, err := client.Memory(t.Context(), 1); err == nil {
		t.Error("half a zip was opened")
	}
	if left, _ := os.ReadDir(spool); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestSettings(t *testing.T) {
	if missing := with(nil).Missing(); !strings.Contains(missing, "CAPE_URL") {
		t.Errorf("missing: %q", missing)
	}
	for settings, want := range map[[2]string]time.Duration{
		{"", ""}: 15 * time.Minute, {" 3", "0.5"}: 1500 * time.Millisecond, {"2", "1m"}: 2 * time.Minute, {"0", ""}: 0, {"many", ""}: 0, {"", "-1"}: 0, {"", "soon"}: 0,
	} {
		n, every, err := with(map[string]string{"CAPE_MAX_POLLS": settings[0], "CAPE_POLL_INTERVAL": settings[1]}).Polls()
		if time.Duration(n)*every != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %d, %s, %v", settings, n, every, err)
		}
	}
}

func TestJustPastTheLimits(t *testing.T) {
	server := capetest.New(t, capetest.Results{})
	big := cape.Submission{Name: "a.exe", Content: bytes.NewReader(make([]byte, 100<<20+1))}
	if _, err := cape.New(server.Getenv).Submit(t.Context(), big); !errors.Is(err, cape.ErrNotSubmitted) || !strings.Contains(err.Error(), "100 MiB") || server.Submissions() > 0 {
		t.Errorf("the sample: %v, after %d submissions", err, server.Submissions())
	}

	// This server states a length and sends nothing, so only a refusal before the download names the limit.
	huge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		length := int64(4<<30 + 1)
		if strings.Contains(r.URL.Path, "memory") {
			length = 64<<30 + 1
		}
		w.Header().Set("Content-Length", fmt.Sprint(length))
	}))
	defer huge.Close()
	client := with(server.Env(), "CAPE_URL", huge.URL)
	_, report := client.Report(t.Context(), 1, "a.exe")
	_, capture := client.Capture(t.Context(), 1)
	_, memory := client.Memory(t.Context(), 1)
	for err, want := range map[error]string{report: "of 4096 MiB", capture: "of 4096 MiB", memory: "of 65536 MiB"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want the limit %s", err, want)
		}
	}
}

package fetch_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
)

const key = "made" + "/up+" + "0123456789"

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()

	service := fetch.New(fetch.Options{}).Service(fetch.Config{Name: "demo", BaseURL: server.URL})
	var answer struct{ Score int }
	err := service.Do(context.Background(), fetch.Request{URL: "check/203.0.113.9"}, func(r fetch.Reply) error {
		return r.JSON(&answer)
	})
	fmt.Println(fetch.CodeOf(err))
	fmt.Println(err)
	// Output:
	// rate_limited
	// demo: the rate limit or quota is used up; try again in 1h0m0s
}

// serve returns the URL of a loopback server and its count of requests.
func serve(t *testing.T, handle http.HandlerFunc) (string, *atomic.Int32) {
	t.Helper()
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, &hits
}

func service(config fetch.Config) *fetch.Service {
	config.Name = "demo"
	return fetch.New(fetch.Options{Timeout: 2 * time.Second}).Service(config)
}

// get accepts any JSON.
func get(t *testing.T, s *fetch.Service, req fetch.Request) (reply fetch.Reply, err error) {
	err = s.Do(t.Context(), req, func(r fetch.Reply) error {
		reply = r
		return r.JSON(new(any))
	})
	return reply, err
}

func empty(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }

func status(code int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(code)
		fmt.Fprintln(w, "<html>", r.URL, key)
	}
}

func TestFailuresAreTypedBoundedAndKeyFree(t *testing.T) {
	for name, c := range map[string]struct {
		handle http.HandlerFunc
		code   fetch.Code
		hits   int32
	}{
		"401":            {status(401, ""), fetch.BadKey, 1},
		"404":            {status(404, ""), fetch.Refused, 1},
		"429":            {status(429, ""), fetch.RateLimited, 1},
		"429 for now":    {status(429, "0"), fetch.RateLimited, 3},
		"429 to a date":  {status(429, "Fri, 01 Jan 2100 00:00:00 GMT"), fetch.RateLimited, 1},
		"503":            {status(503, ""), fetch.ServerError, 3},
		"503 for a day":  {status(503, "86400"), fetch.ServerError, 1},
		"gateway's page": {status(200, ""), fetch.MalformedReply, 1},
		"hangs":          {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, fetch.Timeout, 1},
		"hangs up":       {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, fetch.Unreachable, 3},
		"redirect loop":  {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.RequestURI, http.StatusFound) }, fetch.MalformedReply, 6},
		"gzip bomb": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			defer z.Close()
			fmt.Fprint(z, strings.Repeat(" ", 1<<17))
		}, fetch.TooLarge, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base, hits := serve(t, c.handle)
			_, err := get(t, service(fetch.Config{BaseURL: base, Key: key, KeyParam: "key", MaxBytes: 1 << 16}), fetch.Request{})
			if fetch.CodeOf(err) != c.code || hits.Load() != c.hits {
				t.Fatalf("got %q (%v) after %d requests, want %q after %d", fetch.CodeOf(err), err, hits.Load(), c.code, c.hits)
			}
			if strings.Contains(err.Error(), "0123456789") || strings.Contains(err.Error(), "\n") {
				t.Errorf("unsafe message %q", err)
			}
		})
	}
}

func TestARetryCanSucceed(t *testing.T) {
	var failed atomic.Bool
	base, hits := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !failed.Swap(true) {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprintf(w, "%q", r.UserAgent())
	})
	reply, err := get(t, service(fetch.Config{BaseURL: base}), fetch.Request{})
	if err != nil || hits.Load() != 2 || !strings.HasPrefix(string(reply.Body), `"casebook/`) {
		t.Errorf("got %s, %v after %d requests", reply.Body, err, hits.Load())
	}
}

func TestLimitsStopLaterCallsUnsent(t *testing.T) {
	for name, c := range map[string]struct {
		handle http.HandlerFunc
		config fetch.Config
		hits   int32
	}{
		"ours":   {empty, fetch.Config{Every: time.Hour, Burst: 2}, 2},
		"theirs": {status(429, "3600"), fetch.Config{}, 1},
		"theirs, in its own words": {status(402, ""), fetch.Config{Throttled: func(r fetch.Reply) (time.Duration, bool) {
			return time.Hour, r.Status == 402
		}}, 1},
	} {
		base, hits := serve(t, c.handle)
		c.config.BaseURL = base
		s := service(c.config)
		var err error
		for range 4 {
			_, err = get(t, s, fetch.Request{})
		}
		if fetch.CodeOf(err) != fetch.RateLimited || hits.Load() != c.hits {
			t.Errorf("%s: got %v after %d requests, want %d", name, err, hits.Load(), c.hits)
		}
	}
}

func TestCancellingIsNoFailureOfTheService(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	base, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if err := service(fetch.Config{BaseURL: base}).Do(ctx, fetch.Request{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAKeyStaysOnItsServer(t *testing.T) {
	other, hits := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if sent := fmt.Sprint(r.Header, r.URL); strings.Contains(sent, "0123456789") {
			t.Errorf("the other server got %s", sent)
		}
		empty(w, r)
	})
	base, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if sent := fmt.Sprint(r.Header, r.URL); !strings.Contains(sent, "0123456789") {
			t.Errorf("no key in %s", sent)
		}
		http.Redirect(w, r, other+r.RequestURI, http.StatusFound)
	})
	for _, config := range []fetch.Config{{KeyHeader: "Key"}, {KeyHeader: "Authorization"}, {KeyParam: "key"}} {
		config.BaseURL, config.Key = base, key+"\n"
		if _, err := get(t, service(config), fetch.Request{}); fetch.CodeOf(err) != fetch.Refused {
			t.Errorf("a service that does not roam: %v", err)
		}
		config.Roams = true
		if _, err := get(t, service(config), fetch.Request{Subject: "127.0.0.1"}); fetch.CodeOf(err) != fetch.Refused {
			t.Errorf("a redirect to the subject: %v", err)
		}
		if reply, err := get(t, service(config), fetch.Request{}); err != nil || !strings.HasPrefix(reply.URL, other) {
			t.Errorf("answered by %q: %v", reply.URL, err)
		}
	}
	if hits.Load() != 3 {
		t.Errorf("the other server got %d requests, want 3", hits.Load())
	}
}

func TestAnUnusableBaseURLIsNotShown(t *testing.T) {
	base, hits := serve(t, empty)
	for _, bad := range []string{strings.TrimPrefix(base, "http://"), base + "?key=hidden", strings.Replace(base, "//", "//u:hidden@", 1)} {
		s := service(fetch.Config{BaseURL: bad, URLVar: "DEMO_URL"})
		_, err := get(t, s, fetch.Request{})
		if shown := fmt.Sprint(err, s.Endpoint()); !strings.Contains(shown, "DEMO_URL") || strings.Contains(shown, "hidden") || hits.Load() > 0 {
			t.Errorf("%s: %s", bad, shown)
		}
	}
}

func TestCache(t *testing.T) {
	base, hits := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Echo", r.RequestURI)
		if r.URL.Path != "/malformed" {
			fmt.Fprintf(w, "%q", r.URL.Query().Get("key"))
		}
	})
	dir := filepath.Join(t.TempDir(), "cache")
	for _, c := range []struct {
		req  fetch.Request
		hits int32 // in two processes that each ask four times at once
	}{
		{fetch.Request{URL: "a"}, 1},
		{fetch.Request{URL: "a", Body: "other"}, 1},
		{fetch.Request{URL: "people", Sensitive: true}, 2},
	} {
		hits.Store(0)
		for range 2 {
			s := fetch.New(fetch.Options{CacheDir: dir}).Service(fetch.Config{BaseURL: base, Key: key, KeyParam: "key", TTL: time.Hour})
			var group sync.WaitGroup
			for range 4 {
				group.Go(func() {
					if reply, err := get(t, s, c.req); err != nil || string(reply.Body) != `"REDACTED"` {
						t.Errorf("got %s, %v", reply.Body, err)
					}
				})
			}
			group.Wait()
			if _, err := get(t, s, fetch.Request{URL: "malformed"}); err == nil {
				t.Error("an empty reply was read")
			}
		}
		if got := hits.Load() - 2; got != c.hits {
			t.Errorf("%+v: %d requests, want %d", c.req, got, c.hits)
		}
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 2 {
		t.Errorf("cached %q, want two files", files)
	}
	for _, path := range append(files, dir) {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not the owner's alone: %v", path, err)
		}
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "0123456789") {
			t.Errorf("%s holds the key", path)
		}
	}
}

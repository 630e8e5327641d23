package fetch

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// TestPermit judges names only: nothing is resolved or dialled.
func TestPermit(t *testing.T) {
	const outside, loopback = "https://registry.example/", "http://127.0.0.1:1/"
	for _, c := range []struct {
		base, to string
		want     bool
	}{
		{outside, "https://other.example/x", true},
		{outside, "https://notsuspect.example/", true},
		{outside, "https://RDAP.Suspect.example./", false},
		{outside, "https://10.0.0.1/", false},
		{outside, "https://100.64.0.1/", false},
		{outside, "https://[::ffff:192.168.0.1]/", false},
		{outside, "https://[64:ff9b::a00:1]/", false},
		{outside, "https://[fe80::1]/", false},
		{outside, "https://localhost/", false},
		{outside, "whois://other.example", false},
		{outside, "file:///x", false},
		{loopback, "http://127.0.0.1:2/", true},
		{loopback, "https://other.example/", false},
	} {
		to, err := url.Parse(c.to)
		if err != nil {
			t.Fatal(err)
		}
		s := New(Options{}).Service(Config{BaseURL: c.base, Roams: true})
		if failure := s.permit(to, "suspect.example"); (failure == nil) != c.want {
			t.Errorf("from %s to %s: %v", c.base, c.to, failure)
		}
	}
}

// TestTheDialerGuards goes past permit, as a name that resolves to a private
// address would.
func TestTheDialerGuards(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") }))
	defer server.Close()
	for _, scheme := range []string{"http", "whois"} {
		s := New(Options{}).Service(Config{BaseURL: scheme + "://registry.example", Roams: true})
		_, failure := s.follow(t.Context(), &url.URL{Scheme: scheme, Host: server.Listener.Addr().String()}, Request{})
		if failure == nil || failure.Code != Refused {
			t.Errorf("%s: got %v", scheme, failure)
		}
	}
	ctx := context.WithValue(t.Context(), subjectKey{}, "203.0.113.9")
	check := guardedDialer().ControlContext // called by itself, it opens no socket
	if err := check(ctx, "tcp", "203.0.113.9:443", nil); !errors.Is(err, errOffLimits) {
		t.Errorf("the subject's address: %v", err)
	}
	if err := check(ctx, "tcp", "203.0.113.10:443", nil); err != nil {
		t.Errorf("another address: %v", err)
	}
}

func TestTheGateWaitsForTheLaterOfBothLimits(t *testing.T) {
	g := New(Options{}).Service(Config{Every: 10 * time.Second}).gate("")
	now := time.Now()
	g.pause(now.Add(3 * time.Second))
	for i, want := range []time.Duration{3, 13, 24, 24} {
		if wait, ok := g.reserve(now, 15*time.Second); wait.Round(time.Second) != want*time.Second || ok != (want < 15) {
			t.Errorf("turn %d: wait %s, %t", i, wait, ok)
		}
	}
}

func TestTheCacheIsBoundedAndExpires(t *testing.T) {
	now := time.Now()
	memory := newCache("")
	big := entry{Reply{Body: make([]byte, memoryBudget/4)}, now.Add(time.Hour)}
	for i := range 10 {
		memory.put(strconv.Itoa(i), big, true)
	}
	if _, ok := memory.get("9", now); !ok || len(memory.entries) != 3 {
		t.Errorf("holds %d entries, the newest: %t", len(memory.entries), ok)
	}
	if _, ok := memory.get("9", now.Add(time.Hour)); ok {
		t.Error("an expired reply was reused")
	}

	disk := newCache(t.TempDir())
	for hours := range 5 {
		disk.put(strconv.Itoa(hours), entry{Expires: now.Add(time.Duration(hours) * time.Hour)}, true)
	}
	sweep(disk.dir, now, 3*overhead)
	if files, _ := os.ReadDir(disk.dir); len(files) != 2 || files[0].Name() != "3"+fileSuffix {
		t.Errorf("the sweep left %v", files)
	}
}

func TestTenCallsAllGetPastAServiceThatAllowsFourInAnyMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var arrivals []time.Time
		client := New(Options{})
		client.direct.RegisterProtocol("http", roundTripper(func(r *http.Request) (*http.Response, error) {
			mu.Lock()
			defer mu.Unlock()
			reply := httptest.NewRecorder()
			if arrivals = append(arrivals, time.Now()); len(arrivals) > 4 && time.Since(arrivals[len(arrivals)-5]) <= time.Minute {
				reply.WriteHeader(http.StatusTooManyRequests)
			}
			response := reply.Result()
			response.Request = r
			return response, nil
		}))
		service := client.Service(Config{Name: "quota", BaseURL: "http://127.0.0.1", Every: 15 * time.Second, Burst: 4, MaxWait: 130 * time.Second})
		var calls sync.WaitGroup
		for i := range 10 {
			calls.Go(func() {
				if err := service.Do(t.Context(), Request{URL: strconv.Itoa(i)}, func(Reply) error { return nil }); err != nil {
					t.Error(err)
				}
			})
		}
		if calls.Wait(); len(arrivals) != 10 {
			t.Errorf("ten calls took %d requests", len(arrivals))
		}
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAShareDividesTheRateAndTheBurst(t *testing.T) {
	const turns = 7
	for share, want := range map[float64]time.Duration{0: 4 * time.Second, 0.5: 12 * time.Second, 0.1: 62 * time.Second} {
		g := New(Options{Share: share}).Service(Config{Every: time.Second, Burst: 4}).gate("host")
		var wait time.Duration
		for now, i := time.Now(), 0; i < turns; i++ {
			wait, _ = g.reserve(now, time.Hour)
		}
		if wait.Round(time.Second) != want {
			t.Errorf("with a share of %v, turn %d comes after %s, want %s", share, turns, wait, want)
		}
	}
}

package llm

import (
	"errors"
	"net/http"
	"testing"
	"time"
)

// noNetwork fails the test instead of sending anything.
type noNetwork struct{ t *testing.T }

func (n noNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	n.t.Errorf("a request for %s", r.URL)
	return nil, errors.ErrUnsupported
}

func clientAt(provider, url string) *client {
	return New(Config{Provider: provider, Model: "m", BaseURL: url}, func(string) string { return "" }).(*client)
}

func TestLocalAsksNoOtherMachine(t *testing.T) {
	for _, provider := range []string{ollamaName, compatibleName} {
		for _, url := range []string{"http://192.0.2.1", "http://localhost.example", "http://127.0.0.1.example", "http://[2001:db8::1]"} {
			c := clientAt(provider, url)
			c.network = noNetwork{t}
			if local, err := c.Local(t.Context()); local || err != nil {
				t.Errorf("%s at %s: got %t, %v", provider, url, local, err)
			}
		}
	}
}

func TestOnlyOtherMachinesAreReachedByProxy(t *testing.T) {
	for url, want := range map[string]bool{"http://LocalHost": false, "0.0.0.0": false, "::1": false, "https://llm.example": true} {
		if got := clientAt(ollamaName, url).network.(*http.Transport).Proxy != nil; got != want {
			t.Errorf("%s: may use a proxy is %t", url, got)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	const none = -1
	now := time.Unix(1_800_000_000, 0)
	for _, tt := range []struct {
		status int
		header []string
		want   time.Duration
	}{
		{429, []string{"Retry-After", "7"}, 7 * time.Second},
		{503, []string{"Retry-After", "0.25"}, 250 * time.Millisecond},
		{429, []string{"Retry-After", now.Add(time.Minute).UTC().Format(http.TimeFormat)}, time.Minute},
		{429, []string{"Retry-After", "-3"}, 0},
		{429, []string{"Retry-After", "NaN"}, none},
		{429, []string{"Retry-After", "soon"}, none},
		{429, []string{"X-RateLimit-Reset", "2"}, 2 * time.Second},
		{429, []string{"X-RateLimit-Reset", "1800000009"}, 9 * time.Second},
		{429, []string{"X-RateLimit-Reset", "1800000009000"}, 9 * time.Second},
		{500, []string{"X-RateLimit-Reset", "3600"}, none},
		{429, []string{"X-RateLimit-Reset-Tokens", "172ms", "X-RateLimit-Reset-Requests", "3h"}, 172 * time.Millisecond},
		{429, []string{"X-RateLimit-Remaining-Requests", "0", "X-RateLimit-Reset-Requests", "3h"}, 3 * time.Hour},
	} {
		header := http.Header{}
		for i := 0; i < len(tt.header); i += 2 {
			header.Set(tt.header[i], tt.header[i+1])
		}
		got, ok := retryAfter(tt.status, header, complaint{}, now)
		if !ok {
			got = none
		}
		if got != tt.want {
			t.Errorf("%d %q: got %s, want %s", tt.status, tt.header, got, tt.want)
		}
	}
}

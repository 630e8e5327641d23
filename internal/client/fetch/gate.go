package fetch

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// maxQueue is the longest that a call waits for its turn. With a share of the
// limit turns are rarer, so it waits longer, though within its tool's time-out.
func (s *Service) maxQueue() time.Duration {
	return time.Duration(float64(cmp.Or(s.config.MaxWait, 30*time.Second)) / max(s.client.options.Share, 1.0/3))
}

// A gate paces the requests to one host, by our limit and by the host's word.
// Services count requests in a sliding window, so it does too: a token bucket
// would let through a burst and its refill within one window.
type gate struct {
	limit  int
	window time.Duration

	mu    sync.Mutex
	turns []time.Time // the last limit of them, in order
	opens time.Time
}

func (s *Service) gate(host string) *gate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gates[host] == nil {
		limit := max(1, s.config.Burst)
		window := time.Duration(limit) * s.config.Every
		s.gates[host] = &gate{limit: limit, window: window + window/30} // requests arrive with varying delay
	}
	return s.gates[host]
}

// reserve returns the wait for the next turn, and takes that turn if it comes
// within patience.
func (g *gate) reserve(now time.Time, patience time.Duration) (wait time.Duration, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	wait = max(0, g.opens.Sub(now))
	if len(g.turns) == g.limit && g.window > 0 {
		wait = max(wait, g.turns[0].Add(g.window).Sub(now))
	}
	if wait <= patience {
		g.turns = append(g.turns, now.Add(wait))
		g.turns = g.turns[max(0, len(g.turns)-g.limit):]
	}
	return wait, wait <= patience
}

func (g *gate) pause(until time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until.After(g.opens) {
		g.opens = until
	}
}

// RetryAfter reads how long a header such as Retry-After or X-RateLimit-Reset says
// to wait: seconds, a duration such as 1.5s, a date or a Unix time.
func RetryAfter(value string, now time.Time) (time.Duration, bool) {
	wait, err := time.ParseDuration(value)
	if n, _ := strconv.ParseInt(value, 10, 64); n > 1e12 {
		wait, err = time.UnixMilli(n).Sub(now), nil
	} else if n > 1e9 {
		wait, err = time.Unix(n, 0).Sub(now), nil
	} else if date, undated := http.ParseTime(value); undated == nil {
		wait, err = date.Sub(now), nil
	} else if err != nil {
		wait, err = time.ParseDuration(value + "s")
	}
	const year = 365 * 24 * time.Hour // leaves room to add to it
	return min(max(wait, 0), year), err == nil
}

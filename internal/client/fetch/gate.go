package fetch

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxQueue is the longest that a call waits for its turn. With a share of the
// limit turns are rarer, so it waits longer, though within its tool's time-out.
func (o Options) maxQueue() time.Duration {
	return time.Duration(float64(30*time.Second) / max(o.Share, 1.0/3))
}

// A gate paces the requests to one host, by our limit and by the host's word.
type gate struct {
	mu      sync.Mutex
	limiter *rate.Limiter
	opens   time.Time
}

func (s *Service) gate(host string) *gate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gates[host] == nil {
		s.gates[host] = &gate{limiter: rate.NewLimiter(rate.Every(s.config.Every), max(1, s.config.Burst))}
	}
	return s.gates[host]
}

// reserve returns the wait for the next turn, and takes that turn if it comes
// within patience.
func (g *gate) reserve(now time.Time, patience time.Duration) (wait time.Duration, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	turn := g.limiter.ReserveN(now, 1)
	wait = max(turn.DelayFrom(now), g.opens.Sub(now))
	if wait > patience {
		turn.CancelAt(now)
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

// retryAfter reads a Retry-After header, which is seconds or a date.
func retryAfter(value string) (time.Duration, bool) {
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	date, err := http.ParseTime(value)
	return max(0, time.Until(date)), err == nil
}

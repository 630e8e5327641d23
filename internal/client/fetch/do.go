package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

const maxAttempts = 3

type freshKey struct{}

// Fresh returns a context whose look-ups are not answered from the cache.
func Fresh(ctx context.Context) context.Context { return context.WithValue(ctx, freshKey{}, true) }

// Do sends req, or finds its reply in the cache, and hands the reply to read.
// If read fails the reply is not cached, and the call fails as
// [MalformedReply] unless read returned an [*Error] of its own. Equal requests
// that overlap are sent once, if the service's replies are cached.
func (s *Service) Do(ctx context.Context, req Request, read func(Reply) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	target, failure := s.target(req)
	if failure != nil {
		return failure
	}
	if s.config.TTL == 0 || ctx.Value(freshKey{}) != nil && !req.Directory {
		_, err := s.call(ctx, target, req, read)
		return err
	}
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", s.config.Name, target, req.Header, req.Body)))
	f, err := s.board(ctx, key)
	if err != nil {
		return err
	}
	defer s.land(key, f)
	if reply, ok := s.client.cache.get(key, time.Now()); ok && read(reply) == nil {
		return nil
	}
	reply, err := s.call(ctx, target, req, read)
	if err != nil {
		f.failure, _ = errors.AsType[*Error](err)
		return err
	}
	s.client.cache.put(key, entry{reply, time.Now().Add(s.config.TTL)}, !req.Sensitive)
	return nil
}

// A flight is a request under way.
type flight struct {
	done    chan struct{}
	failure *Error
}

// board waits until no equal request is under way. If one failed, so does this.
func (s *Service) board(ctx context.Context, key string) (*flight, error) {
	for {
		s.mu.Lock()
		f, busy := s.flights[key]
		if !busy {
			f = &flight{done: make(chan struct{})}
			s.flights[key] = f
		}
		s.mu.Unlock()
		if !busy {
			return f, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-f.done:
		}
		if f.failure != nil {
			return nil, f.failure
		}
	}
}

func (s *Service) land(key string, f *flight) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.flights, key)
	close(f.done)
}

// call waits for its turn, which is not charged to the time-out, and asks.
func (s *Service) call(ctx context.Context, target *url.URL, req Request, read func(Reply) error) (Reply, error) {
	gate := s.gate(target.Host)
	wait, ok := gate.reserve(time.Now(), s.maxQueue())
	if !ok {
		return Reply{}, s.limited(wait)
	}
	if !sleep(ctx, wait) {
		return Reply{}, ctx.Err()
	}
	reply, failure := s.retry(ctx, gate, target, req)
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	if failure != nil {
		return Reply{}, failure
	}
	if err := read(reply); err != nil {
		if CodeOf(err) != "" {
			return Reply{}, err
		}
		return Reply{}, s.fail(MalformedReply, "the reply is not in the documented form", "check any proxy and "+s.urlSetting()+", or "+tryLater)
	}
	return reply, nil
}

// retry gives up as soon as it is plain that the next attempt would come too late.
func (s *Service) retry(ctx context.Context, gate *gate, target *url.URL, req Request) (Reply, *Error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	for attempt := 1; ; attempt++ {
		reply, failure := s.follow(ctx, target, req)
		if failure == nil {
			if failure = s.judge(reply); failure == nil {
				return reply, nil
			}
		}
		if !failure.again {
			return Reply{}, failure
		}
		now := time.Now()
		gate.pause(now.Add(failure.wait))
		if attempt == maxAttempts {
			return Reply{}, failure
		}
		backoff := (s.config.Timeout / 100) << attempt
		wait, ok := gate.reserve(now, deadline.Sub(now))
		if !ok || !sleep(ctx, max(wait, backoff)) {
			return Reply{}, failure
		}
	}
}

func (s *Service) answers(status int) bool {
	return status == http.StatusOK || slices.Contains(s.config.Answers, status)
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

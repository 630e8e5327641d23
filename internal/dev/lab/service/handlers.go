package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
)

func (s *service) routes() map[string]func(context.Context) error {
	switch s.name {
	case "portal":
		return map[string]func(context.Context) error{
			"/book":  func(ctx context.Context) error { return s.forward(ctx, "/shipments/new") },
			"/track": func(ctx context.Context) error { return s.forward(ctx, "/shipments/status") },
		}
	case "bookings":
		return map[string]func(context.Context) error{"/shipments/new": s.book, "/shipments/status": s.track}
	case "quotes":
		return map[string]func(context.Context) error{"/quote": func(ctx context.Context) error {
			work(35)
			return s.cached(ctx, "rates")
		}}
	case "accounts":
		return map[string]func(context.Context) error{"/customer": s.customer}
	}
	return nil
}

func (s *service) forward(ctx context.Context, path string) error {
	work(8)
	if err := s.call(ctx, "accounts", "/customer"); err != nil {
		return err
	}
	return s.call(ctx, "bookings", path)
}

func (s *service) book(ctx context.Context) error {
	work(120)
	if err := s.call(ctx, "quotes", "/quote"); err != nil {
		return err
	}
	return s.exec(ctx, "insert shipment", "INSERT INTO shipments (sent) VALUES (0)")
}

func (s *service) track(ctx context.Context) error {
	work(90)
	if rand.IntN(25) == 0 {
		return errNotFound
	}
	return s.exec(ctx, "load shipment", "SELECT MAX(id) FROM shipments")
}

func (s *service) customer(ctx context.Context) error {
	work(15)
	switch n := rand.IntN(500); { // the noise of a healthy day
	case n == 0:
		return errors.New("decode preferences: unexpected end of JSON input")
	case n < 15:
		s.log.Warn("token uses a deprecated signing key", "kid", "2024-a")
	}
	if err := s.cached(ctx, "customers"); err != nil {
		return err
	}
	return s.exec(ctx, "check customer", "SELECT id FROM customers WHERE id = 1")
}

// dispatch is the background worker: it sends the shipments that bookings stored.
func (s *service) dispatch(ctx context.Context) {
	for ctx.Err() == nil {
		time.Sleep(time.Second)
		start := time.Now()
		err := s.dispatchBatch(ctx)
		s.ranJob(err, time.Since(start))
		if err != nil && ctx.Err() == nil {
			s.log.Error("dispatch failed", "err", err)
		}
	}
}

func (s *service) dispatchBatch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*s.Timeout)
	defer cancel()
	var pending float64
	if err := s.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM shipments WHERE sent = 0").Scan(&pending); err != nil {
		return fmt.Errorf("count pending: %w", err)
	}
	s.pending.Set(pending)
	work(20)
	if err := s.defect.apply(); err != nil || pending == 0 {
		return err
	}
	if err := s.call(ctx, "accounts", "/customer"); err != nil {
		return err
	}
	return s.exec(ctx, "mark sent", "UPDATE shipments SET sent = 1 WHERE sent = 0 LIMIT 20")
}

func (s *service) call(ctx context.Context, upstream, path string) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	replicas := s.Upstreams[upstream]
	peer := replicas[int(s.turn.Add(1))%len(replicas)]
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+peer+path, nil)
	if err != nil {
		return err
	}
	start := time.Now()
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		s.called(peer, 0, err, time.Since(start))
		return err
	}
	reply.Body.Close()
	s.called(peer, reply.StatusCode, nil, time.Since(start))
	switch reply.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusNotFound:
		return errNotFound
	}
	return fmt.Errorf("unexpected status %d from %s", reply.StatusCode, peer)
}

func (s *service) exec(ctx context.Context, what, statement string) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	if _, err := s.db.ExecContext(ctx, statement); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// cached reads a table through memcached. Without the cache it still answers, but slowly.
func (s *service) cached(ctx context.Context, table string) error {
	key := fmt.Sprint(table, ":", rand.IntN(3))
	_, err := s.cache.Get(key)
	if err == nil {
		return nil
	}
	miss := errors.Is(err, memcache.ErrCacheMiss)
	if !miss {
		s.log.Warn("lookup failed, recomputing", "key", key, "err", err)
	}
	if err := s.exec(ctx, "load "+table, "SELECT COUNT(*) FROM "+table); err != nil {
		return err
	}
	work(300)
	if miss {
		_ = s.cache.Set(&memcache.Item{Key: key, Value: []byte("1"), Expiration: 120 + rand.Int32N(120)}) // the next read retries
	}
	return nil
}

// work sleeps for a log-normal time with the given median.
func work(milliseconds float64) {
	time.Sleep(time.Duration(milliseconds * math.Exp(rand.NormFloat64()/4) * float64(time.Millisecond)))
}

package server

import (
	"context"
	"sync"
)

// job is a durable session that is to be run.
type job struct {
	id string
	// group is that of its alerts, for the follower.
	group string
}

// queue hands jobs to workers, oldest first. Its limit is on admitting new work:
// a session that exists is always queued.
type queue struct {
	limit int

	mu       sync.Mutex
	more     sync.Cond
	waiting  []job
	known    map[string]int // waiting or running, by session
	jobs     int
	reserved int
}

func newQueue(limit int) *queue {
	q := &queue{limit: limit, known: map[string]int{}}
	q.more.L = &q.mu
	return q
}

// admit keeps a place while open makes a session, and queues the job that it gives.
func (q *queue) admit(open func() (job, error)) (id string, err error) {
	q.mu.Lock()
	if q.jobs+q.reserved >= q.limit {
		q.mu.Unlock()
		return "", errBusy
	}
	q.reserved++
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.reserved--
	}()
	j, err := open()
	if err == nil {
		q.push(j)
	}
	return j.id, err
}

func (q *queue) push(j job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, j)
	q.known[j.id]++
	q.jobs++
	q.more.Signal()
}

func (q *queue) holds(id string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.known[id] > 0
}

func (q *queue) size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.jobs
}

// work runs jobs until ctx ends, and returns when the last has stopped.
func (q *queue) work(ctx context.Context, workers int, run func(context.Context, job)) {
	context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.more.Broadcast()
	})
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for j, ok := q.take(ctx); ok; j, ok = q.take(ctx) {
				run(ctx, j)
				q.finish(j)
			}
		})
	}
	running.Wait()
}

func (q *queue) take(ctx context.Context) (j job, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) == 0 && ctx.Err() == nil {
		q.more.Wait()
	}
	if ctx.Err() != nil {
		return job{}, false
	}
	j, q.waiting = q.waiting[0], q.waiting[1:]
	return j, true
}

func (q *queue) finish(j job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs--
	if q.known[j.id]--; q.known[j.id] == 0 {
		delete(q.known, j.id)
	}
}

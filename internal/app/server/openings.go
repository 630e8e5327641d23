package server

import (
	"slices"
	"sync"
	"time"
)

// openings are the latest cases that alerts opened or are about to open, which other groups may join.
type openings struct {
	mu     sync.Mutex
	recent []*opening
}

type opening struct {
	home, namespace string
	began           time.Time

	// session may be read once settled is closed. It stays empty if no case was opened after all.
	session string
	settled chan struct{}
}

// announce lists a case that may be opened, and returns the earlier ones of other groups that began
// in its namespace at about its time. So of groups that arrive at once, each sees those before it.
// The caller must settle it.
func (l *openings) announce(o *opening) (alongside []*opening) {
	const together = 10 * time.Minute
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, other := range l.recent {
		elsewhere := other.namespace != o.namespace && other.namespace != "" && o.namespace != ""
		if other.home != o.home && !elsewhere && other.began.Sub(o.began).Abs() <= together {
			alongside = append(alongside, other)
		}
	}
	o.settled, l.recent = make(chan struct{}), append(l.recent, o)
	return alongside
}

// settle says which case was opened, if any, and forgets all but the latest few.
func (l *openings) settle(o *opening, session string) {
	const kept = 8
	l.mu.Lock()
	defer l.mu.Unlock()
	o.session = session
	close(o.settled)
	cases := 0
	for i, other := range slices.Backward(l.recent) {
		if other.session != "" {
			cases++
		}
		if other == o && session == "" || other.session != "" && cases > kept {
			l.recent = slices.Delete(l.recent, i, i+1)
		}
	}
}

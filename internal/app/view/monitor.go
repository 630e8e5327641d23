package view

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// frameEvery is also the wait for the first frame, so a quick run draws none.
const frameEvery = 100 * time.Millisecond

// A Monitor shows a person how runs are going, one run at a time: as a dashboard
// on a terminal, and elsewhere as the lines of [Progress] and [Meter].
type Monitor struct {
	w     io.Writer
	open  func() terminal
	meter func(name string, done, size int64)

	mu    sync.Mutex
	board *board // nil unless a dashboard is up
	drawn bool
}

// NewMonitor returns a monitor that writes to w. It does no I/O.
func NewMonitor(w io.Writer, getenv func(string) string) *Monitor {
	return &Monitor{w: w, meter: Meter(w), open: func() terminal { return terminalOf(w, getenv) }}
}

// Watch makes m the observer of the next run under hooks. Call settle when that
// has ended, and before printing anything else: it leaves the session's id and
// one line on its steps. The earlier events of a resumed session come from store.
func (m *Monitor) Watch(hooks *sessions.Hooks, store *sessions.Store) (settle func()) {
	size := m.open()
	if size == nil {
		hooks.Observe = Progress(m.w)
		return func() {}
	}
	b := newBoard()
	m.locked(func() { m.board = b })
	ended := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for tick := time.Tick(frameEvery); ; {
			select {
			case <-ended:
				return
			case now := <-tick:
				m.locked(func() { m.draw(size, now) })
			}
		}
	})
	hooks.Observe = func(event transcripts.Event, data transcripts.Data) {
		m.locked(func() { m.observe(b, store, event, data) })
	}
	return sync.OnceFunc(func() {
		close(ended)
		drawing.Wait()
		m.locked(func() {
			if columns, _, _ := size(); len(b.steps) > 0 {
				m.print(b.summary(time.Now(), columns-1).String() + "\n")
			}
			m.board = nil
		})
	})
}

// Reading is told how far the reading of an input has come.
func (m *Monitor) Reading(name string, done, size int64) {
	m.locked(func() {
		if m.board == nil {
			m.meter(name, done, size)
		} else {
			m.board.reading(name, done, size, time.Now())
		}
	})
}

func (m *Monitor) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

var errCaughtUp = errors.New("caught up")

func (m *Monitor) observe(b *board, store *sessions.Store, event transcripts.Event, data transcripts.Data) {
	if b.session == "" && event.Seq > 1 {
		// The run has just read these events. If they cannot be read again, the
		// dashboard merely shows less.
		_, _ = store.Scan(event.Session, func(_ *sessions.SessionArtifactContext, past transcripts.Event, data transcripts.Data) error {
			if past.Seq >= event.Seq {
				return errCaughtUp
			}
			b.apply(past, data)
			return nil
		})
	}
	if b.session = cmp.Or(b.session, event.Session); event.Session != b.session {
		return // one of a batch's items
	}
	b.apply(event, data)
	if said := announce(event, data); said != "" {
		m.print(said)
	}
}

// The cursor rests on the blank line above the dashboard. So erasing it needs no
// count of rows, which a resize would falsify. The cursor is never hidden and each
// write restores the modes, so a killed process leaves the terminal usable.
const (
	eraseLine  = "\x1b[K"
	eraseBelow = "\x1b[J"
	wrapOff    = "\x1b[?7l" // a character that is wider than we think cannot add a row
	wrapOn     = "\x1b[?7h"
	cursorUp   = "\r\x1b[%dA"
)

// print puts a lasting line where the dashboard was.
func (m *Monitor) print(s string) {
	if m.drawn {
		s = "\r" + eraseBelow + s
	}
	m.drawn = false
	fmt.Fprintln(m.w, s)
}

func (m *Monitor) draw(size terminal, now time.Time) {
	columns, rows, ours := size()
	if m.drawn = m.drawn && ours; !ours || len(m.board.steps) == 0 || rows < 3 {
		return
	}
	frame := m.board.frame(now, columns-1, rows-2)
	var out strings.Builder
	out.WriteString(wrapOff + "\r" + eraseLine)
	for _, l := range frame {
		out.WriteString("\r\n" + l.String() + eraseLine)
	}
	fmt.Fprintf(&out, eraseBelow+cursorUp+wrapOn, len(frame))
	fmt.Fprint(m.w, out.String())
	m.drawn = true
}

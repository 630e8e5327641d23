package osint

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/lookup/osint/record"
)

const (
	// firstProbes show whether there is a wildcard, and furtherProbes whether it
	// varies. One that picks between two addresses hides that once in 32,768 times.
	firstProbes, furtherProbes = 3, 13
	maxNameLength              = 253
)

// A wildcard is how the names that nobody made answer below one parent.
type wildcard struct {
	parent   string
	answers  bool     // they exist, even if they have no address
	marks    []string // of all the probes
	aliased  bool     // some probe was an alias
	direct   bool     // some probe was none
	shifting bool     // the probes disagreed, so other marks may be the wildcard's too
	dangling string   // the missing name that it is an alias of
	err      error
}

func (s *survey) wildcard(ctx context.Context, name string) wildcard {
	once, _ := s.wildcards.LoadOrStore(name, sync.OnceValue(func() wildcard {
		w := s.probe(ctx, name)
		// Below a name that is itself made up, it is a higher wildcard that answers.
		if len(w.marks) > 0 && name != s.domain {
			if higher := s.wildcard(ctx, parent(name)); overlap(w.marks, higher.marks) || w.shifting && higher.shifting {
				w.parent = higher.parent
			}
		}
		return w
	}))
	return once.(func() wildcard)()
}

func (s *survey) probe(ctx context.Context, name string) wildcard {
	w := wildcard{parent: name}
	if w.err = s.sample(ctx, &w, firstProbes); len(w.marks) > 0 {
		_ = s.sample(ctx, &w, furtherProbes) // the first ones have answered
	}
	return w
}

// sample adds the answers for n random names to w. It fails if none has one.
func (s *survey) sample(ctx context.Context, w *wildcard, n int) error {
	probes := make([]host, n)
	var wg sync.WaitGroup
	for i := range probes {
		label := strings.ToLower(rand.Text())
		label = label[:min(len(label), maxNameLength-1-len(w.parent))]
		wg.Go(func() { probes[i] = s.host(ctx, label+"."+w.parent) })
	}
	wg.Wait()
	err := probes[0].err()
	for _, h := range probes {
		if h.v4.err == nil || len(h.marks()) > 0 {
			err = nil
			w.see(h)
		}
	}
	return err
}

func (w *wildcard) see(h host) {
	fresh := slices.DeleteFunc(slices.Clone(h.marks()), func(mark string) bool { return slices.Contains(w.marks, mark) })
	w.answers = w.answers || !h.noName()
	w.aliased = w.aliased || len(h.v4.aliases) > 0
	w.direct = w.direct || len(h.v4.aliases) == 0
	w.shifting = w.shifting || len(w.marks) > 0 && len(fresh) > 0
	w.marks = slices.Concat(w.marks, fresh) // copies of w share the old list
	if h.v4.missing && len(h.v4.aliases) > 0 {
		w.dangling = h.v4.end()
	}
}

// beside returns the wildcard as it answers next to h. One that rotates with time
// may have moved on since it was sampled, so it is asked again before h counts as a host.
func (s *survey) beside(ctx context.Context, name string, h host) wildcard {
	w := s.wildcard(ctx, parent(name))
	if len(w.marks) > 0 && !w.explains(h) && !w.mayExplain(h) {
		now := w
		now.parent = parent(name)
		now.err = s.sample(ctx, &now, 1)
		now.parent = w.parent
		return now
	}
	return w
}

// mayExplain reports whether h could be one more of the answers of a wildcard that varies.
func (w wildcard) mayExplain(h host) bool {
	if len(h.v4.aliases) > 0 {
		return w.shifting && w.aliased
	}
	return w.shifting && w.direct
}

// explains reports whether h would have answered so even if nobody had made it.
func (w wildcard) explains(h host) bool {
	return overlap(w.marks, h.marks()) || w.answers && len(w.marks)+len(h.marks()) == 0
}

func (w wildcard) addTo(found *sheet) {
	if len(w.marks) == 0 {
		return
	}
	found.source = "dns *." + w.parent + " A"
	found.add(record.Wildcard, w.parent, "*."+w.parent)
	if w.dangling != "" && !w.shifting { // or the random label might be in it
		found.add(record.Dangling, "*."+w.parent, w.dangling)
	}
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(mark string) bool { return slices.Contains(b, mark) })
}

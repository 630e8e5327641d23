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
	wildcardProbes = 3
	maxNameLength  = 253
)

// A wildcard is how the names that nobody made answer below one parent.
type wildcard struct {
	parent   string
	answers  bool     // they exist, even if they have no address
	marks    []string // of all the probes
	aliased  bool
	shifting bool   // the probes disagreed, so other marks may be the wildcard's too
	dangling string // the missing name that it is an alias of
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
	var probes [wildcardProbes]host
	var wg sync.WaitGroup
	for i := range probes {
		label := strings.ToLower(rand.Text())
		label = label[:min(len(label), maxNameLength-1-len(name))]
		wg.Go(func() { probes[i] = s.host(ctx, label+"."+name) })
	}
	wg.Wait()
	w := wildcard{parent: name}
	answered := slices.DeleteFunc(slices.Clone(probes[:]), func(h host) bool { return h.v4.err != nil && len(h.marks()) == 0 })
	if len(answered) == 0 {
		w.err = probes[0].err()
	}
	for _, h := range answered {
		w.answers = w.answers || !h.noName()
		w.aliased = w.aliased || len(h.v4.aliases) > 0
		w.shifting = w.shifting || len(w.marks) > 0 && !overlap(w.marks, h.marks())
		w.marks = append(w.marks, h.marks()...)
		if h.v4.missing && len(h.v4.aliases) > 0 {
			w.dangling = h.v4.end()
		}
	}
	return w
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

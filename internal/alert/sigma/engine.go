package sigma

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"sync"
)

// An Engine is a compiled set of rules, safe for concurrent use. The prefilter
// for a log source is built when its first event comes, so rules for sources
// that never appear cost little.
type Engine struct {
	rules        []*Rule
	correlations []*Rule  // each after those that it names
	sources      []Source // those of the detection rules, each once

	mu         sync.Mutex
	prefilters map[string]*prefilter // by the sources that they cover
	fields     fieldTable            // grows as rules from a pack are compiled
	failed     []Rejection
}

// Compile links the rules loaded so far. It returns an engine of all those that
// can be run, and the others in order of file and line.
func (l *Loader) Compile() (*Engine, []Rejection) {
	l.fields.id("") // an engine with no rules still has this field
	k := linker{fields: &l.fields, rejected: slices.Clone(l.rejected)}
	e := &Engine{prefilters: make(map[string]*prefilter)}
	e.rules, e.correlations = k.link(l.rules)
	e.fields = fieldTable{slices.Clone(l.fields.names), maps.Clone(l.fields.ids)}
	seen := make(map[Source]bool)
	for i, r := range e.rules {
		r.Index = i
		if r.isDetection() && !seen[r.Source] {
			seen[r.Source], e.sources = true, append(e.sources, r.Source)
		}
	}
	slices.SortStableFunc(k.rejected, func(a, b Rejection) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return e, k.rejected
}

// Rules returns the detection and correlation rules in the order loaded.
// Filters have become part of the rules that they narrow.
func (e *Engine) Rules() []*Rule { return slices.Clone(e.rules) }

// Failed returns the rules from a pack that events have needed so far, and that this
// version could not compile, though the one that packed them could.
func (e *Engine) Failed() []Rejection {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.failed)
}

// fieldNames returns the fields that the rules compiled so far read, by number.
func (e *Engine) fieldNames() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.fields.names
}

// prefilter returns the one for the rules whose source is wanted, or nil if
// there are no such rules.
func (e *Engine) prefilter(wanted func(Source) bool) *prefilter {
	var key []byte
	for i, s := range e.sources {
		if wanted(s) {
			key = binary.AppendUvarint(key, uint64(i))
		}
	}
	if key == nil {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.prefilters[string(key)]
	if p == nil {
		rules := slices.DeleteFunc(e.Rules(), func(r *Rule) bool { return !r.isDetection() || !wanted(r.Source) })
		for _, r := range rules {
			if err := r.compile(&e.fields); err != nil {
				e.failed = append(e.failed, r.rejection(err))
			}
		}
		p = &prefilter{rules: rules}
		e.prefilters[string(key)] = p
	}
	return p
}

package traces

import (
	"cmp"
	"slices"
	"strings"
)

// none stands where a span's position would, if there is no such span.
const none = -1

// An operation is one thing that a service does.
type operation struct{ service, op name }

// A link joins two services.
type link struct{ caller, callee name }

// A graph is a Set's spans, joined into visits and calls. Every list in it is
// in order of time.
type graph struct {
	spans []span
	names *names
	// parent, child and sibling are positions in spans: the tree of each trace.
	parent, child, sibling []int32
	// callees has the service that each calling operation reaches, or 0 where
	// it reaches several.
	callees map[operation]name
	traced  map[name]bool

	visits map[operation][]*visit
	links  map[link][]call
	// slight is a delay too small to matter to this system's requests.
	slight int64
}

func newGraph(spans []span, n *names) *graph {
	g := &graph{
		spans: spans, names: n,
		callees: map[operation]name{}, traced: map[name]bool{},
		visits: map[operation][]*visit{}, links: map[link][]call{},
	}
	unique := g.join()
	var requests []int64
	for _, i := range unique {
		sp, p := &spans[i], g.parent[i]
		g.traced[sp.service] = true
		if p == none {
			requests = append(requests, sp.duration)
		} else if g.enters(i) {
			g.learnCallee(&spans[p], sp.service)
		}
	}
	g.slight = max(quantile(requests, 0.25)/slightShare, leastSlight)
	for _, i := range unique {
		if g.enters(i) {
			v := g.visit(i)
			key := operation{spans[i].service, spans[i].op}
			g.visits[key] = append(g.visits[key], v)
		}
	}
	for _, visits := range g.visits {
		slices.SortFunc(visits, func(a, b *visit) int { return g.byTime(a.entry, b.entry) })
	}
	for _, calls := range g.links {
		slices.SortFunc(calls, func(a, b call) int { return g.byTime(a.span(), b.span()) })
	}
	return g
}

// join builds the trees, and returns the spans that are not repeats.
func (g *graph) join() []int32 {
	type key struct {
		trace traceID
		id    uint64
	}
	at := make(map[key]int32, len(g.spans))
	unique := make([]int32, 0, len(g.spans))
	for i := range g.spans {
		k := key{g.spans[i].trace, g.spans[i].id}
		if _, repeat := at[k]; !repeat {
			at[k] = int32(i)
			unique = append(unique, int32(i))
		}
	}
	g.parent = slices.Repeat([]int32{none}, len(g.spans))
	g.child, g.sibling = slices.Clone(g.parent), slices.Clone(g.parent)
	for _, i := range unique {
		sp := &g.spans[i]
		if p, ok := at[key{sp.trace, sp.parent}]; ok && p != i {
			g.parent[i], g.sibling[i], g.child[p] = p, g.child[p], i
		}
	}
	return unique
}

// enters reports whether a request comes into a service at span i.
func (g *graph) enters(i int32) bool {
	p, sp := g.parent[i], &g.spans[i]
	return p == none || g.spans[p].service != sp.service ||
		sp.role == consumer || sp.role == server && g.spans[p].role == client
}

func (g *graph) learnCallee(from *span, callee name) {
	key := operation{from.service, from.op}
	if known, ok := g.callees[key]; ok && known != callee {
		callee = 0
	}
	g.callees[key] = callee
}

// calleeOf names the far end of a call that no span answered, or returns 0.
func (g *graph) calleeOf(sp *span) name {
	if g.traced[sp.peer] {
		return sp.peer
	}
	host := g.name(sp.peer)
	label, domain, _ := strings.Cut(host, ".")
	if short := g.names.index[label]; g.traced[short] {
		return short
	}
	if sp.peer == 0 {
		return g.callees[operation{sp.service, sp.op}]
	}
	if strings.Contains(domain+".", ".svc.") {
		return g.names.intern(label)
	}
	return sp.peer
}

func (g *graph) name(n name) string { return g.names.list[n] }

func (g *graph) byTime(a, b int32) int {
	return cmp.Or(cmp.Compare(g.spans[a].start, g.spans[b].start), cmp.Compare(g.spans[a].id, g.spans[b].id))
}

// quantile returns the value that the share q of values is below, or 0.
func quantile(values []int64, q float64) int64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[int(q*float64(len(sorted)))]
}

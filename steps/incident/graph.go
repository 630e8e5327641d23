package incident

import (
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// graph holds each service's calls. People spell names in any letter case, so
// it and all other look-ups by service go through key.
type graph map[string][]calls.Call

func key(service string) string { return text.Fold(service) }

func newGraph(edges []calls.Call) graph {
	g := graph{}
	for _, call := range edges {
		g[key(call.Caller)] = append(g[key(call.Caller)], call)
		if _, known := g[key(call.Callee)]; !known {
			g[key(call.Callee)] = nil
		}
	}
	return g
}

func (g graph) knows(service string) bool {
	_, ok := g[key(service)]
	return ok
}

// into returns a call from each of a service's callers.
func (g graph) into(service string) (edges []calls.Call) {
	for _, caller := range slices.Sorted(maps.Keys(g)) {
		if i := slices.IndexFunc(g[caller], func(c calls.Call) bool { return key(c.Callee) == key(service) }); i >= 0 {
			edges = append(edges, g[caller][i])
		}
	}
	return edges
}

// subject returns the paged service. If the page gives none, it is the service of
// the topology that its title names, provided that it names just one.
func (p Page) subject(edges []calls.Call) string {
	if p.Service != "" {
		return p.Service
	}
	var named string
	for _, call := range edges {
		for _, service := range []string{call.Caller, call.Callee} {
			switch {
			case !mentions(p.Title, service) || mentions(named, service):
			case named == "" || mentions(service, named): // cart-db, and so not cart
				named = service
			default:
				return ""
			}
		}
	}
	return named
}

// route is a chain of calls.
type route []calls.Call

// maxRoute is the most calls that a route follows. Each route holds all of its
// calls, so a longer chain would cost the square of its length.
const maxRoute = 32

// routes returns the shortest route from a service to each one that it depends on.
func (g graph) routes(from string) map[string]route {
	found := map[string]route{key(from): nil}
	for queue := []string{key(from)}; len(queue) > 0; queue = queue[1:] {
		for _, call := range g[queue[0]] {
			if _, seen := found[key(call.Callee)]; !seen && len(found[queue[0]]) < maxRoute {
				found[key(call.Callee)] = append(slices.Clone(found[queue[0]]), call)
				queue = append(queue, key(call.Callee))
			}
		}
	}
	delete(found, key(from))
	return found
}

func (r route) String() string {
	names := []string{r[0].Caller}
	for _, call := range r {
		names = append(names, call.Callee)
	}
	return strings.Join(names, " → ")
}

func (r route) evidence() []artifacts.EvidenceID {
	var ids []artifacts.EvidenceID
	for _, call := range r {
		ids = append(ids, call.Evidence)
	}
	return ids
}

package incident

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// How a service's signs add up to its score.
const (
	corroboration = 0.3 // the share that a second, independent sign adds
	reach         = 0.5 // what each doubling of the callers that it can have harmed adds
	victim        = 0.6 // what is left to a caller that a callee explains
	unrelated     = 0.5 // what is left to a service that the paged one does not depend on
)

// candidate is a service that shows some sign.
type candidate struct {
	service string
	signs   []calls.Sign // weightiest first
	score   float64
	// route leads to it from the paged service, if the call graph has one.
	route route
	// apart says that the call graph has both services and no such route.
	apart bool
	// cause is another that explains its sign, and via the route there, if any.
	cause *candidate
	via   route
}

// rank orders the services by their signs, and prefers a cause to its victims.
func rank(signs []calls.Sign, g graph, paged string, complaints []string) []*candidate {
	signs = slices.Concat(signs, stoppedCalls(signs, g))
	slices.SortStableFunc(signs, func(a, b calls.Sign) int { return cmp.Compare(weigh(b, complaints), weigh(a, complaints)) })

	var all []*candidate
	byName, fromPaged := map[string]*candidate{}, g.routes(paged)
	for _, sign := range signs {
		c := byName[key(sign.Service)]
		if c == nil {
			c = &candidate{service: sign.Service, route: fromPaged[key(sign.Service)]}
			// Only metrics are that doubtful: the other sources show a fault outright.
			c.apart = sign.Source == calls.MetricsTarget && c.route == nil && key(c.service) != key(paged) && g.knows(paged) && g.knows(c.service)
			byName[key(c.service)], all = c, append(all, c)
		}
		c.signs = append(c.signs, sign)
	}

	explainers, harmed := explanations(all, g)
	own := map[*candidate]float64{}
	for _, c := range all {
		own[c] = c.weigh(complaints)
		c.score = own[c] + reach*math.Log2(1+float64(harmed[c]))
	}
	for _, c := range all {
		slices.SortStableFunc(explainers[c], func(a, b explainer) int { return cmp.Compare(b.score, a.score) })
		if i := slices.IndexFunc(explainers[c], func(e explainer) bool { return e.root() != c }); i >= 0 {
			c.cause, c.via = explainers[c][i].candidate, explainers[c][i].via
		}
	}
	for _, c := range all {
		if root := c.root(); root != c {
			root.score = max(root.score, own[c]) // a cause answers for the harm that it did
			c.score = victim * own[c]
		}
	}
	for _, c := range all {
		if c.apart {
			c.score *= unrelated
		}
	}
	slices.SortStableFunc(all, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	return all
}

// weigh takes the weightiest sign, and a share of the best one that another source
// or another family gives. Two percentiles of one latency are one sign.
func (c *candidate) weigh(complaints []string) float64 {
	top := c.signs[0]
	for _, s := range c.signs[1:] {
		if s.Trouble() && (s.Source != top.Source || s.Family() != top.Family()) {
			return weigh(top, complaints) + corroboration*weigh(s, complaints)
		}
	}
	return weigh(top, complaints)
}

// stoppedCalls puts a flow of requests that has ceased down to its only caller.
func stoppedCalls(signs []calls.Sign, g graph) (found []calls.Sign) {
	stopped := func(service string) bool {
		return slices.ContainsFunc(signs, func(s calls.Sign) bool {
			return key(s.Service) == key(service) && (s.Kind == calls.Silent || s.Series != nil && s.Series.Stopped)
		})
	}
	for _, s := range signs {
		if s.Series == nil || !s.Series.Stopped || s.Old() {
			continue
		}
		if edges := g.into(s.Service); len(edges) == 1 && !stopped(edges[0].Caller) {
			s.What = fmt.Sprintf("it stopped calling %s, where %s", s.Service, s.What)
			s.Service, s.Kind, s.Strength = edges[0].Caller, calls.StoppedCalling, convincing-0.5
			s.Evidence = append(slices.Clone(s.Evidence), edges[0].Evidence)
			found = append(found, s)
		}
	}
	return found
}

type explainer struct {
	*candidate
	via route
}

// explanations finds who can account for each service's sign, and for how many each can.
func explanations(all []*candidate, g graph) (explainers map[*candidate][]explainer, harmed map[*candidate]int) {
	explainers, harmed = map[*candidate][]explainer{}, map[*candidate]int{}
	for _, caller := range all {
		routes, effect := g.routes(caller.service), caller.signs[0]
		_, exhausted := caller.shows(calls.Sign.Exhaustion)
		for _, other := range all {
			via := routes[key(other.service)]
			if other != caller && slices.ContainsFunc(other.signs, func(s calls.Sign) bool { return explains(s, effect, via, exhausted) }) {
				if explainers[caller] = append(explainers[caller], explainer{other, via}); !effect.Old() {
					harmed[other]++
				}
			}
		}
	}
	return explainers, harmed
}

// explains reports whether s can account for an effect in another service, which
// reaches s's service by the given route, or by none that is known. It takes more
// if that service is short of a resource itself.
func explains(s, effect calls.Sign, via route, exhausted bool) bool {
	switch {
	case effect.Commonplace() && effect.Kind == string(fault.BadAddress): // which no other service's fault can bring about
		return false
	case slices.ContainsFunc(s.Affected, func(name string) bool { return key(name) == key(effect.Service) }):
		return s.Strength >= convincing && (effect.Source != calls.KubernetesTarget || s.Strength > effect.Strength)
	case via == nil || s.Old() || effect.Source == calls.KubernetesTarget:
		return false
	case s.Source == calls.KubernetesTarget:
		return s.Strength >= convincing
	case effect.Source != calls.MetricsTarget: // traces and logs have told cause from victim already
		return false
	case s.Source != calls.MetricsTarget:
		return s.Strength >= convincing && s.Family() == effect.Family()
	case after(s, effect):
		return false
	case s.Series == nil || effect.Series == nil || s.Family() == calls.Failures:
		return s.Family() == calls.Failures && effect.Family() == calls.Failures
	case effect.Family() == calls.Failures:
		// A callee that counts no errors may still return them, and then it works hard
		// at something else, such as logging.
		return len(via) == 1 && s.Strength >= 4 && s.Series.Level > s.Series.Normal && s.Family() != calls.Latency && s.Kind != "traffic" &&
			!s.Series.Unproven && !slices.Contains(s.Series.Steady, "success") && !slices.Contains(s.Series.Steady, "errors") && !after(effect, s)
	case effect.Family() != calls.Latency || s.Kind != calls.Latency:
		// A callee that times none of its work, such as a cache, shows only its load.
		return effect.Family() == calls.Latency && len(via) == 1 && s.Exhaustion() && !s.Series.Timed && !exhausted
	}
	// One request may make several calls, so the callee need not match the caller's
	// delay in full. And the two may be in different units or statistics, which leaves
	// only the factor by which each grew.
	cause, harm := s.Series, effect.Series
	addsEnough := cause.Level-cause.Normal >= (harm.Level-harm.Normal)/10
	return addsEnough || !exhausted && s.Strength >= convincing && cause.Level/cause.Normal >= math.Sqrt(harm.Level/harm.Normal)
}

// after reports whether s began well after another, given how coarsely each is sampled.
func after(s, other calls.Sign) bool {
	slack := max(s.OnsetBy.Sub(s.Onset), other.OnsetBy.Sub(other.Onset), time.Minute)
	return !other.Old() && s.Onset.Sub(other.OnsetBy) > slack
}

// root follows the causes to their end.
func (c *candidate) root() *candidate {
	for c.cause != nil {
		c = c.cause
	}
	return c
}

// symptomatic reports whether the service shows new trouble, not only context.
func (c *candidate) symptomatic() bool { return slices.ContainsFunc(c.signs, calls.Sign.Trouble) }

// shows returns the service's weightiest sign that meets a condition.
func (c *candidate) shows(wanted func(calls.Sign) bool) (calls.Sign, bool) {
	if i := slices.IndexFunc(c.signs, wanted); i >= 0 {
		return c.signs[i], true
	}
	return calls.Sign{}, false
}

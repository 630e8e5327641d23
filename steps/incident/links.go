package incident

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Link says how the evidence of an incident ties a service to its cause. It is "" if
// nothing does, or if no cause is known.
func Link(state *sessions.SessionArtifactContext, service string) string {
	var h struct{ Links map[string]string }
	concluded, _ := state.Artifact("hypothesis")
	_ = json.Unmarshal(concluded.Data, &h) // what cannot be read links nothing
	return h.Links[key(service)]
}

// NewAlerts returns those that an incident has no like of, and has room for.
func NewAlerts(state *sessions.SessionArtifactContext, alerts []Alert) []Alert {
	var input Input
	_ = json.Unmarshal(state.Start.Input, &input) // the runtime refuses an input that cannot be read
	known := input.Page.Alerts
	if len(known) == 0 {
		known = []Alert{{Service: input.Page.Service}} // the page itself
	}
	had := len(known)
	for _, a := range alerts {
		if len(known) < MaxAlerts && !slices.ContainsFunc(known, func(k Alert) bool { return k.Name == a.Name && k.Service == a.Service }) {
			known = append(known, a)
		}
	}
	return known[had:]
}

// links says, by the key of each service that belongs to a cause's incident, why it does.
func (r reasoning) links(prime *cause.Hypothesis) map[string]string {
	links := map[string]string{}
	callers, callees := r.Related(prime)
	for _, name := range callees {
		links[key(name)] = fmt.Sprintf("%s, the likely cause, depends on %s", prime.Subject, name)
	}
	for _, o := range prime.Explains {
		name := cmp.Or(o.Caller, o.Service)
		links[key(name)] = fmt.Sprintf("the fault in %s would explain the trouble in %s", prime.Subject, name)
	}
	for _, name := range callers {
		links[key(name)] = fmt.Sprintf("%s depends on %s, the likely cause", name, prime.Subject)
	}
	links[key(prime.Subject)] = prime.Subject + " is the likely cause"
	return links
}

// maxSeparate bounds the further faults of one case.
const maxSeparate = 5

// setApart looks for the causes of the alerts that the likeliest cause does not account for,
// among the signs that it leaves unexplained. It then ranks again without them, since two
// faults are no rivals.
func (r *reasoning) setApart() {
	if len(r.page.Alerts) < 2 || len(r.Hypotheses) == 0 {
		return
	}
	first, apart := r.links(r.Hypotheses[0]), map[string]string{}
	covered := func(service string) bool { return first[key(service)] != "" || apart[key(service)] != "" }
	for _, alert := range r.page.Alerts {
		if alert.Service == "" || covered(alert.Service) || len(r.separate) == maxSeparate {
			continue
		}
		other := *r
		other.seen.Paged, other.seen.Start = []string{alert.Service}, cmp.Or(alert.StartedAt, r.seen.Start)
		other.rankWithout(covered)
		h := other.Prime()
		if h == nil || h.Shows[0].Source == anomaly.Page {
			continue
		}
		links := other.links(h)
		if links[key(alert.Service)] == "" {
			continue
		}
		maps.Copy(apart, links)
		r.separate = append(r.separate, artifacts.Finding{
			Signal: "separate_fault", Entities: map[string]string{"service": h.Subject}, Evidence: h.Shows[0].Evidence,
			Summary: fmt.Sprintf("The alert “%s” has a cause of its own. %s", alert.Title, other.name(h).Summary),
		})
	}
	if len(apart) > 0 {
		elsewhere := func(service string) bool { return apart[key(service)] != "" && first[key(service)] == "" }
		r.seen.Paged = slices.DeleteFunc(slices.Clone(r.seen.Paged), elsewhere)
		r.rankWithout(elsewhere)
	}
}

// rankWithout ranks as if some services showed no sign.
func (r *reasoning) rankWithout(left func(service string) bool) {
	r.seen.Signs = slices.DeleteFunc(slices.Clone(r.seen.Signs), func(s anomaly.Sign) bool { return left(s.Service) })
	r.Ranking = cause.Rank(r.seen, cause.Fitted)
}

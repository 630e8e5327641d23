package incident

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/answer"
)

// knowledge lets a question be about any service, and not only those in the handoff.
func knowledge(s *runtime.Scope) answer.Knowledge {
	r := reason(s, runtime.Artifact[dossier](s), s.Suppressor())
	p := newPivots(s)
	return answer.Knowledge{Names: p.services, About: r.about, Pivots: p.offers()}
}

// about says where a service ranked and why, what moved in it, and what was changed.
func (r reasoning) about(service string) (claims []artifacts.Claim) {
	if i := slices.IndexFunc(r.Hypotheses, func(h *cause.Hypothesis) bool { return key(h.Subject) == key(service) }); i >= 0 {
		h, first := r.Hypotheses[i], r.Hypotheses[0]
		place := fmt.Sprintf("%s ranks %d of %d as the cause, with a probability of %s", h.Subject, i+1, len(r.Hypotheses), chance(h.Probability))
		if i > 0 {
			place += fmt.Sprintf("; %s has %s", first.Subject, chance(first.Probability))
		}
		claims = slices.Concat([]artifacts.Claim{artifacts.Cited(place+".", h.Shows[0].Evidence[0])}, r.caseAgainst(h), r.caseFor(h))
	} else if measures, evidence := r.Steady(service); len(measures) > 0 {
		claims = append(claims, artifacts.Cited(fmt.Sprintf("%s is no suspect: its %s stayed near the baseline.", service, text.List(measures)), evidence))
	}
	for _, o := range r.Trouble(service) {
		claims = append(claims, o.Claim())
	}
	for _, change := range slices.Backward(r.dossier.Seen.Changes) {
		if prime := r.Prime(); cause.Touches(change, service) && (prime == nil || prime.Change == nil || prime.Change.Change.Evidence != change.Evidence) {
			claims = append(claims, r.acquit(change))
		}
	}
	if len(claims) > 0 {
		return claims
	}
	for _, call := range r.dossier.Seen.Calls {
		if key(call.Caller) == key(service) || key(call.Callee) == key(service) {
			return []artifacts.Claim{artifacts.Cited(service+" is no suspect: it is in the call graph, and no evidence shows trouble in it. Its own metrics or logs may be missing.", call.Evidence)}
		}
	}
	return nil
}

func chance(probability float64) string {
	if rounded(probability) == 0 {
		return "less than 0.01"
	}
	return fmt.Sprintf("%.2f", rounded(probability))
}

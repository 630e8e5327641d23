package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/sessions/artifacts"
)

// How much of the ranking a handoff shows.
const (
	maxSuspects = 5
	maxSigns    = 3 // of each suspect
	maxChanges  = 5
)

// signalOf names a sign as a finding.
func signalOf(s anomaly.Sign) string {
	if s.Series != nil && s.Kind != cause.StoppedCalling {
		return s.Kind + "_shift"
	}
	return s.Kind
}

func (r reasoning) likeliest() []*cause.Hypothesis {
	return r.Hypotheses[:min(len(r.Hypotheses), maxSuspects)]
}

// suspects makes the case for and against each of the likeliest causes.
func (r reasoning) suspects(b *blame) []artifacts.Suspect {
	suspects, onRecord := []artifacts.Suspect{}, b != nil && r.Prime() == nil
	if onRecord {
		suspects = append(suspects, artifacts.Suspect{Service: b.Service, For: append(b.claims(), b.Agreement)})
	}
	for _, h := range r.likeliest() {
		if len(suspects) < maxSuspects && (!onRecord || key(h.Subject) != key(b.Service)) {
			suspects = append(suspects, r.suspect(h))
		}
	}
	for i := range suspects {
		suspects[i].Evidence = artifacts.Support(suspects[i].For...)
	}
	return suspects
}

func (r reasoning) suspect(h *cause.Hypothesis) artifacts.Suspect {
	s := artifacts.Suspect{Service: h.Subject, Fault: string(h.Fault), Probability: rounded(h.Probability), For: r.caseFor(h), Against: r.caseAgainst(h)}
	if h.Change != nil {
		s.Fault = deploymentRegression
	}
	return s
}

func (r reasoning) caseFor(h *cause.Hypothesis) (claims []artifacts.Claim) {
	if h.Change != nil {
		claims = blame{Blame: *h.Change}.claims()
	}
	for _, o := range h.Shows[:min(len(h.Shows), maxSigns)] {
		claims = append(claims, o.Claim())
	}
	for _, quote := range r.dossier.Quotes {
		if key(quote.Service) == key(h.Subject) && !strings.Contains(h.Shows[0].What, quote.Text) {
			claims = append(claims, artifacts.Cited("Its container's log says: "+quote.Text, quote.Evidence))
		}
	}
	if h.Route != nil {
		names, cited := []string{h.Route[0].Caller}, []artifacts.EvidenceID(nil)
		for _, call := range h.Route {
			names, cited = append(names, call.Callee), append(cited, call.Evidence)
		}
		claims = append(claims, artifacts.Cited(fmt.Sprintf("The paged service depends on it: %s.", strings.Join(names, " → ")), cited...))
	}
	if len(h.Explains) > 0 {
		const named = 3
		var victims []string
		var harm []artifacts.EvidenceID
		for _, o := range h.Explains {
			victims, harm = append(victims, cmp.Or(o.Caller, o.Service)), append(harm, o.Evidence[0])
		}
		claims = append(claims, artifacts.Cited(fmt.Sprintf("It would explain the trouble in %s.", text.Some(victims, named)), harm[:min(len(harm), named)]...))
	}
	return claims
}

func (r reasoning) caseAgainst(h *cause.Hypothesis) (claims []artifacts.Claim) {
	own, first := h.Shows[0].Evidence[:1:1], r.Hypotheses[0]
	against := func(cited []artifacts.EvidenceID, format string, args ...any) {
		claims = append(claims, artifacts.Cited(fmt.Sprintf(format, args...), cited...))
	}
	switch {
	case h.Rival != nil:
		against(append(own, h.Rival.Shows[0].Evidence[0]), "The trouble in %s can account for its own, so it may be a victim.", h.Rival.Subject)
	case h.Shows[0].Strength < anomaly.Convincing:
		against(own, "The sign is slight: healthy systems show the like of it too.")
	case h != first && len(h.Objections) == 0:
		against(append(own, first.Shows[0].Evidence[0]), "Its signs are weaker, or explain less, than those of %s.", first.Subject)
	}
	claims = append(claims, h.Objections...)
	if steady := r.Healthy(r.page.Service); steady != "" && h == first {
		against([]artifacts.EvidenceID{steady}, "The metrics of %s itself stayed at their baseline.", r.page.Service)
	}
	return claims
}

// observations lists what was seen, whatever it means: as findings, and in time.
func (r reasoning) observations(b *blame, severity artifacts.Severity) (findings []artifacts.Finding, timeline []artifacts.Moment) {
	find := func(signal string, severity artifacts.Severity, service string, claim artifacts.Claim) {
		finding := artifacts.Finding{Signal: signal, Severity: severity, Summary: claim.Text, Evidence: claim.Evidence}
		if service != "" {
			finding.Entities = map[string]string{"service": service}
		}
		if !slices.ContainsFunc(findings, func(f artifacts.Finding) bool { return f.Summary == claim.Text }) {
			findings = append(findings, finding)
		}
	}
	changed := func(c anomaly.Change, service string) {
		timeline = append(timeline, artifacts.Moment{Time: c.Time, Claim: artifacts.Cited("The "+describe(c, service)+" was made.", c.Evidence)})
	}

	if b != nil {
		find("change_before_onset", severity, b.Service, b.claims()[0])
		changed(b.Change, b.Service)
	}
	prime := r.Prime()
	for _, h := range r.likeliest() {
		grade := artifacts.Low
		if h == prime {
			grade = severity
		}
		find(signalOf(h.Shows[0].Sign), grade, h.Subject, h.Shows[0].Claim())
	}
	if prime != nil {
		for _, o := range slices.Concat(prime.Shows[:1], prime.Explains[:min(len(prime.Explains), maxSuspects-1)]) {
			if !o.Onset.IsZero() {
				timeline = append(timeline, artifacts.Moment{Time: o.Onset, Claim: artifacts.Cited(o.Service+": "+o.What+".", o.Evidence...)})
			}
		}
	}
	for _, c := range r.notableChanges(b) {
		find("change_not_blamed", artifacts.Info, c.Service, r.acquit(c))
		changed(c, "")
	}
	return findings, timeline
}

// path leads from the cause to the paged service, with what each one on the way showed.
func (r reasoning) path(prime *cause.Hypothesis) (hops []artifacts.Hop) {
	if prime.Route == nil {
		return nil
	}
	hop := func(service string, o cause.Observation) artifacts.Hop {
		if key(o.Service) != key(service) {
			return artifacts.Hop{Service: service, Claim: o.Claim()}
		}
		return artifacts.Hop{Service: service, Claim: artifacts.Cited(sentence(o.Clause()), o.Evidence...)}
	}
	hops = append(hops, hop(prime.Subject, prime.Shows[0]))
	for _, call := range slices.Backward(prime.Route) {
		if i := slices.IndexFunc(prime.Explains, func(o cause.Observation) bool { return key(o.Service) == key(call.Caller) }); i >= 0 {
			hops = append(hops, hop(call.Caller, prime.Explains[i]))
		} else {
			hops = append(hops, artifacts.Hop{Service: call.Caller, Claim: artifacts.Cited("It calls "+call.Callee+".", call.Evidence)})
		}
	}
	return hops
}

// symptoms lists the trouble of the cause and of the paged service, where it can be
// looked for again. A node that is only inferred shows none but that of its services.
func (r reasoning) symptoms(prime *cause.Hypothesis) (signs []anomaly.Sign) {
	showing := [][]cause.Observation{prime.Shows, r.Trouble(r.page.Service)}
	if top := prime.Shows[0]; top.Source == anomaly.Metrics && len(top.Affected) > 0 {
		showing[0] = prime.Explains
	}
	for _, all := range showing {
		all = slices.DeleteFunc(slices.Clone(all), func(o cause.Observation) bool {
			unmeasurable := o.Source == anomaly.Page || o.Symptom == anomaly.Restarts && o.Series == nil
			return unmeasurable || !o.Symptom.Trouble() || slices.ContainsFunc(signs, func(s anomaly.Sign) bool { return s.Evidence[0] == o.Evidence[0] })
		})
		for _, o := range all[:min(len(all), maxSigns)] {
			signs = append(signs, o.Sign)
		}
	}
	return signs
}

package alert

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/follow"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/lookup"
)

// fewIndicators is how many a log can hold and still be an alert about them all.
// In a bigger one, those that no rule matched are its ordinary visitors.
const fewIndicators = 10

// fewLines is how long pasted text can be and still be an alert or a list, and no log.
const fewLines = 200

// enrichment is what is known of the indicators, beyond the logs.
type enrichment struct {
	// Findings are about one indicator each, which is their only entity.
	Findings []artifacts.Finding `json:"findings,omitempty"`
	// Context is what else the look-ups showed.
	Context []artifacts.Claim `json:"context,omitempty"`
	// Answered says that some service gave a reputation, and Blind that none did
	// although one was tried.
	Answered bool             `json:"answered,omitempty"`
	Blind    bool             `json:"blind,omitempty"`
	Report   artifacts.Report `json:"report"`
}

func enrich(s *runtime.Scope) (enrichment, error) {
	input, scanned := runtime.Input[Input](s), runtime.Artifact[scanResult](s)
	var b enrichment
	if asksForAttack(input, scanned) {
		return b, nil
	}
	subjects := indicatorsToLookUp(input, scanned)
	desk := lookup.NewDesk(input.Lookups).With(runtime.Artifact[loadedRules](s).Ruleset.Lists).ForSubject(input.isIndicator())
	desk.Ask(s, subjects)
	b.Report.Indicators = slices.DeleteFunc(subjects, func(i artifacts.Indicator) bool { return desk.Allowed(i.Value) })

	var known []artifacts.Claim
	for _, e := range scanned.Episodes {
		known = append(known, e.claim())
	}
	for _, f := range desk.Findings(s.Started()) {
		known = append(known, artifacts.Cited(f.Summary, f.Evidence...))
	}
	for _, i := range scanned.Indicators {
		known = append(known, artifacts.Cited(fmt.Sprintf("The logs name the %s %s.", i.Type, i.Value), i.Quote.Evidence))
	}
	model := s.Advisor()
	model.Explore(known, pivots(s, desk, scanned)...)

	suppressor := s.Suppressor()
	b.Findings = slices.DeleteFunc(desk.Findings(s.Started()), func(f artifacts.Finding) bool {
		counted := f.Signal == digest.BlocklistedContact && slices.Contains(scanned.Suppressed, lookup.Subject(f))
		return counted || suppressor.Suppresses(f.Signal, lookup.Subject(f))
	})
	b.Context = desk.Context()
	b.Answered, b.Blind = desk.Reputation()
	b.Report.Coverage = desk.Coverage()
	// The desk has listed the model's look-ups that failed, each under its service.
	advice := model.Report()
	advice.Coverage = slices.DeleteFunc(advice.Coverage, func(c artifacts.Check) bool { return c.Name != "model" })
	b.Report = b.Report.Merge(suppressor.Report()).Merge(advice)
	return b, nil
}

// isIndicator reports whether the user gave one indicator and nothing else.
func (in Input) isIndicator() bool {
	_, err := indicator.Parse(in.Sources[0].Text)
	return len(in.Sources) == 1 && err == nil && len(strings.Fields(in.Sources[0].Text)) == 1
}

// aboutAll reports whether every indicator in the input is a subject of the case.
func aboutAll(input Input, w scanResult) bool {
	return len(w.Indicators) <= fewIndicators || w.isList() || w.Report.Lines.Read <= fewLines && input.pasted()
}

// isList reports whether the input is a list of indicators, and no log.
func (w scanResult) isList() bool {
	return w.Report.Lines.Understood == 0 && !w.SignIns && 2*len(w.Indicators) > w.Report.Lines.Read
}

// indicatorsToLookUp picks the indicators worth a second look, the most telling first.
func indicatorsToLookUp(input Input, w scanResult) []artifacts.Indicator {
	// Once a log has a culprit, the others in it are bystanders.
	culprit := 2*w.Report.Lines.Understood > w.Report.Lines.Read && slices.ContainsFunc(w.Episodes, func(e episode) bool { return label(e.Severity) != low })
	var picked []artifacts.Indicator
	for _, trail := range w.Trails {
		for _, i := range trail.Indicators {
			if found := (artifacts.Indicator{Type: i.Type, Value: i.Value}); !slices.Contains(picked, found) {
				picked = append(picked, found)
			}
		}
	}
	for _, i := range w.Indicators {
		if slices.Contains(picked, artifacts.Indicator{Type: i.Type, Value: i.Value}) || w.isVictims(i) {
			continue
		}
		implicated := slices.ContainsFunc(w.Episodes, func(e episode) bool {
			// What an outsider attacked is the user's own.
			target := e.Entities["destination"] == i.Value && e.Entities["listed"] == "" && (private(i.Value) || !private(e.Entities["ip"]))
			noise := e.Severity == artifacts.Info || len(w.Trails) > 0 && e.Story == 0 && label(e.Severity) == low
			return !noise && !target && (e.involves(i.Value) || i.Role == digest.Matched && slices.Contains(e.Evidence, i.Quote.Evidence))
		})
		if implicated || !culprit && aboutAll(input, w) {
			picked = append(picked, artifacts.Indicator{Type: i.Type, Value: i.Value})
		}
	}
	return picked
}

// isVictims reports an indicator that names one of the user's own hosts, domains or
// accounts. What the user's blocklist has is hostile all the same.
func (w scanResult) isVictims(i digest.Indicator) bool {
	host := indicator.HostOf(i.Type, i.Value)
	if addr, err := netip.ParseAddr(host); err == nil && (addr.IsLoopback() || addr.IsUnspecified()) && i.Role != digest.Mentioned {
		return true
	}
	if host == "" || slices.ContainsFunc(w.Episodes, func(e episode) bool { return e.Entities["listed"] == i.Value }) {
		return false
	}
	domain := indicator.Registrable(host)
	return slices.ContainsFunc(w.Trails, func(t follow.Trail) bool { return slices.Contains(t.Inside, host) }) ||
		slices.ContainsFunc(w.Episodes, func(e episode) bool {
			own, user := strings.ToLower(e.Entities["host"]), strings.ToLower(e.Entities["user"])
			_, mailDomain, _ := strings.Cut(user, "@")
			return own == host || user == i.Value || domain != "" && (indicator.Registrable(own) == domain || mailDomain == host && i.Type == string(indicator.Domain))
		})
}

func private(value string) bool {
	class, _ := netscope.Classify(value, netscope.Own{})
	return class == netscope.Private
}

type aboutIndicator struct {
	Indicator string `json:"indicator"`
}

// pivots lets a model look up what the fixed policy passed over, where it may.
func pivots(s *runtime.Scope, desk *lookup.Desk, w scanResult) []runtime.Pivot {
	var offers []runtime.Pivot
	offer := func(name, description string, services ...lookup.Service) {
		if len(w.Indicators) == 0 || !desk.Reaches(s, services...) {
			return
		}
		offers = append(offers, runtime.Offer(name, description+" Arguments: indicator.", func(s *runtime.Scope, about aboutIndicator) ([]artifacts.Claim, error) {
			asked, _ := indicator.Parse(about.Indicator) // what cannot be parsed is not found either
			i := slices.IndexFunc(w.Indicators, func(i digest.Indicator) bool { return i.Value == asked.Value })
			if i < 0 {
				return nil, errors.New("the logs hold no such indicator")
			}
			return desk.Pivot(s, artifacts.Indicator{Type: w.Indicators[i].Type, Value: asked.Value}, services...)
		}))
	}
	offer(lookup.ThreatIntel.Name, "the reputation of an address, domain, URL or hash.", lookup.Reputation()...)
	offer(lookup.Location.Name, "the country and network of an address.", lookup.Location)
	offer(lookup.Registration.Name, "who registered a domain or an address block, and when.", lookup.Registration)
	offer(lookup.PassiveDNS.Name, "what a domain has resolved to, or what has resolved to an address.", lookup.PassiveDNS)
	return offers
}

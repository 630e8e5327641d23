package lookup

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// young is the age under which a domain is suspect: most that are registered for
// an attack are used within weeks.
const young = 30 * 24 * time.Hour

// Desk makes the look-ups of one step, within a budget, and keeps their answers.
// It belongs to one goroutine.
type Desk struct {
	budget int
	lists  artifacts.Lists
	// subject says that the case is one indicator, which the user gave.
	subject bool
	// seen are the indicators that this machine was asked about, screened is what
	// it knew, and unscreened why it could not say.
	seen       []artifacts.Indicator
	screened   Screened
	unscreened error

	requests []request
	// private and own are the values that are never sent, and beyond those past the budget.
	private, own, beyond []string
}

type request struct {
	service Service
	// subject is what the service is sent, and whole the value that it was made from.
	subject artifacts.Indicator
	whole   string
	runtime.Answer[Answer]
}

func (e request) isTo(services []Service) bool {
	return slices.ContainsFunc(services, func(s Service) bool { return s.Name == e.service.Name })
}

// tried reports whether the service was really asked, whatever came of it.
func (e request) tried() bool {
	return e.Err == nil || runtime.Gap("", e.Err).State == artifacts.Failed
}

// NewDesk returns a desk whose fixed policy asks about at most budget indicators.
func NewDesk(budget int) *Desk { return &Desk{budget: budget} }

// ForSubject says whether the whole case is one indicator that the user gave. Only
// then are the services that need no key asked without having been turned on.
func (d *Desk) ForSubject(whole bool) *Desk {
	d.subject = whole
	return d
}

// Ask is the fixed policy: the user's lists and the looks of a name, and then for
// what no allowlist covers, every indicator's reputation, an address's location,
// and a domain's registration and history. Give the most telling first.
func (d *Desk) Ask(s *runtime.Scope, subjects []artifacts.Indicator) {
	var planned []request
	own, _ := netscope.ParseOwn(s.Own()) // the runtime refuses every call if they are not valid
	for _, subject := range d.screen(s, subjects) {
		// The runtime would refuse these too, but they should not use up the budget.
		switch class, _ := netscope.Classify(netscope.Shareable(subject.Value), own); {
		case subject.Type == string(indicator.Email):
		case class == netscope.Private || class == netscope.Internal:
			d.private = append(d.private, subject.Value)
		case class == netscope.Owned:
			d.own = append(d.own, subject.Value)
		case d.budget <= 0:
			d.beyond = append(d.beyond, subject.Value)
		case subject.Type == string(indicator.Domain):
			d.budget, planned = d.budget-1, d.plan(planned, subject, append(Reputation(), Registration, PassiveDNS))
		default:
			d.budget, planned = d.budget-1, d.plan(planned, subject, append(Reputation(), Location))
		}
	}
	d.send(s, planned)
}

// Reaches reports whether any of the services may answer, so that a model is not
// offered a tool only to be refused. Call it after [Desk.Ask].
func (d *Desk) Reaches(s *runtime.Scope, services ...Service) bool {
	denied, allowed, off := false, false, false
	for _, e := range d.requests {
		failure, failed := errors.AsType[*transcripts.Failure](e.Err)
		switch {
		case e.isTo(services) && e.tried():
			return true
		case failed && failure.Code == transcripts.CodeDenied:
			denied = true
		case e.isTo(services):
			off = true
		case e.service.Name != Location.Name: // which may be a file on this machine
			allowed = true
		}
	}
	return !s.Offline() && !off && (allowed || !denied)
}

// Pivot makes the look-ups that a model chose, and says what they showed. The
// error is for when none of them answered.
func (d *Desk) Pivot(s *runtime.Scope, subject artifacts.Indicator, services ...Service) ([]artifacts.Claim, error) {
	if len(d.screen(s, []artifacts.Indicator{subject})) == 0 {
		return nil, errors.New("it is on an allowlist, and is not looked up")
	}
	d.send(s, d.plan(nil, subject, services))
	var claims []artifacts.Claim
	err := errors.New("that tool does not take an indicator of this type")
	for _, e := range d.requests {
		if !e.isTo(services) || e.subject != e.service.about(subject) {
			continue
		}
		if claims = append(claims, e.Value.Facts...); e.Err != nil {
			err = e.Err
		}
	}
	if len(claims) > 0 {
		return claims, nil
	}
	return nil, err
}

// about returns what a service is sent: a registry knows only the registered name,
// and none hears the part of a URL that may be a token or a person's address.
func (s Service) about(subject artifacts.Indicator) artifacts.Indicator {
	subject.Value = netscope.Shareable(subject.Value)
	if name := indicator.Registered(subject.Value); s.Name == Registration.Name && subject.Type == string(indicator.Domain) && name != "" {
		subject.Value = name
	}
	return subject
}

func (d *Desk) plan(planned []request, subject artifacts.Indicator, services []Service) []request {
	for _, service := range services {
		same := func(e request) bool { return e.service.Name == service.Name && e.subject == service.about(subject) }
		if slices.Contains(service.types, indicator.Type(subject.Type)) && !slices.ContainsFunc(planned, same) && !slices.ContainsFunc(d.requests, same) {
			planned = append(planned, request{service: service, subject: service.about(subject), whole: subject.Value})
		}
	}
	return planned
}

func (d *Desk) send(s *runtime.Scope, planned []request) {
	d.requests = append(d.requests, runtime.Each(s, planned, func(s *runtime.Scope, e request) request {
		e.Value, e.Err = e.service.Call(s, Query{Indicator: e.subject, Subject: d.subject})
		return e
	})...)
}

// Findings returns each blocklisted indicator, suspect name and bad reputation,
// and each domain that was young at the given time. [Subject] reads whom each is about.
func (d *Desk) Findings(now time.Time) []artifacts.Finding {
	findings := slices.Clone(d.screened.Findings)
	for _, e := range d.requests {
		if age := now.Sub(e.Value.Registered); e.subject.Type == string(indicator.Domain) && age < young {
			findings = append(findings, About(e.subject, "young_domain", artifacts.Medium, artifacts.Cited(
				fmt.Sprintf("%s is new: it was registered on %s.", e.subject.Value, e.Value.Registered.Format(time.DateOnly)), e.Value.Facts[0].Evidence...)))
		}
		if e.Value.Risk == "" {
			continue
		}
		said := e.Value.Facts[0]
		if e.subject.Type == string(indicator.URL) {
			e.subject.Value = e.whole
		}
		i := slices.IndexFunc(findings, func(f artifacts.Finding) bool { return f.Signal == "bad_reputation" && Subject(f) == e.subject.Value })
		if i < 0 {
			findings = append(findings, About(e.subject, "bad_reputation", e.Value.Risk, said))
			continue
		}
		f := &findings[i]
		f.Summary, f.Evidence = f.Summary+" "+said.Text, slices.Concat(f.Evidence, said.Evidence)
		if e.Value.Risk.Rank() > f.Severity.Rank() {
			f.Severity = e.Value.Risk
		}
	}
	return findings
}

// About makes a finding whose only entity is an indicator.
func About(subject artifacts.Indicator, signal string, severity artifacts.Severity, said artifacts.Claim) artifacts.Finding {
	return artifacts.Finding{
		Signal: signal, Severity: severity, Summary: said.Text, Evidence: said.Evidence, Entities: map[string]string{subject.Type: subject.Value},
	}
}

// Subject returns the indicator of a finding that [About] made.
func Subject(f artifacts.Finding) string {
	for _, value := range f.Entities {
		return value
	}
	return ""
}

// Context returns the first thing that each service said where it saw no risk.
func (d *Desk) Context() []artifacts.Claim {
	var claims []artifacts.Claim
	for _, e := range d.requests {
		if e.Err == nil && e.Value.Risk == "" {
			claims = append(claims, e.Value.Facts[0])
		}
	}
	return claims
}

// Reputation reports whether any reputation service answered, and whether none
// did although one was tried.
func (d *Desk) Reputation() (answered, blind bool) {
	for _, e := range d.requests {
		if e.isTo(Reputation()) {
			answered, blind = answered || e.Err == nil, blind || e.tried()
		}
	}
	return answered, blind && !answered
}

// Coverage has a check for each way in which each service's look-ups ended.
func (d *Desk) Coverage() []artifacts.Check {
	var checks []artifacts.Check
	subjects, asked := map[artifacts.Check][]string{}, map[string]int{}
	var shortened []string
	for _, e := range d.requests {
		if e.tried() && e.subject.Type == string(indicator.URL) && e.subject.Value != e.whole && !slices.Contains(shortened, e.subject.Value) {
			shortened = append(shortened, e.subject.Value)
		}
		check := artifacts.Check{Name: e.service.Name, State: artifacts.Clean, Reason: "nothing bad is recorded"}
		if e.Err != nil {
			check = runtime.Gap(e.service.Name, e.Err)
		} else if e.Value.Risk != "" {
			check.State, check.Reason = artifacts.Found, "it has a bad record"
		}
		if subjects[check] == nil {
			checks = append(checks, check)
		}
		subjects[check] = append(subjects[check], e.subject.Value)
		asked[check.Name]++
	}
	for i, check := range checks {
		if values := subjects[check]; check.State != artifacts.Skipped || len(values) < asked[check.Name] {
			checks[i].Reason += " (" + text.Some(values, 3) + ")"
		}
	}
	if len(d.seen) > 0 {
		checks = slices.Insert(checks, 0, d.screenCheck())
	}
	skip := func(name, why string, values []string) {
		if len(values) > 0 {
			checks = append(checks, artifacts.Check{Name: name, State: artifacts.Skipped, Reason: why + text.Some(values, 3)})
		}
	}
	skip("allowlisted indicators", "on your allowlists, so not looked up: ", d.screened.Allowed)
	skip("private indicators", "private addresses and internal names are never looked up: ", d.private)
	skip("whole links", "the rest may be a token or a person's address, so only this much was looked up: ", shortened)
	skip("your own indicators", "listed with --own, so not looked up: ", d.own)
	// Where no service may be asked, a bigger budget would not help.
	if len(d.requests) == 0 || slices.ContainsFunc(d.requests, request.tried) {
		skip("further indicators", "past the budget of --lookups: ", d.beyond)
	}
	return checks
}

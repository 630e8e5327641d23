package incident

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// longLookBack is how far back a model may ask for a service's changes.
const longLookBack = 14 * 24 * time.Hour

// summary is a model's account of the hypothesis. It is empty without a model.
type summary struct {
	Report artifacts.Report `json:"report"`
}

// summarise lets a model read further and write prose. The hypothesis is
// verified already, and nothing here can change it.
func summarise(s *runtime.Scope) (summary, error) {
	model := s.Advisor()
	if !model.Available() {
		return summary{Report: model.Report()}, nil
	}
	h := runtime.Artifact[hypothesis](s).Report
	p := newPivots(s)

	story := runtime.Story{Verdict: *h.Verdict, Names: p.services}
	for _, suspect := range h.Verdict.Suspects {
		story.Known = slices.Concat(story.Known, suspect.For, suspect.Against)
	}
	for _, f := range h.Findings {
		if !slices.ContainsFunc(story.Known, func(c artifacts.Claim) bool { return c.Text == f.Summary }) {
			story.Known = append(story.Known, artifacts.Cited(f.Summary, f.Evidence...))
		}
	}
	story.Learned = model.Explore(story.Known, p.offers()...)
	model.Narrate(story)
	return summary{Report: model.Report()}, nil
}

// pivots are the further reads that a model may choose.
type pivots struct {
	page     Page
	assessed assessment
	services []string
	locale   timestamp.Locale
}

func newPivots(s *runtime.Scope) pivots {
	input, d := runtime.Input[Input](s), runtime.Artifact[dossier](s)
	return pivots{page: input.Page, assessed: runtime.Artifact[assessment](s), services: distinct(append(d.services(), input.Page.Service)), locale: input.locale()}
}

type aboutService struct {
	Service string `json:"service"`
}

type aboutTopic struct {
	Topic string `json:"topic"`
}

var errUnknownService = errors.New("the evidence names no such service")

func (p pivots) offers() (offers []runtime.Pivot) {
	if len(p.assessed.files(calls.MetricsTarget)) > 0 {
		offers = append(offers, runtime.Offer(calls.InspectService.Name, "every series of one service, moved or not. Arguments: service.", p.series))
	}
	if len(p.assessed.files(calls.ChangesTarget)) > 0 && !p.page.StartedAt.IsZero() {
		offers = append(offers, runtime.Offer(calls.ReadChanges.Name, "the changes to one service in the last two weeks. Arguments: service.", p.changes))
	}
	if len(p.assessed.files(calls.RunbookTarget)) > 0 {
		offers = append(offers, runtime.Offer(calls.ReadRunbook.Name, "what the runbooks say of a topic. Arguments: topic.", p.runbooks))
	}
	return offers
}

func (p pivots) knows(service string) bool {
	return slices.ContainsFunc(p.services, func(known string) bool { return key(known) == key(service) })
}

func (p pivots) series(s *runtime.Scope, about aboutService) ([]artifacts.Claim, error) {
	if !p.knows(about.Service) {
		return nil, errUnknownService
	}
	found, err := calls.InspectService.Call(s, calls.ServiceQuery{Service: about.Service, Query: calls.Query{
		Files: p.assessed.files(calls.MetricsTarget), Start: p.page.StartedAt, Paged: p.page.Service, Services: p.services, Locale: p.locale,
	}})
	return found.Series, err
}

func (p pivots) changes(s *runtime.Scope, about aboutService) (claims []artifacts.Claim, err error) {
	if !p.knows(about.Service) {
		return nil, errUnknownService
	}
	for _, answer := range runtime.CallEach(s, calls.ReadChanges, p.assessed.files(calls.ChangesTarget), func(f artifacts.File) calls.ChangesQuery {
		return calls.ChangesQuery{File: f, Since: p.page.StartedAt.Add(-longLookBack), Until: p.page.StartedAt.Add(lookAhead), Locale: p.locale}
	}) {
		err = errors.Join(err, answer.Err)
		for _, c := range answer.Value.Changes {
			if cause.Touches(c, about.Service) && cause.Shipped(c) {
				claims = append(claims, artifacts.Cited(fmt.Sprintf("The %s was made at %s.", describe(c, ""), c.Time.Format(time.RFC3339)), c.Evidence))
			}
		}
	}
	return unlessAny(claims[max(len(claims)-maxChanges, 0):], err)
}

func (p pivots) runbooks(s *runtime.Scope, about aboutTopic) (claims []artifacts.Claim, err error) {
	for _, answer := range runtime.CallEach(s, calls.ReadRunbook, p.assessed.files(calls.RunbookTarget), func(f artifacts.File) calls.RunbookQuery {
		return calls.RunbookQuery{File: f, Words: keywords(about.Topic)}
	}) {
		if err = errors.Join(err, answer.Err); len(answer.Value.Matched) > 0 {
			claims = append(claims, answer.Value.Steps...)
		}
	}
	return unlessAny(claims, err)
}

// unlessAny keeps one unreadable file from costing what the others showed.
func unlessAny(claims []artifacts.Claim, err error) ([]artifacts.Claim, error) {
	if len(claims) > 0 {
		return claims, nil
	}
	return nil, err
}

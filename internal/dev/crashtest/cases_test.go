package crashtest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

type (
	hosts struct {
		Names []string `json:"names"`
	}
	host struct {
		Name string `json:"name"`
		Deep bool   `json:"deep"`
	}
	sighting struct {
		Evidence artifacts.EvidenceID `json:"evidence"`
	}
	gathered struct {
		Report artifacts.Report `json:"report"`
	}
	judged gathered
)

func sight(_ context.Context, call *runtime.Call, h host) (sighting, error) {
	if h.Name == "down" {
		return sighting{}, errors.New("no route")
	}
	return sighting{call.Cite(artifacts.Evidence{Kind: "reply", Value: h.Name + " answers", Source: h.Name})}, nil
}

// note adds the end of one call to a report.
func (g *gathered) note(name string, evidence artifacts.EvidenceID, err error) {
	if err != nil {
		g.Report.Coverage = append(g.Report.Coverage, runtime.Gap(name, err))
		return
	}
	g.Report.Findings = append(g.Report.Findings, artifacts.Finding{
		Signal: "seen", Severity: artifacts.Low, Summary: name, Evidence: []artifacts.EvidenceID{evidence},
	})
}

// gather makes a step that asks about every host in parallel.
func gather(ask func(*runtime.Scope, string) (artifacts.EvidenceID, error)) runtime.Step {
	return runtime.NewStep("gather", func(s *runtime.Scope) (all gathered, _ error) {
		for _, one := range runtime.Each(s, runtime.Input[hosts](s).Names, func(s *runtime.Scope, name string) (g gathered) {
			evidence, err := ask(s, name)
			g.note(name, evidence, err)
			return g
		}) {
			all.Report = all.Report.Merge(one.Report)
		}
		return all, nil
	})
}

func judge(s *runtime.Scope) (judged, error) {
	s.Again("gather")
	label := fmt.Sprint(len(runtime.Artifact[gathered](s).Report.Findings), " seen")
	return judged{artifacts.Report{Verdict: &artifacts.Verdict{Label: label, Summary: label, Abstained: true}}}, nil
}

// survey reads in parallel, polls, and goes round twice.
func survey() runtime.Investigation {
	ping := runtime.Tool[host, sighting]{Name: "ping", Reach: runtime.Local}
	bound := ping.Bind(sight)
	bound.Rules = func() string { return "today's" }
	return runtime.Investigation{
		Kind: "survey", Input: hosts{}, Rounds: 2, Tools: []runtime.Binding{bound},
		Steps: []runtime.Step{
			gather(func(s *runtime.Scope, name string) (artifacts.EvidenceID, error) {
				seen, err := ping.Call(s, host{Name: name})
				if err != nil && s.Wait(time.Minute) == nil {
					seen, err = ping.Call(s, host{Name: name})
				}
				return seen.Evidence, err
			}),
			runtime.NewStep("judge", judge),
		},
	}
}

// submission makes an action for each host, in each of its rounds.
func submission(foundBy string, rounds int) runtime.Investigation {
	submit := runtime.Tool[host, sighting]{Name: "submit", Reach: runtime.Local, Action: true, FoundBy: foundBy}
	submit.Identity = func(h host) string { return h.Name }
	search := runtime.Tool[host, sighting]{Name: "search", Reach: runtime.Local}
	return runtime.Investigation{
		Kind: "submission", Input: hosts{}, Rounds: rounds, Tools: []runtime.Binding{submit.Bind(sight), search.Bind(sight)},
		Steps: []runtime.Step{
			gather(func(s *runtime.Scope, name string) (artifacts.EvidenceID, error) {
				seen, err := submit.Call(s, host{Name: name})
				return seen.Evidence, err
			}),
			runtime.NewStep("judge", judge),
		},
	}
}

// batch opens a submission for each host.
func batch() runtime.Investigation {
	return runtime.Investigation{
		Kind: "batch", Input: hosts{}, Children: []string{"submission"},
		Steps: []runtime.Step{gather(func(s *runtime.Scope, name string) (artifacts.EvidenceID, error) {
			child, err := runtime.Investigate(s, "submission", name, hosts{[]string{name}})
			return child.Evidence, err
		})},
	}
}

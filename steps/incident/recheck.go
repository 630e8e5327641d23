package incident

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// RecheckKind names the investigation of whether an incident's symptoms have ended.
const RecheckKind = "recheck"

// A recheck's verdicts.
const (
	recovered       = "recovered"
	partlyRecovered = "partly_recovered"
	notRecovered    = "not_recovered"
	inconclusive    = "inconclusive"
)

// DefineRecheck returns the recheck, with the given answers to its questions.
func DefineRecheck(tools ...runtime.Binding) runtime.Investigation {
	return runtime.Investigation{
		Revision: 2,
		Kind:     RecheckKind, Input: Recheck{}, Tools: tools,
		Steps: []runtime.Step{runtime.NewStep("compare", compareAgain), runtime.NewStep("verdict", judgeRecovery)},

		EarnsAllClear: true,
	}
}

// Recheck is what a recheck starts from.
type Recheck struct {
	// Of is the incident's session, and Paged the service that its page was about.
	Of       string            `json:"of"`
	Paged    string            `json:"paged,omitempty"`
	Symptoms []anomaly.Earlier `json:"symptoms" jsonschema:"minItems=1"`
	// Alerted has the words of its alerts' expressions, which name metrics that it may have read.
	Alerted []string `json:"alerted,omitempty"`
	// Earlier is the evidence that the incident read, and Evidence is the fresh.
	Earlier  []source         `json:"earlier,omitempty"`
	Evidence []artifacts.File `json:"evidence,omitempty"`
	Live     Live             `json:"live,omitzero"`
	// Zone and DayFirst are as in [Input].
	Zone     string `json:"zone,omitempty"`
	DayFirst bool   `json:"day_first,omitempty"`
}

// RecheckOf returns the start of a recheck, with the incident's own evidence and
// live sources, for the caller to replace with fresh ones.
func RecheckOf(state *sessions.SessionArtifactContext) (Recheck, error) {
	if state.Start.Kind != Kind {
		return Recheck{}, fmt.Errorf("session %s is of the kind %s, and only an incident can be rechecked", state.ID, state.Start.Kind)
	}
	var (
		input    Input
		assessed assessment
		h        struct{ Symptoms []anomaly.Earlier }
	)
	triaged, _ := state.Artifact("triage")
	concluded, ok := state.Artifact("hypothesis")
	if !ok {
		return Recheck{}, fmt.Errorf("session %s has no hypothesis yet; resume it first", state.ID)
	}
	for into, data := range map[any]json.RawMessage{&input: state.Start.Input, &assessed: triaged.Data, &h: concluded.Data} {
		if err := json.Unmarshal(data, into); err != nil {
			return Recheck{}, fmt.Errorf("read session %s: %w", state.ID, err)
		}
	}
	r := Recheck{Of: state.ID, Paged: input.Page.Service, Earlier: assessed.Sources, Evidence: input.Evidence, Live: input.Live, Zone: input.Zone, DayFirst: input.DayFirst}
	for _, alert := range input.Page.Alerts {
		r.Alerted = distinct(append(r.Alerted, alert.Metrics...))
	}
	for i, s := range h.Symptoms {
		if i == 0 || s.Strength >= anomaly.Convincing { // a slighter one may have been chance, and so may outlast the fix
			r.Symptoms = append(r.Symptoms, s)
		}
	}
	if len(r.Symptoms) == 0 {
		return r, fmt.Errorf("session %s measured no symptom that could be looked for again; investigate anew with fresh evidence", state.ID)
	}
	return r, nil
}

// fresh reports whether one of the files is unlike all that the incident read.
func (r Recheck) fresh(files []artifacts.File) bool {
	return slices.ContainsFunc(files, func(f artifacts.File) bool {
		return f.SHA256 != "" && !slices.ContainsFunc(r.Earlier, func(s source) bool { return s.File.SHA256 == f.SHA256 })
	})
}

// comparison has an outcome for each symptom, in order.
type comparison struct {
	Outcomes []anomaly.Outcome `json:"outcomes"`
	Report   artifacts.Report  `json:"report"`
}

// compareAgain asks the files and the live source of each kind. Where they differ,
// a symptom that either still shows has not ended.
func compareAgain(s *runtime.Scope) (comparison, error) {
	r := runtime.Input[Recheck](s)
	var c comparison
	var fresh assessment
	fresh.Sources, c.Report.Coverage = survey(s, r.Evidence)
	for _, symptom := range r.Symptoms {
		c.Outcomes = append(c.Outcomes, anomaly.Outcome{State: artifacts.Skipped, Clause: "the fresh evidence has no " + noun(symptom.Source)})
	}
	for _, target := range []calls.Target{calls.KubernetesTarget, calls.MetricsTarget, calls.TracesTarget, calls.LogsTarget} {
		q := calls.RecheckQuery{Query: calls.Query{Paged: r.Paged, Alerted: r.Alerted, Locale: timestamp.Locale{Zone: r.Zone, DayFirst: r.DayFirst}}}
		var places []int
		for i, symptom := range r.Symptoms {
			if q.Services = distinct(append(q.Services, symptom.Service)); calls.Target(symptom.Source) == target {
				q.Symptoms, places = append(q.Symptoms, symptom), append(places, i)
			}
		}
		if len(places) == 0 {
			continue
		}
		if files := q; r.fresh(fresh.files(target)) {
			files.Files, files.Earlier = fresh.files(target), assessment{Sources: r.Earlier}.files(target)
			c.ask(s, calls.RecheckFiles, files, places)
		}
		if q.Live, q.Until = calls.Only(r.Live, target), s.Started(); q.Live.Address() != "" {
			c.ask(s, calls.RecheckLive, q, places)
		}
	}
	return c, nil
}

func (c *comparison) ask(s *runtime.Scope, tool runtime.Tool[calls.RecheckQuery, calls.Outcomes], q calls.RecheckQuery, places []int) {
	answer, err := tool.Call(s, q)
	if err != nil {
		answer.Gaps = []artifacts.Check{runtime.Gap(noun(q.Symptoms[0].Source), err)}
		answer.Outcomes = slices.Repeat([]anomaly.Outcome{{State: artifacts.Skipped, Clause: "the " + noun(q.Symptoms[0].Source) + " could not be read"}}, len(places))
	}
	c.Report = c.Report.Merge(artifacts.Report{Coverage: answer.Gaps, Assumptions: answer.Assumptions})
	for i, outcome := range answer.Outcomes {
		if known := &c.Outcomes[places[i]]; known.State == artifacts.Skipped || outcome.State == artifacts.Found {
			*known = outcome
		}
	}
}

// recovery says whether the symptoms have ended.
type recovery struct {
	Report artifacts.Report `json:"report"`
}

func judgeRecovery(s *runtime.Scope) (recovery, error) {
	r := runtime.Input[Recheck](s)
	report := artifacts.Report{Facts: []artifacts.Fact{{Name: "incident", Value: r.Of}}}
	var v artifacts.Verdict
	services := map[artifacts.CheckState][]string{}
	for i, outcome := range runtime.Artifact[comparison](s).Outcomes {
		was := r.Symptoms[i]
		services[outcome.State] = append(services[outcome.State], was.Service)
		finding := artifacts.Finding{
			Signal: "symptom_ended", Severity: artifacts.Info, Summary: was.Service + ": " + outcome.Clause + ".",
			Entities: map[string]string{"service": was.Service}, Evidence: outcome.Evidence,
		}
		switch outcome.State {
		case artifacts.Found:
			finding.Signal, finding.Severity = "symptom_persists", artifacts.High
			report.Findings = slices.Insert(report.Findings, len(services[artifacts.Found])-1, finding)
		case artifacts.Clean:
			report.Findings = append(report.Findings, finding)
		}
		v.Evidence = append(v.Evidence, outcome.Evidence...)
		report.Coverage = append(report.Coverage, artifacts.Check{
			Name: fmt.Sprintf("%s of %s", strings.ReplaceAll(was.Kind, "_", " "), was.Service), State: outcome.State, Reason: outcome.Clause,
		})
	}
	lasting, ended := services[artifacts.Found], services[artifacts.Clean]
	unheard := slices.DeleteFunc(distinct(services[artifacts.Skipped]), func(name string) bool { return slices.Contains(ended, name) })
	checked := len(lasting) + len(ended)

	v.Confidence = math.Round(20*(0.5+0.4*float64(checked)/float64(len(r.Symptoms)))) / 20
	v.Basis = fmt.Sprintf("Of %s, %d could be looked for again.", text.Count(len(r.Symptoms), "symptom"), checked)
	next := artifacts.Recommendation{
		Name: "keep_investigating", Risk: artifacts.Info,
		Summary: "If the fix was made in the last five minutes, wait and recheck. Otherwise investigate anew, with the fresh evidence.",
	}
	switch {
	case len(lasting) > 0 && len(ended) > 0:
		v.Label, v.Summary = partlyRecovered, fmt.Sprintf("Some symptoms have ended, but not all those of %s.", text.List(distinct(lasting)))
	case len(lasting) > 0:
		v.Label, v.Summary = notRecovered, fmt.Sprintf("The symptoms of %s are still there.", text.List(distinct(lasting)))
	case len(unheard) > 0:
		v.Label, v.Abstained, v.Confidence = inconclusive, true, 0
		v.Summary = fmt.Sprintf("The fresh evidence does not show whether %s recovered.", text.List(unheard))
		next.Name, next.Summary = "gather_fresh_evidence", "Give evidence of the kind that showed the symptoms, from after the fix, and recheck."
	default:
		v.Label, v.Summary = recovered, fmt.Sprintf("The symptoms of %s have ended.", text.List(distinct(ended)))
		next.Name, next.Summary = "watch_for_recurrence", "Watch for a while before you close the incident. This shows the last few minutes, and not why they are better."
	}
	v.Suspects = []artifacts.Suspect{} // none, but the names are the user's own
	report.Choice, report.Verdict, report.Recommendation = v.Label, &v, &next
	return recovery{Report: report}, nil
}

// Recovered reports whether a recheck has found that the symptoms are gone.
func Recovered(recheck *sessions.SessionArtifactContext) bool {
	v := recheck.Report().Verdict
	return v != nil && v.Label == recovered
}

// RecheckNote is what a recheck that has ended tells its incident.
func RecheckNote(recheck *sessions.SessionArtifactContext) string {
	v := cmp.Or(recheck.Report().Verdict, &artifacts.Verdict{Label: inconclusive, Summary: "The recheck failed."})
	return fmt.Sprintf("%s: %s See session %s.", v.Label, v.Summary, recheck.ID)
}

package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// assessment says how bad the page sounds, and what there is to go on.
type assessment struct {
	Severity    artifacts.Severity `json:"severity"`
	BlastRadius string             `json:"blast_radius" jsonschema:"enum=all users,enum=some users,enum=internal,enum=unknown"`
	// Sources are the evidence files that were recognised.
	Sources []source         `json:"sources,omitempty"`
	Report  artifacts.Report `json:"report"`
}

type source struct {
	Target calls.Target   `json:"target"`
	File   artifacts.File `json:"file"`
}

func (a assessment) files(target calls.Target) []artifacts.File {
	var files []artifacts.File
	for _, source := range a.Sources {
		if source.Target == target {
			files = append(files, source.File)
		}
	}
	return files
}

// The ways in which a page speaks of each kind of trouble.
const (
	outage   = "outage, down, unavailable, unreachable, not responding, data loss"
	failing  = outage + ", error, errors, fail, fails, failed, failing, failure, failures, 5xx, 500, 500s, 502, 503, 504, availability, crash, crashing, restart, restarts, restarting, cannot, unable, broken"
	slowness = "slow, slowly, slower, slowness, latency, timeout, timeouts, timing out, time out, delay, delayed, lag, stale, out of date, p95, p99"
)

func triage(s *runtime.Scope) (assessment, error) {
	input := runtime.Input[Input](s)
	page, said := input.Page, input.Page.prose()

	a := assessment{Severity: cmp.Or(page.SeverityHint, severity(said)), BlastRadius: blastRadius(said)}
	a.Sources, a.Report.Coverage = survey(s, input.Evidence)
	a.Report.Coverage = append(a.Report.Coverage, artifacts.GoneCheck(input.Gone)...)
	a.Report.Facts = known(page, a)
	a.Report.Questions = missing(input, a)
	a.Report.Assumptions = page.Notes
	for _, alert := range page.Alerts {
		if alert.Because != "" {
			a.Report.Assumptions = append(a.Report.Assumptions, fmt.Sprintf("The alert “%s” came in another group. It was taken into this case because it fired at the same time, and %s.", alert.Title, alert.Because))
		}
	}

	if !page.StartedAt.IsZero() {
		if quoted, err := calls.QuotePage.Call(s, calls.PageField{Name: "started_at", Value: page.StartedAt.Format(time.RFC3339)}); err == nil {
			a.Report.Timeline = []artifacts.Moment{{Time: page.StartedAt, Claim: artifacts.Cited("The page says that the incident began.", quoted.Evidence)}}
		}
	}
	return a, nil
}

// severity is for a page that gives no hint.
func severity(said prose) artifacts.Severity {
	switch {
	case said.says(outage) && blastRadius(said) == "all users":
		return artifacts.Critical
	case said.says(outage):
		return artifacts.High
	case said.says(failing) || said.says(slowness) || said.says("degraded"):
		return artifacts.Medium
	}
	return artifacts.Low
}

func blastRadius(said prose) string {
	switch {
	case said.says("all users, all customers, all requests, all regions, everyone, site wide, sitewide, global, total outage, full outage"):
		return "all users"
	case said.says("internal, staging, employees"):
		return "internal"
	case said.says("some, subset, partial, intermittent, users, customers"):
		return "some users"
	}
	return "unknown"
}

// survey finds out what each evidence file holds.
func survey(s *runtime.Scope, files []artifacts.File) (sources []source, gaps []artifacts.Check) {
	var unknown []string
	for i, answer := range runtime.CallEach(s, calls.IdentifyEvidence, files, aboutFile) {
		switch file := files[i]; {
		case answer.Err != nil:
			gaps = append(gaps, runtime.Gap(file.Name, answer.Err))
		case answer.Value.Target == "":
			unknown = append(unknown, file.Name)
		default:
			sources = append(sources, source{Target: answer.Value.Target, File: file})
		}
	}
	if len(unknown) > 0 {
		gaps = append(gaps, artifacts.Check{Name: "other files", State: artifacts.Skipped, Reason: fmt.Sprintf(
			"not read, being no metrics, traces, logs, cluster state, topology, change records or runbook: %s", text.Some(unknown, 5))})
	}
	return sources, gaps
}

func known(page Page, a assessment) []artifacts.Fact {
	facts := []artifacts.Fact{
		{Name: "incident_id", Value: page.IncidentID},
		{Name: "service", Value: page.Service},
		{Name: "severity", Value: string(a.Severity)},
		{Name: "blast_radius", Value: a.BlastRadius},
		{Name: "impact", Value: page.ImpactSummary},
		{Name: "symptoms", Value: strings.Join(page.Symptoms, "; ")},
		{Name: "owner", Value: page.OwnershipTeam},
	}
	return slices.DeleteFunc(facts, func(f artifacts.Fact) bool { return f.Value == "" })
}

const whoCalls = "Which service calls which? A caller,callee table would tell causes from victims."

func missing(input Input, a assessment) []string {
	page := input.Page
	var questions []string
	if page.Service == "" {
		questions = append(questions, "Which service shows the symptoms? Give it as service.")
	}
	if page.StartedAt.IsZero() {
		questions = append(questions, "When did it start? Give it as started_at.")
	}
	if len(a.files(calls.MetricsTarget)) == 0 && input.Live.Prometheus == "" {
		questions = append(questions, "What do the metrics show? Export them as CSV, from an hour before the start, into an --evidence folder, or give --prometheus.")
	} else if len(a.files(calls.TopologyTarget))+len(a.files(calls.TracesTarget)) == 0 {
		questions = append(questions, whoCalls)
	}
	if len(a.files(calls.ChangesTarget)) == 0 {
		questions = append(questions, "What was deployed or changed? Add deployment records or a git repository as evidence.")
	}
	return questions
}

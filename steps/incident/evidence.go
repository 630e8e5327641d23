package incident

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// The period around the start of an incident in which changes are listed.
const (
	lookBack  = 24 * time.Hour
	lookAhead = time.Hour
)

// dossier is all that has been read so far. Each round adds one target to it.
type dossier struct {
	Read []calls.Target `json:"read,omitempty"`
	// Seen gathers the page and every reading.
	Seen cause.Evidence `json:"seen"`
	// Asked has what was asked of files, so that the answers can be had again if the files go.
	Asked     map[calls.Target][]calls.Query `json:"asked,omitempty"`
	Runbook   calls.Runbook                  `json:"runbook,omitzero"`
	Examined  []artifacts.Claim              `json:"examined,omitempty"`
	Quotes    []calls.Quote                  `json:"quotes,omitempty"`
	Workloads map[string]calls.Workload      `json:"workloads,omitempty"`
	Report    artifacts.Report               `json:"report"`
}

func gather(s *runtime.Scope) (dossier, error) {
	page, assessed := runtime.Input[Input](s).Page, runtime.Artifact[assessment](s)
	next := runtime.Artifact[lead](s)
	files := assessed.files(next.Target)

	d := runtime.Artifact[dossier](s)
	if len(d.Read) == 0 {
		d.Seen = readPage(s, page)
	}
	if d.Asked == nil {
		d.Asked = map[calls.Target][]calls.Query{}
	}
	switch next.Target {
	case calls.ChangesTarget:
		d.readChanges(s, page, files)
	case calls.RunbookTarget:
		d.readRunbooks(s, page, files)
	case calls.TopologyTarget:
		d.readTopology(s, files)
	case calls.NoTarget:
	default:
		d.readSigns(s, next.Target, assessed)
	}
	slices.SortStableFunc(d.Seen.Changes, func(a, b anomaly.Change) int { return a.Time.Compare(b.Time) })
	d.Read = append(d.Read, next.Target)
	if len(next.Left) > 0 && s.Again(followUpStep) {
		return d, nil
	}
	if subject := page.subject(d.Seen.Calls); page.Service == "" && subject != "" {
		d.Seen.Paged = slices.Insert(d.Seen.Paged, 0, subject)
	}
	learned := len(d.Seen.Calls) > 0 || len(d.Seen.Settings) > 0 && cause.KnowsCalls(d.Seen) // from the other evidence
	if learned {
		d.Report.Questions = slices.DeleteFunc(assessed.Report.Questions, func(q string) bool { return q == whoCalls })
	}
	for _, alike := range [][]calls.Target{
		{calls.MetricsTarget, calls.PrometheusTarget}, {calls.TracesTarget, calls.JaegerTarget}, {calls.LogsTarget, calls.LokiTarget}, {calls.KubernetesTarget, calls.ClusterTarget},
		{calls.TopologyTarget, calls.TracesTarget}, {calls.ChangesTarget}, {calls.RunbookTarget},
	} {
		if (!learned || alike[0] != calls.TopologyTarget) && !slices.ContainsFunc(alike, func(t calls.Target) bool { return slices.Contains(d.Read, t) }) {
			d.cover(alike[0], artifacts.Skipped, "there is none among the evidence that could be read")
		}
	}
	return d, nil
}

func (d *dossier) readChanges(s *runtime.Scope, page Page, files []artifacts.File) {
	var query calls.ChangesQuery
	if !page.StartedAt.IsZero() {
		query.Since, query.Until = page.StartedAt.Add(-lookBack), page.StartedAt.Add(lookAhead)
	}
	read := readAll(s, d, calls.ReadChanges, files, func(f artifacts.File) calls.ChangesQuery {
		return calls.ChangesQuery{File: f, Since: query.Since, Until: query.Until, Locale: runtime.Input[Input](s).locale()}
	}, func(file artifacts.File, found calls.Changes) {
		d.Seen.Add(anomaly.Observed{Changes: found.Changes, Settings: found.Settings})
		if found.Zoneless {
			d.assume("Times in %s have no zone, and were read as UTC.", file.Name)
		}
		if found.Omitted > 0 {
			d.assume("Only the latest %d changes in %s were considered.", len(found.Changes), file.Name)
		}
	})
	switch recorded := len(d.Seen.Changes); {
	case recorded > 0:
		d.cover(calls.ChangesTarget, artifacts.Found, text.Count(recorded, "change")+" near the incident")
	case read > 0:
		d.cover(calls.ChangesTarget, artifacts.Clean, "no change is recorded from a day before the start to an hour after it")
	case len(files) == 0:
		d.cover(calls.ChangesTarget, artifacts.Skipped, "the page mentions a deployment, but no change records could be read")
	}

	// The page's word counts as a record where it says when, and no record does.
	if said := page.RecentDeployment; said != nil && !said.Time.IsZero() {
		change := anomaly.Change{Time: said.Time, Service: said.Service, Version: said.Version, Summary: said.Text}
		recorded := slices.ContainsFunc(d.Seen.Changes, func(c anomaly.Change) bool {
			return c.Service != "" && cause.Touches(change, c.Service) && cause.Shipped(c) && c.Time.Sub(said.Time).Abs() <= time.Hour
		})
		value := strings.Join(strings.Fields(fmt.Sprint(said.Service, " ", said.Version, " ", said.Text, " at ", said.Time.Format(time.RFC3339))), " ")
		if quoted, err := calls.QuotePage.Call(s, calls.PageField{Name: "recent_deployment", Value: value}); err == nil && !recorded {
			change.Evidence = quoted.Evidence
			d.Seen.Changes = append(d.Seen.Changes, change)
		}
	}
}

// readRunbooks keeps the runbook that the page names, or else the one that
// speaks most of the paged service and its symptoms.
func (d *dossier) readRunbooks(s *runtime.Scope, page Page, files []artifacts.File) {
	const named, enough = 1000, 2 // a score is the number of words matched
	wanted := keywords(page.Service + " " + page.Title + " " + strings.Join(page.Symptoms, " "))
	best, bestName := enough-1, ""
	read := readAll(s, d, calls.ReadRunbook, files, func(f artifacts.File) calls.RunbookQuery {
		return calls.RunbookQuery{File: f, Words: wanted}
	}, func(file artifacts.File, runbook calls.Runbook) {
		score := len(runbook.Matched)
		switch stem, _, _ := strings.Cut(path.Base(file.Name), "."); {
		case cause.Mentions(page.RunbookReference, stem) || cause.Mentions(runbook.Title, page.RunbookReference):
			score += named
		case anomaly.Says(stem, "readme changelog contributing") && !anomaly.Says(file.Name+" "+runbook.Title, "runbook runbooks playbook troubleshooting"):
			return // a repository's own, which speaks of every service
		}
		if score > best {
			best, bestName, d.Runbook = score, file.Name, runbook
		}
	})
	switch {
	case bestName != "":
		d.cover(calls.RunbookTarget, artifacts.Found, bestName+" fits the page")
	case read > 0:
		d.cover(calls.RunbookTarget, artifacts.Clean, "no runbook among the evidence fits the page")
	case len(files) == 0:
		d.cover(calls.RunbookTarget, artifacts.Skipped, page.RunbookReference+" is not among the evidence, and references are not fetched")
	}
}

func (d *dossier) readTopology(s *runtime.Scope, files []artifacts.File) {
	read := readAll(s, d, calls.ReadTopology, files, aboutFile,
		func(_ artifacts.File, found calls.Topology) { d.Seen.Calls = append(d.Seen.Calls, found.Calls...) })
	if read > 0 {
		d.cover(calls.TopologyTarget, artifacts.Found, text.Count(len(d.Seen.Calls), "call")+" between services")
	}
}

func (d *dossier) cover(target calls.Target, state artifacts.CheckState, reason string) {
	d.Report.Coverage = append(d.Report.Coverage, artifacts.Check{Name: target.Noun(), State: state, Reason: reason})
}

func (d *dossier) assume(format string, args ...any) {
	d.Report.Assumptions = append(d.Report.Assumptions, fmt.Sprintf(format, args...))
}

// readAll gives use each file that could be read, and counts them. The others
// become gaps in the dossier's coverage.
func readAll[A, R any](s *runtime.Scope, d *dossier, tool runtime.Tool[A, R], files []artifacts.File,
	query func(artifacts.File) A, use func(artifacts.File, R),
) (read int) {
	for i, answer := range runtime.CallEach(s, tool, files, query) {
		if answer.Err != nil {
			d.Report.Coverage = append(d.Report.Coverage, runtime.Gap(files[i].Name, answer.Err))
			continue
		}
		use(files[i], answer.Value)
		read++
	}
	return read
}

func distinct(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}

func aboutFile(file artifacts.File) calls.FileQuery { return calls.FileQuery{File: file} }

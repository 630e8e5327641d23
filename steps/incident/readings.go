package incident

import (
	"cmp"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// maxPodLogs is how many suspects have their containers' logs read.
const maxPodLogs = 3

// readSigns asks one kind of evidence what went wrong.
func (d *dossier) readSigns(s *runtime.Scope, target calls.Target, assessed assessment) {
	input := runtime.Input[Input](s)
	page := input.Page
	q := calls.Query{
		Files: assessed.files(target), Start: page.StartedAt, Paged: page.subject(d.Seen.Calls), Namespace: cmp.Or(page.Namespace, input.Live.Cluster.Namespace),
		Locale: input.locale(),
	}
	q.Services = distinct(slices.Concat(d.services(), d.Seen.Paged))

	var tool runtime.Tool[calls.Query, calls.Reading]
	switch live := input.Live; target {
	case calls.MetricsTarget:
		tool = calls.CompareMetrics
	case calls.TracesTarget:
		tool = calls.CompareTraces
	case calls.LogsTarget:
		tool = calls.CompareLogs
	case calls.KubernetesTarget:
		tool, q.Logs, q.Live = calls.DiagnoseCluster, assessed.files(calls.LogsTarget), calls.Only(live, target)
	case calls.PrometheusTarget:
		tool, q.Until, q.Live = calls.QueryPrometheus, s.Started(), calls.Only(live, calls.MetricsTarget)
		for _, alert := range page.Alerts {
			q.Alerted = distinct(append(q.Alerted, alert.Metrics...))
		}
	case calls.LokiTarget:
		tool, q.Until, q.Live = calls.QueryLoki, s.Started(), calls.Only(live, calls.LogsTarget)
	case calls.JaegerTarget:
		tool, q.Until, q.Live = calls.QueryJaeger, s.Started(), calls.Only(live, calls.TracesTarget)
	case calls.ClusterTarget:
		tool, q.Until, q.Live = calls.ReadCluster, s.Started(), calls.Only(live, calls.KubernetesTarget)
	case calls.PodLogsTarget:
		q.Until = s.Started()
		if tool, q.Live, q.Focus = calls.ReadPodLogs, calls.Only(live, calls.KubernetesTarget), d.suspectWorkloads(s); len(q.Focus) == 0 {
			d.cover(target, artifacts.Skipped, "no workload is suspect")
			return
		}
	}
	if len(q.Files) == 0 {
		d.ask(s, target, tool, q)
		return
	}
	// Files are read together. If one has gone, the question that it was part of is put again as it was, and has its recorded answer.
	for _, earlier := range runtime.Previous[dossier](s).Asked[target] {
		if slices.ContainsFunc(slices.Concat(earlier.Files, earlier.Logs), func(f artifacts.File) bool { return slices.Contains(input.Gone, f.Name) }) {
			q.Files = slices.DeleteFunc(q.Files, func(f artifacts.File) bool { return slices.Contains(earlier.Files, f) })
			d.Asked[target] = append(d.Asked[target], earlier)
		}
	}
	if q.Logs = slices.DeleteFunc(q.Logs, func(f artifacts.File) bool { return slices.Contains(input.Gone, f.Name) }); len(q.Files) > 0 {
		d.Asked[target] = append(d.Asked[target], q)
	}
	for _, q := range d.Asked[target] {
		d.ask(s, target, tool, q)
	}
}

func (d *dossier) ask(s *runtime.Scope, target calls.Target, tool runtime.Tool[calls.Query, calls.Reading], q calls.Query) {
	reading, err := tool.Call(s, q)
	if err != nil {
		d.Report.Coverage = append(d.Report.Coverage, runtime.Gap(target.Noun(), err))
		return
	}
	if target == calls.PodLogsTarget { // which has judged the same faults again, knowing more
		d.Seen.Signs = slices.DeleteFunc(d.Seen.Signs, func(old anomaly.Sign) bool {
			return old.Source == anomaly.Kubernetes && slices.ContainsFunc(reading.Signs, func(s anomaly.Sign) bool { return s.Service == old.Service })
		})
	}
	d.add(target, reading)
}

func (d *dossier) add(target calls.Target, r calls.Reading) {
	d.Report.Coverage = append(d.Report.Coverage, r.Gaps...)
	d.Report = d.Report.Merge(artifacts.Report{Assumptions: r.Assumptions})
	d.Seen.Add(r.Observed)
	if r.PagedWorkload != "" && !slices.Contains(d.Seen.Paged, r.PagedWorkload) {
		d.Seen.Paged = append(d.Seen.Paged, r.PagedWorkload)
	}
	d.Quotes = append(d.Quotes, r.Quotes...)
	if d.Workloads == nil {
		d.Workloads = r.Workloads
	}
	maps.Copy(d.Workloads, r.Workloads)

	if r.Examined == nil {
		return
	}
	d.Examined = append(d.Examined, *r.Examined)
	d.Report.Examined = append(d.Report.Examined, artifacts.Examined{Input: target.Noun(), Records: r.Records, Understood: r.Understood, Checks: 1})
	switch {
	case len(r.Signs)+len(r.Quotes) > 0:
		d.cover(target, artifacts.Found, "something changed or is amiss among "+r.Examined.Text)
	case 2*r.Understood < r.Records:
		d.cover(target, artifacts.Skipped, "too few of them could show trouble at the page's time")
	default:
		d.cover(target, artifacts.Clean, "nothing is amiss in "+r.Examined.Text)
	}
}

// suspectWorkloads names the likeliest suspects that run in the cluster.
func (d *dossier) suspectWorkloads(s *runtime.Scope) (names []string) {
	for _, c := range reason(s, *d, s.Suppressor()).Hypotheses {
		if _, runs := d.Workloads[c.Subject]; runs && len(names) < maxPodLogs {
			names = append(names, c.Subject)
		}
	}
	return names
}

// services lists every service that the evidence names.
func (d *dossier) services() []string {
	var names []string
	for _, component := range d.Seen.Components {
		names = append(names, component.Name)
	}
	for _, call := range d.Seen.Calls {
		names = append(names, call.Caller, call.Callee)
	}
	for _, change := range d.Seen.Changes {
		names = append(names, change.Service)
	}
	return distinct(names)
}

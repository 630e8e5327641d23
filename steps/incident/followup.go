package incident

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
	"github.com/casebook/casebook/verifiers"
)

// lead is the one thing to read next.
type lead struct {
	Target calls.Target `json:"target" jsonschema:"enum=recent_deployment,enum=runbook,enum=topology,enum=kubernetes,enum=cluster,enum=traces,enum=jaeger,enum=logs,enum=loki,enum=metrics,enum=prometheus,enum=pod_logs,enum=none"`
	Why    string       `json:"why"`
	// Followed are the targets of earlier rounds, and Left those for later ones.
	Followed []calls.Target   `json:"followed,omitempty"`
	Left     []calls.Target   `json:"left,omitempty"`
	Report   artifacts.Report `json:"report"`
}

// followUp starts with what the page itself points to. Metrics and logs come
// late, since the other evidence says which services to look for in them, and the
// containers' logs last, since only the suspects' are read.
func followUp(s *runtime.Scope) (lead, error) {
	input := runtime.Input[Input](s)
	page, live := input.Page, input.Live
	assessed := runtime.Artifact[assessment](s)
	var followed []calls.Target
	if last := runtime.Artifact[lead](s); last.Target != "" {
		followed = append(last.Followed, last.Target)
	}

	var open []lead
	consider := func(target calls.Target, worth bool, why string) {
		if worth && !slices.Contains(followed, target) && !slices.ContainsFunc(open, func(l lead) bool { return l.Target == target }) {
			open = append(open, lead{Target: target, Why: why})
		}
	}
	has := func(target calls.Target) bool { return len(assessed.files(target)) > 0 }
	consider(calls.ChangesTarget, page.RecentDeployment != nil, "the page mentions a recent deployment")
	consider(calls.RunbookTarget, page.RunbookReference != "", "the page names a runbook")
	consider(calls.ChangesTarget, has(calls.ChangesTarget), "a change shortly before the symptoms is the commonest cause")
	consider(calls.RunbookTarget, has(calls.RunbookTarget), "a runbook may know these symptoms")
	consider(calls.TopologyTarget, has(calls.TopologyTarget), "the call graph tells causes from victims")
	consider(calls.KubernetesTarget, has(calls.KubernetesTarget), "the cluster's state may show the fault outright")
	consider(calls.ClusterTarget, live.Cluster.Server != "", "the cluster's state may show the fault outright")
	consider(calls.TracesTarget, has(calls.TracesTarget), "traces tell a service's own time and errors from its callees'")
	consider(calls.JaegerTarget, live.Jaeger != "", "traces tell a service's own time and errors from its callees'")
	consider(calls.MetricsTarget, has(calls.MetricsTarget), "the metrics show which services left their baseline")
	consider(calls.PrometheusTarget, live.Prometheus != "", "the metrics show which services left their baseline")
	consider(calls.LogsTarget, has(calls.LogsTarget), "a new sort of log line often names the fault")
	consider(calls.LokiTarget, live.Loki != "", "a new sort of log line often names the fault")
	consider(calls.PodLogsTarget, live.Cluster.Server != "", "the suspects' containers may have said why they failed")

	next := lead{Target: calls.NoTarget, Why: "there is nothing to read"}
	if len(open) > 0 {
		next = open[0]
		for _, later := range open[1:] {
			next.Left = append(next.Left, later.Target)
		}
	}
	next.Followed = followed
	next.Report.Choice = string(append(followed, next.Target)[0]) // a branch is named for its first target
	return next, nil
}

// targetIsNew keeps the rounds from going in a circle.
var targetIsNew = verifiers.Rule[lead]{Name: "target-is-new", Check: func(l lead, _ verifiers.Ledger) []string {
	if slices.Contains(l.Followed, l.Target) {
		return []string{fmt.Sprintf("%s has been read already", l.Target)}
	}
	return nil
}}

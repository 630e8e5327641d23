// Package tools does the reading for an incident's investigation, and offers it
// ready to run. Give [Investigation] to a runtime.Runtime, and start it with the
// result of [Sources.Request] or [NewRequest].
package tools

import (
	"context"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/internal/calls"
	"github.com/casebook/casebook/steps/kit"
)

// Investigation returns the incident investigation with its tools. Programs get
// it from steps.All.
func Investigation(k *kit.Kit) runtime.Investigation {
	live := servers{k.Getenv}
	return incident.Define(
		calls.QuotePage.Bind(quotePage),
		calls.IdentifyEvidence.Bind(identify),
		calls.ReadChanges.Bind(readChanges),
		calls.ReadRunbook.Bind(readRunbook),
		calls.ReadTopology.Bind(readTopology),
		calls.CompareMetrics.Bind(compareMetrics),
		calls.CompareTraces.Bind(compareTraces),
		calls.CompareLogs.Bind(compareLogs),
		calls.DiagnoseCluster.Bind(diagnoseCluster),
		calls.QueryPrometheus.Bind(live.queryPrometheus),
		calls.QueryLoki.Bind(live.queryLoki),
		calls.QueryJaeger.Bind(live.queryJaeger),
		calls.ReadCluster.Bind(readCluster),
		calls.ReadPodLogs.Bind(readPodLogs),
		calls.InspectService.Bind(inspectService),
	)
}

func quotePage(_ context.Context, call *runtime.Call, field calls.PageField) (calls.Quoted, error) {
	return calls.Quoted{Evidence: call.Cite(artifacts.Evidence{Kind: "page", Value: field.Value, Source: "page:" + field.Name})}, nil
}

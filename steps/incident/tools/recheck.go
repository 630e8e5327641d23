package tools

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/internal/calls"
	"github.com/casebook/casebook/steps/kit"
)

// Recheck returns the recheck with its tools.
func Recheck(k *kit.Kit) runtime.Investigation {
	return incident.DefineRecheck(
		calls.IdentifyEvidence.Bind(identify),
		calls.RecheckFiles.Bind(recheckFiles),
		calls.RecheckLive.Bind(servers{k.Getenv}.recheck),
	)
}

// RecheckRequest asks whether an incident's symptoms have ended. Whatever the
// sources leave out is as it was for the incident: its files are read again from
// where they were, and its live systems are asked about the present.
func (s Sources) RecheckRequest(ctx context.Context, of *sessions.SessionArtifactContext) (runtime.Request, error) {
	r, err := incident.RecheckOf(of)
	if err != nil {
		return runtime.Request{}, err
	}
	paths := s.evidence
	for _, file := range r.Evidence {
		if info, err := os.Stat(file.Path); len(s.evidence) == 0 && err == nil && !info.IsDir() {
			paths = append(paths, file.Path)
		}
	}
	earlier := r.Evidence
	if r.Evidence, err = pin(ctx, paths); err != nil {
		return runtime.Request{}, err
	}
	for i, file := range r.Evidence { // a log's folder may be what names its service
		if at := slices.IndexFunc(earlier, func(f artifacts.File) bool { return f.Path == file.Path && f.Member == file.Member }); at >= 0 && len(s.evidence) == 0 {
			r.Evidence[i].Name = earlier[at].Name
		}
	}
	if s.live.Prometheus != "" {
		r.Live.Prometheus, r.Live.Queries = s.live.Prometheus, s.live.Queries
	}
	if s.live.Cluster.Server != "" {
		r.Live.Cluster = s.live.Cluster
	}
	r.Live.Jaeger = cmp.Or(s.live.Jaeger, r.Live.Jaeger)
	r.Zone, r.DayFirst = cmp.Or(s.locale.Zone, r.Zone), s.locale.DayFirst || r.DayFirst
	r.Live.Loki, r.Live.Matcher = cmp.Or(s.live.Loki, r.Live.Loki), cmp.Or(s.live.Matcher, r.Live.Matcher)

	unchanged := func(f artifacts.File) bool {
		return slices.ContainsFunc(earlier, func(e artifacts.File) bool { return e.SHA256 == f.SHA256 })
	}
	if r.Live.Address() == "" && len(slices.DeleteFunc(slices.Clone(r.Evidence), unchanged)) == 0 {
		return runtime.Request{}, errors.New("there is no fresh evidence: export it again and give --evidence, or give --prometheus, --loki, --jaeger or --kube")
	}
	return runtime.Request{Kind: incident.RecheckKind, Title: "Recheck: " + of.Start.Title, Input: r}, nil
}

func recheckFiles(ctx context.Context, call *runtime.Call, q calls.RecheckQuery) (calls.Outcomes, error) {
	s := shelf{call: call}
	var judge func(anomaly.Earlier) anomaly.Outcome
	switch q.Symptoms[0].Source {
	case anomaly.Metrics:
		all, _ := loadSeries(ctx, call, q.Query, &s.found)
		judge = all.Recheck
	case anomaly.Kubernetes:
		var cluster kube.Cluster
		s.read(ctx, q.Files, cluster.Read)
		judge = s.recheckCluster(&cluster, kube.Options{Service: q.Paged}, nameAll(q.Files))
	default:
		judge = s.recheckRecords(ctx, q)
	}
	return s.outcomes(q, judge), ctx.Err()
}

func (s servers) recheck(ctx context.Context, call *runtime.Call, q calls.RecheckQuery) (calls.Outcomes, error) {
	read := shelf{call: call}
	var judge func(anomaly.Earlier) anomaly.Outcome
	switch now := q.Until.Truncate(time.Second); q.Symptoms[0].Source {
	case anomaly.Metrics:
		all, err := s.tracks(ctx, call, q.Query, now.Add(-anomaly.Present), now, &read.found)
		if err != nil {
			return calls.Outcomes{}, err
		}
		judge = all.Recheck
	case anomaly.Kubernetes:
		cluster, source, err := read.snapshot(ctx, q.Live.Cluster)
		if err != nil {
			return calls.Outcomes{}, err
		}
		judge = read.recheckCluster(cluster, kube.Options{Service: q.Paged, Paged: now, Namespace: q.Live.Cluster.Namespace}, source)
	default:
		var err error
		if judge, err = s.recheckServer(ctx, &read, q, now); err != nil {
			return calls.Outcomes{}, err
		}
	}
	return read.outcomes(q, judge), ctx.Err()
}

func (s *shelf) outcomes(q calls.RecheckQuery, judge func(anomaly.Earlier) anomaly.Outcome) calls.Outcomes {
	all := calls.Outcomes{Gaps: s.found.Gaps, Assumptions: s.found.Assumptions}
	for _, symptom := range q.Symptoms {
		all.Outcomes = append(all.Outcomes, judge(symptom))
	}
	return all
}

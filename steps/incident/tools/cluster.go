package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

func diagnoseCluster(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	s := shelf{call: call}
	var cluster kube.Cluster
	s.read(ctx, q.Files, cluster.Read)
	gaps := s.found.Gaps
	s.read(ctx, q.Logs, func(name string, r io.Reader) error { return cluster.AddLog(serviceOfLog(name, q.Paged), name, r) })
	s.found.Gaps = gaps // a log that cannot be read is reported with the logs
	s.diagnose(&cluster, q, nameAll(q.Files))
	return s.found, ctx.Err()
}

func readCluster(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	s := shelf{call: call}
	cluster, source, err := s.snapshot(ctx, q.Live.Cluster)
	if err == nil {
		s.diagnose(cluster, q, source)
	}
	return s.found, err
}

// readPodLogs quotes what the containers of the services in focus said. Since that
// can change what a fault is, it then judges the cluster again.
func readPodLogs(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	kubectl, err := kubectlFor(ctx, q.Live.Cluster)
	if err != nil {
		return calls.Reading{}, err
	}
	s := shelf{call: call}
	var tails []kube.Tail
	var read []string
	for _, service := range q.Focus {
		tail, err := kubectl.Logs(ctx, service)
		if err != nil {
			return calls.Reading{}, err
		}
		s.missed("the logs of "+service, tail.Gaps)
		if tails, read = append(tails, tail), append(read, tail.Read...); tail.Fatal.Quote != "" {
			s.found.Quotes = append(s.found.Quotes, calls.Quote{Service: service, Text: tail.Words(), Evidence: s.sighting("log_line", tail.Fatal)})
		}
	}
	if len(read) > 0 {
		s.examined(len(read), "container log", text.Some(read, 1))
	}
	if len(s.found.Quotes) > 0 {
		again := shelf{call: call}
		if cluster, source, err := again.snapshot(ctx, q.Live.Cluster); err == nil { // or else the first judgment stands
			for _, tail := range tails {
				cluster.AddTail(tail)
			}
			again.diagnose(cluster, q, source)
			s.found.Signs = again.found.Signs
		}
	}
	return s.found, ctx.Err()
}

// kubectlFor refuses a context that no longer leads to the server for which the
// permission was given.
func kubectlFor(ctx context.Context, where incident.Cluster) (*kube.Kubectl, error) {
	kubectl, err := kube.Pin(ctx, where.Context, where.Namespace)
	if err == nil && kubectl.Server != where.Server {
		err = fmt.Errorf("the context %s now leads to %s, and not to %s as when the session began", where.Context, kubectl.Server, where.Server)
	}
	return kubectl, err
}

func (s *shelf) snapshot(ctx context.Context, where incident.Cluster) (cluster *kube.Cluster, source string, err error) {
	kubectl, err := kubectlFor(ctx, where)
	if err != nil {
		return nil, "", err
	}
	cluster = new(kube.Cluster)
	gaps, err := kubectl.Snapshot(ctx, cluster)
	s.missed("parts of the cluster", gaps)
	return cluster, fmt.Sprintf("the namespace %s of %s", where.Namespace, where.Context), err
}

// missed notes what kubectl could not read. A lack of rights is usual, and so is a
// container that has no log: neither is a failure.
func (s *shelf) missed(check string, gaps []string) {
	if len(gaps) == 0 {
		return
	}
	gap := unread(s.call, check, errors.New(strings.Join(gaps, "; ")))
	if !slices.ContainsFunc(gaps, kube.Unexpected) {
		gap.State = artifacts.Skipped
	}
	s.found.Gaps = append(s.found.Gaps, gap)
}

func (s *shelf) diagnose(cluster *kube.Cluster, q calls.Query, source string) {
	where := q.Live.Cluster
	d := cluster.Diagnose(kube.Options{Service: q.Paged, Paged: q.Start, Context: where.Context, Namespace: cmp.Or(where.Namespace, q.Namespace)})
	if d.Workloads > 0 || len(d.Faults) > 0 {
		s.examined(d.Workloads, "workload", source)
	} else if len(s.found.Gaps) == 0 {
		s.found.Gaps = append(s.found.Gaps, artifacts.Check{Name: "cluster state", State: artifacts.Skipped, Reason: "it shows no pod or workload"})
	}
	s.found.Workloads, s.found.PagedWorkload = map[string]calls.Workload{}, d.Paged
	for _, service := range slices.Sorted(maps.Keys(d.Placements)) {
		s.found.Workloads[service] = calls.Workload(d.Placements[service])
		s.found.Components = append(s.found.Components, anomaly.Component{Name: service, Source: anomaly.Kubernetes, Nodes: d.Placements[service].Nodes})
	}
	for _, f := range d.Faults[:min(len(d.Faults), anomaly.MaxSigns)] {
		sign := anomaly.Sign{
			Service: f.Subject, Source: anomaly.Kubernetes, Kind: string(f.Kind), Symptom: anomaly.ClusterFault, What: f.What, Strength: f.Strength,
			Onset: f.Onset, OnsetBy: f.Onset, Affected: f.Affected, Remedy: new(anomaly.Remedy(f.Remedy)),
		}
		for _, seen := range f.Citations {
			sign.Evidence = append(sign.Evidence, s.sighting(string(f.Kind), seen))
		}
		s.found.Signs = append(s.found.Signs, sign)
	}
	for _, r := range d.Rollouts {
		if !r.At.IsZero() {
			s.found.Changes = append(s.found.Changes, anomaly.Change{
				Time: r.At, Service: r.Service, Version: fmt.Sprint("revision ", r.Revision), Summary: r.What,
				Remedy: new(anomaly.Remedy(r.Remedy)), Evidence: s.sighting("rollout", r.Citation),
			})
		}
	}
	for _, c := range d.Calls[:min(len(d.Calls), maxCalls)] {
		s.found.Calls = append(s.found.Calls, anomaly.Call{
			Caller: c.Caller, Callee: c.Callee, Partial: true, Evidence: s.cite("call", source, 0, "the settings of "+c.Caller+" hold the address of "+c.Callee),
		})
	}
}

func (s *shelf) sighting(kind string, seen fault.Citation) artifacts.EvidenceID {
	return s.cite(kind, seen.File, seen.Line, seen.Quote)
}

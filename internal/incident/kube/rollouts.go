package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// lastRollout compares a Deployment's two newest ReplicaSets.
func (v *view) lastRollout(a *app) *fault.Rollout {
	if len(a.sets) < 2 || a.kind != "deployment" {
		return nil
	}
	now, before := a.sets[0], a.sets[1]
	what := "its pod template changed"
	if changes := differences(before, now); len(changes) > 0 {
		what = text.Some(changes, 4)
	}
	if now.Reused {
		what = "a rollback, in which " + what
	}
	in, target := v.in(a.namespace), a.ref().String()
	undo := func(set *state.Workload) string {
		if set.Revision == 0 {
			return in.kubectl("rollout", "undo", target)
		}
		return in.kubectl("rollout", "undo", target, "--to-revision="+strconv.Itoa(set.Revision))
	}
	seen := cmp.Or(now.RevisionSeen, now.Seen)
	seen.Quote = state.Safe(seen.Quote)
	return &fault.Rollout{
		Service: a.subject, Namespace: a.namespace, At: v.date(v.rolledOut(a, now)), Revision: now.Revision, What: state.Safe(what), Citation: seen,
		Remedy: fault.Remedy{
			Summary: fmt.Sprintf("Roll %s back to the revision before.", a.name),
			Risk:    "The older revision must still suit today's data and configuration, and the next deployment will undo the rollback.",
			Checks:  []string{in.kubectl("rollout", "history", target)}, Command: undo(before), Undo: undo(now),
		},
	}
}

// rolledOut dates a ReplicaSet's revision. A rollback reuses an old one, and a
// description gives no time of creation: then its oldest pod stands in.
func (v *view) rolledOut(a *app, set *state.Workload) state.Moment {
	if set.Created.Known() && !set.Reused {
		return set.Created
	}
	var oldest state.Moment
	for _, p := range a.pods {
		if p.Owner == set.Ref && p.Created.Known() && (!oldest.Known() || v.time(p.Created).Before(v.time(oldest))) {
			oldest = p.Created
		}
	}
	if a.workload != nil && !oldest.Known() {
		oldest = v.began(v.event(&a.workload.Meta, saying("ScalingReplicaSet", "Scaled up", set.Name)))
	}
	return oldest
}

type changeList []string

func (l *changeList) compare(subject, before, now string) {
	switch {
	case before == now:
	case before == "":
		*l = append(*l, fmt.Sprintf("%s %s was added", subject, now))
	case now == "":
		*l = append(*l, fmt.Sprintf("%s %s was removed", subject, before))
	default:
		*l = append(*l, fmt.Sprintf("%s %s became %s", subject, before, now))
	}
}

func differences(before, now *state.Workload) []string {
	if before.Detail != now.Detail || now.Detail == state.Row {
		return nil
	}
	var l changeList
	for _, c := range now.Template.Containers {
		if i := slices.IndexFunc(before.Template.Containers, func(old *state.Container) bool { return old.Name == c.Name }); i >= 0 {
			l.containers(before.Template.Containers[i], c)
		} else {
			l.compare("container", "", c.Name)
		}
	}
	l.compare("service account", before.Template.ServiceAccount, now.Template.ServiceAccount)
	l.compare("node selector", before.Template.NodeSelector.String(), now.Template.NodeSelector.String())
	l.compare("node affinity", before.Template.NodeAffinity, now.Template.NodeAffinity)
	if before.Restarted != now.Restarted {
		l = append(l, "its pods were restarted")
	}
	return l
}

func (l *changeList) containers(before, now *state.Container) {
	l.compare("image", before.Image, now.Image)
	for _, resource := range []string{"memory", "cpu"} {
		l.compare(resource+" limit", before.Limits[resource].Text, now.Limits[resource].Text)
		l.compare(resource+" request", before.Requests[resource].Text, now.Requests[resource].Text)
	}
	l.environments(before.Env, now.Env)
	if before.Command != now.Command {
		*l = append(*l, "its command changed")
	}
	l.compare("liveness probe", probeWords(before.Liveness), probeWords(now.Liveness))
	l.compare("readiness probe", probeWords(before.Readiness), probeWords(now.Readiness))
	l.compare("startup probe", probeWords(before.Startup), probeWords(now.Startup))
}

func (l *changeList) environments(before, now []state.Variable) {
	gone := map[string]state.Variable{}
	for _, e := range before {
		gone[e.Name] = e
	}
	for _, e := range now {
		old, had := gone[e.Name]
		delete(gone, e.Name)
		switch {
		case !had:
			l.compare("variable", "", e.Name)
		case old.Value != "" && e.Value != "":
			l.compare(e.Name, old.Value, e.Value)
		case old.Digest != e.Digest:
			*l = append(*l, e.Name+" changed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		l.compare("variable", name, "")
	}
}

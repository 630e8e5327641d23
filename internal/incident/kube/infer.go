package kube

import (
	"cmp"
	"strings"

	"github.com/casebook/casebook/internal/incident/kube/state"
)

// inferFromEvents stands in for pods and ReplicaSets when only events were
// read. An object counts as broken if it has a recent warning, and no success
// after it.
func (v *view) inferFromEvents() {
	seen := map[place]bool{}
	for _, e := range v.Events {
		meta := state.Meta{Ref: e.About, Namespace: cmp.Or(e.Namespace, v.opts.Namespace), Seen: e.Seen}
		at := place{meta.Namespace, e.About.String()}
		mends, reason := remission(e)
		if !e.Warning || mends == "" || v.stale(e.Last) || seen[at] {
			continue
		}
		if success := v.event(&meta, saying(mends)); success != nil && !v.time(success.Last).Before(v.time(e.Last)) {
			continue
		}
		seen[at] = true
		switch e.About.Kind {
		case "pod":
			c := &state.Container{Now: state.Run{Phase: "waiting", Reason: reason, Seen: e.Seen}}
			p := &state.Pod{Meta: meta, Phase: "Pending", Spec: state.Spec{Containers: []*state.Container{c}}}
			if reason == "" {
				c.Now = state.Run{}
			}
			v.Pods = append(v.Pods, p)
		case "replicaset", "statefulset":
			v.Workloads = append(v.Workloads, &state.Workload{Meta: meta, Counted: true, Desired: 1, CountSeen: e.Seen})
		}
	}
}

// remission returns the reason of the event that would end the trouble that e
// reports, and the state in which that trouble leaves a container.
func remission(e *state.Event) (mends, waiting string) {
	switch {
	case e.Reason == "FailedScheduling":
		return "Scheduled", ""
	case e.Reason == "FailedCreate":
		return "SuccessfulCreate", ""
	case e.Reason == "FailedMount", e.Reason == "FailedAttachVolume", e.Reason == "FailedCreatePodSandBox":
		return "Started", "ContainerCreating"
	case e.Reason == "BackOff":
		return "Started", "CrashLoopBackOff"
	case e.Reason == "Failed" && strings.Contains(e.Message, "pull image"):
		return "Pulled", "ErrImagePull"
	case e.Reason == "Failed" && missingObject().MatchString(e.Message):
		return "Started", "CreateContainerConfigError"
	}
	return "", ""
}

package kube

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// controllerTrouble explains pods that ought to exist and do not.
func (v *view) controllerTrouble(a *app) *finding {
	w := a.controller()
	if w == nil || !w.Counted {
		return nil
	}
	ready, existing, wanted := a.counts()
	if wanted == 0 {
		return v.scaledToZero(a, w)
	}
	// The newest ReplicaSet may lack pods while an older one still has its own.
	creator := w
	if len(a.sets) > 0 {
		creator = a.sets[0]
	}
	failure := slices.IndexFunc(w.Conditions, func(c state.Condition) bool { return c.Type == "ReplicaFailure" && c.Status == "True" })
	if existing < wanted || creator.Current < creator.Desired && creator != w || failure >= 0 {
		var refusal state.Condition
		if failure >= 0 {
			refusal = w.Conditions[failure]
		}
		if e := v.event(&creator.Meta, saying("FailedCreate")); e != nil && refusal.Message == "" && (failure >= 0 || !v.recovered(creator, e)) {
			refusal = state.Condition{Message: e.Message, Since: v.began(e), Seen: e.Seen}
		}
		if refusal.Seen.Line > 0 {
			f := v.refused(a, refusal)
			f.Citations, f.since = append(f.Citations, w.CountSeen), refusal.Since
			return f
		}
	}
	if ready >= wanted || slices.ContainsFunc(a.pods, func(p *state.Pod) bool { return live(p) && !p.Ready || wasEvicted(p) }) || a.trouble != nil && a.trouble.Strength > lead {
		return nil // its pods tell more
	}
	f := a.finding(fault.Unavailable, likely, fmt.Sprintf("it has %d of %d pods ready", ready, wanted), w.CountSeen)
	if i := slices.IndexFunc(w.Conditions, func(c state.Condition) bool { return c.Type == "Available" && c.Status == "False" }); i >= 0 {
		f.since = w.Conditions[i].Since
	}
	betweenPods := slices.ContainsFunc(a.pods, func(p *state.Pod) bool { return p.Phase == "Terminating" })
	if f.symptom = true; ready > 0 || v.fresh(w.Created) || betweenPods && !a.needed() {
		f.Strength = lead
	}
	return v.advise(f, "Read the events of the workload and its pods.")
}

// recovered reports that a pod was created after a refusal. A quota lets some pods
// through and still refuses the rest.
func (v *view) recovered(w *state.Workload, refusal *state.Event) bool {
	success := v.event(&w.Meta, saying("SuccessfulCreate"))
	return success != nil && v.time(success.Last).After(v.time(refusal.Last)) && !mentions(refusal.Message, "exceeded quota")
}

func (v *view) refused(a *app, refusal state.Condition) *finding {
	f := a.finding(fault.PodsRefused, named, fmt.Sprintf("its pods cannot be created (%s)", cmp.Or(gist(refusal.Message), refusal.Reason)), refusal.Seen)
	if f.cause = v.refusedByQuota(a, refusal.Message, refusal.Seen); f.cause != nil {
		f.What, f.cause.since = "a quota refuses its pods", refusal.Since
	}
	if m := missingObject().FindStringSubmatch(refusal.Message); m != nil && m[1] == "serviceaccount" {
		in, account := v.in(a.namespace), m[2]
		f.Kind, f.What = fault.BadReference, fmt.Sprintf("its pods run as ServiceAccount %s, which does not exist, so none can be created", account)
		f.Remedy = fault.Remedy{
			Risk:    "A new account has none of the roles or annotations that the workload may need.",
			Checks:  []string{in.kubectl("get", "serviceaccounts")},
			Command: in.kubectl("create", "serviceaccount", account), Undo: in.kubectl("delete", "serviceaccount", account),
		}
		return v.advise(f, fmt.Sprintf("Create ServiceAccount %s, or correct serviceAccountName.", account))
	}
	return v.advise(f, "Make the pod template meet the policy that refuses it, or mend the webhook.")
}

// scaledToZero convinces where the workload is known to be called, or has a Service
// and was scaled down only just now.
func (v *view) scaledToZero(a *app, w *state.Workload) *finding {
	if !a.needed() && len(a.services) == 0 || a.workload == nil || a.kind == "daemonset" ||
		slices.ContainsFunc(a.services, func(s *service) bool { return slices.ContainsFunc(s.apps, (*app).serving) }) {
		return nil
	}
	in := v.in(a.namespace)
	f := a.finding(fault.ScaledToZero, broken, "it is scaled to 0 replicas", w.CountSeen)
	scaled := cmp.Or(v.event(&w.Meta, saying("ScalingReplicaSet", "Scaled down")), v.event(&w.Meta, saying("SuccessfulDelete")))
	if !a.needed() && (scaled == nil || !v.recent(scaled.Last)) {
		f.Strength = lead
	}
	if scaled != nil {
		f.since = scaled.Last
	}
	f.Remedy = fault.Remedy{
		Risk:    "Somebody, or an autoscaler, may have stopped it on purpose.",
		Command: in.kubectl("scale", w.String(), "--replicas=1"), Undo: in.kubectl("scale", w.String(), "--replicas=0"),
	}
	return v.advise(v.see(f, scaled), "Scale it up again.")
}

func (a *app) serving() bool {
	ready, _, _ := a.counts()
	return ready > 0
}

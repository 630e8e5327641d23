package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// A run is a Job with its pods. A Job that was not read is inferred from them.
type run struct {
	*state.Job
	pods []*state.Pod
}

func (a *app) run(name string) *run {
	i := slices.IndexFunc(a.runs, func(r *run) bool { return r.Name == name })
	if i < 0 {
		i, a.runs = len(a.runs), append(a.runs, &run{Job: &state.Job{Meta: state.Meta{Ref: state.Ref{Kind: "job", Name: name}}}})
	}
	return a.runs[i]
}

func (r *run) created() state.Moment {
	if len(r.pods) == 0 {
		return r.Created
	}
	return cmp.Or(r.Created, r.pods[0].Created)
}

// outcome goes by the Job, then by its events, then by its pods.
func (v *view) outcome(r *run) state.Outcome {
	inPhase := func(phase string) bool {
		return slices.ContainsFunc(r.pods, func(p *state.Pod) bool { return p.Phase == phase })
	}
	switch {
	case r.Outcome != "" || r.Detail == state.Whole:
		return r.Outcome
	case v.event(&r.Meta, givesUp) != nil:
		return state.Failed
	case slices.ContainsFunc(r.pods, live):
		return ""
	case inPhase("Succeeded"):
		return state.Complete
	case inPhase("Failed"):
		return state.Failed
	}
	return ""
}

func givesUp(e *state.Event) bool {
	return e.Reason == "BackoffLimitExceeded" || e.Reason == "DeadlineExceeded"
}

// failedRun returns the run that the page names, or else the last that ended, if
// that failed. A later success makes good an earlier failure.
func (v *view) failedRun(a *app) *run {
	var last *run
	for _, r := range a.runs {
		outcome := v.outcome(r)
		if outcome == state.Failed && (r.Name == v.opts.Service || slices.ContainsFunc(r.pods, v.isPagedPod)) {
			return r
		}
		if outcome != "" && (last == nil || !v.time(r.created()).Before(v.time(last.created()))) {
			last = r
		}
	}
	if last == nil || v.outcome(last) != state.Failed {
		return nil
	}
	return last
}

var jobReasons = map[string]string{
	"BackoffLimitExceeded": " after using up its retries",
	"DeadlineExceeded":     " by running past its deadline",
}

// failedJob convinces only where the page is about the Job: most clusters hold
// some that failed, and a Job serves nobody's requests.
func (v *view) failedJob(a *app) *finding {
	r := v.failedRun(a)
	if r == nil {
		return nil
	}
	f := a.finding(fault.FailedJob, lead, "", r.OutcomeSeen)
	if a.paged {
		f.Strength = named
	}
	reason := r.Reason
	if e := v.event(&r.Meta, givesUp); e != nil {
		reason = cmp.Or(reason, e.Reason)
		v.see(f, e)
	}
	f.What = "its Job " + r.Name + " failed" + jobReasons[reason]
	in := v.in(a.namespace)
	f.Remedy.Checks = []string{in.kubectl("describe", r.String())}
	failed := slices.DeleteFunc(slices.Clone(r.pods), func(p *state.Pod) bool { return p.Phase != "Failed" })
	if len(failed) > 0 {
		last := slices.MaxFunc(failed, func(x, y *state.Pod) int {
			return cmp.Or(cmp.Compare(x.Detail, y.Detail), v.time(x.Created).Compare(v.time(y.Created)))
		})
		end := v.failedPod(a, last)
		f.What += fmt.Sprintf(" with %s: %s", text.Count(len(failed), "failed pod"), strings.TrimPrefix(end.What, "its "))
		f.Citations, f.since = append(f.Citations, end.Citations...), cmp.Or(f.since, end.since)
		f.Remedy.Checks = append(f.Remedy.Checks, end.Remedy.Checks...)
	}
	f.since = cmp.Or(r.Ended, f.since, r.created())
	f.Remedy.Summary = "Read the log of the run that failed, fix what it reports, and run the Job again."
	if reason == "DeadlineExceeded" {
		f.Remedy.Summary = "Find out why the run took so long, or raise activeDeadlineSeconds, and run the Job again."
	}
	if r.Owner.Kind == "cronjob" {
		again := state.Ref{Kind: "job", Name: r.Owner.Name + "-retry"}
		f.Remedy.Command, f.Remedy.Undo = in.kubectl("create", "job", again.Name, "--from="+r.Owner.String()), in.kubectl("delete", again.String())
		f.Remedy.Risk = "The run that failed may have done part of its work, and deleting the new Job does not undo what it does."
	}
	return f
}

// stalledJob explains a paged Job that has not ended because it cannot create its pods.
func (v *view) stalledJob(a *app) *finding {
	for _, r := range a.runs {
		e := v.event(&r.Meta, saying("FailedCreate"))
		if !a.paged || e == nil || len(r.pods) > 0 || v.outcome(r) != "" || v.event(&r.Meta, saying("SuccessfulCreate")) != nil {
			continue
		}
		f := v.refused(a, state.Condition{Message: e.Message, Since: v.began(e), Seen: e.Seen})
		f.since, f.Remedy.Checks = v.began(e), append(f.Remedy.Checks, v.in(a.namespace).kubectl("describe", r.String()))
		return f
	}
	return nil
}

// failedPod explains a pod that has ended in failure, and that nothing will start again.
func (v *view) failedPod(a *app, pod *state.Pod) *finding {
	p := podContainer{v, a, pod, &state.Container{}}
	if i := slices.IndexFunc(pod.Containers, func(c *state.Container) bool {
		return c.Now.Phase == "terminated" && (c.Now.ExitCode != 0 || c.Name == "")
	}); i >= 0 {
		p.Container = pod.Containers[i]
	}
	var f *finding
	if p.Now.Reason == "OOMKilled" {
		f = p.outOfMemory("was killed for exceeding", p.Now.Seen)
	} else {
		f = p.finding(fault.FailedPod, broken+1, p.title()+" has failed")
		switch {
		case pod.Reason != "":
			f.What = fmt.Sprintf("its pod %s has failed (%s)", pod.Name, cmp.Or(gist(pod.Message), pod.Reason))
		case p.Name != "":
			f.What = fmt.Sprintf("%s exited with code %d", p.title(), p.Now.ExitCode)
		}
		p.quoteLastWords(f, p.Now)
		p.advise(f, "Read the pod's log, fix what it reports, and create the pod again: nothing restarts a pod that has failed.")
	}
	f.since = cmp.Or(p.Now.Finished, pod.ReadySince)
	// A table shows only the pod's age. It stands in for the time, but not against the page.
	if !a.needed() {
		f.since = cmp.Or(f.since, pod.Created)
	}
	f.Remedy.Checks = append(f.Remedy.Checks, v.in(a.namespace).kubectl("logs", pod.String(), "--all-containers", "--tail=50"))
	_, _, wanted := a.counts()
	replaced := wanted == 0 || slices.ContainsFunc(a.pods, live)
	switch {
	case a.paged && v.isPagedPod(pod), !replaced && a.needed():
	case !replaced && len(a.services) > 0 && v.recent(f.since):
		f.Strength = likely
	default:
		f.Strength = lead
	}
	return f
}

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

// A podContainer is one container under examination.
type podContainer struct {
	*view
	app *app
	pod *state.Pod
	*state.Container
}

func (p podContainer) finding(kind fault.Kind, strength float64, what string, seen ...fault.Citation) *finding {
	f := p.app.finding(kind, strength, what, append(seen, p.Now.Seen, p.pod.Seen)...)
	f.pod = p.pod
	return f
}

// title names the container, where the source does.
func (p podContainer) title() string {
	switch {
	case p.Container == nil || p.Name == "":
		return "its pod " + p.pod.Name
	case p.Init:
		return "its init container " + p.Name
	}
	return "its container " + p.Name
}

func (p podContainer) event(wanted func(*state.Event) bool) *state.Event {
	return p.view.event(&p.pod.Meta, wanted)
}

// podTrouble returns the worst that any of an app's pods shows. It counts for
// less while other pods still serve.
func (v *view) podTrouble(a *app) *finding {
	var worst *finding
	for _, pod := range a.pods {
		f := v.examine(a, pod)
		if v.isPagedPod(pod) && f != nil && f.Strength > lead {
			worst = f
			break
		}
		worst = strongest(worst, f)
	}
	if worst == nil {
		return nil
	}
	ready, existing, _ := a.counts()
	if !worst.pod.Ready && ready > 0 && worst.Strength > lead {
		worst.Strength *= 1 - 0.4*float64(ready)/float64(max(existing, ready))
	}
	if a.kind == "job" && !a.paged { // a Job serves nobody's requests
		worst.Strength = min(worst.Strength, lead)
	}
	return worst
}

func (v *view) examine(a *app, pod *state.Pod) *finding {
	whole := podContainer{v, a, pod, &state.Container{}}
	switch {
	case pod.Phase == "Failed" && a.kind == "job":
		return nil // failedJob judges the run as a whole
	case wasEvicted(pod):
		return whole.evicted()
	case pod.Phase == "Failed":
		return v.failedPod(a, pod)
	case !live(pod):
		return nil
	case pod.Phase == "Pending" && pod.Node == "" && (pod.Detail > state.Row || pod.Containers[0].Now.Phase == ""):
		return whole.unscheduled()
	}
	var worst *finding
	for _, c := range pod.Containers {
		worst = strongest(worst, podContainer{v, a, pod, c}.examine())
	}
	if worst == nil && !pod.Ready && pod.Phase != "" {
		worst = whole.stuck()
	}
	if worst != nil && !pod.Ready && !worst.since.Known() {
		worst.since = pod.ReadySince
	}
	return worst
}

func (p podContainer) examine() *finding {
	switch reason := p.Now.Reason; {
	case strings.Contains(reason, "ImagePull"), strings.Contains(reason, "ErrImage"), reason == "InvalidImageName":
		return p.imagePull()
	case reason == "CreateContainerConfigError", reason == "CreateContainerError":
		return p.misconfigured()
	}
	if f := p.restarting(); f != nil && (f.Strength > lead || p.Ready) {
		return f
	}
	if p.Now.Phase == "running" && !p.Ready && (!p.Init || p.Readiness != nil || p.Startup != nil) {
		return p.notReady()
	}
	return nil
}

func (p podContainer) evicted() *finding {
	_, _, wanted := p.app.counts()
	e := p.event(saying("Evicted"))
	strength := lead
	if wanted > 0 && !slices.ContainsFunc(p.app.pods, live) || e != nil && p.recent(e.Last) {
		strength = broken
	}
	what := fmt.Sprintf("%s was stopped by its node (%s)", p.title(), cmp.Or(gist(p.pod.Message), p.pod.Reason))
	f := p.see(p.finding(fault.Evicted, strength, what), e)
	f.symptom = true
	return p.advise(f, "Request what the pod really uses, or free the resource that its node ran short of.")
}

// stuck explains a pod that has a node, but whose containers have not started.
func (p podContainer) stuck() *finding {
	if e := p.event(saying("FailedCreatePodSandBox")); e != nil && p.pod.Phase != "Running" || e != nil && !p.stale(e.Last) {
		if mentions(e.Message, "oom-killed") {
			return p.see(p.withLeastMemory().outOfMemory("cannot even start within"), e)
		}
		f := p.finding(fault.Unavailable, broken, fmt.Sprintf("%s cannot be set up on its node (%s)", p.title(), gist(e.Message)))
		f.symptom = true
		return p.advise(p.see(f, e), "Look at the container runtime and the network plugin of the pod's node.")
	}
	e := p.event(func(e *state.Event) bool {
		return (e.Reason == "FailedMount" || e.Reason == "FailedAttachVolume") && !mentions(e.Message, "unmounted volumes=")
	})
	if e = cmp.Or(e, p.event(saying("FailedMount"))); e != nil && (p.pod.Phase != "Running" || !p.stale(e.Last)) {
		if f := p.missingReference(e.Message); f != nil {
			return p.see(f, e)
		}
		f := p.finding(fault.VolumeTrouble, named, fmt.Sprintf("%s cannot mount a volume (%s)", p.title(), gist(e.Message)))
		return p.advise(p.see(f, e), "Free or repair the volume; the kubelet keeps trying to mount it.")
	}
	strength, since := likely, cmp.Or(p.pod.ReadySince, p.pod.Created)
	if p.fresh(since) {
		strength = lead
	}
	f := p.finding(fault.Unavailable, strength, p.title()+" is not ready")
	if f.symptom = true; p.pod.Phase == "Pending" {
		f.What, f.since = p.title()+" has not started", since
	}
	return p.advise(f, "Read the pod's events to see what it is waiting for.")
}

var (
	missingObject = text.Pattern(`(?i)(secret|configmap|serviceaccount)s? "([\w.-]+)" not found`)
	missingKey    = text.Pattern(`couldn't find key (\S+) in (Secret|ConfigMap) (?:\S+/)?([\w.-]+)`)
	properKinds   = map[string]string{"secret": "Secret", "configmap": "ConfigMap", "serviceaccount": "ServiceAccount"}
)

func (p podContainer) misconfigured() *finding {
	e := p.event(saying("Failed", "Error: "))
	message := p.Now.Message
	if message == "" && e != nil {
		message = e.Message
	}
	f := p.missingReference(message)
	if f == nil {
		kind := fault.CrashLoop
		if message == "" && p.Now.Reason == "CreateContainerConfigError" {
			kind = fault.BadReference
		}
		f = p.finding(kind, named, fmt.Sprintf("%s cannot be created (%s)", p.title(), cmp.Or(gist(message), p.Now.Reason)))
		p.advise(f, "Correct the container's configuration, or create what it refers to.")
	}
	f.since = cmp.Or(p.pod.ReadySince, p.began(e), p.pod.Created)
	return p.see(f, e)
}

// missingReference returns nil unless the message says that an object is missing.
func (p podContainer) missingReference(message string) *finding {
	if m := missingKey().FindStringSubmatch(message); m != nil {
		f := p.finding(fault.BadReference, named, fmt.Sprintf("%s needs the key %s, which %s %s does not have", p.title(), m[1], m[2], m[3]))
		return p.advise(f, fmt.Sprintf("Add the key %s to %s %s, or correct the reference.", m[1], m[2], m[3]))
	}
	m := missingObject().FindStringSubmatch(message)
	if m == nil {
		return nil
	}
	kind := strings.ToLower(m[1])
	f := p.finding(fault.BadReference, named, fmt.Sprintf("%s needs %s %s, which does not exist", p.title(), properKinds[kind], m[2]))
	f.Remedy.Checks = []string{p.in(f.Namespace).kubectl("get", kind+"s", "-o", "name")}
	return p.advise(f, fmt.Sprintf("Restore %s %s, or correct its name in the pod template.", properKinds[kind], m[2]))
}

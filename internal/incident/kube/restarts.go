package kube

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// The exit codes of a process that a signal ended.
const (
	exitKilled     = 128 + 9
	exitTerminated = 128 + 15
)

// maxWords is how much of a log's line a finding quotes.
const maxWords = 240

// restarting explains a container that is down after an exit, or was lately.
func (p podContainer) restarting() *finding {
	exit := p.Last
	if p.Now.Phase == "terminated" {
		if exit = p.Now; p.Init && exit.ExitCode == 0 && p.Name != "" {
			return nil
		}
	}
	down := p.Now.Phase == "terminated" || p.Now.Reason == "CrashLoopBackOff" || p.Now.Reason == "RunContainerError"
	if !down && (p.Restarts == 0 || !p.recent(exit.Finished)) {
		return nil
	}
	// The count of restarts is for the pod's whole life.
	repeats := 1
	switch {
	case p.unbroken(p.pod.Created, p.Restarts):
		repeats = p.Restarts
	case p.Restarts > 1 && exit.Started.Known() && p.time(exit.Finished).Sub(p.time(exit.Started)) < slowestRepeat:
		repeats = 2
	}
	// One that is up again counts only if it died repeatedly, and up to the page.
	ongoing := down || repeats > 1 && (!p.Ready || p.within(exit.Finished, lately/3))

	f := p.whyItExits(exit)
	wrongProbe := f.Kind == fault.FailingProbe && f.Strength == named // it is still there, and may kill again
	switch {
	case !down && p.Ready && !wrongProbe && p.gotOverStartUp(exit):
		f.Strength = lead
	case f.Kind == fault.OOMKill && !ongoing:
		f.Strength = likely
	case !ongoing, !down && p.Ready && repeats < 3 && f.Strength < named:
		f.Strength = lead
	case !down && p.Ready:
		f.Strength--
	}
	if p.Restarts > 0 {
		f.What += "; it has restarted " + text.Count(p.Restarts, "time")
		f.Citations = append(f.Citations, p.RestartsSeen)
	}
	f.since = p.restartingSince(f, exit)
	if p.Name != "" && p.Restarts > 0 {
		f.Remedy.Checks = append(f.Remedy.Checks, p.in(f.Namespace).kubectl("logs", p.pod.String(), "-c", p.Name, "--previous", "--tail=50"))
	}
	return f
}

// gotOverStartUp reports that the container exited only while its pod was new, as
// many do until what they need is up, and has since run far longer than it did then.
func (p podContainer) gotOverStartUp(exit state.Run) bool {
	if !exit.Finished.Known() || !p.pod.Created.Known() {
		return false
	}
	finished := p.time(exit.Finished)
	age := finished.Sub(p.time(p.pod.Created))
	lasted := age / time.Duration(max(p.Restarts, 1))
	if exit.Started.Known() {
		lasted = finished.Sub(p.time(exit.Started))
	}
	return age < slowestRepeat && p.taken.Sub(p.time(cmp.Or(p.Now.Started, exit.Finished))) > max(2*lasted, startUp/2)
}

// restartingSince dates a run of restarts. Their count is for the pod's whole life,
// so it dates them only where it is too high to have built up lately.
func (p podContainer) restartingSince(f *finding, exit state.Run) state.Moment {
	created, backOff := p.pod.Created, p.began(p.event(saying("BackOff")))
	hourly := created.Known() && p.taken.Sub(p.time(created)) > chronic && int(p.taken.Sub(p.time(created))/time.Hour) <= p.Restarts
	countless := created.Known() && !backOff.Known() && p.Restarts > int(chronic/longestBackOff)
	if p.unbroken(created, p.Restarts) || hourly || countless {
		return created
	}
	return cmp.Or(f.since, backOff, exit.Finished)
}

// quoteLastWords adds to f what the container said as it ended, and returns that.
func (p podContainer) quoteLastWords(f *finding, exit state.Run) string {
	words := exit.Message
	if log := p.app.lastWords(); log != nil && words == "" {
		f.Citations = slices.Insert(f.Citations, 0, log.Fatal)
		if log.Gravity > state.Ordinary {
			words = state.Unstamped(log.Fatal.Quote)
		}
	}
	if words != "" {
		f.What += " (" + text.Clip(state.Safe(words), maxWords) + ")"
	}
	return words
}

func (p podContainer) whyItExits(exit state.Run) *finding {
	if exit.Reason == "OOMKilled" || mentions(exit.Message, "oom-killed") {
		return p.outOfMemory("was killed for exceeding", exit.Seen)
	}
	if f := p.killedByProbe(exit); f != nil {
		return f
	}
	what := p.title() + " keeps exiting"
	if exit.Phase != "" && p.Name != "" {
		what = fmt.Sprintf("%s exits with code %d", p.title(), exit.ExitCode)
	}
	f := p.finding(fault.CrashLoop, broken, what, exit.Seen)
	words := p.quoteLastWords(f, exit)
	if mount := p.forbiddenMount(words); mount != "" {
		f.Kind, f.Strength = fault.VolumeTrouble, named
		f.What = fmt.Sprintf("it lacks permission on its volume %s at %s: %s", p.Mounts[mount], mount, f.What)
		return p.advise(f, "Make the volume writable by the container's user: see fsGroup, runAsUser and readOnly.")
	}
	// Last words that are not about a connection put the cause in the app itself.
	if f.symptom = words == "" || state.Unreachable(words); !f.symptom {
		f.Strength++
	}
	return p.advise(f, "Read the log of the run that died, and mend what it complains of.")
}

// forbiddenMount returns the path of the volume that a refusal is about, if any.
func (p podContainer) forbiddenMount(words string) string {
	if !mentions(words, "permission denied", "read-only file system", "operation not permitted") {
		return ""
	}
	var own []string
	for _, path := range slices.Sorted(maps.Keys(p.Mounts)) {
		if len(path) > 1 && strings.Contains(words, path) {
			return path
		}
		if !strings.Contains(path, "/run/secrets/") {
			own = append(own, path)
		}
	}
	// A file with a relative path is most likely in the container's only volume.
	if len(own) == 1 && !strings.Contains(words, " /") && mentions(words, "file", "open", "dir", "write", "chown", "chmod") {
		return own[0]
	}
	return ""
}

// withLeastMemory turns to the pod's container with the lowest memory limit.
func (p podContainer) withLeastMemory() podContainer {
	for _, c := range p.pod.Containers {
		if limit := c.Limits["memory"].Value(); limit > 0 && limit < cmp.Or(p.Limits["memory"].Value(), math.Inf(1)) {
			p.Container = c
		}
	}
	return p
}

func (p podContainer) outOfMemory(verb string, seen ...fault.Citation) *finding {
	limit := p.Limits["memory"]
	if limit.Text == "" {
		what := p.title() + " was killed for lack of memory"
		if p.Name != "" {
			what += ", with no limit of its own"
		}
		return p.advise(p.finding(fault.OOMKill, named, what, seen...), "Find what uses the memory, and give the container a request and a limit that cover it.")
	}
	f := p.finding(fault.OOMKill, named, fmt.Sprintf("%s %s its memory limit of %s", p.title(), verb, limit.Text), append(seen, limit.Seen)...)
	const mebibyte, leastUseful = 1 << 20, 128
	raised := fmt.Sprintf("%.0fMi", max(2*limit.Value()/mebibyte, leastUseful))
	p.amend(f, p.in(f.Namespace).kubectl("set", "resources", p.app.ref().String(), "--containers="+p.Name, "--limits=memory="+raised))
	return p.advise(f, fmt.Sprintf("Raise the memory limit, to %s as a first guess. If use keeps growing, look for a leak.", raised))
}

package kube

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// Strengths, by how much is known.
const (
	// shared is a node or a quota that is seen to break workloads.
	shared = 9.0
	// named is something broken, together with the mistake that breaks it.
	named = 8.0
	// broken is something broken, for a reason that may lie elsewhere.
	broken = 6.0
	// likely is a mistake whose harm is inferred.
	likely = 4.5
	// possible is a setting that would harm the paged service, with no sign that it has.
	possible = 3.0
	// victim is the most for what another fault explains.
	victim = 2.5
	// lead is what healthy clusters show too.
	lead = 2.0
)

const maxCitations = 5

// A finding is a fault while it is being weighed.
type finding struct {
	fault.Fault
	// app is nil for a node or a namespace.
	app *app
	// pod is the one that shows it, if any does.
	pod   *state.Pod
	since state.Moment
	// symptom marks what a broken node or dependency would also produce.
	symptom bool
	// cause is the finding that explains this one.
	cause *finding
}

func (a *app) finding(kind fault.Kind, strength float64, what string, seen ...fault.Citation) *finding {
	return &finding{app: a, Fault: fault.Fault{
		Subject: a.subject, SubjectKind: fault.Service, Namespace: a.namespace, Kind: kind, Strength: strength, What: what, Citations: seen,
	}}
}

// see puts the line of an event first, and dates the finding by it.
func (v *view) see(f *finding, e *state.Event) *finding {
	if e != nil {
		f.Citations = slices.Insert(f.Citations, 0, e.Seen)
		f.since = cmp.Or(f.since, v.began(e))
	}
	return f
}

func strongest(a, b *finding) *finding {
	if a == nil || b != nil && b.Strength > a.Strength {
		return b
	}
	return a
}

// faults gathers every finding, tells causes from victims and ranks them.
func (v *view) faults() []fault.Fault {
	all := v.detect()
	for _, f := range all {
		v.weigh(f)
	}
	all = append(all, v.nodeTrouble(all)...)
	v.blameDependencies(all)
	all = v.withCauses(all)

	var faults []fault.Fault
	for _, f := range all {
		for cause := f.cause; cause != nil; cause = cause.cause {
			f.Strength = min(f.Strength, cause.Strength/2, victim)
		}
		faults = append(faults, v.finish(f))
	}
	slices.SortStableFunc(faults, func(a, b fault.Fault) int {
		return cmp.Or(cmp.Compare(b.Strength, a.Strength), cmp.Compare(len(b.Affected), len(a.Affected)), cmp.Compare(a.Subject, b.Subject))
	})
	return faults
}

// blameDependencies marks an app that merely crashes or is not ready as the
// victim of something it calls, if that is broken too, or of a mistake of its own.
func (v *view) blameDependencies(all []*finding) {
	worst, mistakes := map[*app]*finding{}, map[*app][]*finding{}
	for _, f := range all {
		if worst[f.app] = strongest(worst[f.app], f); f.Strength >= likely && f.Kind != fault.ConnectionsRefused {
			mistakes[f.app] = append(mistakes[f.app], f)
		}
	}
	for _, f := range all {
		if !f.symptom || f.cause != nil {
			continue
		}
		var cause *finding
		for _, callee := range v.dependencies(f.app) {
			if g := worst[callee]; g != nil && g.Strength >= likely && !g.follows(f) && (!v.predatesIncident(g) || v.predatesIncident(f)) {
				cause = strongest(cause, g)
			}
		}
		for _, own := range mistakes[f.app] {
			explains := own.Kind == fault.BadAddress || f.Kind == fault.ConnectionsRefused || own.Kind == fault.CPUThrottling && f.Kind == fault.FailingProbe
			if explains && !own.follows(f) {
				cause = own
			}
		}
		f.cause = cause
	}
}

// dependencies returns the apps that a's settings name, and those that its last
// words say it could not reach.
func (v *view) dependencies(a *app) []*app {
	var callees []*app
	for _, addr := range a.addresses {
		callees = append(callees, addr.callee)
	}
	if seen, ok := a.lastUnreachable(); ok {
		callees = append(callees, v.datastoreOf(a, seen.Quote))
		for _, s := range v.servicesIn(a, seen.Quote) {
			callees = append(callees, s.meant)
		}
	}
	return slices.DeleteFunc(callees, func(callee *app) bool { return callee == nil })
}

func (f *finding) follows(other *finding) bool {
	return f == other || f.cause != nil && f.cause.follows(other)
}

// withCauses adds the causes that only their victims have found, each once,
// and tells every cause whom it harms. A cause weighs as much as any of them.
func (v *view) withCauses(all []*finding) []*finding {
	type identity struct{ subject, summary string }
	known := map[identity]*finding{}
	for _, f := range all {
		if f.app == nil {
			known[identity{f.Subject, f.Remedy.Summary}] = f
		}
	}
	for _, f := range all {
		if f.cause == nil || f.cause.app != nil {
			continue
		}
		id := identity{f.cause.Subject, f.cause.Remedy.Summary}
		if known[id] == nil {
			known[id], all = f.cause, append(all, f.cause)
		}
		f.cause = known[id]
	}
	for _, f := range all {
		if f.app == nil {
			v.weigh(f)
		}
	}
	for _, f := range all {
		for cause := f.cause; cause != nil; cause = cause.cause {
			cause.Affected = append(cause.Affected, f.Subject)
			cause.Strength = max(cause.Strength, f.Strength)
		}
	}
	return all
}

func (v *view) predatesIncident(f *finding) bool {
	return !v.opts.Paged.IsZero() && f.since.Known() && !v.within(f.since, chronic)
}

// weigh adjusts a strength by how much the finding has to do with the page.
func (v *view) weigh(f *finding) {
	onPath := f.app != nil && f.app.onPath
	switch {
	case !v.predatesIncident(f):
	case f.app != nil && f.app.paged:
		f.Strength = max(f.Strength/2, min(f.Strength, anomaly.Convincing))
	case onPath:
		f.Strength /= 2
	default:
		f.Strength = min(f.Strength/2, lead)
	}
	switch {
	case onPath && f.Strength >= anomaly.Convincing:
		f.Strength += 0.5
	case onPath || !v.elsewhere(f.Namespace):
	case f.Namespace == "kube-system": // every namespace depends on it
		f.Strength /= 2
	default:
		f.Strength = min(f.Strength/2, lead)
	}
}

// finish makes a finding fit to show.
func (v *view) finish(f *finding) fault.Fault {
	out := f.Fault
	out.Subject = v.subjectOf(f)
	out.Strength, out.Onset = math.Round(min(f.Strength, anomaly.MaxStrength)*100)/100, v.date(f.since)
	if f.app != nil {
		if f.Strength >= anomaly.Convincing && f.cause == nil {
			out.Affected = append(out.Affected, f.app.dependants()...)
		}
		out.Remedy = v.preferRollback(f)
	}
	out.Affected = slices.DeleteFunc(distinct(out.Affected), func(name string) bool { return f.app != nil && name == f.Subject })
	if f.cause != nil && f.cause.Subject != f.Subject {
		out.What += ", probably because of " + string(f.cause.SubjectKind) + " " + f.cause.Subject
	}
	out.What, out.Remedy.Summary = state.Safe(out.What), state.Safe(out.Remedy.Summary)
	out.Citations = nil
	for _, seen := range f.Citations {
		seen.Quote = state.Safe(seen.Quote)
		if seen.Line > 0 && len(out.Citations) < maxCitations && !slices.Contains(out.Citations, seen) {
			out.Citations = append(out.Citations, seen)
		}
	}
	return out
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// mentions reports whether s holds any of the phrases, which are in lower case.
func mentions(s string, phrases ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(s, p) })
}

// gist returns the end of a chain of wrapped errors, where the cause is.
func gist(message string) string {
	const enough = 160
	message = secrets.Mask(message) // before a cut can part a secret from its name
	for len(message) > enough {
		_, rest, ok := strings.Cut(message, ": ")
		if !ok || len(rest) < enough/8 {
			break
		}
		message = rest
	}
	return strings.TrimRight(message, ". ")
}

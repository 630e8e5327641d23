package kube

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// failing reports that the app's pods exit or stay unready, and that nothing has
// yet said why.
func (a *app) failing() bool {
	t := a.trouble
	return t != nil && t.Strength > lead && t.cause == nil && (t.symptom && t.Kind != fault.Unschedulable || t.Kind == fault.CrashLoop)
}

// explain names the mistake for which a failing app fails. The finding takes the
// place of its pods' trouble.
func (a *app) explain(kind fault.Kind, what string, seen ...fault.Citation) *finding {
	t := a.trouble
	f := a.finding(kind, min(t.Strength+named-broken, named), what, append(seen, t.Citations...)...)
	f.pod, f.since, a.trouble = t.pod, t.since, nil
	f.Remedy.Checks = slices.DeleteFunc(t.Remedy.Checks, func(check string) bool { return strings.Contains(check, " describe ") }) // advise adds it
	return f
}

// logged returns the app's last line with an error of the class, from its log
// or from the message with which a container ended.
func (a *app) logged(class state.ErrorClass) (fault.Citation, bool) {
	for _, log := range a.logs {
		if seen, ok := log.Errors[class]; ok {
			return seen, true
		}
	}
	for _, p := range a.pods {
		for _, c := range p.Containers {
			for _, run := range []state.Run{c.Now, c.Last} {
				if live(p) && run.Phase == "terminated" && state.Classify(run.Message) == class {
					return fault.Citation{File: run.MessageSeen.File, Line: run.MessageSeen.Line, Quote: run.Message}, true
				}
			}
		}
	}
	return fault.Citation{}, false
}

// servicesIn returns the Services that an error of the app names as hosts.
func (v *view) servicesIn(a *app, message string) []*service {
	var found []*service
	for _, word := range strings.FieldsFunc(strings.ToLower(state.Unstamped(message)), partsHosts) {
		if target, inside := v.resolve(strings.TrimRight(word, "."), a.namespace); inside {
			if s := v.services[target]; s != nil && s.meant != a && !slices.Contains(found, s) {
				found = append(found, s)
			}
		}
	}
	return found
}

// partsHosts reports whether r cannot be part of a host's name.
func partsHosts(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.' && r != '_'
}

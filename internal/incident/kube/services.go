package kube

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// A service is a Kubernetes Service, with what it selects and who calls it.
type service struct {
	*state.Service
	apps []*app
	// meant is the app that it is for, even if it fails to select it, or nil.
	meant   *app
	callers []*address
}

func (a *app) labelSets() []state.Labels {
	_, template := a.spec()
	sets := []state.Labels{template}
	for _, p := range a.pods {
		if live(p) {
			sets = append(sets, p.Labels)
		}
	}
	return sets
}

func (v *view) joinServices() {
	for _, a := range v.apps {
		for _, labels := range a.labelSets() {
			for key, value := range labels {
				at := place{a.namespace, key + "=" + value}
				if have := v.labelled[at]; len(have) == 0 || have[len(have)-1] != a {
					v.labelled[at] = append(have, a)
				}
			}
		}
	}
	for _, object := range v.Services {
		s := &service{Service: object}
		v.services[place{s.Namespace, s.Name}] = s
		if s.proxied() && s.ClusterIP != "" {
			v.byIP[s.ClusterIP] = s
		}
		for _, a := range v.candidates(s) {
			if slices.ContainsFunc(a.labelSets(), s.Selector.Selects) {
				s.apps, a.services = append(s.apps, a), append(a.services, s)
			}
		}
		s.meant = v.meantFor(s)
	}
}

// candidates returns the apps that have the rarest of the labels that s asks for.
func (v *view) candidates(s *service) []*app {
	var fewest []*app
	for i, key := range slices.Sorted(maps.Keys(s.Selector)) {
		if apps := v.labelled[place{s.Namespace, key + "=" + s.Selector[key]}]; i == 0 || len(apps) < len(fewest) {
			fewest = apps
		}
	}
	return fewest
}

func (v *view) meantFor(s *service) *app {
	namesake := v.byName[place{s.Namespace, s.Name}]
	switch {
	case len(s.apps) > 0 && !slices.Contains(s.apps, namesake):
		return s.apps[0]
	case namesake != nil || len(s.Selector) == 0:
		return namesake
	}
	for _, a := range v.apps {
		if a.namespace != s.Namespace {
			continue
		}
		_, labels := a.spec()
		near := true
		for key, value := range s.Selector {
			near = near && alike(value, labels[key])
		}
		if near || alike(s.Name, a.name) || a.answersTo(s.Name) {
			return a
		}
	}
	return nil
}

func (v *view) serviceTrouble(s *service) *finding {
	if len(s.Selector) == 0 || s.Type == "ExternalName" {
		return nil
	}
	var f *finding
	if len(s.apps) == 0 {
		f = v.selectsNothing(s)
	} else {
		f = v.forwardsNowhere(s)
	}
	if f != nil {
		f.Remedy.Checks = []string{v.in(s.Namespace).kubectl("describe", s.String()), v.in(s.Namespace).kubectl("get", "pods", "--show-labels")}
		if complaint, ok := s.complaint(); ok {
			f.Citations, f.Strength = append(f.Citations, complaint), max(f.Strength, min(f.Strength+named-likely, named))
		}
	}
	return f
}

// complaint returns a line in which a caller says that it cannot reach s.
func (s *service) complaint() (fault.Citation, bool) {
	for _, addr := range s.callers {
		if seen, ok := addr.caller.complaint(s.Name+":", s.Name+".", s.ClusterIP+":"); ok {
			return seen, true
		}
	}
	return fault.Citation{}, false
}

// backed reports that the description of a Service lists endpoints.
func backed(s *state.Service) bool {
	return slices.ContainsFunc(s.Ports, func(p state.Port) bool { return p.Endpoints != "" })
}

const reroutes = "It takes effect at once, and the next deployment will undo it unless the manifest is changed too."

func (v *view) selectsNothing(s *service) *finding {
	if backed(s.Service) {
		return nil // its pods were not read
	}
	a := s.meant
	what := fmt.Sprintf("its Service %s selects %s", s.Name, s.Selector)
	if a == nil {
		if len(v.labelled) == 0 {
			return nil
		}
		absent := unread(place{s.Namespace, s.Name})
		absent.callers, absent.subject = s.callers, v.subjectOfService(s)
		f := absent.finding(fault.SelectorMismatch, lead, what+", which no pod or workload has", s.SelectorSeen)
		if len(s.callers) > 0 || s.Name == v.opts.Service {
			f.Strength = likely
		}
		f.Remedy.Summary = "Deploy the workload again, or delete the Service if it is left over."
		return f
	}
	_, labels := a.spec()
	if _, _, wanted := a.counts(); len(labels) == 0 || wanted == 0 {
		return nil
	}
	right := rightSelector(s.Selector, labels)
	f := a.finding(fault.SelectorMismatch, named, fmt.Sprintf("%s, but its pods are labelled %s, so it has no endpoints", what, right), s.SelectorSeen)
	switch {
	case s.Name == a.name || len(s.callers) > 0 || s.Name == v.opts.Service:
	case len(a.services) == 0:
		f.Strength = likely
	default: // such as the idle half of a blue-green pair
		f.Strength = lead
	}
	in := v.in(s.Namespace)
	f.Remedy = fault.Remedy{
		Summary: fmt.Sprintf("Make the Service select %s.", right), Risk: reroutes,
		Command: in.patch(s.Ref, replace("/spec/selector", right)), Undo: in.patch(s.Ref, replace("/spec/selector", s.Selector)),
	}
	return f
}

// rightSelector keeps the keys of a selector that the pods have, with the pods'
// values. If there are none, it takes all their lasting labels.
func rightSelector(selector, labels state.Labels) state.Labels {
	right := maps.Clone(labels)
	maps.DeleteFunc(right, func(key, _ string) bool { return selector[key] == "" })
	if len(right) == 0 {
		right = maps.Clone(labels)
		maps.DeleteFunc(right, func(key, _ string) bool { return strings.HasSuffix(key, "-hash") || strings.Contains(key, "pod-") })
	}
	return right
}

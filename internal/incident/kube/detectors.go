package kube

import "slices"

// A detector finds one sort of fault, anywhere in a snapshot. Its list may hold nil.
type detector func(*view) []*finding

// detectors is the list to which a new sort of fault is added. What they find is
// then weighed against the page, and sorted into causes and victims, in weigh.go.
//
// Where several explain why the pods of one app fail, the first of them stands.
var detectors = []detector{
	eachApp((*view).portConflict),
	eachApp((*view).brokenDNS),
	(*view).clusterDNS,
	(*view).refusingDatastores,
	eachApp((*view).wrongLogin),
	eachAddress((*view).badAddress),
	eachApp((*view).controllerTrouble),
	eachApp((*view).failedJob),
	eachApp((*view).stalledJob),
	eachApp((*view).cpuThrottling),
	eachApp((*view).missingService),
	eachService((*view).serviceTrouble),
}

func eachApp(detect func(*view, *app) *finding) detector {
	return func(v *view) (found []*finding) {
		for _, a := range v.apps {
			found = append(found, detect(v, a))
		}
		return found
	}
}

func eachAddress(detect func(*view, *address) *finding) detector {
	return func(v *view) (found []*finding) {
		for _, a := range v.apps {
			for _, addr := range a.addresses {
				found = append(found, detect(v, addr))
			}
		}
		return found
	}
}

func eachService(detect func(*view, *service) *finding) detector {
	return func(v *view) (found []*finding) {
		for _, s := range v.Services {
			found = append(found, detect(v, v.services[place{s.Namespace, s.Name}]))
		}
		return found
	}
}

// detect returns what the pods show and what the detectors find. The pods come
// first, since a detector may explain their trouble.
func (v *view) detect() []*finding {
	for _, a := range v.apps {
		a.trouble = v.podTrouble(a)
	}
	var found, troubles []*finding
	for _, detect := range detectors {
		found = append(found, detect(v)...)
	}
	for _, a := range v.apps {
		troubles = append(troubles, a.trouble)
	}
	return slices.DeleteFunc(append(troubles, found...), func(f *finding) bool { return f == nil })
}

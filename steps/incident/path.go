package incident

import (
	"fmt"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

func (r reasoning) candidate(service string) *candidate {
	if i := slices.IndexFunc(r.ranked, func(c *candidate) bool { return key(c.service) == key(service) }); i >= 0 {
		return r.ranked[i]
	}
	return nil
}

// path leads from the prime suspect to the paged service, with what each one on
// the way showed.
func (r reasoning) path(prime *candidate) (hops []artifacts.Hop) {
	if prime.route == nil {
		return nil
	}
	hop := func(c *candidate) artifacts.Hop {
		return artifacts.Hop{Service: c.service, Claim: artifacts.Cited(sentence(clauseOf(c.signs[0])), c.signs[0].Evidence...)}
	}
	hops = append(hops, hop(prime))
	for _, call := range slices.Backward(prime.route) {
		if c := r.candidate(call.Caller); c != nil && !c.signs[0].Old() && (!c.signs[0].Commonplace() || c.cause != nil) {
			hops = append(hops, hop(c))
		} else {
			hops = append(hops, artifacts.Hop{Service: call.Caller, Claim: artifacts.Cited("It calls "+call.Callee+".", call.Evidence)})
		}
	}
	return hops
}

// symptoms lists the trouble of the cause and of the paged service. A node that is
// only inferred shows none but that of its services.
func (r reasoning) symptoms(prime *candidate) (signs []calls.Sign) {
	showing := []string{prime.service}
	if top := prime.signs[0]; top.Source == calls.MetricsTarget && len(top.Affected) > 0 {
		showing = slices.Clone(top.Affected)
	}
	if !slices.ContainsFunc(showing, func(name string) bool { return key(name) == key(r.page.Service) }) {
		showing = append(showing, r.page.Service)
	}
	for _, service := range showing {
		if c := r.candidate(service); c != nil {
			signs = append(signs, slices.DeleteFunc(slices.Clone(c.signs[:min(len(c.signs), maxSigns)]), func(s calls.Sign) bool { return !s.Trouble() })...)
		}
	}
	return signs
}

// sharedNodes suspects a node on which most services went wrong at once, where no
// call among them would explain that.
func sharedNodes(signs []calls.Sign, workloads map[string]calls.Workload, g graph) (found []calls.Sign) {
	const several = 3
	worst := map[string]calls.Sign{}
	for _, s := range signs {
		if s.Trouble() && s.Source != calls.KubernetesTarget && s.Strength >= convincing && s.Strength > worst[key(s.Service)].Strength {
			worst[key(s.Service)] = s
		}
	}
	ailing := func(service string) bool { return worst[key(service)].Strength > 0 }
	hosted := map[string][]string{}
	for _, service := range slices.Sorted(maps.Keys(workloads)) {
		for _, node := range workloads[service].Nodes {
			hosted[node] = append(hosted[node], service)
		}
	}
	for _, node := range slices.Sorted(maps.Keys(hosted)) {
		sign := calls.Sign{Service: node, Source: calls.MetricsTarget, Kind: string(fault.NodeTrouble)}
		for _, service := range hosted[node] {
			if ailing(service) && !slices.ContainsFunc(g[key(service)], func(c calls.Call) bool { return ailing(c.Callee) }) {
				s := worst[key(service)]
				sign.Affected, sign.Evidence = append(sign.Affected, service), append(sign.Evidence, s.Evidence[0])
				sign.Strength, sign.Onset, sign.OnsetBy = max(sign.Strength, s.Strength), s.Onset, s.OnsetBy
			}
		}
		if len(sign.Affected) >= several || len(sign.Affected) == several-1 && len(sign.Affected) == len(hosted[node]) {
			sign.What = fmt.Sprintf("it runs %s, which went wrong together though none calls another", text.Some(sign.Affected, 4))
			found = append(found, sign)
		}
	}
	return found
}

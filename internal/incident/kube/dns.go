package kube

import (
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// brokenDNS finds an app whose own settings keep it from resolving the names of
// Services, or that alone fails to resolve one that exists.
func (v *view) brokenDNS(a *app) *finding {
	spec, _ := a.spec()
	why, policy := v.bypassesClusterDNS(spec.DNS)
	s, complaint := v.unresolvedService(a)
	var f *finding
	switch i := slices.IndexFunc(a.addresses, (*address).needsDNS); {
	case s != nil && why == "":
		if !a.failing() || len(v.unresolving()) > 1 {
			return nil
		}
		f = a.explain(fault.DNSFailure, fmt.Sprintf("it cannot resolve %s, though that Service exists", s.Name), complaint)
		return v.advise(f, "Check the pod's dnsPolicy and dnsConfig, and that no NetworkPolicy keeps it from the cluster's DNS.")
	case why == "", s == nil && i < 0:
		return nil
	case s == nil:
		s, complaint = a.addresses[i].service, a.addresses[i].Seen
	}
	_, logged := a.logged(state.NameUnresolved)
	what := fmt.Sprintf("%s, so it cannot resolve the Service %s", why, s.Name)
	switch {
	case a.failing():
		f = a.explain(fault.DNSFailure, what, spec.DNS.Seen, complaint)
	case logged:
		f = a.finding(fault.DNSFailure, named, what, spec.DNS.Seen, complaint)
	default: // a mesh, or the node's own resolver, may answer for the cluster
		f = a.finding(fault.DNSFailure, lead, what, spec.DNS.Seen, complaint)
	}
	edits := []edit{add(podSpec+"/dnsPolicy", policy)}
	if len(spec.DNS.Nameservers) > 0 {
		edits = append(edits, remove(podSpec+"/dnsConfig/nameservers"))
	}
	v.amendByPatch(f, edits...)
	return v.advise(f, fmt.Sprintf("Set dnsPolicy to %s.", policy))
}

func (addr *address) needsDNS() bool {
	return addr.service != nil && addr.Host != addr.service.ClusterIP
}

// bypassesClusterDNS says why a pod does not ask the cluster's DNS, if it does
// not, and gives the policy with which it would.
func (v *view) bypassesClusterDNS(dns state.DNS) (why, policy string) {
	if policy = "ClusterFirst"; dns.HostNetwork {
		policy = "ClusterFirstWithHostNet"
	}
	// A node's DNS cache has a link-local address.
	ofCluster := func(server string) bool { return v.byIP[server] != nil || strings.HasPrefix(server, "169.254.") }
	switch {
	case dns.Policy == "Default":
		why = "its dnsPolicy is Default, which uses the node's resolver"
	case dns.Policy == "None" && !slices.ContainsFunc(dns.Nameservers, ofCluster):
		why = "its dnsPolicy is None and it asks only " + text.List(dns.Nameservers)
	case dns.Policy != "None" && dns.Policy != policy && dns.HostNetwork:
		why = "it is on the host's network without dnsPolicy " + policy
	}
	return why, policy
}

// unresolvedService returns a Service that DNS ought to know, and the line in which
// the app fails to resolve it. A headless one has no record without ready pods.
func (v *view) unresolvedService(a *app) (*service, fault.Citation) {
	if seen, ok := a.logged(state.NameUnresolved); ok {
		for _, s := range v.servicesIn(a, seen.Quote) {
			if s.proxied() || slices.ContainsFunc(s.apps, (*app).serving) {
				return s, seen
			}
		}
	}
	return nil, fault.Citation{}
}

// unresolving returns the failing apps that cannot resolve a Service although
// their own settings are right.
func (v *view) unresolving() []*app {
	return slices.DeleteFunc(slices.Clone(v.apps), func(a *app) bool {
		if !a.failing() {
			return true
		}
		spec, _ := a.spec()
		why, _ := v.bypassesClusterDNS(spec.DNS)
		s, _ := v.unresolvedService(a)
		return why != "" || s == nil
	})
}

// clusterDNS blames the cluster's DNS when several apps cannot resolve Services.
func (v *view) clusterDNS() []*finding {
	clients := v.unresolving()
	if len(clients) < 2 {
		return nil
	}
	server := unread(place{"kube-system", "kube-dns"})
	if labelled := v.labelled[place{"kube-system", "k8s-app=kube-dns"}]; len(labelled) > 0 {
		server = labelled[0]
	}
	f := server.finding(fault.DNSFailure, named, text.Count(len(clients), "workload")+" cannot resolve Services that exist")
	for _, a := range clients {
		_, seen := v.unresolvedService(a)
		f.Citations = append(f.Citations, seen)
	}
	in := v.in("kube-system")
	f.Remedy = fault.Remedy{
		Summary: "Check that the cluster's DNS has ready pods, and that no NetworkPolicy keeps other pods from it.",
		Checks:  []string{in.kubectl("get", "pods", "--selector=k8s-app=kube-dns"), in.kubectl("logs", "--selector=k8s-app=kube-dns", "--tail=50")},
	}
	return []*finding{v.blame(f, clients)}
}

package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

var exceededQuota = text.Pattern(`exceeded quota: ([a-z0-9][\w.-]*), requested: ([\w./-]+)=([^,\s]+).*?used: [\w./-]+=([^,\s]+).*?limited: [\w./-]+=([^,\s]+)`)

// A shortage is one resource of a quota that has no room for a request.
type shortage struct {
	namespace, quota, resource string
	used, hard, wanted         state.Amount
}

func (v *view) quotaFinding(s shortage, consequence string, seen ...fault.Citation) *finding {
	in, target := v.in(s.namespace), state.Ref{Kind: "resourcequota", Name: s.quota}
	path := "/spec/hard/" + pointerKey(s.resource)
	return &finding{Fault: fault.Fault{
		Subject: cmp.Or(s.namespace, "default"), SubjectKind: fault.Namespace, Namespace: s.namespace, Kind: fault.QuotaExceeded, Strength: shared,
		What:      fmt.Sprintf("its quota %s limits %s to %s, with %s in use, so %s", s.quota, s.resource, s.hard.Text, s.used.Text, consequence),
		Citations: append(seen, s.hard.Seen),
		Remedy: fault.Remedy{
			Summary: fmt.Sprintf("Raise %s in the quota %s, or remove what the namespace no longer needs.", s.resource, s.quota),
			Risk:    "The quota may be what keeps this namespace from starving others.",
			Checks:  []string{in.kubectl("describe", target.String())},
			Command: in.patch(target, replace(path, s.raised())), Undo: in.patch(target, replace(path, s.hard.Text)),
		},
	}}
}

// raised returns a limit with room for the request, in the unit of the old one
// where that is exact.
func (s shortage) raised() string {
	need := max(s.used.Value(), s.hard.Value()) + s.wanted.Value()
	unit := strings.TrimLeft(s.hard.Text, "0123456789.")
	size := cmp.Or(state.Amount{Text: "1" + unit}.Value(), 1)
	count := int64(need / size)
	if float64(count)*size < need*(1-1e-9) {
		count++
	}
	return strconv.FormatInt(count, 10) + unit
}

// refusedByQuota reads the API server's refusal to create a pod.
func (v *view) refusedByQuota(a *app, message string, seen fault.Citation) *finding {
	m := exceededQuota().FindStringSubmatch(message)
	if m == nil {
		return nil
	}
	s := shortage{a.namespace, m[1], m[2], state.Amount{Text: m[4]}, state.Amount{Text: m[5]}, state.Amount{Text: m[3]}}
	for _, q := range v.Quotas {
		if q.Namespace == s.namespace && q.Name == s.quota {
			s.hard.Seen = q.Hard[s.resource].Seen
		}
	}
	return v.quotaFinding(s, fmt.Sprintf("a pod of %s that needs %s more is refused", a.name, m[3]), seen)
}

// noRoom returns a quota of the namespace that would refuse one more request.
func (v *view) noRoom(namespace string, wanted state.Amount, resources ...string) (shortage, bool) {
	for _, q := range v.Quotas {
		for _, resource := range resources {
			hard, limited := q.Hard[resource]
			if used := q.Used[resource]; q.Namespace == namespace && limited && used.Value()+wanted.Value() > hard.Value() {
				return shortage{namespace, q.Name, resource, used, hard, wanted}, true
			}
		}
	}
	return shortage{}, false
}

var one = state.Amount{Text: "1"}

// storageQuota returns the quota that would explain a missing claim. A refused
// claim leaves no event, so its size is taken from the volume that awaits it.
func (v *view) storageQuota(victim *finding, claim string) *finding {
	consequence := fmt.Sprintf("the claim %s of %s cannot be created", claim, victim.Subject)
	s, full := v.noRoom(victim.Namespace, one, "persistentvolumeclaims", "count/persistentvolumeclaims")
	seen := victim.Citations[:1:1]
	if !full {
		wanted := state.Amount{Text: "1Gi"}
		if i := slices.IndexFunc(v.Volumes, func(pv *state.Volume) bool { return pv.Phase == "Available" }); i >= 0 {
			wanted, seen = v.Volumes[i].Size, append(seen, v.Volumes[i].Size.Seen)
			consequence += fmt.Sprintf(" for the free volume of %s", wanted.Text)
		}
		if s, full = v.noRoom(victim.Namespace, wanted, "requests.storage"); !full {
			return nil
		}
	}
	f := v.quotaFinding(s, consequence, slices.Insert(seen, 0, s.hard.Seen)...)
	f.Strength, f.since = named, victim.since
	return f
}

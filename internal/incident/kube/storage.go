package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

var missingClaim = text.Pattern(`persistentvolumeclaim "([\w.-]+)" not found`)

// unboundClaim fills in f if it is storage that keeps the pod from a node.
func (p podContainer) unboundClaim(f *finding, refusal string) bool {
	in := p.in(f.Namespace)
	if m := missingClaim().FindStringSubmatch(refusal); m != nil && p.claims[place{f.Namespace, m[1]}] == nil {
		f.Kind, f.What = fault.BadReference, fmt.Sprintf("its pod needs PersistentVolumeClaim %s, which does not exist", m[1])
		f.cause, f.Remedy.Checks = p.storageQuota(f, m[1]), []string{in.kubectl("get", "persistentvolumeclaims")}
		p.advise(f, fmt.Sprintf("Create the claim %s, or correct its name in the pod template.", m[1]))
		return true
	}
	if refusal != "" && !mentions(refusal, "persistentvolumeclaim", "persistent volumes to bind") {
		return false // a claim may be waiting for the pod, not the pod for it
	}
	for _, name := range slices.Sorted(maps.Values(p.pod.Claims)) {
		claim := p.claims[place{f.Namespace, name}]
		if claim == nil || claim.Phase == "Bound" || refusal == "" && p.pod.Unplaced == nil {
			continue
		}
		e := p.view.event(&claim.Meta, func(e *state.Event) bool { return e.Warning || e.Reason == "FailedBinding" })
		why, seen := p.whyUnbound(claim, e)
		f.Kind, f.What = fault.VolumeTrouble, fmt.Sprintf("its claim %s is not bound: %s", name, why)
		f.Citations = slices.Concat([]fault.Citation{seen, claim.Seen}, f.Citations)
		f.Remedy.Checks = []string{in.kubectl("get", claim.String(), "-o", "yaml"), in.kubectl("get", "persistentvolumes,storageclasses")}
		p.advise(p.see(f, e), "Provide a volume that suits the claim, or create the claim again to suit the volume: most of a claim cannot be edited.")
		return true
	}
	if refusal != "" {
		f.Kind, f.What = fault.VolumeTrouble, "its pod waits for a PersistentVolumeClaim that is not bound"
		f.Remedy.Checks = []string{in.kubectl("describe", "persistentvolumeclaims")}
		p.advise(f, "Read the claim's events to see why it is not bound.")
	}
	return refusal != ""
}

// whyUnbound compares a claim with the volume that comes nearest to it.
func (v *view) whyUnbound(claim *state.Claim, e *state.Event) (string, fault.Citation) {
	if e != nil && mentions(e.Message, "storageclass") && mentions(e.Message, "not found") {
		return fmt.Sprintf("it asks for StorageClass %s, which does not exist", cmp.Or(claim.Class, gist(e.Message))), fault.Citation{}
	}
	if e != nil && e.Warning {
		return gist(e.Message), fault.Citation{}
	}
	if len(v.Volumes) == 0 {
		return "no volume has been provided for it", fault.Citation{}
	}
	distance := func(pv *state.Volume) int {
		d := 0
		if pv.Class != claim.Class {
			d += 2
		}
		if pv.Phase != "Available" {
			d++
		}
		return d
	}
	pv := slices.MinFunc(v.Volumes, func(a, b *state.Volume) int { return cmp.Compare(distance(a), distance(b)) })
	return mismatch(claim, pv), pv.Seen
}

func mismatch(claim *state.Claim, pv *state.Volume) string {
	modes := strings.Join(pv.Modes, ",")
	switch {
	case pv.Class != claim.Class && min(pv.Detail, claim.Detail) > state.Row:
		return fmt.Sprintf("it asks for StorageClass %q, but volume %s has %q", claim.Class, pv.Name, pv.Class)
	case pv.Claim != "" && pv.Claim != claim.Namespace+"/"+claim.Name:
		return fmt.Sprintf("volume %s is already %s, held by the claim %s", pv.Name, strings.ToLower(pv.Phase), pv.Claim)
	case claim.Size.Value() > pv.Size.Value():
		return fmt.Sprintf("it asks for %s, but volume %s holds %s", claim.Size.Text, pv.Name, pv.Size.Text)
	case slices.ContainsFunc(claim.Modes, func(mode string) bool { return !slices.Contains(pv.Modes, mode) }):
		return fmt.Sprintf("it asks for access mode %s, but volume %s offers %s", strings.Join(claim.Modes, ","), pv.Name, modes)
	case len(claim.Selector) > 0 && !claim.Selector.Selects(pv.Labels):
		return fmt.Sprintf("it selects %s, but volume %s is labelled %s", claim.Selector, pv.Name, cmp.Or(pv.Labels.String(), "with nothing"))
	case claim.Detail == state.Whole:
		return fmt.Sprintf("volume %s seems to suit it, so look at the volume's mode and node affinity", pv.Name)
	}
	// The description of a pending claim hides what it asks for. What remains is
	// what stands out about the volume.
	free := "the free volume " + pv.Name
	switch {
	case modes == "ReadOnlyMany":
		return free + " offers only the access mode ReadOnlyMany, which a claim for writing cannot use"
	case len(pv.Labels) > 0:
		return fmt.Sprintf("%s is labelled %s, so most likely the claim's selector asks for other labels; else it asks for more than %s or another mode than %s", free, pv.Labels, pv.Size.Text, modes)
	}
	return fmt.Sprintf("%s has a capacity of %s, so most likely the claim asks for more; else for another mode than %s", free, pv.Size.Text, modes)
}

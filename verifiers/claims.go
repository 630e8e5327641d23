package verifiers

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Narratives returns the reasons why model prose anywhere in an artifact is not
// borne out by what it cites.
func Narratives(artifact any, evidence Ledger) []string {
	var reasons []string
	walk.Each(artifact, func(n artifacts.Narrative) {
		for i, claim := range n.Claims {
			for _, reason := range Unsupported(claim, evidence, nil) {
				reasons = append(reasons, fmt.Sprintf("claim %d: %s", i+1, reason))
			}
		}
	})
	return reasons
}

// Unsupported returns the reasons to reject a claim: it cites nothing, cites what
// does not exist, or holds an address, domain, hash, service, technique id, time,
// number or proper name that its evidence does not. names are the services, hosts
// and users of the case, which cannot be told from ordinary words by their spelling.
//
// It checks values, not meaning: a false sentence made of true values passes.
func Unsupported(claim artifacts.Claim, evidence Ledger, names []string) []string {
	if len(claim.Evidence) == 0 {
		return []string{"it cites no evidence"}
	}
	var reasons []string
	var cited ground
	for _, id := range claim.Evidence {
		if e, ok := evidence(id); ok {
			cited.add(e)
		} else {
			reasons = append(reasons, fmt.Sprintf("it cites %q, which does not exist", text.Clip(string(id), 40)))
		}
	}
	if len(reasons) > 0 {
		return reasons
	}
	for _, value := range cited.lacks(claim.Text, names) {
		if reason := fmt.Sprintf("%q is not in the evidence that it cites", text.Clip(value, 80)); !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

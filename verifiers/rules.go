package verifiers

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Ledger finds the evidence that an artifact may cite.
type Ledger func(artifacts.EvidenceID) (artifacts.Evidence, bool)

// Rule is a named verifier for artifacts of type T.
type Rule[T any] struct {
	Name string
	// Check returns the reasons to reject the artifact. It must be pure.
	Check func(artifact T, evidence Ledger) []string
	// Optional rules run only when a skill names them.
	Optional bool
}

// Cited returns the evidence ids anywhere in an artifact, sorted, once each.
// An empty id cites nothing.
func Cited(artifact any) []artifacts.EvidenceID {
	var ids []artifacts.EvidenceID
	walk.Each(artifact, func(id artifacts.EvidenceID) { ids = append(ids, id) })
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id artifacts.EvidenceID) bool { return id == "" })
}

// Citations returns the reasons why an artifact's claims are not grounded. Each
// id must be of evidence that a tool made. Each finding, moment and suspect must
// cite some, and so must a verdict that does not abstain and an action that
// needs approval.
func Citations(artifact any, evidence Ledger) []string {
	var reasons []string
	for _, id := range Cited(artifact) {
		if _, ok := evidence(id); !ok {
			reasons = append(reasons, fmt.Sprintf("it cites %q, which no tool made", id))
		}
	}
	need := func(what, name string, cited []artifacts.EvidenceID) {
		if len(Cited(cited)) == 0 {
			reasons = append(reasons, fmt.Sprintf("the %s %q cites no evidence", what, text.Clip(name, 60)))
		}
	}
	walk.Each(artifact, func(f artifacts.Finding) { need("finding", f.Signal, f.Evidence) })
	walk.Each(artifact, func(m artifacts.Moment) { need("moment", m.Text, m.Evidence) })
	walk.Each(artifact, func(s artifacts.Suspect) {
		need("suspect", s.Service, s.Evidence)
		for _, claim := range slices.Concat(s.For, s.Against) {
			need("claim", claim.Text, claim.Evidence)
		}
	})
	walk.Each(artifact, func(v artifacts.Verdict) {
		if !v.Abstained {
			need("verdict", v.Label, v.Evidence)
		}
	})
	walk.Each(artifact, func(a artifacts.Action) {
		if a.NeedsApproval {
			need("action", a.Name, a.Evidence)
		}
	})
	slices.Sort(reasons)
	return reasons
}

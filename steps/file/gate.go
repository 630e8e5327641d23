package file

import (
	"fmt"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// gate is the decision whether the sample is worth a run in the sandbox.
type gate struct {
	Score     float64 `json:"score"`
	Threshold float64 `json:"threshold"`
	// Parts are what made up the score: the heaviest sign of each family.
	Parts  []part           `json:"parts,omitempty"`
	Open   bool             `json:"open"`
	Report artifacts.Report `json:"report"`
}

type part struct {
	Signal   string               `json:"signal"`
	Weight   float64              `json:"weight"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}

func weigh(s *runtime.Scope) (gate, error) {
	input := runtime.Input[Input](s)
	score, counted := gathered(s, s.Suppressor()).score()
	g := gate{Score: score, Threshold: input.Threshold, Open: score >= input.Threshold || input.Detonate}
	var parts []string
	for _, t := range counted {
		g.Parts = append(g.Parts, part{Signal: t.Signal, Weight: t.Weight, Evidence: t.Evidence})
		parts = append(parts, fmt.Sprintf("%s %.2f", t.Signal, t.Weight))
	}

	said := fmt.Sprintf("score %.2f against a threshold of %.2f", score, input.Threshold)
	if len(parts) > 0 {
		said += ", from " + text.List(parts)
	}
	if input.Detonate {
		said += "; opened by --detonate"
	}
	g.Report = artifacts.Report{Choice: "gate_closed", Facts: []artifacts.Fact{{Name: "gate", Value: said}}}
	if g.Open {
		g.Report.Choice = "gate_open"
	}
	return g, nil
}

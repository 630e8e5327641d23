package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The labels of the items that were not investigated, and of a batch that is unsure.
const (
	failed       = "error"
	passedOver   = "skipped"
	inconclusive = "inconclusive"
)

const (
	// maxNotable bounds the items that become findings. All are in the list of items.
	maxNotable = 100
	// maxSkipped bounds the items' own checks that the batch names as skipped.
	maxSkipped = 20
)

// sum gives the batch the verdict of its worst item, which comes first. It is no
// clean bill while some item could not be investigated.
func sum(finished []outcome, items []artifacts.Item) *artifacts.Verdict {
	count := map[string]int{}
	for _, item := range items {
		count[item.Label]++
	}
	var counts []string
	for i, o := range finished {
		if i == 0 || o.Label != finished[i-1].Label {
			counts = append(counts, fmt.Sprintf("%d %s", count[o.Label], o.Label))
		}
	}
	if count[failed] > 0 {
		counts = append(counts, fmt.Sprintf("%d that could not be investigated", count[failed]))
	}
	if count[passedOver] > 0 {
		counts = append(counts, fmt.Sprintf("%d passed over", count[passedOver]))
	}
	v := &artifacts.Verdict{Summary: fmt.Sprintf("Of %s: %s.", text.Count(len(items), "item"), text.List(counts))}
	if len(finished) == 0 || finished[0].rank == 0 && count[failed] > 0 {
		v.Label, v.Abstained, v.Basis = inconclusive, true, "Not checked is not clean."
		return v
	}

	worst := finished[0]
	v.Basis = "It is that of the worst item, " + worst.name + "."
	if worst.rank == 0 { // all must be harmless for the batch to be
		worst = finished[len(finished)-1]
		v.Basis = "It is that of the least certain item, " + worst.name + "."
	}
	v.Label, v.Confidence, v.Abstained, v.Evidence = worst.Label, worst.Confidence, worst.Label == inconclusive, []artifacts.EvidenceID{worst.Evidence}
	return v
}

// examined counts the items that reached a firm verdict. Each has passed its own
// verifiers, so an all-clear among them was earned.
func examined(items []artifacts.Item) []artifacts.Examined {
	all := artifacts.Examined{Input: "the items"}
	for _, item := range items {
		if item.Label != passedOver {
			all.Records++
		}
		if item.Session != "" && item.Label != inconclusive {
			all.Understood++
			all.Checks++
		}
	}
	return []artifacts.Examined{all}
}

func notable(s *runtime.Scope, finished []outcome) (findings []artifacts.Finding) {
	for _, o := range finished[:min(len(finished), maxNotable)] {
		if said, _ := s.Evidence(o.Evidence); o.rank > 0 {
			findings = append(findings, artifacts.Finding{
				Signal: o.Label, Severity: artifacts.SeverityOf(o.Label), Summary: o.name + " is " + said.Value,
				Entities: map[string]string{"session": o.Session}, Evidence: []artifacts.EvidenceID{o.Evidence},
			})
		}
	}
	return findings
}

// indicators lists those of every item once, the worst item's first.
func indicators(finished []outcome) (all []artifacts.Indicator) {
	seen := map[artifacts.Indicator]bool{}
	for _, o := range finished {
		for _, i := range slices.Concat(o.IOCs, o.Indicators) {
			if !seen[i] {
				all, seen[i] = append(all, i), true
			}
		}
	}
	return all
}

// skippedWithin lists the checks that the items skipped, the commonest first.
func skippedWithin(finished []outcome) (checks []artifacts.Check) {
	count := map[string]int{}
	for _, o := range finished {
		for _, name := range o.Skipped {
			count[name]++
		}
	}
	names := slices.SortedFunc(maps.Keys(count), func(a, b string) int { return cmp.Or(cmp.Compare(count[b], count[a]), cmp.Compare(a, b)) })
	for _, name := range names[:min(len(names), maxSkipped)] {
		checks = append(checks, artifacts.Check{Name: name, State: artifacts.Skipped,
			Reason: fmt.Sprintf("in %d of %s, whose own handoffs say why", count[name], text.Count(len(finished), "item"))})
	}
	return checks
}

func recommend(finished []outcome) *artifacts.Recommendation {
	if len(finished) == 0 || finished[0].rank == 0 {
		return nil
	}
	return &artifacts.Recommendation{
		Name: "read_items", Risk: artifacts.Info, Summary: "Each item has a handoff of its own. Read those of the findings, the worst first.",
		Commands: []string{"casebook handoff " + finished[0].Session},
	}
}

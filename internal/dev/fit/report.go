package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"text/tabwriter"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
)

// tally counts the outcomes of one set.
type tally struct{ faults, right, wrong, first, zScore, healthy, quiet, commits, cases int }

// band counts the answers within a range of confidence.
type band struct {
	from            float64
	answers, right  int
	totalConfidence float64
}

// report scores each case with the weights that left its system out.
func report(out io.Writer, all []example, leftOut map[string]cause.Weights, verbose *regexp.Regexp) {
	var order []string
	tallies, bands := map[string]*tally{}, []*band{{from: 0.95}, {from: 0.8}, {from: 0.65}, {from: cause.Enough}}
	for _, e := range all {
		name := e.set.name + e.Variant
		if tallies[name] == nil {
			tallies[name], order = new(tally), append(order, name)
		}
		ranking := cause.Rank(e.Seen, leftOut[e.set.system])
		right := tallies[name].add(e, ranking)
		if prime := ranking.Prime(); prime != nil {
			b := bands[slices.IndexFunc(bands, func(b *band) bool { return prime.Probability >= b.from })]
			b.answers, b.right, b.totalConfidence = b.answers+1, b.right+count(right), b.totalConfidence+prime.Probability
		}
		if !right && verbose.MatchString(e.set.name) || verbose.MatchString(e.Name) && !verbose.MatchString(e.set.name) {
			explain(out, e, ranking)
		}
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "SET\tFAULTS\tRIGHT\tWRONG\tABSTAINED\tRANKED FIRST\tBY Z-SCORE\tQUIET WITH NO FAULT\tRIGHT ON THE COMMIT")
	for _, name := range order {
		t := tallies[name]
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d/%d\t%d/%d\n",
			name, t.faults, t.right, t.wrong, t.faults-t.right-t.wrong, t.first, t.zScore, t.quiet, t.healthy, t.commits, t.cases)
	}
	fmt.Fprintln(w, "\nCONFIDENCE\tANSWERS\tMEAN\tRIGHT")
	for _, b := range bands {
		fmt.Fprintf(w, "from %.2f\t%d\t%.2f\t%.2f\n", b.from, b.answers, b.totalConfidence/float64(b.answers), float64(b.right)/float64(b.answers))
	}
}

func (t *tally) add(e example, ranking cause.Ranking) (right bool) {
	prime := ranking.Prime()
	right = prime != nil && e.accepts(prime.Subject)
	if e.set.live {
		t.cases, t.commits = t.cases+1, t.commits+count((prime != nil && prime.Change != nil) == e.BlamesCommit && (right || !e.BlamesCommit))
	}
	if len(e.Causes) == 0 {
		t.healthy, t.quiet = t.healthy+1, t.quiet+count(prime == nil)
		return prime == nil
	}
	t.faults, t.right, t.wrong = t.faults+1, t.right+count(right), t.wrong+count(prime != nil && !right)
	t.first += count(len(ranking.Hypotheses) > 0 && e.accepts(ranking.Hypotheses[0].Subject))
	t.zScore += count(e.accepts(byZScore(e.Seen.Signs)))
	return right
}

// byZScore is the plain ranking to compare with: the service whose series moved by the
// most spreads. It has no answer without metrics.
func byZScore(signs []anomaly.Sign) (service string) {
	most := 0.0
	for _, s := range signs {
		if s.Series != nil && s.Series.Deviations > most {
			service, most = s.Service, s.Series.Deviations
		}
	}
	return service
}

func explain(out io.Writer, e example, ranking cause.Ranking) {
	fmt.Fprintf(out, "%s%s: %v, %s; not in view %.2f\n", e.Name, e.Variant, e.Causes, e.Fault, ranking.Unseen)
	for i, h := range ranking.Hypotheses {
		if i < 2 || e.accepts(h.Subject) {
			fmt.Fprintf(out, "  %.2f %s %s %.1f %.150s\n", h.Probability, h.Subject, h.Fault, h.Features[:cause.Prior], h.Shows[0].Claim().Text)
		}
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

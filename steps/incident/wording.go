package incident

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// prose is the free text of a page, as clauses of lower-case words.
type prose [][]string

func (p Page) prose() prose {
	var clauses prose
	all := strings.Join(append([]string{p.Title, p.ImpactSummary}, p.Symptoms...), ".")
	all = strings.NewReplacer(
		" but ", ".", " - ", ".", "can't", "cannot", "can’t", "cannot", "n't", " not", "n’t", " not",
		// Idioms whose words, taken singly, say something else.
		"no response", "unreachable", "slowed down", "slow", "slowing down", "slow", "slow down", "slow",
		"scaled down", "scaled", "scale down", "scale",
	).Replace(strings.ToLower(all))
	for clause := range strings.FieldsFuncSeq(all, func(r rune) bool { return strings.ContainsRune(".,;!?()\n—", r) }) {
		clauses = append(clauses, words(clause))
	}
	return clauses
}

// says reports whether the page affirms one of the phrases, which are separated
// by commas. "No outage" and "outage: none" do not affirm "outage".
func (p prose) says(phrases string) bool {
	for phrase := range strings.SplitSeq(phrases, ",") {
		want := words(phrase)
		for _, clause := range p {
			for i := 0; i+len(want) <= len(clause); i++ {
				if slices.Equal(clause[i:i+len(want)], want) && !negated(clause[:i], clause[i+len(want):]) {
					return true
				}
			}
		}
	}
	return false
}

func negated(before, after []string) bool {
	const reach = 4 // words, as in "no sign of an outage"
	return slices.ContainsFunc(before[max(0, len(before)-reach):], among("no not never without zero nor non")) ||
		len(after) == 1 && among("no none false")(after[0]) || len(after) >= 2 && after[0] == "ruled" && after[1] == "out"
}

// keywords returns the words of a text that could tie it to another, in the singular.
func keywords(text string) []string {
	common := among("the and for are was were has have had with from that this not some all above below after before since " +
		"into than when then our its service services users user high low new fix add update deploy deployment release")
	var kept []string
	for _, word := range words(text) {
		if len(word) > 2 && !common(word) && unicode.IsLetter([]rune(word)[0]) {
			kept = append(kept, strings.TrimSuffix(word, "s"))
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

func words(text string) []string { return anomaly.Words(text) }

// key is how a service is looked up, since people spell names in any letter case.
func key(service string) string { return text.Fold(service) }

// noun names a source in a sentence.
func noun(source anomaly.Source) string { return calls.Target(source).Noun() }

func among(list string) func(string) bool {
	return func(word string) bool { return slices.Contains(strings.Fields(list), word) }
}

// sentence makes one of a clause.
func sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(clause[size:], ".") + "."
}

func clock(t time.Time) string { return t.UTC().Format("15:04 UTC") }

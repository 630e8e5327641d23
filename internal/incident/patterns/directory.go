package patterns

import (
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

// A directory finds services by their names in lower case.
type directory map[string]string

func newDirectory(known map[string]bool) directory {
	d := directory{}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		d[strings.ToLower(name)] = name
	}
	return d
}

// leadIns are the words after which a name is that of a host.
var leadIns = set("to for from on with lookup call calling reach reaching host upstream service server backend")

// callee returns the service other than self that an entry names last, since
// the innermost cause comes last. A name that is also a plain word, such as
// order, counts only where it is used as a host's.
func (d directory) callee(tokens []string, self string) string {
	at := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return strings.ToLower(tokens[i])
	}
	for i := range slices.Backward(tokens) {
		label, _, dotted := strings.Cut(at(i), ".")
		service, ok := d[at(i)]
		if !ok {
			service, ok = d[label]
		}
		if stem := anomaly.ReplicaStem(label); !ok && stem != "" {
			service, ok = d[stem]
		}
		if !ok || service == self || service == anomaly.ReplicaStem(self) {
			continue
		}
		port := at(i+1) == ":" && at(i+2) == wildcard
		url := at(i-1) == "/" && at(i-2) == "/"
		if port || url || strings.Contains(at(i), ".svc") || at(i+1) == "service" ||
			!dotted && (leadIns()[at(i-1)] || strings.ContainsAny(label, "-_0123456789") || strings.HasSuffix(label, "service")) {
			return service
		}
	}
	return ""
}

// gist returns what a template says, whichever service says it of whichever.
func (t *template) gist() string {
	callee := strings.ToLower(t.callee)
	words := slices.DeleteFunc(slices.Clone(t.tokens), func(word string) bool {
		return !inWord(word[0]) || callee != "" && strings.HasPrefix(strings.ToLower(word), callee)
	})
	return strings.Join(words, " ")
}

package monitor

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// spellings are the names that collectors give to one label: Prometheus's own,
// OpenTelemetry's, and those of Fluent Bit and Vector.
var spellings = [][]string{
	{"namespace", "k8s_namespace_name", "kubernetes_namespace_name", "kubernetes_pod_namespace", "kubernetes_namespace", "namespace_name"},
	{"cluster", "k8s_cluster_name", "cluster_name"},
	{"pod", "k8s_pod_name", "kubernetes_pod_name", "pod_name"},
	{"container", "k8s_container_name", "kubernetes_container_name", "container_name"},
}

// spellingsOf returns the label of a comparison, and all the spellings of that.
func spellingsOf(term string) (label string, all []string) {
	label = term[:strings.IndexAny(term, "=!")]
	if i := slices.IndexFunc(spellings, func(names []string) bool { return slices.Contains(names, label) }); i >= 0 {
		all = spellings[i]
	}
	return label, all
}

func (m Matcher) hasOtherSpellings() bool {
	return slices.ContainsFunc(m.terms, func(term string) bool {
		_, all := spellingsOf(term)
		return all != nil
	})
}

// respell writes m with the labels that a server has. A server fed by two collectors
// has two spellings, and no selector can say "or": so there may be several
// results, of which a stream matches at most one.
func (m Matcher) respell(labels []string) []string {
	selectors := [][]string{nil}
	for _, term := range m.terms {
		label, all := spellingsOf(term)
		present := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !slices.Contains(labels, name) })
		if len(present) == 0 {
			present = []string{label}
		}
		var choices [][]string
		var each, absent []string
		for _, name := range present {
			respelled := name + term[len(label):]
			choices = append(choices, append([]string{respelled}, absent...))
			each, absent = append(each, respelled), append(absent, name+`=""`)
		}
		// A comparison that a missing label passes must hold for every spelling.
		if alone, _ := ParseMatcher(term); !alone.selects { // it was parsed once before
			choices = [][]string{each}
		}
		var longer [][]string
		for _, selector := range selectors {
			for _, choice := range choices {
				longer = append(longer, slices.Concat(selector, choice))
			}
		}
		if selectors = longer; len(selectors) > mostSelectors {
			return []string{m.String()}
		}
	}
	written := make([]string, len(selectors))
	for i, selector := range selectors {
		written[i] = strings.Join(selector, ",")
	}
	return written
}

// mostSelectors bounds the requests that spellings may multiply.
const mostSelectors = 9

// troubleInMetadata is the stage of a query that keeps what [Line.annotate] marks.
const troubleInMetadata = ` | severity_text=~"(?i)(warn|err|severe|crit|fatal|alert|emerg).*" or severity_number=~"1[3-9]|2[0-4]" or exception_type!="" or exception_message!=""`

// withMetadata adds an entry's structured metadata to its stream's labels. Loki
// does that itself, unless it is asked to keep them apart.
func withMetadata(stream map[string]string, metadata json.RawMessage) map[string]string {
	if len(metadata) == 0 {
		return stream
	}
	var apart struct{ StructuredMetadata map[string]string }
	if json.Unmarshal(metadata, &apart) != nil || apart.StructuredMetadata == nil && json.Unmarshal(metadata, &apart.StructuredMetadata) != nil {
		return stream
	}
	all := map[string]string{}
	maps.Copy(all, apart.StructuredMetadata)
	maps.Copy(all, stream)
	return all
}

// annotate puts back into a line what OpenTelemetry took out of it: a severity of
// warning or worse, and the exception.
func (line *Line) annotate(labels map[string]string) {
	level := severity(labels)
	line.structured = cmp.Or(labels["severity_text"], labels["severity_number"], labels["exception_type"]) != ""
	for _, part := range []string{labels["exception_type"], labels["exception_message"]} {
		if !strings.Contains(line.Text, part) {
			line.Text += ": " + part
		}
	}
	if level != "" && !strings.Contains(line.Text, level) {
		line.Text = level + " " + line.Text
	}
}

// severity returns WARN, ERROR or FATAL, or "" for anything milder.
func severity(labels map[string]string) string {
	number, _ := strconv.Atoi(labels["severity_number"])
	said := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(labels["severity_text"]), prefix) })
	}
	switch { // OpenTelemetry gives four numbers to each level
	case number >= 21 || said("crit", "fatal", "alert", "emerg"):
		return "FATAL"
	case number >= 17 || said("err", "severe"):
		return "ERROR"
	case number >= 13 || said("warn"):
		return "WARN"
	}
	return ""
}

package metrics

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/table"
)

// This file holds what is particular to the exports of one product or another.

// isFlux reports whether a header is that of InfluxDB 2.
func isFlux(keys []string) bool {
	return slices.Contains(keys, "result") && slices.Contains(keys, "table")
}

// isBookkeeping reports whether a column is InfluxDB's or Splunk's own, and not data.
func isBookkeeping(name string, flux bool) bool {
	return slices.Contains([]string{"_start", "_stop", "_span", "_spandays"}, name) || flux && isOneOf(table.Key(name), "result table start stop")
}

// maxFluxTables is the most sets of columns that one export may have.
const maxFluxTables = 100

var fluxHeader = text.Pattern(`(?m)^[,;\t]result[,;\t]table[,;\t].*`)

// splitFlux cuts an export wherever InfluxDB begins a table with other columns.
// Empty lines stand in for what comes before a part, so that lines keep their numbers.
func splitFlux(content []byte) ([]io.Reader, error) {
	var parts []io.Reader
	var header []byte
	start := 0
	cut := func(end int) {
		before := strings.Repeat("\n", bytes.Count(content[:start], []byte("\n")))
		parts, start = append(parts, io.MultiReader(strings.NewReader(before), bytes.NewReader(content[start:end]))), end
	}
	const headRoom = 4096
	if fluxHeader().Match(content[:min(len(content), headRoom)]) {
		for _, at := range fluxHeader().FindAllIndex(content, -1) {
			if next := content[at[0]:at[1]]; header != nil && !bytes.Equal(header, next) {
				cut(at[0])
			}
			if header = content[at[0]:at[1]]; len(parts) == maxFluxTables {
				return nil, fmt.Errorf("the columns change more than %d times; export fewer measurements at a time", maxFluxTables)
			}
		}
	}
	cut(len(content))
	return parts, nil
}

// datadogQuery has the aggregator, the metric and the scope of avg:system.load.1{env:prod}.
var datadogQuery = text.Pattern(`\b(avg|sum|min|max|count|p\d\d[\d.]*):([a-zA-Z][\w.]*\.\w+)\{([^{}="]*)\}`)

// parseDatadog names a formula after its first metric, as errors/hits is after errors.
func parseDatadog(query string) (metric string, labels map[string]string, ok bool) {
	if !strings.Contains(query, ":") {
		return "", nil, false
	}
	terms := datadogQuery().FindAllStringSubmatch(query, 2)
	if terms == nil {
		return "", nil, false
	}
	labels = parseTags(terms[0][3])
	if labels["stat"] = terms[0][1]; len(terms) > 1 {
		labels["with"] = terms[1][2]
	}
	return terms[0][2], labels, true
}

var tag = text.Pattern(`(?:^|[,;\s])\s*([a-zA-Z@][\w./-]*)[:=]([^,;\s]+)`)

// parseTags reads service:cart,env:prod and service=cart. Patterns and exclusions name nothing.
func parseTags(list string) map[string]string {
	labels := map[string]string{}
	for _, m := range tag().FindAllStringSubmatch(list, -1) {
		if value := strings.Trim(m[2], `"`); !strings.ContainsAny(value, "*$") && value != "N/A" {
			labels[strings.ToLower(m[1])] = value
		}
	}
	return labels
}

// cloudWatchHeader is the key of the row that names the series in a download from
// CloudWatch's console. A row of shorter labels follows it.
const cloudWatchHeader = "fulllabel"

func (l layout) isCloudWatchLabels(row table.Row) bool {
	return l.keys[0] == cloudWatchHeader && table.Key(row.Cell(0)) == "label"
}

// parseCloudWatch reads "AWS/Lambda FunctionName:cart Duration Average". Any other
// label is a legend.
func parseCloudWatch(label string) (metric string, labels map[string]string) {
	labels = parseTags(label)
	var rest []string
	for i, word := range strings.Fields(label) {
		namespace := i == 0 && (strings.Contains(word, "/") || len(labels) > 0)
		if isOneOf(table.Key(word), statNames) {
			labels["stat"] = strings.ToLower(word)
		} else if !namespace && !strings.ContainsAny(word, ":=") {
			rest = append(rest, word)
		}
	}
	if len(labels) == 0 || len(labels) == 1 && labels["stat"] != "" || len(rest) == 0 {
		return splitWords(label), map[string]string{}
	}
	return strings.Join(rest, " "), labels
}

// commonLabels gives the usual name for what products call the owner of a series.
// The keys are as table.Key makes them.
var commonLabels = []struct{ name, keys string }{
	{"service_name", "servicename entityname appname cloudrolename functionname dbinstanceidentifier cacheclusterid kubeservice"},
	{"deployment", "kubedeployment deploymentname k8sdeploymentname"},
	{"container", "kubecontainername containername"},
	{"pod", "podname k8spodname"},
	{"namespace", "kubenamespace namespacename k8snamespacename"},
	{"host", "hostname instanceid"},
}

// useCommonNames renames a series' labels to the usual ones, and parts the words of
// a metric such as TargetResponseTime, so that its meaning can be read.
func useCommonNames(s *Series) {
	if len(s.Labels) == 0 {
		return
	}
	if !strings.Contains(s.Metric, "_") {
		s.Metric = splitWords(s.Metric)
	}
	names := slices.Sorted(maps.Keys(s.Labels))
	keys := table.Keys(names)
	owned := cmp.Or(s.Labels["service"], s.Labels["app"], s.Labels["job"]) != "" // as in Prometheus, whose labels stay
	for _, common := range commonLabels {
		if i := table.Find(keys, common.keys); i >= 0 && s.Labels[common.name] == "" && (!owned || common.name == "namespace") {
			s.Labels[common.name] = s.Labels[names[i]]
			delete(s.Labels, names[i])
		}
	}
	// New Relic repeats a facet under its own name, or else gives it alone.
	if facet := s.Labels["facet"]; facet != "" {
		if delete(s.Labels, "facet"); !slices.Contains(slices.Collect(maps.Values(s.Labels)), facet) {
			s.Labels["facet"], s.Labels["app"] = facet, cmp.Or(s.Labels["app"], facet)
		}
	}
}

func splitWords(name string) string { return text.SplitCamel(name, '_') }

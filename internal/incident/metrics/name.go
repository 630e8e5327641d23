package metrics

import (
	"strconv"
	"strings"
)

// parseName splits Prometheus notation, such as up{job="cart"}, into a metric
// and labels. Grafana's {job=cart} and Datadog's queries are read too. Any other text is all metric.
func parseName(name string) (metric string, labels map[string]string) {
	if metric, labels, ok := parseDatadog(name); ok {
		return metric, labels
	}
	labels = map[string]string{}
	metric, rest, opened := strings.Cut(name, "{")
	rest, closed := strings.CutSuffix(rest, "}")
	if !opened || !closed {
		return name, labels
	}
	for rest = strings.TrimSpace(rest); rest != ""; rest = strings.TrimLeft(rest, ", ") {
		label, after, found := strings.Cut(rest, "=")
		if label = strings.ToLower(strings.Trim(label, `" `)); !found || label == "" {
			return name, map[string]string{}
		}
		labels[label], rest = cutValue(strings.TrimSpace(after))
	}
	if metric = strings.TrimSpace(metric); metric == "" {
		metric = labels["__name__"]
	}
	delete(labels, "__name__")
	return metric, labels
}

func cutValue(s string) (value, rest string) {
	if quoted, err := strconv.QuotedPrefix(s); err == nil {
		value, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		return value, s[len(quoted):]
	}
	value, rest, _ = strings.Cut(s, ",")
	return strings.Trim(value, `"'“” `), rest
}

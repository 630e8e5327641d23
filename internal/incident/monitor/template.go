package monitor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/base/text"
)

const maxTemplates = 256 << 10 // bytes

// A Query is PromQL that is ready to run. Only Expression is required.
type Query struct {
	Name       string `json:"name,omitempty"`
	Expression string `json:"expression"`
	// Metric and Unit are given to the series that result.
	Metric string `json:"metric,omitempty"`
	Unit   string `json:"unit,omitempty"`
}

// A Template is an entry of a queries.yaml file, whose format
// docs/live-sources.md gives.
type Template struct {
	Name   string `yaml:"name" json:"name"`
	Metric string `yaml:"metric" json:"metric,omitempty"`
	Unit   string `yaml:"unit" json:"unit,omitempty"`
	// Of lists the names that a metric goes by, each of which fills $of in turn.
	Of    []string `yaml:"of" json:"of,omitempty"`
	Query string   `yaml:"query" json:"query,omitempty"`
	// Off removes the earlier template of the same name.
	Off bool `yaml:"off" json:"-"`
}

// ParseQueries returns earlier with the templates of a queries.yaml file added.
// One with a name that is taken replaces the earlier one.
func ParseQueries(file []byte, earlier ...Template) ([]Template, error) {
	if len(file) > maxTemplates {
		return nil, fmt.Errorf("the file is over %d KiB; keep fewer queries", maxTemplates>>10)
	}
	var parsed struct{ Queries []Template }
	d := yaml.NewDecoder(text.NewReader(bytes.NewReader(file)))
	d.KnownFields(true)
	if err := d.Decode(&parsed); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s; under queries, list entries with a name, a metric and a query", text.Clip(text.Line(err.Error()), 300))
	}
	var extra any
	if err := d.Decode(&extra); extra != nil || err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.New("the file has a second YAML document; keep all queries in one list")
	}
	all, seen := slices.Clone(earlier), map[string]bool{}
	for i, t := range parsed.Queries {
		before := len(all)
		all = slices.DeleteFunc(all, func(old Template) bool { return old.Name == t.Name })
		var err error
		switch {
		case seen[t.Name]:
			err = errors.New("the name is used twice; rename one")
		case t.Off && len(all) == before:
			err = errors.New("there is no such query to switch off; check the name")
		case !t.Off:
			all, err = append(all, t), t.check()
		}
		if err != nil {
			return nil, fmt.Errorf("query %d (%.40q): %w", i+1, t.Name, err)
		}
		seen[t.Name] = true
	}
	return all, nil
}

type patterns struct{ name, inert, place, selector *regexp.Regexp }

var syntax = sync.OnceValue(func() patterns {
	const inert = quoted + `|#.*` // strings and comments hold no places
	return patterns{
		name:     regexp.MustCompile(`^[a-zA-Z_][\w:-]*$`),
		inert:    regexp.MustCompile(inert),
		place:    regexp.MustCompile(inert + `|,\s*\$matcher\b|\$matcher\b\s*,?|\$of|\$\w*`),
		selector: regexp.MustCompile(`([\w:$]*)\s*\{([^}]*)\}`),
	}
})

func (t Template) check() error {
	for _, name := range append([]string{t.Name, t.Metric}, t.Of...) {
		if !syntax().name.MatchString(name) {
			return fmt.Errorf("it needs a name and a metric of letters, digits and underscores, and %.40q is not one", name)
		}
	}
	bare := syntax().inert.ReplaceAllString(t.Query, `""`)
	selectors := syntax().selector.FindAllStringSubmatch(bare, -1)
	unscoped := func(selector []string) bool { return strings.Count(selector[2], "$matcher") != 1 }
	if selectors == nil || slices.ContainsFunc(selectors, unscoped) || strings.Count(bare, "$matcher") != len(selectors) {
		return errors.New(`put $matcher once in the braces after each metric, as in up{$matcher}`)
	}
	if strings.Contains(bare, "$of") != (len(t.Of) > 0) {
		return errors.New("$of in the query and a list under of go together; give both or neither")
	}
	if _, unknown, found := strings.Cut(fill(bare, "m", Matcher{}, time.Minute), "$"); found {
		return fmt.Errorf("%.20q is no place; use $matcher, $interval, $owner, $workload or $of", "$"+unknown)
	}
	return nil
}

// query joins the names in Of whose metrics all exist, so that a service with
// several is measured by the first. With none it reports false.
func (t Template) query(exists func(string) bool, m Matcher, interval time.Duration) (Query, bool) {
	var all []string
	for _, of := range t.variants() {
		if !slices.ContainsFunc(t.metricsOf(of), func(name string) bool { return !exists(name) }) {
			all = append(all, strings.TrimSpace(fill(t.Query, of, m, interval)))
		}
	}
	q := Query{Name: t.Name, Expression: strings.Join(all, ") or ("), Metric: t.Metric, Unit: t.Unit}
	if len(all) > 1 {
		q.Expression = "(" + q.Expression + ")"
	}
	return q, all != nil
}

func (t Template) variants() []string {
	if len(t.Of) == 0 {
		return []string{""}
	}
	return t.Of
}

// metricsOf returns the metrics that the query reads, with one name in the place of $of.
func (t Template) metricsOf(of string) (names []string) {
	for _, selector := range syntax().selector.FindAllStringSubmatch(syntax().inert.ReplaceAllString(t.Query, `""`), -1) {
		if selector[1] != "" {
			names = append(names, strings.Replace(selector[1], "$of", of, 1))
		}
	}
	return names
}

// metrics returns every metric that the query may read.
func (t Template) metrics() (names []string) {
	for _, of := range t.variants() {
		names = append(names, t.metricsOf(of)...)
	}
	return names
}

// workloadPattern captures a pod's name without what Kubernetes appends for a
// Deployment, CronJob, DaemonSet or StatefulSet. Its random letters have no vowels.
const workloadPattern = `(.+?)(?:(?:-[b-df-hj-np-tv-xz2-9]{5,10}|-[0-9]{8,})?-[b-df-hj-np-tv-xz2-9]{5}|-[0-9]+)?`

// fill makes one pass, so nothing that it puts in is taken for a place.
func fill(query, of string, m Matcher, interval time.Duration) string {
	return syntax().place.ReplaceAllStringFunc(query, func(found string) string {
		switch strings.Trim(found, ", \t\r\n") {
		case "$matcher":
			if m.terms == nil {
				return "" // along with its comma
			}
			return strings.Replace(found, "$matcher", m.String(), 1)
		case "$interval":
			return fmt.Sprintf("%.0fs", interval.Seconds())
		case "$owner":
			return "namespace, " + strings.Join(metricOwners, ", ")
		case "$workload":
			return strconv.Quote(workloadPattern)
		case "$of":
			return of
		}
		if strings.HasPrefix(found, "#") {
			return ""
		}
		return found
	})
}

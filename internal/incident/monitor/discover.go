package monitor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/metrics"
)

// maxDiscovered bounds the metrics that are read though no query names them.
const maxDiscovered = 60

// A Survey says what to plan for.
type Survey struct {
	// Templates are the queries to run where their metrics exist.
	Templates []Template
	// Covered are those and any that were replaced or switched off. Their metrics are not discovered.
	Covered []Template
	// Alerted are words from the expressions of the alerts that fired. Those that are
	// the names of metrics are read.
	Alerted  []string
	Matcher  Matcher
	From, To time.Time
	Step     time.Duration
}

// Plan returns the queries that can answer, ready for [Metrics.Range]: the templates
// whose metrics the server has, and queries made for the other metrics whose names say
// that they measure requests, errors, latency or load.
func (p *Metrics) Plan(ctx context.Context, s Survey) ([]Query, error) {
	const lookBack = 5 * time.Minute // as a query does, for its first point
	ask := span(s.From.Add(-lookBack), s.To)
	if s.Matcher.selects {
		ask.Set("match[]", "{"+s.Matcher.String()+"}")
	}
	var names []string
	if _, err := p.ask(ctx, "api/v1/label/__name__/values", ask, &names); err != nil {
		return nil, fmt.Errorf("list the metrics: %w", err)
	}
	slices.Sort(names)
	exists := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	}
	interval := p.interval(ctx, s)
	var plan []Query
	for _, t := range slices.Concat(s.Templates, p.discover(ctx, s, names, exists)) {
		if q, ok := t.query(exists, s.Matcher, interval); ok {
			plan = append(plan, q)
		}
	}
	return plan, nil
}

// interval returns a range for rate that holds four scrapes of the slowest target, so
// that an onset is no more blurred than it must be. It is at most two minutes, which
// holds two at Prometheus's default, unless the step needs more.
func (p *Metrics) interval(ctx context.Context, s Survey) time.Duration {
	longest := max(2*time.Minute, s.Step+time.Minute)
	counts, err := p.Range(ctx, Query{Expression: "min(count_over_time(up{" + s.Matcher.String() + "}[2m]))"}, s.From, s.To, max(s.Step, s.To.Sub(s.From)/20))
	most := 0.0
	if err == nil && len(counts.Series) == 1 {
		for _, point := range counts.Series[0].Points {
			most = max(most, point.Value)
		}
	}
	scrape := time.Duration(float64(2*time.Minute) / max(most, 1)).Round(time.Second)
	return min(max(4*scrape, s.Step+scrape, 30*time.Second), longest)
}

// machinery are the prefixes of metrics that describe a runtime or an exporter, of which
// the built-in queries take what matters.
var machinery = strings.Fields(`go_ process_ python_ nodejs_ jvm_ dotnet_ prometheus_ promhttp_ scrape_ probe_ net_conntrack_ alertmanager_ ALERTS
	otelcol_ node_ container_ kube_ kubelet_ apiserver_ etcd_ workqueue_ rest_client_ coredns_ istio_ envoy_ traces_
	pg_ postgres_exporter_ mysql_ mysqld_ redis_ memcached_ mongodb_ haproxy_ nginx_ rabbitmq_ kafka_ elasticsearch_`)

// The words by which a metric's name says what it measures.
const (
	timing   = "duration latency seconds milliseconds ms time"
	requests = "request requests call calls response responses query queries job jobs task tasks message messages operation operations processed handled"
	failing  = "error errors failure failures failed timeout timeouts rejected dropped exceptions"
	loaded   = "queue backlog lag pending pool inflight flight waiting depth up reachable alive cpu memory rss heap fds handles descriptors"
)

// outcomeLabels are those that say how a request ended, best first.
var outcomeLabels = strings.Fields(`code status status_code http_status_code http_response_status_code http_status response_code
	grpc_code outcome result success error_type error`)

// discover makes templates for the metrics that none covers. Their names come from the
// server, and are used only if they are plain names.
func (p *Metrics) discover(ctx context.Context, s Survey, names []string, exists func(string) bool) []Template {
	covered := map[string]bool{}
	for _, t := range s.Covered {
		for _, name := range t.metrics() {
			covered[family(name)] = true
		}
	}
	var alerted, telling, counters []string
	for _, name := range names {
		asked := slices.ContainsFunc(s.Alerted, func(word string) bool { return family(word) == family(name) })
		counter := strings.HasSuffix(name, "_total")
		switch histogram := exists(family(name) + "_sum"); {
		case covered[family(name)] || !syntax().name.MatchString(name) || strings.HasSuffix(name, "_created") || histogram && !strings.HasSuffix(name, "_count"):
		case asked:
			alerted = append(alerted, name)
		case (counter || histogram) && anomaly.Says(name, "bytes size"), slices.ContainsFunc(machinery, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		case histogram && anomaly.Says(name, timing), counter && anomaly.Says(name, requests+" "+failing+" cpu"),
			!histogram && anomaly.Says(name, loaded) && !anomaly.Says(name, "max limit capacity total"):
			telling = append(telling, name)
		case counter && !anomaly.Says(name, timing): // of some work or other, which may fail
			counters = append(counters, name)
		}
	}
	chosen := slices.Concat(alerted, telling, counters)
	made := make([][]Template, min(len(chosen), maxDiscovered))
	var group errgroup.Group
	group.SetLimit(AtOnce)
	for i := range made {
		group.Go(func() error {
			labels := p.labels(ctx, s, chosen[i], "")
			made[i] = templatesFor(chosen[i], exists(family(chosen[i])+"_sum"), labels, p.failures(ctx, s, chosen[i], labels))
			return nil
		})
	}
	_ = group.Wait()
	return slices.Concat(made...)
}

// labels returns those of a metric's series that meet any of the terms. If the server
// does not say, the metric is read as one series for each service.
func (p *Metrics) labels(ctx context.Context, s Survey, metric string, terms ...string) (names []string) {
	ask := span(s.From, s.To)
	for _, term := range terms {
		ask.Add("match[]", metric+"{"+term+s.Matcher.String()+"}")
	}
	_, _ = p.ask(ctx, "api/v1/labels", ask, &names)
	return names
}

// The values by which any label says that some work failed, and those by which one of outcomeLabels does too.
const (
	failedWords   = `err.*|.*error|fail.*|time.?out.*|unavailable|refused|deadline.*|exception|abort.*|dead.?letter.*`
	failedOutcome = `5..|false|internal|dropped|retry|retried|` + failedWords
)

// targetLabels say where a series comes from, or which part of a distribution it is.
var targetLabels = strings.Fields("__name__ job instance app service service_name namespace pod container node le quantile")

// failures returns the terms that select a counter's failures, of which any may hold.
// A label with an unusual name counts only if it has such a value.
func (p *Metrics) failures(ctx context.Context, s Survey, metric string, labels []string) (terms []string) {
	if i := slices.IndexFunc(outcomeLabels, func(l string) bool { return slices.Contains(labels, l) }); i >= 0 {
		if strings.HasPrefix(outcomeLabels[i], "error") {
			return []string{outcomeLabels[i] + `!~"|none|false",`}
		}
		return []string{outcomeLabels[i] + `=~"(?i)` + failedOutcome + `",`}
	}
	const most = 4
	for _, label := range labels {
		if !slices.Contains(targetLabels, label) && plainLabel().MatchString(label) && len(terms) < most && strings.HasSuffix(metric, "_total") {
			terms = append(terms, label+`=~"(?i)`+failedWords+`",`)
		}
	}
	if len(terms) == 0 || len(p.labels(ctx, s, metric, terms...)) == 0 {
		return nil
	}
	return terms
}

var plainLabel = text.Pattern(`^[a-zA-Z]\w*$`)

// family is the name that a histogram's series share.
func family(name string) string {
	for _, suffix := range []string{"_bucket", "_count", "_sum"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// fewReplicas passes over a service that has one replica, or too many to read one by one.
const fewReplicas = " and on ($owner) count by ($owner) (up{$matcher}) > 1 <= 12"

// templatesFor reads a metric by its type: a histogram's mean, a counter's rate and
// share of failures, a gauge's maximum.
func templatesFor(name string, histogram bool, labels, failures []string) (made []Template) {
	by := "$owner"
	if i := slices.IndexFunc(metrics.PeerLabels, func(l string) bool { return slices.Contains(labels, l) }); i >= 0 {
		by += ", server_port, net_peer_port, db_system, " + metrics.PeerLabels[i]
	}
	rate := func(metric, terms string) string {
		return fmt.Sprintf("rate(%s{%s$matcher}[$interval])", metric, terms)
	}
	add := func(metric, format string, args ...any) {
		made = append(made, Template{Name: metric, Metric: metric, Query: fmt.Sprintf(format, args...)})
	}
	// addEach adds the same for each replica, if the series are of the service itself.
	addEach := func(metric, format string, args ...any) {
		if add(metric, format, append([]any{by}, args...)...); by == "$owner" {
			add("replica_"+metric, format+fewReplicas, append([]any{"$owner, instance, pod"}, args...)...)
		}
	}
	switch {
	case histogram:
		addEach(family(name)+"_mean", "sum by (%s) (%s) / sum by (%[1]s) (%[3]s)", rate(family(name)+"_sum", ""), rate(name, ""))
		for i := range made {
			if strings.HasSuffix(family(name), "_seconds") {
				made[i].Unit = "s"
			} else if anomaly.Says(name, "milliseconds ms") {
				made[i].Unit = "ms"
			}
		}
	case !strings.HasSuffix(name, "_total"):
		worst := "max"
		if anomaly.Says(name, "up reachable alive") {
			worst = "min"
		}
		add(name, "%s by (%s) (%s{$matcher})", worst, by, name)
		return made
	case anomaly.Says(name, "cpu") && anomaly.Says(name, timing):
		add("process_cpu_usage", "max by (%s) (%s)", by, rate(name, ""))
		if made[0].Name, made[0].Unit = name, "cores"; anomaly.Says(name, "milliseconds ms") {
			made[0].Unit = "millicores"
		}
		return made
	case anomaly.Says(name, failing) || !anomaly.Says(name, requests) && len(failures) == 0:
		add(strings.TrimSuffix(name, "_total")+"_rate", "sum by (%s) (%s)", by, rate(name, ""))
		return made
	}
	stem := strings.Join(slices.DeleteFunc(anomaly.Words(name), func(word string) bool { return anomaly.Says(word, timing+" total count request requests") }), "_")
	add(stem+"_request_rate", "sum by (%s) (%s)", by, rate(name, ""))
	if len(failures) > 0 {
		var failed strings.Builder
		for _, term := range failures {
			failed.WriteString(rate(name, term) + " or ")
		}
		addEach(stem+"_error_ratio", "sum by (%s) (%s0 * %s) / sum by (%[1]s) (%[3]s)", failed.String(), rate(name, ""))
	}
	return made
}

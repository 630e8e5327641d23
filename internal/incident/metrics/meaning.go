package metrics

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

// Kind is what a series measures, which says which direction is bad.
type Kind string

// The kinds. For Traffic and Other, either direction counts.
const (
	Latency Kind = "latency"
	// Waiting is the latency of a service's calls to others that it does not name.
	Waiting    Kind = "waiting"
	Errors     Kind = "errors"
	Success    Kind = "success"
	Saturation Kind = "saturation"
	Traffic    Kind = "traffic"
	Other      Kind = "other"
	// StartTime is when a process started, in seconds since 1970.
	StartTime Kind = "start_time"
)

// PeerLabels are those that name the far end of the calls that a service makes, best first.
var PeerLabels = []string{
	"peer", "peer_service", "service_peer_name", "dependency", "upstream", "downstream", "target", "destination", "backend",
	"server_address", "net_peer_name", "client_name", "remote",
}

// outboundWords are those by which a metric says that it measures the calls that a service makes.
const outboundWords = "client outbound outgoing egress upstream downstream dependency external"

// vocabulary holds the words that metric names use for each kind. The first
// kind to match wins: http_request_errors counts errors, not requests.
var vocabulary = []struct {
	kind  Kind
	words string
}{
	{Errors, "error errors err errs fail failed failure failures fault faults 5xx exceptions timeouts restarts dropped rejected"},
	{Success, "availability available success successful uptime up ready healthy reachable alive apdex"},
	{Latency, "latency latencies duration delay lag age staleness rtt elapsed responsetime"},
	{Saturation, "cpu memory mem heap rss disk load queue backlog saturation utilization utilisation usage throttled connections pool inflight flight inprogress pending waiting depth fds handles descriptors lock locks deadlocks evictions"},
	{Latency, "p50 p75 p90 p95 p99 p999 time ms milliseconds seconds"},
	{Traffic, "request requests req rps qps throughput traffic calls hits"},
}

// filler holds the other words of a legend that name no service.
const filler = "rate ratio percent pct total count sum avg average mean median max min per second sec s http grpc response value bytes of"

// KindOf reads what a series measures from its name. title, the name of its
// file or panel, decides where the legend holds only a service.
func KindOf(s Series, service, title string) Kind {
	name := strings.ToLower(s.Metric)
	if len(s.Labels) == 0 {
		name = strings.Replace(name, strings.ToLower(service), " ", 1) // a service may be called error-pages
	}
	for _, label := range []string{"code", "status", "status_code"} {
		if value := s.Labels[label]; len(value) == 3 && value[0] == '5' && !strings.Contains(name, "duration") {
			return Errors
		}
	}
	if strings.Contains(name, "start_time") {
		return StartTime
	}
	if IsCounter(s) && strings.HasSuffix(name, "_count") {
		return Traffic // of a histogram, whatever it measures
	}
	if said := words(name); slices.ContainsFunc(strings.Fields("free idle avail memavailable memfree"), func(word string) bool { return slices.Contains(said, word) }) {
		return Other // what is left of a resource, so it is a fall that hurts
	}
	for _, text := range []string{name, title} {
		if kind := kindIn(words(text)); kind != Other {
			return whose(kind, s, words(text))
		}
	}
	if s.Unit == "s" {
		return Latency
	}
	return Other
}

// Subject reads from a panel's title what tells its series from others of their
// kind, such as "memory" or "p95 latency". It is "" if the title does not say.
func Subject(kind Kind, title string) string {
	said := words(title)
	for _, subject := range []struct {
		kind        Kind
		name, words string
	}{
		{Saturation, "CPU throttling", "throttled throttling"}, {Saturation, "CPU", "cpu"},
		{Saturation, "heap", "heap"}, {Saturation, "memory", "memory mem rss"}, {Saturation, "disk usage", "disk"},
		{Saturation, "queue", "queue backlog"}, {Saturation, "connection count", "connections"}, {Saturation, "pool usage", "pool"},
		{Latency, "p50 latency", "p50"}, {Latency, "p75 latency", "p75"}, {Latency, "p90 latency", "p90"},
		{Latency, "p95 latency", "p95"}, {Latency, "p99 latency", "p99"}, {Latency, "p999 latency", "p999"},
		{Errors, "restart count", "restarts"},
	} {
		if subject.kind == kind && slices.ContainsFunc(strings.Fields(subject.words), func(word string) bool { return slices.Contains(said, word) }) {
			return subject.name
		}
	}
	return ""
}

// whose sets apart what a series says of something other than its service.
func whose(kind Kind, s Series, said []string) Kind {
	says := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(said, word) })
	}
	switch {
	case kind == Latency && says(outboundWords) && CallerOf(s) == "":
		return Waiting
	case kind == Saturation && says("node host") && s.Labels["service"] != "" && s.Labels["service"] != s.Labels["host"]:
		return Other
	}
	return kind
}

// CallerOf returns the near end of the call that a series describes, or "".
func CallerOf(s Series) string {
	return cmp.Or(s.Labels["caller"], s.Labels["source_workload"], s.Labels["client"])
}

func kindIn(said []string) Kind {
	for _, entry := range vocabulary {
		if slices.ContainsFunc(strings.Fields(entry.words), func(word string) bool { return slices.Contains(said, word) }) {
			return entry.kind
		}
	}
	return Other
}

// IsCounter reports whether a series is named as a running total and behaves as one.
func IsCounter(s Series) bool {
	if !strings.HasSuffix(s.Metric, "_total") && !strings.HasSuffix(s.Metric, "_count") && !strings.HasSuffix(s.Metric, "_sum") {
		return false
	}
	var rises, falls int
	for i := 1; i < len(s.Points); i++ {
		if change := s.Points[i].Value - s.Points[i-1].Value; change > 0 {
			rises++
		} else if change < 0 {
			falls++
		}
	}
	enough := max(len(s.Points)/2, 1)
	if strings.HasSuffix(s.Metric, "_total") {
		enough = min(enough, 3) // a counter of errors stands still until there are some
	}
	return rises >= enough && falls <= len(s.Points)/20
}

// ServiceOf returns the service that a series describes, or "". A call's series
// describes the callee. Without a label that says so, it is the longest of the
// known services in the legend, or else the legend's first word that is no part
// of a metric's name.
func ServiceOf(s Series, known []string) string {
	for _, label := range []string{
		"callee", "destination_service_name", "destination_workload", "service", "service_name", "svc", "app",
		"application", "deployment", "workload", "component", "container", "server", "job", "pod", "node", "instance", "host",
	} {
		if value := s.Labels[label]; value != "" {
			return value
		}
	}
	legend, best := " "+strings.Join(words(s.Name), " ")+" ", ""
	for _, service := range known {
		if len(service) > len(best) && strings.Contains(legend, " "+strings.Join(words(service), " ")+" ") {
			best = service
		}
	}
	if best != "" || len(s.Labels) > 0 {
		return best
	}
	for token := range strings.FieldsFuncSeq(s.Name, func(r rune) bool { return !isWordRune(r) && r != '-' }) {
		if parts := words(token); slices.ContainsFunc(parts, namesNoMetric) {
			return token
		}
	}
	return ""
}

func namesNoMetric(word string) bool {
	return kindIn([]string{word}) == Other && !slices.Contains(strings.Fields(filler), word)
}

func words(s string) []string { return anomaly.Words(s) }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

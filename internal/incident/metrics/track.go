package metrics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

// Unnamed stands for the service of evidence that names none, if the page names none either.
const Unnamed = "unnamed service"

// A Set joins the series of several files or queries, and finds the signs in them.
type Set struct {
	// Known are the names of services to recognise in a legend.
	Known []string
	// Paged is the service that a series describes if it names none.
	Paged string

	tracks []*track
	byName map[string][]*track
}

// track is one series, joined from the files that hold different periods of it.
type track struct {
	Series
	service string
	kind    Kind
	counter bool
	// peer is set if it measures the calls that the service makes.
	peer *anomaly.Peer
	// parts says which file holds the samples from each time on.
	parts []part
}

type part struct {
	anomaly.Place
	since time.Time
}

// Add takes in the series of one source, whose title may say what they measure.
func (all *Set) Add(read []Series, from anomaly.Place, title string) {
	if all.byName == nil {
		all.byName = map[string][]*track{}
	}
	for _, s := range read {
		t := &track{Series: s, service: ServiceOf(s, all.Known), parts: []part{{from, s.Points[0].Time}}}
		if target := probed(s, t.service); target != "" {
			t.service = target
		}
		t.kind = KindOf(s, t.service, title)
		if len(s.Labels) == 0 && strings.EqualFold(s.Name, t.service) { // each panel has this same legend
			t.Name = strings.TrimSpace(t.service + " " + Subject(t.kind, title))
			t.Metric = t.Name
		}
		if name := string(t.kind) + " " + strings.ToLower(t.Name); !slices.ContainsFunc(all.byName[name], t.joins) {
			all.byName[name], all.tracks = append(all.byName[name], t), append(all.tracks, t)
		}
	}
}

// probed returns the host that a prober's series is about, if its job is named for the prober.
func probed(s Series, service string) string {
	if !strings.HasPrefix(s.Metric, "probe_") || !anomaly.Says(service, "blackbox probe probes prober") {
		return ""
	}
	target := s.Labels["instance"]
	if _, rest, isURL := strings.Cut(target, "://"); isURL {
		target = rest
	}
	host, _, _ := strings.Cut(strings.ReplaceAll(target, "/", ":"), ":")
	return host
}

// Len returns the number of series.
func (all *Set) Len() int { return len(all.tracks) }

// rates returns a copy of each series, with a running total turned into its rate.
func (all *Set) rates() []*track {
	var tracks []*track
	for _, original := range all.tracks {
		t := *original
		if t.counter = IsCounter(t.Series); t.counter {
			t.Points = Rate(t.Points)
		}
		if t.service = cmp.Or(t.service, all.Paged, Unnamed); len(t.Points) > 0 {
			tracks = append(tracks, &t)
		}
	}
	return tracks
}

// joins adds t's samples to another period of the same series, unless they overlap.
func (t *track) joins(other *track) bool {
	at, _ := slices.BinarySearchFunc(other.Points, t.Points[0].Time, func(p Point, when time.Time) int { return p.Time.Compare(when) })
	if at < len(other.Points) && !other.Points[at].Time.After(t.last()) {
		return false
	}
	other.Points = slices.Insert(other.Points, at, t.Points...)
	other.parts = append(other.parts, t.parts...)
	slices.SortFunc(other.parts, func(a, b part) int { return a.since.Compare(b.since) })
	return true
}

func (t *track) last() time.Time { return t.Points[len(t.Points)-1].Time }

func latest(tracks []*track) *track {
	return slices.MaxFunc(tracks, func(a, b *track) int { return a.last().Compare(b.last()) })
}

// placeOf returns the file that holds a sample.
func (t *track) placeOf(sample Point) anomaly.Place {
	from := t.parts[0]
	for _, p := range t.parts {
		if !p.since.After(sample.Time) {
			from = p
		}
	}
	return from.Place
}

func (t *track) namespace() string {
	return cmp.Or(t.Labels["namespace"], t.Labels["k8s_namespace_name"], t.Labels["destination_workload_namespace"], t.Labels["destination_service_namespace"])
}

// replica names the instance that the series describes, or "".
func (t *track) replica() string {
	if name := cmp.Or(t.Labels["pod"], t.Labels["instance"], t.Labels["replica"]); name != t.service {
		return name
	}
	return ""
}

// says reports whether the metric's name, apart from its service's, has one of the words.
func (t *track) says(words string) bool {
	name := strings.ToLower(t.Metric)
	if len(t.Labels) == 0 {
		name = strings.Replace(name, strings.ToLower(t.service), " ", 1)
	}
	return anomaly.Says(name, words)
}

// inNamespace keeps, of the services that several namespaces have, those of one. It
// also returns the services that only other namespaces have.
func inNamespace(tracks []*track, namespace string) (kept []*track, elsewhere map[string]bool) {
	here := map[string]bool{}
	for _, t := range tracks {
		if ns := t.namespace(); ns == namespace || ns == "" {
			here[text.Fold(t.service)] = here[text.Fold(t.service)] || ns == namespace
		}
	}
	elsewhere, first := map[string]bool{}, map[string]string{}
	for _, t := range tracks {
		name, ns := text.Fold(t.service), t.namespace()
		switch local, known := here[name]; {
		case ns == "" || ns == namespace:
		case local || cmp.Or(first[name], ns) != ns:
			continue
		default:
			first[name], elsewhere[name] = ns, !known && namespace != ""
		}
		kept = append(kept, t)
	}
	return kept, elsewhere
}

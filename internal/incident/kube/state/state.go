// Package state reads what kubectl prints into one model of a cluster, whether
// that was a table, a description, JSON, YAML or a dump.
//
// Every fact keeps the line that gave it. Secrets and ConfigMaps are passed
// over, and of a container's arguments and environment only digests, addresses
// and plain numbers are kept. All other text is as the cluster wrote it:
// whoever shows it must mask it.
//
// The types are ours and not k8s.io/api's, which keep no line to cite and cannot
// hold the partial objects that a table or a description gives.
package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// A State is what has been read. Its zero value is empty.
type State struct {
	Pods      []*Pod
	Workloads []*Workload
	Jobs      []*Job
	Services  []*Service
	Nodes     []*Node
	Claims    []*Claim
	Volumes   []*Volume
	Quotas    []*Quota
	Events    []*Event
	Units     []*Unit
	Usage     []*Usage
	Logs      []*Log
	// Latest is the last time that any object mentions.
	Latest time.Time
	// Taken is when the snapshot was taken, if heartbeats or ages give that away.
	Taken time.Time
}

// Detail says how much of an object its source shows.
type Detail int

// The sources, from the least telling to the most.
const (
	Row Detail = iota
	Described
	Whole
)

// A Ref names an object within a namespace. Kind is in lower case.
type Ref struct{ Kind, Name string }

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// Meta is what all objects have.
type Meta struct {
	Ref
	Namespace string
	Labels    Labels
	Owner     Ref
	Created   Moment
	Detail    Detail
	Seen      fault.Citation

	// asOf is the Latest of the file that held the object.
	asOf time.Time
}

func (m *Meta) meta() *Meta { return m }

// validName admits nothing that a command could take for an option.
var validName = text.Pattern(`^[A-Za-z0-9][\w.:-]{0,252}$`)

func (m *Meta) valid() bool {
	return validName().MatchString(m.Name) && (m.Namespace == "" || validName().MatchString(m.Namespace))
}

// Add takes over all that other holds.
func (s *State) Add(other *State) {
	s.Pods = adopt(s.Pods, other.Pods, other.Latest)
	s.Workloads = adopt(s.Workloads, other.Workloads, other.Latest)
	s.Jobs = adopt(s.Jobs, other.Jobs, other.Latest)
	s.Services = adopt(s.Services, other.Services, other.Latest)
	s.Nodes = adopt(s.Nodes, other.Nodes, other.Latest)
	s.Claims = adopt(s.Claims, other.Claims, other.Latest)
	s.Volumes = adopt(s.Volumes, other.Volumes, other.Latest)
	s.Quotas = adopt(s.Quotas, other.Quotas, other.Latest)
	s.Events = append(s.Events, other.Events...)
	s.Units = append(s.Units, other.Units...)
	s.Usage = append(s.Usage, other.Usage...)
	s.Logs = append(s.Logs, other.Logs...)
	s.Latest = later(s.Latest, other.Latest)
	s.Taken = later(s.Taken, other.Taken)
}

type object[T any] interface {
	*T
	meta() *Meta
}

func adopt[T any, P object[T]](have, more []P, asOf time.Time) []P {
	for _, o := range more {
		if m := o.meta(); m.valid() {
			m.asOf = later(m.asOf, asOf)
			have = append(have, o)
		}
	}
	return have
}

// Settled returns a copy that holds each object once, from its most telling
// and then its newest source, in an order that does not depend on the order of
// reading. An object whose source gave no namespace is put in the only one
// that was seen, or else in fallback.
func (s *State) Settled(fallback string) *State {
	home := s.soleNamespace(fallback)
	out := *s
	out.Pods = settle(s.Pods, home)
	out.Workloads = settle(s.Workloads, home)
	out.Jobs = settleJobs(s.Jobs, home)
	out.Services = settle(s.Services, home)
	out.Claims = settle(s.Claims, home)
	out.Quotas = settle(s.Quotas, home)
	out.Nodes = settle(s.Nodes, "")
	out.Volumes = settle(s.Volumes, "")
	out.Events = slices.SortedStableFunc(slices.Values(s.Events), func(a, b *Event) int { return byCitation(a.Seen, b.Seen) })
	out.Units = slices.SortedStableFunc(slices.Values(s.Units), func(a, b *Unit) int { return byCitation(a.Seen, b.Seen) })
	out.Usage = slices.SortedStableFunc(slices.Values(s.Usage), func(a, b *Usage) int { return byCitation(a.CPU.Seen, b.CPU.Seen) })
	out.Logs = slices.SortedStableFunc(slices.Values(s.Logs), func(a, b *Log) int { return byCitation(a.Fatal, b.Fatal) })
	return &out
}

func (s *State) soleNamespace(fallback string) string {
	seen := map[string]bool{}
	for _, p := range s.Pods {
		seen[p.Namespace] = true
	}
	for _, w := range s.Workloads {
		seen[w.Namespace] = true
	}
	for _, svc := range s.Services {
		seen[svc.Namespace] = true
	}
	delete(seen, "")
	if len(seen) == 1 {
		return slices.Collect(maps.Keys(seen))[0]
	}
	return fallback
}

func settle[T any, P object[T]](all []P, home string) []P {
	homes := map[Ref]string{}
	for _, o := range all {
		if m := o.meta(); m.Namespace != "" && (homes[m.Ref] == "" || m.Namespace == home) {
			homes[m.Ref] = m.Namespace
		}
	}
	out := make([]P, len(all))
	for i, o := range all {
		twin := *o
		out[i] = &twin
		if m := out[i].meta(); m.Namespace == "" {
			m.Namespace = cmp.Or(homes[m.Ref], home)
		}
	}
	identity := func(a, b *Meta) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	}
	slices.SortFunc(out, func(x, y P) int {
		a, b := x.meta(), y.meta()
		return cmp.Or(identity(a, b), cmp.Compare(b.Detail, a.Detail), b.asOf.Compare(a.asOf), byCitation(b.Seen, a.Seen))
	})
	return slices.CompactFunc(out, func(a, b P) bool { return identity(a.meta(), b.meta()) == 0 })
}

// settleJobs keeps an outcome that only a table gives: a description has no conditions.
func settleJobs(all []*Job, home string) []*Job {
	jobs := settle(all, home)
	for _, row := range settle(slices.DeleteFunc(slices.Clone(all), func(j *Job) bool { return j.Detail > Row || j.Outcome == "" }), home) {
		i := slices.IndexFunc(jobs, func(j *Job) bool { return j.Name == row.Name && j.Namespace == row.Namespace })
		if i >= 0 && jobs[i].Detail == Described && jobs[i].Outcome == "" {
			jobs[i].Outcome, jobs[i].OutcomeSeen = row.Outcome, row.OutcomeSeen
		}
	}
	return jobs
}

func byCitation(a, b fault.Citation) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Package kube finds what is wrong with a Kubernetes cluster, from saved output
// of kubectl or from the user's own kubectl.
//
// A Cluster reads one snapshot, in any number of files and any order, and
// Diagnose names each fault with the lines that show it. Faults are judged by
// what is broken now: events only explain, so that trouble which has passed is
// not blamed. Diagnose depends on what was read and on its options alone.
//
// To add a sort of fault, give it a fault.Kind, write a function that finds it
// and add that to the list in detectors.go.
//
// Nothing here changes a cluster. Secrets are never requested, those in a file
// are passed over, and all text that leaves the package is masked.
package kube

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// Recognise reports whether a file that begins with head is output of kubectl,
// or of systemctl status for a node's daemons. A few kilobytes are enough.
func Recognise(head []byte) bool { return state.Recognise(head) }

// A Cluster is a snapshot. Its zero value is empty and ready, and it is safe
// for concurrent use.
type Cluster struct {
	mu    sync.Mutex
	state state.State
}

// Read adds the objects in r, which citations will cite under name. After an
// error nothing has been added.
func (c *Cluster) Read(name string, r io.Reader) error {
	read, err := state.Read(name, r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.add(read)
	return nil
}

// AddLog adds the log of a service or of one of its pods, so that a fault can
// quote the fatal line or a failed connection. Only such lines are kept.
func (c *Cluster) AddLog(service, name string, r io.Reader) error {
	log, err := state.ReadLog(name, r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	log.Writer = service
	c.add(&state.State{Logs: []*state.Log{log}})
	return nil
}

func (c *Cluster) add(read *state.State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.Add(read)
}

// Options say what the incident is. Any may be left out.
type Options struct {
	// Service is where the symptom was seen: a workload, a pod or a Job. Faults in it and in what it calls
	// weigh a little more.
	Service string
	// Paged is when. Restarts count only near it, and a fault that is hours
	// older weighs less.
	Paged time.Time
	// Context and Namespace go into the commands. Namespace is the page's: faults
	// in others are only leads, unless the paged service depends on them.
	Context, Namespace string
}

// Diagnose judges all that has been read.
func (c *Cluster) Diagnose(opts Options) fault.Diagnosis {
	c.mu.Lock()
	settled := c.state.Settled(opts.Namespace)
	c.mu.Unlock()

	v := newView(settled, opts)
	d := fault.Diagnosis{Faults: v.faults(), Calls: v.calls(), Paged: v.pagedWorkload(), Workloads: len(v.apps), Placements: v.placements()}
	for _, a := range v.apps {
		if a.rollout != nil {
			d.Rollouts = append(d.Rollouts, *a.rollout)
		}
	}
	return d
}

// Lacks names what the snapshot would need to show that a fault has ended, or
// returns "".
func (c *Cluster) Lacks(kind fault.Kind, subject string) string {
	c.mu.Lock()
	v := newView(c.state.Settled(""), Options{})
	c.mu.Unlock()

	switch kind {
	case fault.NodeTrouble:
		if !slices.ContainsFunc(v.Nodes, func(n *state.Node) bool { return n.Name == subject }) {
			return "that node"
		}
		return ""
	case fault.QuotaExceeded:
		if !slices.ContainsFunc(v.apps, func(a *app) bool { return a.workload != nil }) {
			return "the workloads"
		}
		return ""
	case fault.SelectorMismatch, fault.PortMismatch, fault.MissingService, fault.BadAddress:
		// A row of a table has no selector, target port or settings.
		if !slices.ContainsFunc(v.Services, func(s *state.Service) bool { return s.Detail > state.Row }) ||
			!slices.ContainsFunc(v.Pods, func(p *state.Pod) bool { return p.Detail > state.Row }) {
			return "the details of the Services and pods"
		}
	}
	if !slices.ContainsFunc(v.apps, func(a *app) bool { return a.answersTo(subject) && len(a.pods)+len(a.runs) > 0 }) {
		return "a pod of it"
	}
	return ""
}

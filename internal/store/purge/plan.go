package purge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// Why a case is not deleted.
var (
	ErrRunning = errors.New("a running case cannot be deleted")
	ErrPart    = errors.New("a part of a case cannot be deleted alone")
)

// Selection says which cases to delete.
type Selection struct {
	// IDs may be shortened.
	IDs []string
	// Before, unless zero, selects each case in which nothing has happened since
	// then. It passes over those that are running or cannot be read.
	Before time.Time
	// Queued, unless nil, reports a session that is about to run.
	Queued func(id string) bool
}

// Plan is what a deletion removes, and what it leaves.
type Plan struct {
	Cases []Case `json:"cases"`
	// Blobs are the uploads and pasted inputs that no other case uses, by their paths in the store.
	Blobs []string `json:"blobs,omitempty"`
	// Cache says that the cached look-up replies go too. All of them do, since the
	// cache does not record who asked.
	Cache bool `json:"cache,omitempty"`
	// QuotedBy lists the other sessions that name one of the cases. They keep what they quote.
	QuotedBy []Session `json:"quoted_by,omitempty"`
	// Deleted is false if all this was only listed.
	Deleted bool `json:"deleted"`
}

// Session names a session for a person. Its title is untrusted.
type Session struct {
	Session string `json:"session"`
	Kind    string `json:"kind,omitempty"`
	Title   string `json:"title,omitempty"`
}

// Case is one case that goes.
type Case struct {
	Session string `json:"session"`
	Kind    string `json:"kind,omitempty"`
	Title   string `json:"title,omitempty"`
	// Parts are the sessions that it opened: items, children and deliveries.
	Parts []string `json:"parts,omitempty"`
	// Interrupted marks what is left of a case that an earlier deletion began to remove.
	Interrupted bool `json:"interrupted,omitempty"`

	remains remains
}

// Prepare lists what a deletion would remove, and removes nothing. It reads every
// transcript in the store.
func Prepare(store *sessions.Store, selected Selection) (Plan, error) {
	begun, err := unfinished(store)
	if err != nil {
		return Plan{}, err
	}
	all, err := load(store, selected.Queued)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Cases: []Case{}}
	for _, r := range begun {
		r.Parts = slices.Compact(slices.Sorted(slices.Values(append(r.Parts, all.partsOf(r.Session)...))))
		plan.Cases = append(plan.Cases, Case{Session: r.Session, Parts: r.Parts, Interrupted: true, remains: r})
	}
	ids, err := all.choose(selected, begun)
	if err != nil {
		return Plan{}, err
	}
	for _, id := range ids {
		e, parts := all.entries[id], all.partsOf(id)
		plan.Cases = append(plan.Cases, Case{Session: id, Kind: e.Kind, Title: e.Title, Parts: parts, remains: remains{Session: id, Parts: parts}})
	}
	if len(plan.Cases) > 0 {
		err = plan.trace(all)
	}
	return plan, err
}

// family is the store's sessions, and which opened which.
type family struct {
	store    *sessions.Store
	queued   func(id string) bool
	entries  map[string]index.Entry
	children map[string][]string
}

func load(store *sessions.Store, queued func(string) bool) (family, error) {
	f := family{store: store, queued: queued, entries: map[string]index.Entry{}, children: map[string][]string{}}
	entries, err := index.Open(store).Find(index.Query{})
	for _, e := range slices.Backward(entries) {
		if e.Status == index.Unreadable {
			e.Parent = parentOf(store, e.Session)
		}
		f.entries[e.Session], f.children[e.Parent] = e, append(f.children[e.Parent], e.Session)
	}
	return f, err
}

// parentOf asks the first event of a damaged transcript, and gives "" if that is damaged too.
func parentOf(store *sessions.Store, id string) (parent string) {
	_, _ = store.Scan(id, func(_ *sessions.SessionArtifactContext, _ transcripts.Event, data transcripts.Data) error {
		if start, ok := data.(transcripts.SessionStarted); ok {
			parent = start.Parent
		}
		return nil
	})
	return parent
}

// partsOf lists all that descend from a session.
func (f family) partsOf(id string) []string {
	all := []string{id}
	for i := 0; i < len(all); i++ {
		all = append(all, slices.DeleteFunc(slices.Clone(f.children[all[i]]), func(child string) bool { return child == id })...)
	}
	return all[1:]
}

// isPart reports whether the store has the case that opened a session. An archive
// can name any parent, and must not make itself impossible to delete that way.
func (f family) isPart(id string) bool {
	parent := f.entries[id].Parent
	if _, held := f.entries[parent]; !held || f.store.Foreign(id) && !f.store.Foreign(parent) {
		return false
	}
	return parent != id && !slices.Contains(f.partsOf(id), parent)
}

func (f family) running(id string) bool {
	return f.store.Running(id) || f.queued != nil && f.queued(id)
}

// choose returns the whole ids of the selected cases, apart from those already begun.
func (f family) choose(selected Selection, begun []remains) (ids []string, _ error) {
	taken := map[string]bool{}
	for _, r := range begun {
		maps.Copy(taken, setOf(append(f.partsOf(r.Session), r.Session)))
	}
	for _, short := range selected.IDs {
		typed := strings.ToUpper(strings.TrimSpace(short))
		if typed != "" && slices.ContainsFunc(begun, func(r remains) bool {
			return strings.HasPrefix(r.Session, typed) || strings.HasSuffix(r.Session, typed)
		}) {
			continue
		}
		id, err := f.store.Resolve(short)
		if err != nil {
			return nil, err
		}
		switch {
		case taken[id]:
		case f.isPart(id):
			return nil, fmt.Errorf("%w: %s belongs to the case %s", ErrPart, id, f.entries[id].Parent)
		case slices.ContainsFunc(append(f.partsOf(id), id), f.running):
			return nil, fmt.Errorf("%w: %s is being worked on", ErrRunning, id)
		default:
			ids, taken[id] = append(ids, id), true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(f.entries)) {
		if !selected.Before.IsZero() && !taken[id] && !f.isPart(id) && f.idleSince(id, selected.Before) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (f family) idleSince(id string, then time.Time) bool {
	return f.entries[id].Status != index.Unreadable &&
		!slices.ContainsFunc(append(f.partsOf(id), id), func(id string) bool { return !f.entries[id].Updated.Before(then) || f.running(id) })
}

// trace finds the blobs that only the plan's cases use, and the other sessions that name them.
func (p *Plan) trace(all family) error {
	doomed := map[string]bool{}
	for _, c := range p.Cases {
		maps.Copy(doomed, setOf(append([]string{c.Session}, c.Parts...)))
	}
	s, err := newScanner(all.store, doomed)
	if err != nil {
		return err
	}
	blobs := map[string]bool{}
	for i := range p.Cases {
		r := &p.Cases[i].remains
		for _, id := range append([]string{r.Session}, r.Parts...) {
			found, err := s.scan(id)
			if err != nil {
				return err
			}
			r.Blobs, r.AskedServices = append(r.Blobs, found.blobs...), r.AskedServices || found.askedServices
		}
		maps.Copy(blobs, setOf(r.Blobs))
		p.Cache = p.Cache || r.AskedServices
	}
	for _, id := range slices.Sorted(maps.Keys(all.entries)) {
		if doomed[id] {
			continue
		}
		found, err := s.scan(id)
		if err != nil {
			return err
		}
		for _, blob := range found.blobs {
			delete(blobs, blob)
		}
		if e := all.entries[id]; found.namesDoomed {
			p.QuotedBy = append(p.QuotedBy, Session{Session: id, Kind: e.Kind, Title: e.Title})
		}
	}
	p.Blobs = slices.Sorted(maps.Keys(blobs))
	return nil
}

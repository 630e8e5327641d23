// Package groups remembers which alerts belong to which case, for the server.
//
// A sender's group of alerts has one file, which is durable before the sender is
// answered. A case learns of those alerts between its runs, so the file is its inbox,
// and all that a restart needs to go on following it.
package groups

import (
	"maps"
	"slices"
	"time"
)

// How long an alert is remembered after it was last heard of.
const (
	resolvedMemory = 48 * time.Hour // to know a late repeat
	firingMemory   = 30 * 24 * time.Hour
)

// A Group is all that is known of one of a sender's groups.
type Group struct {
	// Episodes come oldest first.
	Episodes []*Episode `json:"episodes,omitempty"`
	// Strays are the alerts that have no case, by their keys.
	Strays map[string]Stray `json:"strays,omitempty"`
}

// An Episode is one time that a group fired, until it resolved.
type Episode struct {
	Session string `json:"session"`
	// Home is the group that opened the case. If that is another, Because says what links them.
	Home    string `json:"home"`
	Because string `json:"because,omitempty"`
	// Merged lists the other groups that have joined the case.
	Merged    []string `json:"merged,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	Alerts    []*Alert `json:"alerts"`
	// Heard is when an alert last joined or resolved.
	Heard time.Time `json:"heard"`
	// Resolved is when the last alert did, and Done says that the case needs no more following.
	Resolved time.Time `json:"resolved,omitzero"`
	Done     bool      `json:"done,omitempty"`
}

// An Alert is one firing.
type Alert struct {
	Key       string    `json:"key"`
	Resolved  bool      `json:"resolved,omitempty"`
	Name      string    `json:"name,omitempty"`
	Title     string    `json:"title"`
	Service   string    `json:"service,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Metrics   []string  `json:"metrics,omitempty"`
}

// A Stray is an alert whose case was deleted, or else one whose end was heard before it was.
type Stray struct {
	Deleted bool      `json:"deleted,omitempty"`
	Expires time.Time `json:"expires"`
}

// A Member is an alert with its episode.
type Member struct {
	*Alert
	Episode *Episode
}

// Members returns the alerts of all the episodes, by their keys.
func (g Group) Members() map[string]Member {
	members := map[string]Member{}
	for _, e := range g.Episodes {
		for _, a := range e.Alerts {
			members[a.Key] = Member{a, e}
		}
	}
	return members
}

// Of returns the group's latest episode in a case, or nil.
func (g Group) Of(session string) *Episode {
	for _, e := range slices.Backward(g.Episodes) {
		if e.Session == session {
			return e
		}
	}
	return nil
}

// KeepStray remembers an alert that has no case.
func (g *Group) KeepStray(key string, deleted, resolved bool, now time.Time) {
	memory := firingMemory
	if resolved {
		memory = resolvedMemory
	}
	if g.Strays == nil {
		g.Strays = map[string]Stray{}
	}
	g.Strays[key] = Stray{Deleted: deleted, Expires: now.Add(memory).UTC()}
}

// Delete removes the episodes of some cases, and reports whether there were any. Of one that
// still fires it keeps the keys, which are hashes, so that a repeat does not bring the case back.
func (g *Group) Delete(sessions []string, now time.Time) bool {
	had := len(g.Episodes)
	g.Episodes = slices.DeleteFunc(g.Episodes, func(e *Episode) bool {
		doomed := slices.Contains(sessions, e.Session)
		if doomed && e.Resolved.IsZero() {
			for _, a := range e.Alerts {
				g.KeepStray(a.Key, true, a.Resolved, now)
			}
		}
		return doomed
	})
	return len(g.Episodes) < had
}

// Expire forgets what is long over, and reports whether anything was.
func (g *Group) Expire(now time.Time) bool {
	had := len(g.Episodes) + len(g.Strays)
	g.Episodes = slices.DeleteFunc(g.Episodes, func(e *Episode) bool {
		return !e.Resolved.IsZero() && now.Sub(e.Resolved) > resolvedMemory || now.Sub(e.Heard) > firingMemory
	})
	maps.DeleteFunc(g.Strays, func(_ string, s Stray) bool { return now.After(s.Expires) })
	return len(g.Episodes)+len(g.Strays) < had
}

package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/store/groups"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/tools"
)

const (
	// joinWindow is how long after an episode's first alert another may begin and still join
	// it. The evidence is read around the start, so a later one would not be looked into.
	joinWindow = time.Hour
	// maxAlerts is the size at which an episode takes no more.
	maxAlerts = 50_000
)

// A notification lists the alerts of one group. Notifications may come twice, and in any order.
type notification struct {
	*server
	call    *call
	group   string
	firings []tools.Firing

	// members are the group's alerts by key, and fresh the firings that it lacks, earliest first.
	members map[string]groups.Member
	fresh   []tools.Firing

	receipt receipt
	touched []*groups.Episode
	opened  string // the session, if it opened one
}

// take gives the new alerts one case: their group's, or else that of another group which
// the evidence links them to, or else a new one.
func (n *notification) take() error {
	var own *opening
	var others []*opening
	var episodes int
	defer func() {
		if own != nil {
			n.openings.settle(own, n.opened)
		}
	}()
	err := n.groups.Update(n.group, func(g *groups.Group) error {
		n.compare(g)
		into := n.joinable(g)
		if into == nil && len(n.fresh) > 0 && n.Desk.Incident.Any() {
			page := n.fresh[0].Page
			own = &opening{home: n.group, namespace: page.Namespace, began: page.StartedAt}
			if alongside := n.openings.announce(own); len(alongside) > 0 && page.Service != "" {
				others, episodes = alongside, len(g.Episodes)
				return nil // they may have to be waited for, and no lock is held for that
			}
		}
		return n.record(g, into)
	})
	if err == nil && len(others) > 0 {
		err = n.merge(n.linked(others), episodes)
	}
	for _, e := range n.touched {
		if err == nil {
			err = n.noteResolved(e, n.call.author())
			n.follower.wake(e.Home, e.Session, 0)
		}
	}
	return err
}

// compare finds the alerts that are new to the group.
func (n *notification) compare(g *groups.Group) {
	n.members = g.Members()
	n.fresh = slices.DeleteFunc(slices.Clone(n.firings), func(f tools.Firing) bool {
		return f.Resolved || n.members[f.Key].Alert != nil || g.Strays[f.Key].Deleted
	})
	slices.SortStableFunc(n.fresh, func(a, b tools.Firing) int { return a.Page.StartedAt.Compare(b.Page.StartedAt) })
}

// joinable returns the group's episode that the new alerts belong to, or nil. A notification
// lists the whole group, so one that has none of an episode's alerts is of a later one, whose
// sender does not say when alerts resolve. An alert that flapped between two notifications
// comes with a new start and no end, and is still the episode's.
func (n *notification) joinable(g *groups.Group) *groups.Episode {
	if len(g.Episodes) == 0 || len(n.fresh) == 0 {
		return nil
	}
	last := g.Episodes[len(g.Episodes)-1]
	named, services := map[[2]string]bool{}, map[string]bool{}
	for _, a := range last.Alerts {
		named[[2]string{a.Name, a.Service}], services[a.Service] = a.Name != "", true
	}
	listed := slices.ContainsFunc(n.firings, func(f tools.Firing) bool { return n.members[f.Key].Episode == last })
	flapped := slices.ContainsFunc(n.firings, func(f tools.Firing) bool { return named[[2]string{alertOf(f).Name, f.Page.Service}] })
	firing := slices.ContainsFunc(n.fresh, func(f tools.Firing) bool { return !overtaken(g, f) })
	switch {
	case n.fresh[0].Page.StartedAt.Sub(last.Alerts[0].StartedAt) > joinWindow || len(last.Alerts) >= maxAlerts:
		return nil
	case listed && !firing:
		return last
	case !listed && !flapped || !last.Resolved.IsZero():
		return nil
	}
	var strangers []string
	for _, f := range n.fresh {
		if !services[f.Page.Service] {
			strangers, services[f.Page.Service] = append(strangers, f.Page.Service), true
		}
	}
	if len(strangers) > 0 && !n.takesIn(last.Session, strangers) {
		return nil
	}
	return last
}

// overtaken reports whether the end of a fresh alert has already been heard.
func overtaken(g *groups.Group, f tools.Firing) bool {
	_, ended := g.Strays[f.Key]
	return ended
}

// takesIn is false of a case that will not look again, unless it already accounts for the
// services. Nobody would investigate their alerts.
func (s *server) takesIn(id string, services []string) bool {
	state, err := s.store.Read(id)
	return err != nil || !takenOver(state) && len(state.Amendments) < maxLooks ||
		!slices.ContainsFunc(services, func(service string) bool { return incident.Link(state, service) == "" })
}

// linked returns an episode in the first of some cases whose evidence links it to the new alerts, or nil.
func (n *notification) linked(others []*opening) *groups.Episode {
	// A sender gives up after ten seconds, and a case takes about one.
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(n.call.Context(), patience)
	defer cancel()
	for _, other := range others {
		select {
		case <-other.settled:
		case <-ctx.Done():
			return nil
		}
		state, err := n.store.Read(other.session)
		if err == nil && state.Report().Verdict == nil && n.cases.size() <= n.Workers {
			for n.active(other.session) && ctx.Err() == nil {
				time.Sleep(20 * time.Millisecond)
			}
			state, err = n.store.Read(other.session)
		}
		if err != nil || state.Closure != nil {
			continue
		}
		home, _ := n.groups.Read(other.home) // one that cannot be read has no episode
		if e, because := home.Of(other.session), incident.Link(state, n.fresh[0].Page.Service); because != "" && e != nil && e.Resolved.IsZero() {
			return &groups.Episode{Session: other.session, Home: other.home, Because: because}
		}
	}
	return nil
}

// merge records the notification, with its new alerts in the linked case unless that is nil
// or has just ended. episodes is how many the group had when none of them was joinable.
func (n *notification) merge(link *groups.Episode, episodes int) error {
	record := func(g *groups.Group, mayLink bool) error {
		n.compare(g)
		var into *groups.Episode
		if len(g.Episodes) != episodes { // another notification of the group came meanwhile
			into = n.joinable(g)
		}
		if into == nil && mayLink && len(n.fresh) > 0 {
			into, g.Episodes = link, append(g.Episodes, link)
		}
		return n.record(g, into)
	}
	if link == nil {
		return n.groups.Update(n.group, func(g *groups.Group) error { return record(g, false) })
	}
	return n.groups.Merge(n.group, link.Home, link.Session, record)
}

// record brings the group up to date. New alerts join an episode of it, or open a case if that is nil.
func (n *notification) record(g *groups.Group, into *groups.Episode) (err error) {
	now, result, added := time.Now().UTC(), "joined", map[string]bool{}
	if into == nil && len(n.fresh) > 0 {
		if into, result, err = n.openEpisode(); err != nil {
			return err
		}
		g.Episodes = append(g.Episodes, into)
	}
	for _, f := range n.fresh {
		if !added[f.Key] {
			a := alertOf(f)
			a.Resolved = overtaken(g, f)
			into.Alerts, n.members[f.Key], added[f.Key] = append(into.Alerts, &a), groups.Member{Alert: &a, Episode: into}, true
			delete(g.Strays, f.Key)
		}
	}
	for _, f := range n.firings {
		m, one := n.members[f.Key], outcome{Result: "repeated"}
		switch {
		case m.Alert == nil:
			if one, err = n.stray(g, f, now); err != nil {
				return err
			}
			n.receipt.Alerts = append(n.receipt.Alerts, one)
			continue
		case f.Resolved:
			m.Resolved, one.Result = true, "resolved"
		case added[f.Key]:
			one.Result = result // which is "repeated" if the case was opened and the group not written
		}
		one.Session, one.URL = m.Episode.Session, n.link(m.Episode.Session)
		if n.receipt.Alerts = append(n.receipt.Alerts, one); (added[f.Key] || f.Resolved) && !slices.Contains(n.touched, m.Episode) {
			n.touched = append(n.touched, m.Episode)
		}
	}
	for _, e := range n.touched {
		if e.Heard = now; e.Resolved.IsZero() && n.ends(e, now) {
			e.Resolved = now
		}
	}
	return nil
}

// stray takes an alert that has no episode. A case that was deleted stays so.
func (n *notification) stray(g *groups.Group, f tools.Firing, now time.Time) (one outcome, err error) {
	if g.Strays[f.Key].Deleted {
		g.KeepStray(f.Key, true, f.Resolved, now)
		return outcome{Result: "ignored"}, nil
	}
	// It has resolved, and may have opened a case before groups were kept.
	one, err = n.open(n.call, occurrenceOf(f), true, nil)
	if !f.Page.StartedAt.IsZero() { // without a start, the next firing has the same key
		g.KeepStray(f.Key, false, true, now)
	}
	return one, err
}

// ends reports whether the notification leaves an episode with no alert that fires. One
// that it does not list has been silenced or has resolved unheard, unless the notification
// is from before that alert began.
func (n *notification) ends(e *groups.Episode, now time.Time) bool {
	var written time.Time
	for _, f := range n.firings {
		if m := n.members[f.Key]; m.Episode == e && !m.Resolved {
			return false
		}
		at := f.Page.StartedAt
		if f.Resolved {
			at = cmp.Or(f.EndedAt, now)
		}
		if at.After(written) {
			written = at
		}
	}
	return !slices.ContainsFunc(e.Alerts, func(a *groups.Alert) bool { return !a.Resolved && a.StartedAt.After(written) })
}

func alertOf(f tools.Firing) groups.Alert {
	a := groups.Alert{Key: f.Key, Title: f.Page.Title, Service: f.Page.Service, StartedAt: f.Page.StartedAt}
	if len(f.Page.Alerts) > 0 {
		a.Name, a.Metrics = f.Page.Alerts[0].Name, f.Page.Alerts[0].Metrics
	}
	return a
}

func occurrenceOf(f tools.Firing) occurrence {
	return occurrence{key: f.Key, began: f.Page.StartedAt, memory: 48}
}

// openEpisode opens a case. Its id follows from the earliest alert, so if the server
// dies before the group is written, the sender's retry finds the same case.
func (n *notification) openEpisode() (*groups.Episode, string, error) {
	lead := tools.Lead(n.fresh)
	one, err := n.open(n.call, occurrenceOf(lead), false, func() (runtime.Request, error) { return n.incidentOf(n.call, lead.Page) })
	if err == nil {
		n.opened = one.Session
	}
	return &groups.Episode{Session: one.Session, Home: n.group, Namespace: lead.Page.Namespace}, one.Result, err
}

func (s *server) incidentOf(c *call, page incident.Page) (runtime.Request, error) {
	request, err := s.Desk.Incident.Request(c.Context(), page)
	return s.Desk.WithSettings(request), err
}

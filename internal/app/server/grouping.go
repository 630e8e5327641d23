package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/store/groups"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/tools"
)

const (
	// joinWindow is how long after an episode's first alert another may begin and still join
	// it. The evidence is read around the start, so a later one would not be looked into.
	joinWindow = time.Hour
	// maxAlerts bounds one episode. Further alerts belong to it without being listed.
	maxAlerts = 2000
)

// grouped takes a notification, all of whose alerts are of one group, and gives them one case.
func (s *server) grouped(c *call, firings []tools.Firing) (all receipt, err error) {
	name := firings[0].Group
	known, err := s.groups.Read(name)
	if err != nil {
		return all, err
	}
	var link *groups.Episode
	if fresh := unheard(known, firings); len(fresh) > 0 && s.joinable(known, firings, fresh) == nil {
		if link, err = s.merge(c.Context(), name, tools.Lead(fresh).Page); err != nil {
			return all, err
		}
	}
	var touched []*groups.Episode
	err = s.groups.Update(name, func(g *groups.Group) (err error) {
		all.Alerts, touched, err = s.record(c, g, firings, link)
		return err
	})
	for _, e := range touched {
		if err == nil {
			err = s.noteResolved(e, c.author())
			s.follower.wake(e.Home, e.Session, 0)
		}
	}
	return all, err
}

// unheard returns the alerts that fire and that the group has not had.
func unheard(g groups.Group, firings []tools.Firing) []tools.Firing {
	return slices.DeleteFunc(slices.Clone(firings), func(f tools.Firing) bool {
		e, _ := g.Find(f.Key)
		return e != nil || f.Resolved
	})
}

// joinable returns the episode that new alerts belong to, or nil. A notification lists the
// whole group, so one that has none of an episode's alerts is of a later one, whose
// sender does not say when alerts resolve. An alert that flapped between two notifications
// comes with a new start and no end, and is still the episode's.
func (s *server) joinable(g groups.Group, firings, fresh []tools.Firing) *groups.Episode {
	if len(g.Episodes) == 0 {
		return nil
	}
	last := g.Episodes[len(g.Episodes)-1]
	listed := slices.ContainsFunc(firings, func(f tools.Firing) bool {
		e, _ := g.Find(f.Key)
		again := alertOf(f)
		return e == last || again.Name != "" && slices.ContainsFunc(last.Alerts, func(a groups.Alert) bool {
			return a.Name == again.Name && a.Service == again.Service
		})
	})
	if !listed || !last.Resolved.IsZero() || tools.Lead(fresh).Page.StartedAt.Sub(last.Alerts[0].StartedAt) > joinWindow {
		return nil
	}
	// A case that will not look again takes no alert about another service, which nobody would then investigate.
	if state, err := s.store.Read(last.Session); err == nil && (takenOver(state) || len(state.Amendments) >= maxLooks) && slices.ContainsFunc(fresh, func(f tools.Firing) bool {
		known := slices.ContainsFunc(last.Alerts, func(a groups.Alert) bool { return a.Service == f.Page.Service })
		return !known && incident.Link(state, f.Page.Service) == ""
	}) {
		return nil
	}
	return last
}

// record brings a group up to date. New alerts join its episode, or else the linked case, or else open one.
func (s *server) record(c *call, g *groups.Group, firings []tools.Firing, link *groups.Episode) (outcomes []outcome, touched []*groups.Episode, err error) {
	fresh, result := unheard(*g, firings), "joined"
	var into *groups.Episode
	if len(fresh) > 0 {
		if into = s.joinable(*g, firings, fresh); into == nil {
			if into = link; into == nil {
				if into, result, err = s.openEpisode(c, fresh); err != nil {
					return nil, nil, err
				}
			}
			g.Episodes = append(g.Episodes, into)
		}
		slices.SortStableFunc(fresh, func(a, b tools.Firing) int { return a.Page.StartedAt.Compare(b.Page.StartedAt) })
		for _, f := range fresh[:min(len(fresh), maxAlerts-len(into.Alerts))] {
			into.Alerts = append(into.Alerts, alertOf(f))
		}
	}
	for _, f := range firings {
		one := outcome{Result: "repeated"}
		e, i := g.Find(f.Key)
		switch {
		case slices.ContainsFunc(fresh, func(other tools.Firing) bool { return other.Key == f.Key }):
			e, one.Result = into, result // which is "repeated" if the case was opened and the group not written
		case e == nil: // it opened no case here, or did before groups were kept
			one, err = s.open(c, occurrenceOf(f), true, nil)
			if outcomes = append(outcomes, one); err != nil {
				return nil, nil, err
			}
			continue
		case f.Resolved:
			e.Alerts[i].Resolved, one.Result = true, "resolved"
		}
		one.Session, one.URL = e.Session, s.link(e.Session)
		if outcomes = append(outcomes, one); (e == into || f.Resolved) && !slices.Contains(touched, e) {
			touched = append(touched, e)
		}
	}
	for _, e := range touched {
		// An alert that the group no longer lists has been silenced, or has resolved unheard.
		firing := slices.ContainsFunc(firings, func(f tools.Firing) bool {
			of, i := g.Find(f.Key)
			return of == e && !e.Alerts[i].Resolved
		})
		if e.Heard = time.Now().UTC(); !firing && e.Resolved.IsZero() {
			e.Resolved = e.Heard
		}
	}
	return outcomes, touched, nil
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
func (s *server) openEpisode(c *call, fresh []tools.Firing) (*groups.Episode, string, error) {
	lead := tools.Lead(fresh)
	one, err := s.open(c, occurrenceOf(lead), false, func() (runtime.Request, error) { return s.incidentOf(c, lead.Page) })
	if err == nil {
		s.follower.opened(lead.Group, one.Session, lead.Page)
	}
	return &groups.Episode{Session: one.Session, Home: lead.Group, Namespace: lead.Page.Namespace}, one.Result, err
}

func (s *server) incidentOf(c *call, page incident.Page) (runtime.Request, error) {
	request, err := s.Desk.Incident.Request(c.Context(), page)
	return s.Desk.WithSettings(request), err
}

// merge returns an episode in another group's case, if that fired at the same time and its
// evidence links it to the page's service. Otherwise it returns nil.
func (s *server) merge(ctx context.Context, group string, page incident.Page) (*groups.Episode, error) {
	// A sender gives up after ten seconds, and a case takes about one.
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, other := range s.follower.alongside(page) {
		for s.firstRun(other.session) && s.cases.size() <= s.Workers && ctx.Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		state, err := s.store.Read(other.session)
		if err != nil || other.home == group || state.Closure != nil {
			continue
		}
		because := incident.Link(state, page.Service)
		if because == "" {
			continue
		}
		var joined *groups.Episode
		err = s.groups.Update(other.home, func(g *groups.Group) error {
			if e := g.Of(other.session); e != nil && e.Resolved.IsZero() {
				joined = &groups.Episode{Session: e.Session, Home: e.Home, Because: because}
				if !slices.Contains(e.Merged, group) {
					e.Merged = append(e.Merged, group)
				}
			}
			return nil
		})
		if joined != nil || err != nil {
			return joined, err
		}
	}
	return nil, nil
}

// firstRun reports whether a case is on its way to its first verdict.
func (s *server) firstRun(id string) bool {
	if !s.active(id) {
		return false
	}
	state, err := s.store.Read(id)
	return err == nil && state.Report().Verdict == nil
}

// episodes returns those of a case, in all its groups. The first is that of its home.
func (s *server) episodes(home, session string) (all []*groups.Episode, err error) {
	for names := []string{home}; len(names) > 0; names = names[1:] {
		g, err := s.groups.Read(names[0])
		if err != nil {
			return nil, err
		}
		if e := g.Of(session); e != nil {
			all, names = append(all, e), append(names, e.Merged...)
		}
	}
	return all, nil
}

// resolvedAt is when the last of a case's episodes resolved, or zero if one has not.
func resolvedAt(all []*groups.Episode) (last time.Time) {
	for _, e := range all {
		if e.Resolved.IsZero() {
			return time.Time{}
		} else if e.Resolved.After(last) {
			last = e.Resolved
		}
	}
	return last
}

// noteResolved tells a case once that all its alerts have resolved.
func (s *server) noteResolved(e *groups.Episode, by string) error {
	if e.Resolved.IsZero() {
		return nil
	}
	all, err := s.episodes(e.Home, e.Session)
	if err != nil || resolvedAt(all).IsZero() {
		return err
	}
	key := "resolved"
	if !s.follower.follows() {
		key = delivery.OverKey // no recheck will have the last word
	}
	err = s.store.PostKeyedNote(e.Session, key, by, "The sender says that the alert is resolved.")
	if _, deleted := errors.AsType[*sessions.NotFoundError](err); deleted {
		return nil
	}
	return err
}

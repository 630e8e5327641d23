package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/app/server/console"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/groups"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/transcripts"
)

// The budget of a case that is followed.
const (
	// looks is how often it looks again on its schedule, each time after twice as long.
	looks = 5
	// maxLooks counts those for alerts that joined it too.
	maxLooks = 12
	// rechecks is how often it looks for its symptoms after the alerts have resolved.
	rechecks = 4
)

// follower keeps time for the cases whose alerts fire. What is due follows from the store
// alone, so a case that waits holds nothing but a timer, which a restart sets again.
type follower struct {
	*server
	due *queue

	mu     sync.Mutex
	timers map[string]*time.Timer // by session
}

func newFollower(s *server) *follower {
	return &follower{server: s, due: newQueue(0), timers: map[string]*time.Timer{}}
}

// follows reports whether a case could see anything new by looking again.
func (f *follower) follows() bool { return f.LookAgain > 0 && f.Desk.Incident.Any() }

// wake has a case attended to after a while, in place of any other time that was set.
// A call for now is never replaced, since it brings news that a look under way has not read.
func (f *follower) wake(home, session string, after time.Duration) {
	if after == 0 {
		f.due.push(job{id: session, group: home})
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if earlier := f.timers[session]; earlier != nil {
		earlier.Stop()
	}
	f.timers[session] = time.AfterFunc(after, func() {
		f.mu.Lock()
		delete(f.timers, session)
		f.mu.Unlock()
		f.due.push(job{id: session, group: home})
	})
}

// work follows cases until ctx ends. Every hour it also looks for those that no timer of
// this process covers, and forgets the groups that are long over.
func (f *follower) work(ctx context.Context) {
	var working sync.WaitGroup
	defer working.Wait()
	working.Go(func() { f.due.work(ctx, 1, f.attend) })
	for tick := time.Tick(time.Hour); ; {
		err := f.groups.UpdateEach(func(g *groups.Group) bool { return g.Expire(time.Now()) })
		if err = errors.Join(err, f.groups.Each(f.takeUp)); err != nil {
			f.Log.Error("some alert groups could not be read", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func (f *follower) takeUp(name string, g groups.Group) error {
	for _, e := range g.Episodes {
		if e.Home == name && !e.Done {
			if e.Resolved.IsZero() && time.Since(e.Heard) < time.Hour {
				o := &opening{home: name, namespace: e.Namespace, began: e.Alerts[0].StartedAt}
				f.openings.announce(o)
				f.openings.settle(o, e.Session)
			}
			f.wake(name, e.Session, 0)
		}
	}
	return nil
}

func (f *follower) attend(ctx context.Context, j job) {
	wait, err := f.advance(ctx, j.group, j.id)
	_, deleted := errors.AsType[*sessions.NotFoundError](err)
	_, damaged := errors.AsType[*transcripts.DamageError](err)
	_, refused := errors.AsType[*runtime.RefusedError](err)
	switch {
	case deleted || ctx.Err() != nil:
	case damaged || refused || errors.Is(err, transcripts.ErrNewer) || errors.Is(err, sessions.ErrForeign):
		f.Log.Error("this build cannot follow a case", "session", j.id, "error", err)
	case errors.Is(err, sessions.ErrLocked) || errors.Is(err, runtime.ErrUnfinished) || errors.Is(err, errBusy):
		f.wake(j.group, j.id, f.soon())
	case err != nil:
		f.Log.Error("a case could not be followed, and will be tried again", "session", j.id, "error", err)
		f.wake(j.group, j.id, max(f.LookAgain, retryAfter))
	case wait > 0:
		f.wake(j.group, j.id, wait)
	}
}

// soon is how long to wait for a run to end, and the least time between two looks.
func (f *follower) soon() time.Duration { return max(f.LookAgain/4, time.Second) }

// advance does what is due for a case. It returns how long to wait for the next thing,
// or 0 if that depends on the sender.
func (f *follower) advance(ctx context.Context, home, id string) (time.Duration, error) {
	all, err := f.episodes(home, id)
	if err != nil || len(all) == 0 || all[0].Done {
		return 0, err
	}
	resolved := resolvedAt(all)
	if resolved.IsZero() && len(all) == 1 && len(all[0].Alerts) == 1 { // the usual case, which needs no reading until its first look
		if !f.follows() {
			return 0, nil
		} else if wait := time.Until(all[0].Heard.Add(f.LookAgain)); wait > 0 {
			return wait, nil
		}
	}
	state, err := f.store.Read(id)
	switch {
	case err != nil:
		return 0, err
	case state.Status == sessions.Incomplete:
		return f.soon(), nil
	case resolved.IsZero():
		return f.look(ctx, state, all)
	case f.follows() && state.Status == sessions.Complete:
		if wait, err := f.recheck(ctx, state, resolved); wait > 0 || err != nil {
			return wait, err
		}
	}
	return 0, f.finish(home, id)
}

// look has a case reason again, if that is due or if alerts have joined it.
func (f *follower) look(ctx context.Context, state *sessions.SessionArtifactContext, all []*groups.Episode) (time.Duration, error) {
	if state.Status != sessions.Complete || takenOver(state) || len(state.Amendments) >= maxLooks {
		return 0, nil
	}
	var joined []incident.Alert
	for _, e := range all {
		for _, a := range e.Alerts {
			joined = append(joined, incident.Alert{Name: a.Name, Title: a.Title, Service: a.Service, StartedAt: a.StartedAt, Metrics: a.Metrics, Because: e.Because})
		}
	}
	due := f.nextLook(state, state.AsOf)
	if len(incident.NewAlerts(state, joined)) > 0 {
		due = state.AsOf.Add(f.soon())
	}
	if due.IsZero() || time.Until(due) > 0 {
		return max(time.Until(due), 0), nil
	}
	_, err := f.cases.admit(func() (job, error) {
		_, err := f.rt.Amend(state.ID, func(now *sessions.SessionArtifactContext) (runtime.Amendment, error) {
			if !now.AsOf.Equal(state.AsOf) || takenOver(now) {
				return runtime.Amendment{}, errBusy // another server has just looked, or a person decided
			}
			amendment, err := f.Desk.Incident.LookAgain(ctx, now, joined)
			amendment.By = "casebook"
			return amendment, err
		})
		return job{id: state.ID}, err
	})
	if errors.Is(err, inputs.ErrNothingNew) {
		return max(time.Until(f.nextLook(state, time.Now())), 0), nil
	}
	return f.soon(), err
}

// takenOver reports whether a person has decided or closed a case. Its verdict must not change under them.
func takenOver(state *sessions.SessionArtifactContext) bool {
	approval, _ := state.Approval()
	return approval.Decision != nil || state.Closure != nil
}

// nextLook returns the first time on a case's schedule that is after another, or zero.
func (f *follower) nextLook(state *sessions.SessionArtifactContext, after time.Time) time.Time {
	for n := 1; n <= looks && f.follows(); n++ {
		if at := state.Started.Add(f.LookAgain * (1<<n - 1)); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// recheck looks for a case's symptoms until they have gone, or the budget has. It
// returns 0 once the case has the last word on that.
func (f *follower) recheck(ctx context.Context, state *sessions.SessionArtifactContext, resolved time.Time) (time.Duration, error) {
	var said string
	for n := range rechecks {
		id := sessions.KeyedID(fmt.Sprint(state.ID, "/recheck/", n), state.Started)
		done, err := f.store.Read(id)
		if _, absent := errors.AsType[*sessions.NotFoundError](err); absent {
			if wait := time.Until(resolved.Add(f.LookAgain * (1<<n - 1) / 2)); wait > 0 {
				return wait, nil
			}
			request, err := f.Desk.Incident.RecheckRequest(ctx, state)
			if err != nil {
				said = cmp.Or(said, "The alerts have resolved, but the symptoms could not be looked for again: "+console.Advice(err.Error())+".")
				break
			}
			request = f.Desk.WithSettings(request)
			request.ID, request.Parent = id, state.ID
			request.Settings.Offline = request.Settings.Offline || state.Start.Settings.Offline
			request.Settings.NoThirdParty = request.Settings.NoThirdParty || state.Start.Settings.NoThirdParty
			_, err = f.cases.admit(func() (job, error) {
				_, err := f.rt.Create(request)
				return job{id: id}, err
			})
			return f.soon(), err
		} else if err != nil {
			return 0, err
		}
		if done.Status == sessions.Incomplete {
			if !f.active(id) {
				f.cases.push(job{id: id})
			}
			return f.soon(), nil
		}
		if said = incident.RecheckNote(done); incident.Recovered(done) {
			break
		}
	}
	return 0, f.store.PostKeyedNote(state.ID, delivery.OverKey, incident.RecheckKind, text.Clip(said, 2000), f.rt.Secrets...)
}

// finish tells people that a case is over, and stops following it.
func (f *follower) finish(home, id string) error {
	state, err := f.store.Read(id)
	if err == nil {
		_, err = desk.SaveHandoff(f.store, state)
	}
	if err == nil {
		err = f.deliver(state)
	}
	if err != nil {
		return err
	}
	return f.groups.Update(home, func(g *groups.Group) error {
		if e := g.Of(id); e != nil {
			e.Done = true
		}
		return nil
	})
}

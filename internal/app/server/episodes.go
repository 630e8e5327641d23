package server

import (
	"errors"
	"time"

	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/store/groups"
	"github.com/casebook/casebook/sessions"
)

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

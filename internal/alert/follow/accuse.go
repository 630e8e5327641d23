package follow

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// accusations say whom to follow.
type accusations struct {
	sessions map[int]bool
	// addresses has the time of each address's first attack.
	addresses map[string]time.Time
	// pairs has the times at which an account was misused from an address.
	pairs map[string][]time.Time
}

// Around such a time, the other sessions of that account from that address are the same actor's.
const pairBefore, pairAfter = 6 * time.Hour, 24 * time.Hour

// accuse is the first reading. An attack from outside accuses its address. A line in a
// session accuses that session, and its address too if the line is grave and nobody
// else has used that address.
func accuse(events iter.Seq[*Event], marks map[string]*Lead, leads []Lead) accusations {
	a := accusations{sessions: map[int]bool{}, addresses: map[string]time.Time{}, pairs: map[string][]time.Time{}}
	blame := func(address string, at time.Time) {
		if _, known := a.addresses[address]; !known {
			a.addresses[address] = at
		}
	}
	all, seen := newSessions(), newHabits()
	for e := range events {
		s, guessed := all.assign(e)
		if s != nil && s.id == all.events {
			seen.add(s)
		}
		switch lead := marks[e.Source]; {
		case lead == nil || guessed:
		case s == nil:
			// A minor finding may be the first sign of an address that a graver one accuses.
			if e.Address != "" && slices.ContainsFunc(leads, func(l Lead) bool { return l.Address == e.Address && l.Accuses() }) {
				blame(e.Address, e.Time)
			}
		case lead.Accuses():
			if a.sessions[s.id] = true; s.address == "" {
				continue
			}
			a.pairs[s.pair()] = append(a.pairs[s.pair()], e.Time)
			if lead.Severity.Rank() >= artifacts.High.Rank() && outside(s.address) && seen.accounts[s.address] == 1 {
				blame(s.address, e.Time)
			}
		}
	}
	return a
}

func (a *accusations) coverPair(s *session) bool {
	return slices.ContainsFunc(a.pairs[s.pair()], func(at time.Time) bool {
		return at.Sub(s.start) <= pairBefore && s.start.Sub(at) <= pairAfter
	})
}

// habits are who has logged in from where, and to what.
type habits struct {
	known    map[string]bool // pairs, and accounts by machine
	accounts map[string]int  // by address
}

func newHabits() *habits { return &habits{map[string]bool{}, map[string]int{}} }

func (h *habits) add(s *session) {
	if len(h.known) >= maxNames {
		return
	}
	if s.address != "" && !h.usual(s) {
		h.known[s.pair()] = true
		h.accounts[strings.Clone(s.address)]++
	}
	h.known[key(machine(s.host), s.account())] = true
}

// usual reports whether the session's account has been used from its address before.
func (h *habits) usual(s *session) bool { return h.known[s.pair()] }

// existed reports whether the session's account has been used on its host before.
func (h *habits) existed(s *session) bool { return h.known[key(machine(s.host), s.account())] }

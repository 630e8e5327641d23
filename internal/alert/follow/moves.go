package follow

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// reachWindow is how soon after a command the login that it caused must come, and
	// blindWindow the same where the command names its target by an address.
	reachWindow, blindWindow = 5 * time.Minute, time.Minute
	maxReaches               = 64
)

// moves is what ties a login on one host to an intruder on another.
type moves struct {
	occupied map[string]*session // by machine, the followed session that was last active
	machines map[string]string   // by address
	reaches  []reach
}

// A reach is a followed command that connects to another host.
type reach struct {
	from  *session
	at    time.Time
	words []string
}

func (t *tracer) learnMachine(e *Event) {
	if e.Address != "" && e.FromHost != "" && !sameMachine(e.FromHost, e.Host) && len(t.machines) < maxNames {
		t.machines[strings.Clone(e.Address)] = strings.Clone(machine(e.FromHost))
	}
}

// reach keeps a command for the logins to come. Syslog has whole seconds, so the
// login may also seem to have come just before it.
func (t *tracer) reach(from *session, e *Event) {
	r := reach{from, e.Time, strings.FieldsFunc(strings.ToLower(e.Detail+" "+e.Target), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("._-", c)
	})}
	t.reaches = append(t.reaches[max(len(t.reaches)+1-maxReaches, 0):], r)
	for _, s := range t.sessions.open[""] {
		if e.Time.Sub(s.start) <= time.Second && s.trail.root() != from.trail.root() && t.caused(r, s) {
			t.arrive(s, from, s.trail)
		}
	}
}

// caused needs two of three signs: the command names the login's host, the login is to
// the account that the command names or ran as, and it came from the command's host.
func (t *tracer) caused(r reach, s *session) bool {
	delay := s.start.Sub(r.at)
	if delay > reachWindow || s.realm == Cloud || machine(s.host) == machine(r.from.host) {
		return false
	}
	namesHost := slices.ContainsFunc(r.words, func(word string) bool { return machine(word) == machine(s.host) })
	namesAccount := slices.Contains(r.words, s.account()) || s.account() == r.from.account()
	if origin := t.origin(s); origin != "" {
		return origin == machine(r.from.host) && (namesHost || namesAccount)
	}
	return namesAccount && !outside(s.address) && (namesHost || delay <= blindWindow && slices.ContainsFunc(r.words, isAddress))
}

// origin returns the machine that a session came from, or "".
func (t *tracer) origin(s *session) string {
	if name := s.login.FromHost; name != "" && !sameMachine(name, s.host) {
		return machine(name)
	}
	return t.machines[s.address]
}

// cameFrom returns the followed session that opened s, or nil. To come from the
// intruder's host is not enough, since that host goes on with its ordinary work.
func (t *tracer) cameFrom(s *session) *session {
	if s.login == nil || s.address == "" && s.login.FromHost == "" {
		return nil
	}
	for _, r := range slices.Backward(t.reaches) {
		if t.caused(r, s) {
			return r.from
		}
	}
	from := t.occupied[t.origin(s)]
	if from == nil || s.start.Sub(from.last) > present || t.habits.usual(s) {
		return nil
	}
	if planted, _ := t.byAccount(s); planted == from.trail.root() || from.trail.root().accounts[s.account()] && !strings.HasSuffix(s.user, "$") {
		return from
	}
	s.near = from.host
	return nil
}

// arrive makes a session part of the trail of the one that opened it, with any trail that it had.
func (t *tracer) arrive(s, from *session, had *trail) {
	by := from.trail.root().merge(had.root())
	t.occupy(s, by)
	s.near = ""
	if s.address != "" && !slices.Contains(by.Inside, s.address) {
		t.machines[s.address], by.Inside = machine(from.host), append(by.Inside, s.address)
	}
	by.Steps = slices.DeleteFunc(by.Steps, func(told *Step) bool { return told.Count == 1 && told.Quotes[0].Source == s.login.Source })
	by.claim(s.login, t.marks[s.login.Source])
	by.record(Step{Stage: Movement, Type: Login, Link: FromHost, From: from.host, Host: s.host, User: s.user}, s.login)
}

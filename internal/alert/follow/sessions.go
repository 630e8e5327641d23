package follow

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxSessions = 20_000 // in all
	maxOpen     = 256    // logins to one host
	maxNames    = 100_000

	// sameLogin is how far apart two logs may put one login.
	sameLogin = 5 * time.Second
	// A session that is idle for this long is over: one with an id or a login, one
	// known by its account and address, and one known by its parent process.
	sessionIdle, cloudIdle, processIdle = 24 * time.Hour, 12 * time.Hour, time.Hour
)

// A session is a login and what was done in it. Where no login was seen, it is what
// one account did from one address, or what one process started.
type session struct {
	id    int // the number of its first event
	realm Realm
	login *Event // nil if none was seen
	// What is known of it so far.
	host, user, address, auditID, terminal string
	start, last                            time.Time

	trail *trail // nil unless it is followed
	// near says that it came from a host that an intruder was on.
	near string
}

func (s *session) account() string { return account(s.realm, s.user) }

// pair names an account together with the address that it is used from.
func (s *session) pair() string { return s.address + " " + s.account() }

// sessions assigns each event to a session. Its zero value is not usable.
type sessions struct {
	events int
	logins int // since the open ones were last counted
	byKey  map[string]*session
	open   map[string][]*session // logins, oldest first, by machine; "" has those of every machine
	names  map[string]string     // by machine and user id
	forgot bool
}

func newSessions() *sessions {
	return &sessions{byKey: map[string]*session{}, open: map[string][]*session{}, names: map[string]string{}}
}

func key(parts ...string) string { return strings.Join(parts, "\x00") }

// assign returns an event's session, or nil. If guessed, the event names no session
// or account, and this is the login that was last active on its host.
func (all *sessions) assign(e *Event) (s *session, guessed bool) {
	all.events++
	all.nameUser(e)
	switch {
	case e.Type == Attempt || e.Type == Request:
		return nil, false
	case e.Type == Identity:
		if e.Session != "" {
			all.keyed(e, sessionKey(e.Host, e.Session), sessionIdle)
		}
		return nil, false
	case e.Type == Logout:
		all.close(e)
		return nil, false
	case e.Realm == Cloud:
		s = all.keyed(e, key(e.Host, account(Cloud, e.User), e.Address), cloudIdle)
	case e.Type == Login:
		s = all.login(e)
	default:
		if s = all.onHost(e); s == nil {
			return all.lastActive(e, func(*session) bool { return true }), true
		}
	}
	s.last, s.terminal = e.Time, cmp.Or(s.terminal, e.Terminal)
	return s, false
}

// nameUser learns the names of user ids, and gives them to the events that have only ids.
func (all *sessions) nameUser(e *Event) {
	host := machine(e.Host)
	name := func(id string) string {
		if id == "0" {
			return "root"
		}
		return cmp.Or(all.names[key(host, id)], id)
	}
	switch {
	case e.UserID == "":
	case e.Type == Identity && e.User != e.UserID && len(all.names) < maxNames:
		user := strings.Clone(e.User) // or the map would hold on to the whole line
		all.names[key(host, e.UserID)], all.names[key("", e.UserID)] = user, user
	case e.User == e.UserID:
		e.User, e.RunAs, e.Target = name(e.UserID), name(e.RunAs), name(e.Target)
	}
}

func sessionKey(host, id string) string { return key(machine(host), "session", id) }

func processKey(host, pid string) string { return key(machine(host), "process", pid) }

func (all *sessions) live(key string, now time.Time, idle time.Duration) *session {
	if s := all.byKey[key]; s != nil && now.Sub(s.last) <= idle {
		return s
	}
	return nil
}

// bind makes room by forgetting idle sessions, and failing that all that are not followed.
func (all *sessions) bind(key string, s *session) *session {
	if len(all.byKey) >= maxSessions {
		maps.DeleteFunc(all.byKey, func(_ string, old *session) bool { return old.trail == nil && s.last.Sub(old.last) > processIdle })
		if len(all.byKey) > maxSessions/2 {
			all.forgot = true
			maps.DeleteFunc(all.byKey, func(_ string, old *session) bool { return old.trail == nil })
		}
		if len(all.byKey) > maxSessions/2 {
			clear(all.byKey)
		}
	}
	all.byKey[key] = s
	return s
}

func (all *sessions) begin(e *Event) *session {
	return &session{id: all.events, realm: e.Realm, host: e.Host, user: e.User, address: e.Address, start: e.Time, last: e.Time}
}

func (all *sessions) keyed(e *Event, key string, idle time.Duration) *session {
	if s := all.live(key, e.Time, idle); s != nil {
		return s
	}
	return all.bind(key, all.begin(e))
}

// login begins a session, unless another log has just told of the same login.
func (all *sessions) login(e *Event) *session {
	s := all.lastActive(e, func(s *session) bool {
		again := s.login.PID == e.PID || s.login.PID == "" || e.PID == ""
		return e.Realm == Unix && again && s.address == e.Address && e.Time.Sub(s.start) <= sameLogin && (s.user == e.User || isNumber(e.User) || isNumber(s.user))
	})
	if s == nil {
		s = all.begin(e)
		if s.login = e; e.Realm == Unix || e.Address != "" && !strings.HasSuffix(e.User, "$") {
			all.limitOpen(e.Time)
			for _, host := range slices.Compact([]string{machine(e.Host), ""}) {
				all.open[host] = append(makeRoom(all.open[host]), s)
			}
		}
	}
	if s.host = cmp.Or(s.host, e.Host); isNumber(s.user) {
		s.user = e.User
	}
	for _, id := range []string{e.Session, e.Linked} {
		if id != "" {
			s.auditID = id
			all.bind(sessionKey(e.Host, id), s)
		}
	}
	return s
}

// limitOpen does for the logins of all hosts together what bind does for sessions.
func (all *sessions) limitOpen(now time.Time) {
	if all.logins++; all.logins < maxSessions {
		return
	}
	drop := func(idle time.Duration) {
		all.logins = 0
		for host, open := range all.open {
			all.open[host] = slices.DeleteFunc(open, func(s *session) bool { return s.trail == nil && now.Sub(s.last) >= idle })
			if all.logins += len(all.open[host]); len(all.open[host]) == 0 {
				delete(all.open, host)
			}
		}
	}
	if drop(processIdle); all.logins > maxSessions/2 {
		drop(0)
		all.forgot, all.logins = true, 0
	}
}

// makeRoom drops the oldest login that is not followed.
func makeRoom(open []*session) []*session {
	if len(open) < maxOpen {
		return open
	}
	i := max(slices.IndexFunc(open, func(s *session) bool { return s.trail == nil }), 0)
	return slices.Delete(open, i, i+1)
}

func (all *sessions) close(e *Event) {
	ended := all.lastActive(e, func(s *session) bool { return s.login.PID == e.PID && s.user == e.User })
	for _, host := range []string{machine(e.Host), ""} {
		all.open[host] = slices.DeleteFunc(all.open[host], func(s *session) bool { return s == ended })
	}
}

// lastActive returns the open login on the event's host that fits and was last active, or nil.
func (all *sessions) lastActive(e *Event, fits func(*session) bool) (found *session) {
	for _, s := range all.open[machine(e.Host)] {
		if s.realm == e.Realm && e.Time.Sub(s.last) <= sessionIdle && (found == nil || !s.last.Before(found.last)) && fits(s) {
			found = s
		}
	}
	if found == nil && e.Host != "" && e.Realm == Unix && e.Type == Login { // auditd, which may name no host, told of it first
		anywhere := *e
		anywhere.Host = ""
		return all.lastActive(&anywhere, func(s *session) bool { return s.host == "" && fits(s) })
	}
	return found
}

// onHost finds the session of a command or an action by the best that it has: a session
// id, a parent process, or an account and a terminal.
func (all *sessions) onHost(e *Event) *session {
	switch {
	case e.Session != "":
		if s := all.live(sessionKey(e.Host, e.Session), e.Time, sessionIdle); s != nil {
			return s
		}
		return all.bind(sessionKey(e.Host, e.Session), cmp.Or(all.unnumbered(e), all.begin(e)))
	case e.ParentPID != "":
		if s := all.live(processKey(e.Host, e.ParentPID), e.Time, processIdle); s != nil {
			return s
		}
		if startsAnything(e) {
			return all.begin(e)
		}
		return all.keyed(e, key(machine(e.Host), "parent", e.ParentPID, e.User), processIdle)
	case e.User == "" && e.Terminal == "":
		return nil
	}
	user := account(e.Realm, e.User)
	owns := func(s *session) bool {
		return user == "" || s.account() == user || user == "root" && e.Terminal != "" && s.terminal == e.Terminal
	}
	// A terminal is given out again, and not every log records a logout.
	s := all.lastActive(e, func(s *session) bool {
		return owns(s) && e.Terminal != "" && s.terminal == e.Terminal && e.Time.Sub(s.last) <= processIdle
	})
	if s != nil || user == "" {
		return s
	}
	s = all.lastActive(e, func(s *session) bool {
		return owns(s) && (s.terminal == "" || e.Terminal == "" || s.terminal == e.Terminal)
	})
	if s == nil && !isSystem(user) {
		return all.keyed(e, key(machine(e.Host), "user", user), processIdle)
	}
	return s
}

// unnumbered finds the login of an audit session that is seen for the first time: the
// latest of its account that has no session yet. A login whose process began after the
// command's parent is the less likely.
func (all *sessions) unnumbered(e *Event) *session {
	if e.Realm != Unix {
		return nil
	}
	fits := func(s *session) bool {
		unnamed := isNumber(e.User) && s.user != "root" && e.Time.Sub(s.start) <= processIdle
		return s.auditID == "" && (s.user == e.User || unnamed)
	}
	parent, _ := strconv.Atoi(e.ParentPID)
	s := cmp.Or(all.lastActive(e, func(s *session) bool {
		pid, _ := strconv.Atoi(s.login.PID)
		return fits(s) && pid <= parent
	}), all.lastActive(e, fits))
	if s != nil {
		s.auditID = e.Session
	}
	return s
}

// startsAnything reports a command whose parent starts the system's services, so that
// its siblings have nothing to do with it.
func startsAnything(e *Event) bool {
	return e.ParentPID == "1" || slices.Contains([]string{"services.exe", "svchost.exe", "wmiprvse.exe", "wininit.exe", "taskeng.exe", "systemd"}, program(e.Parent))
}

// program returns the name of a file without its folder, in lower case.
func program(path string) string { return strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:]) }

func isSystem(account string) bool {
	return strings.HasSuffix(account, "$") || slices.Contains([]string{"", "root", "system", "local service", "network service"}, account)
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

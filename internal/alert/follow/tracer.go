package follow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	// cold is how long a trail may pause and still go on by its address or account.
	cold = 7 * 24 * time.Hour
	// present is how long after its last act an intruder is taken to be on a host.
	present = 6 * time.Hour
	// guessWindow is the same for a line that no rule matched, and that only time ties to it.
	guessWindow = 15 * time.Minute
	// sharedAddress is how many accounts make an address an office's or a VPN's.
	sharedAddress = 3
)

// A tracer is the second reading.
type tracer struct {
	marks    map[string]*Lead
	accused  accusations
	sessions *sessions
	habits   *habits // of the sessions that are not followed

	all    []*trail
	steps  int               // of all trails
	trails map[string]*trail // by address, by pair, and by machine and account
	// planted has the accounts that trails made or took over, and keys the keys that they were given.
	planted map[string]plant
	keys    map[string]*trail
	moves
	exploit exploit

	domains map[string]bool // the victim's
	users   map[string]string
	nearby  map[string]*Step
}

type plant struct {
	trail *trail
	link  Link
}

func newTracer(marks map[string]*Lead, accused accusations) *tracer {
	return &tracer{
		marks: marks, accused: accused, sessions: newSessions(), habits: newHabits(),
		trails: map[string]*trail{}, planted: map[string]plant{}, keys: map[string]*trail{},
		moves:   moves{occupied: map[string]*session{}, machines: map[string]string{}},
		exploit: exploit{paths: map[string]string{}},
		domains: map[string]bool{}, users: map[string]string{}, nearby: map[string]*Step{},
	}
}

func (t *tracer) visit(e *Event) {
	numbered := isNumber(e.User)
	s, guessed := t.sessions.assign(e)
	lead := t.marks[e.Source]
	if e.Type == Attempt || e.Type == Request {
		t.fromOutside(e, lead)
	}
	if s == nil {
		return
	}
	if guessed {
		t.guess(s, e, lead)
		return
	}
	begins := s.id == t.sessions.events
	if begins {
		t.begin(s, e, lead)
	}
	if given := t.keys[e.Key].root(); given != nil && s.trail == nil {
		t.enter(s, e, lead, given, IssuedKey)
	} else if given != nil {
		given.merge(s.trail.root())
	}
	if e.Type == Command && s.address == "" {
		t.tieToRequest(s, e)
	}
	if lead != nil {
		t.note(s, e, numbered)
	}
	switch {
	case s.trail == nil:
	case e.Type != Login:
		t.act(s, e, lead, "")
	case !begins:
		s.trail.root().claim(e, lead)
	}
}

// note keeps what is known of a lead's line, whether or not it is part of a trail.
func (t *tracer) note(s *session, e *Event, numbered bool) {
	if numbered && !isNumber(s.user) {
		t.users[e.Source] = masked(s.user)
	}
	if s.near != "" {
		login := &Step{Time: s.start, Stage: Movement, Type: Login, From: s.near, Host: s.host, User: s.user}
		login.add(s.login)
		login.mask()
		t.nearby[e.Source] = login
	}
}

// begin decides whether a new session is followed, and by which trail.
func (t *tracer) begin(s *session, e *Event, lead *Lead) {
	t.learnMachine(e)
	found, link := t.byAccount(s)
	if given := t.keys[e.Key].root(); given != nil {
		found, link = given.merge(found), cmp.Or(link, IssuedKey)
	}
	since, attacked := t.accused.addresses[s.address]
	if attacked && (t.accused.sessions[s.id] || !s.start.Before(since) && !t.habits.usual(s) && t.habits.accounts[s.address] < sharedAddress) {
		byAddress := t.trail(s.address, e.Time)
		if link == "" && len(byAddress.Steps) > 0 {
			link = SameAddress
		}
		found = found.merge(byAddress)
	}
	if s.address != "" && t.accused.coverPair(s) {
		found = found.merge(t.trail(s.pair(), e.Time))
	}
	if from := t.cameFrom(s); from != nil {
		t.arrive(s, from, found)
		return
	}
	// What one account is accused of on one host, with no login to say from where, is one trail.
	if own := key(machine(s.host), s.account()); found == nil && s.address == "" && t.accused.sessions[s.id] {
		found = t.trail(own, e.Time)
	}
	if found == nil {
		t.habits.add(s)
		return
	}
	t.enter(s, e, lead, found, link)
}

// byAccount finds the trail that made the session's account, or took it over.
func (t *tracer) byAccount(s *session) (*trail, Link) {
	p := t.planted[plantKey(s, s.user)]
	if p.link == PlantedAccount && !t.habits.existed(s) || p.link == ResetAccount && s.address != "" && !t.habits.usual(s) {
		return p.trail.root(), p.link
	}
	return nil, ""
}

// plantKey names an account where it is valid: on one Unix host, in a Windows
// domain, or in the cloud services, which often share one directory.
func plantKey(s *session, user string) string {
	return key([...]string{Unix: machine(s.host), Windows: "\x00windows", Cloud: "\x00cloud"}[s.realm], account(s.realm, user))
}

// trail returns the trail of that name, or a new one if there is none or it has gone cold.
func (t *tracer) trail(name string, now time.Time) *trail {
	if found := t.trails[name].root(); found != nil && now.Sub(found.last) <= cold {
		return found
	}
	found := &trail{last: now, budget: &t.steps, open: map[fold]*Step{}, accounts: map[string]bool{}}
	t.trails[name], t.all = found, append(t.all, found)
	return found
}

// enter makes a session part of a trail, with a step for its login.
func (t *tracer) enter(s *session, e *Event, lead *Lead, to *trail, link Link) {
	to = to.root()
	t.occupy(s, to)
	if e.Type != Login && s.address == "" {
		return
	}
	step := Step{Stage: Entry, Type: Login, Link: link, From: s.address, Host: s.host, User: s.user}
	switch {
	case link == PlantedAccount || link == ResetAccount || link == IssuedKey:
		step.Stage = Persistence
		to = t.adopt(s.address, to, e)
	case !outside(s.address) && slices.ContainsFunc(to.Steps, func(before *Step) bool { return before.Type == Login && !sameMachine(before.Host, s.host) }):
		step.Stage = Movement
	}
	if to.indicate(s.address, e); e.Type == Login {
		if to.claim(e, lead); lead != nil && lead.Guessed {
			step.Rule, step.Guesses = lead.Title, lead.Count
		}
	} else { // the first call of a cloud session stands for its login
		step.Activity = activity.Impersonated
	}
	to.record(step, e)
}

func (t *tracer) occupy(s *session, by *trail) {
	s.trail, by.accounts[s.account()] = by, true
	if s.realm != Cloud && s.host != "" {
		t.occupied[machine(s.host)] = s
		if domain := indicator.Registrable(strings.ToLower(s.host)); domain != "" {
			t.domains[domain] = true
		}
	}
}

// adopt accuses an outside address that a trail has given away.
func (t *tracer) adopt(address string, by *trail, e *Event) *trail {
	if !isAddress(address) || !outside(address) || len(t.trails) >= maxSessions {
		return by
	}
	if _, known := t.accused.addresses[address]; !known {
		t.accused.addresses[address] = e.Time
	}
	by = by.merge(t.trails[address].root())
	t.trails[address] = by
	return by
}

// guess takes a line that names no session for that of the login last active on its host.
func (t *tracer) guess(s *session, e *Event, lead *Lead) {
	if p := t.planted[plantKey(s, e.Target)]; p.link == PlantedAccount && s.trail.root() == p.trail.root() {
		t.act(s, e, lead, "")
	} else if idle := e.Time.Sub(s.last); s.trail != nil && (idle <= guessWindow || lead != nil && idle <= present) {
		t.act(s, e, lead, TimeAlone)
	}
}

// act records what a followed session did, and what that lets the trail do next.
func (t *tracer) act(s *session, e *Event, lead *Lead, link Link) {
	by := s.trail.root()
	t.occupy(s, by)
	by.claim(e, lead)
	step := Step{Type: e.Type, Activity: e.Activity, Link: link, Host: cmp.Or(s.host, e.Host), User: s.user}
	if step.Stage, step.Purpose = classify(e, lead); lead != nil {
		step.Rule = lead.Title
	}
	if e.RunAs != s.user && e.RunAs != e.User {
		step.RunAs = e.RunAs
	}
	if e.Type == Command {
		if e.PID != "" && s.auditID == "" {
			t.sessions.bind(processKey(e.Host, e.PID), s)
		}
		by = t.contact(&step, by, e, lead)
	}
	by.record(step, e)
	if step.Stage == Movement {
		t.reach(s, e)
	}
	switch {
	case e.Failed || len(t.keys)+len(t.planted) >= maxNames:
	case e.Issued != "":
		t.keys[strings.Clone(e.Issued)] = by
	case e.Target == "":
	case e.Activity == activity.AccountCreated:
		t.planted[plantKey(s, e.Target)] = plant{by, PlantedAccount}
	case e.Activity == activity.PasswordReset || e.Activity == activity.FactorReset:
		t.planted[plantKey(s, e.Target)] = cmp.Or(t.planted[plantKey(s, e.Target)], plant{by, ResetAccount})
	}
}

// contact finds what a command fetched from or sent to.
func (t *tracer) contact(step *Step, by *trail, e *Event, lead *Lead) *trail {
	if step.Purpose != Upload && step.Purpose != Download && (!lead.Accuses() || step.Stage == Movement) {
		return by
	}
	for _, peer := range peers(e.Detail) {
		if step.Peer == "" {
			step.Peer = peer.Host()
		}
		if outside(peer.Host()) {
			by.indicate(peer.Value, e)
			by.indicate(peer.Host(), e)
			by = t.adopt(peer.Host(), by, e)
		}
	}
	if step.Purpose == Upload && !outside(step.Peer) {
		step.Stage, step.Purpose = Movement, ""
	}
	return by
}

// peers returns the URLs and addresses in a command, and the names in its "host:path" arguments.
func peers(command string) (found []indicator.Indicator) {
	command = masked(command)
	for _, i := range indicator.Find(command) {
		if i.Type == indicator.URL || i.Type == indicator.IP {
			found = append(found, i)
		}
	}
	for _, match := range remotePath().FindAllStringSubmatch(command, -1) {
		if i, err := indicator.Parse(match[1]); err == nil {
			found = append(found, i)
		}
	}
	return found
}

package detect

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/detect/spill"
	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/read/logs/signin"
)

// A reporter says how a line came to know of a sign-in. One attempt may be logged
// by several.
type reporter uint8

const (
	// echo marks a line that counts only if the service logged none of its own.
	echo reporter = 1 << iota
	// delegated marks a service's line whose echo comes from another process.
	delegated
	// secondhand marks a log that repeats another.
	secondhand
	// announced marks sshd's error from PAM, which its "Failed" line may repeat.
	announced
	// undated marks a line whose date could not be read, so that it is in no burst.
	undated
)

// reporterOf reports whether a record is a login or a wrong password, and how it
// knows.
func reporterOf(r *logs.Record) (by reporter, ok bool) {
	switch r.Auth.Kind {
	case "", logs.NoAttempt, logs.SSHNone, logs.SSHInvalidUser:
		return 0, false
	case logs.SSHKey: // a client offers each of its keys in turn
		return 0, r.Auth.Outcome == logs.Success
	case logs.SSHPassword:
		if bytes.HasPrefix(r.Message, []byte("Failed keyboard-interactive")) {
			return delegated, true
		}
	case logs.SSHPAMError:
		return delegated | announced, true
	case logs.ServiceLogin:
		return delegated, true
	case logs.PAM: // it may know the client by a name, which sshd's own line does not
		return echo, r.Source.Service != "sshd" || r.SrcIP.IsValid()
	case logs.AuditLogin:
		return echo | secondhand, true
	case logs.AuditAuth, logs.LoginRecord, logs.ZeekSSH:
		return secondhand, true
	}
	return 0, true
}

// noteAttempt passes on the current record if it is a login or a wrong password.
func (w *worker) noteAttempt() {
	r := w.view.Record
	by, ok := reporterOf(r)
	if r.Auth.Kind == "" && r.Source.Category == "webserver" {
		w.noteWebAttempt()
	} else if r.Auth.Kind == "" {
		w.noteStatedAttempt()
	}
	if !ok {
		return
	}
	e := w.newEvent(nil)
	if !e.src.IsValid() && e.user == "" {
		w.learned.unclear = e.outcome == refused && (r.Auth.Kind == logs.ServiceLogin || r.Format == logs.Windows && w.view.first("TargetUserName") == nil)
		return
	}
	var remark statement
	if r.Auth.Kind == logs.SSHPassword && r.Auth.Outcome == logs.Failure {
		remark = statedRemark(borrow(r.Message))
	}
	e.reporter, e.pid = by, r.PID
	w.emitStated(&e, remark)
}

// emitStated passes on an attempt with the count and the sequel that its line states.
func (w *worker) emitStated(e *event, stated statement) {
	e.count = max(e.count, stated.count)
	w.emitAttempt(e)
	if stated.thenLogin { // the rule's place in the order puts it after the failures
		e.outcome, e.count, e.rule = succeeded, 1, 1
		w.emitAttempt(e)
	}
}

// noteStatedAttempt passes on a line of no known layout that names an address and
// tells of a sign-in in words.
func (w *worker) noteStatedAttempt() {
	v := &w.view
	message, isError := borrow(v.Message), v.Format == logs.WebError
	if v.shape != loose && !isError || v.Source.Category != "" || !v.SrcIP.IsValid() && !mayHoldAddress(borrow(v.Raw)) || !signin.Mentioned(message) {
		return
	}
	if isError { // which ends with what the client sent
		message, _, _ = strings.Cut(message, ", client: ")
		message, _, _ = strings.Cut(message, ", referer: ")
	}
	stated, ok := statedSignIn(message)
	// A record of unknown fields may give its outcome in any way, such as "ok": false.
	if isError && stated.outcome != refused || !ok && !signin.Suspected(message) && (v.Understood || !v.isStructured() || !signin.Named(message)) {
		return
	}
	if isError {
		stated = statement{outcome: refused, user: stated.user}
	}
	switch e := w.newEvent(nil); {
	case !e.src.IsValid():
	case stated.outcome != succeeded && signin.BackendFailed(strings.Replace(message, stated.user, "", 1)):
	case !ok:
		w.learned.unclear = true
	default:
		e.outcome, e.reporter = stated.outcome, delegated
		e.user = cmp.Or(e.user, clip(stated.user, 0, maxName))
		w.emitStated(&e, stated)
	}
}

// noteWebAttempt passes on a post to a login page, where its status tells how it
// went. Many sites answer a wrong password with 200, but one that has answered
// with 401 does not.
func (w *worker) noteWebAttempt() {
	v := &w.view
	if v.User != nil && v.SrcIP.IsValid() && string(v.first("sc-status")) == "401" && string(v.User) != `""` { // as basic authentication fails
		w.emitWebAttempt(refused)
		return
	}
	if string(v.first("cs-method")) != "POST" || !v.SrcIP.IsValid() {
		return
	}
	stem := strings.TrimSuffix(borrow(v.first("cs-uri-stem")), "/")
	page, _, _ := strings.Cut(stem[strings.LastIndexByte(stem, '/')+1:], ".")
	var buf [16]byte
	result, status := unknown, borrow(v.first("sc-status"))
	switch string(lower(buf[:], page)) {
	case "wp-login": // WordPress shows its form again, or sends the user on
		if v.first("cs-uri-query") == nil {
			result = either(status == "200", status == "302")
		}
	case "login", "logon", "signin", "sign-in", "sign_in", "authenticate":
		result = either(status == "401" || status == "403" || status == "422", status == "200" || status == "204")
	case "session", "sessions", "token", "tokens", "auth":
		result = either(status == "401", status == "200" || status == "201")
	}
	if result != unknown {
		w.emitWebAttempt(result)
	}
}

func (w *worker) emitWebAttempt(result outcome) {
	e := w.newEvent(nil)
	e.outcome, e.reporter = result, secondhand
	w.emitAttempt(&e)
}

func either(failed, worked bool) outcome {
	switch {
	case failed:
		return refused
	case worked:
		return succeeded
	}
	return unknown
}

func (w *worker) emitAttempt(e *event) {
	if w.learned.attempt = true; w.view.BadTime {
		e.reporter |= undated
		w.learned.undated = w.learned.undated || e.outcome == refused
	}
	w.key = appendActor(w.key[:0], e)
	// A message that names the client again and again is many lines that have run together.
	const most = 3
	if v := &w.view; len(v.Message) > 200 && e.src.IsValid() && (v.Auth.Kind != logs.OtherLogin && v.Format != logs.Windows && v.Source.Product != "aws") {
		w.learned.partial = bytes.Count(v.Message, w.key) > most
	}
	e.key = borrow(w.key)
	w.emit(w.attempts, e)
}

const (
	echoReach = 256             // how many of a client's lines may part an echo from its original
	echoDelay = 5 * time.Minute // and how long
	failDelay = 3 * time.Second // how long PAM stalls a failure before the service can log it
)

// An attemptReader reads sign-ins client by client, without the echoes.
type attemptReader struct {
	cursor  *spill.Cursor
	streams []*stream
	ahead   []event
	// heard has when each process last logged a failure of its own. Once it is
	// full it becomes older, so that the latest are always in one of the two.
	heard, older map[process]time.Time
	announced    map[process]bool // those whose latest failure was an error from PAM
	buf          [2 * echoReach]event
}

type process struct {
	host string
	pid  int // 0 for any
}

func (s *scan) newAttemptReader() *attemptReader {
	return &attemptReader{
		cursor: s.attempts.Cursor(), streams: s.streams,
		heard: make(map[process]time.Time), older: make(map[process]time.Time), announced: make(map[process]bool),
	}
}

// nextClient passes each attempt of the next client to use, in time order. It
// returns false if there are no more clients.
func (a *attemptReader) nextClient(use func(*event)) bool {
	first, ok := a.cursor.Peek()
	if !ok {
		return false
	}
	clear(a.heard)
	clear(a.older)
	clear(a.announced)
	a.ahead = a.buf[:0]
	for client := keyOf(first); a.fill(client); a.ahead = a.ahead[1:] {
		if e := &a.ahead[0]; e.outcome != refused || !a.wasAnnounced(e) && (e.reporter&echo == 0 || !a.repeats(e)) {
			a.noteFailure(e)
			use(e)
		}
	}
	return true
}

// fill reads ahead, and reports whether the client has an attempt left.
func (a *attemptReader) fill(client string) bool {
	for len(a.ahead) < echoReach {
		record, ok := a.cursor.Peek()
		if !ok || keyOf(record) != client {
			break
		}
		a.cursor.Next()
		if len(a.ahead) == cap(a.ahead) {
			a.ahead = append(a.buf[:0], a.ahead...)
		}
		a.ahead = append(a.ahead, decodeEvent(record))
	}
	return len(a.ahead) > 0
}

// wasAnnounced reports a "Failed" line that repeats the same process's error from PAM.
func (a *attemptReader) wasAnnounced(e *event) bool {
	own := process{e.host, e.pid}
	switch {
	case e.reporter&announced != 0:
		if len(a.announced) == echoReach {
			clear(a.announced)
		}
		a.announced[own] = true
	case e.reporter&delegated != 0 && a.announced[own]:
		delete(a.announced, own)
		return true
	}
	return false
}

// noteFailure notes a service's own failure.
func (a *attemptReader) noteFailure(e *event) {
	if e.outcome != refused || e.reporter&echo != 0 {
		return
	}
	if len(a.heard) == echoReach {
		a.heard, a.older = a.older, a.heard
		clear(a.heard)
	}
	a.heard[e.process()] = e.time
}

func (e *event) process() process {
	if e.reporter&delegated != 0 {
		return process{host: e.host}
	}
	return process{e.host, e.pid}
}

// repeats reports whether the service has a line of its own for an echo, before
// it or after.
func (a *attemptReader) repeats(e *event) bool {
	own, anyProcess := e.process(), process{host: e.host}
	for _, p := range [...]process{own, anyProcess} {
		at, ok := a.heard[p]
		if !ok {
			at, ok = a.older[p]
		}
		if ok && e.time.Sub(at) <= echoDelay {
			return true
		}
	}
	for i := range a.ahead {
		later := &a.ahead[i]
		if p := later.process(); later.outcome == refused && later.reporter&echo == 0 && (p == own || p == anyProcess) {
			return later.time.Sub(e.time) <= echoDelay
		}
	}
	// The log ended before a service that does log this client's failures could.
	return len(a.ahead) == 1 && len(a.heard) > 0 && !e.time.IsZero() && a.streams[e.ref.Input].last.Sub(e.time) <= failDelay
}

// nextClient sums up the next client's sign-ins, or returns nil after the last.
func (s *scan) nextClient(attempts *attemptReader) *digest.Client {
	c := &digest.Client{Secondhand: true}
	var ip string
	more := attempts.nextClient(func(e *event) {
		if c.Actor = e.key; e.src.IsValid() {
			ip = e.key
		}
		a := digest.Attempt{
			Entities: digest.Entities{IP: ip, User: e.user, Host: e.host, Forwarded: addrText(e.forwarded)},
			Quote:    s.quote(e), PID: e.pid, Echo: e.reporter&echo != 0, Undated: e.reporter&undated != 0,
		}
		if e.outcome == refused {
			a.Failures = e.count
		}
		c.Secondhand = c.Secondhand && e.reporter&secondhand != 0
		c.Add(a, &s.signIns)
	})
	if !more {
		return nil
	}
	return c
}

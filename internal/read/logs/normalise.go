package logs

import (
	"bytes"

	"github.com/casebook/casebook/internal/read/logs/signin"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// roles holds the value of each role that a record has.
type roles [roleCount][]byte

// normalise fills the common view from the fields from index first on, going by
// their names. The first usable field of a role wins.
func (p *parser) normalise(first int) {
	var v roles
	var events [4][]byte
	n := 0
	for i := first; i < len(p.fields); i++ {
		f := &p.fields[i]
		role := f.role
		if !f.hasRole {
			role = roleOf(f.path, f.name)
		}
		if role == noRole || v[role] != nil {
			continue
		}
		switch value := known(p.value(f)); {
		case role == roleEvent && n < len(events):
			events[n] = value
			n++
		case role != roleSrc && role != roleDst || address(value).IsValid():
			v[role] = value
		}
	}
	p.commonView(&v)
	switch _, hasVerdict := isBlocked(v[roleAction]); {
	case p.Format == Zeek || p.Format == Suricata:
	case p.webView(&v):
		if v[roleStatus] == nil { // an audit record may name the request that signed in
			p.loginView(&v, events[:n])
		}
	case p.loginView(&v, events[:n]):
	case v[roleSrc] != nil && v[roleDst] != nil && (hasVerdict || v[roleDstPort] != nil):
		p.connection(v[roleSrc], v[roleDst], v[roleDstPort], v[roleAction])
	}
	p.Unclear = p.Unclear && p.Source.Category == ""
	p.followProxies(v[roleForwarded])

	// Shippers and exports carry the original line as their message.
	if message := v[roleMessage]; message != nil && (p.Auth.Outcome == "" || startsLine(message)) && (p.Source == Source{} || p.Source.Service == "syslog") {
		if serviceOf(p.Program) != "syslog" {
			p.syslogMessage(p.Format, message)
		} else if mayBeLine(message) {
			p.readLineInside(message)
		}
	}
	if p.Format == JSON || p.Format == CSV {
		p.addUnspaced(first)
	}
}

func (p *parser) commonView(v *roles) {
	both := v[roleDate] != nil && v[roleTime] != nil && len(v[roleTime]) <= len("12:00:00.0000000 PM") && at(v[roleTime], 4) != '-'
	if !both || !p.timeValue(p.join(view(v[roleDate]), " ", view(v[roleTime]), p.table.zone())) {
		read := p.timeValue(v[roleTime]) || p.timeValue(v[roleDate]) || p.classicValue(v[roleTime])
		p.BadTime = !read && p.Time.IsZero() && (v[roleDate] != nil || len(v[roleTime]) > len("12:00:00.000"))
	}
	if v[roleSrc] != nil {
		p.SrcIP = address(v[roleSrc])
	}
	p.DstIP, p.DstPort = address(v[roleDst]), port(v[roleDstPort])
	p.User, p.Message = firstKnown(v[roleUser], p.User), firstKnown(v[roleMessage], p.Message)
	p.hasMessage = v[roleMessage] != nil
	p.Host, p.Program = firstKnown(p.Host, v[roleHost]), firstKnown(p.Program, v[roleProgram])
	if p.PID == 0 {
		p.PID = number(v[rolePID])
	}
}

func (p *parser) classicValue(b []byte) bool {
	s, _, ok := timestamp.ScanClassic(b)
	if ok {
		p.setTime(p.resolve(s))
	}
	return ok
}

// webView gives an HTTP request the field names of an access log.
func (p *parser) webView(v *roles) bool {
	uri := firstKnown(v[roleURI], v[roleRequest])
	switch method, rest := word(v[roleRequest]); {
	case at(rest, 0) == '/' && len(method) <= len("PROPPATCH"):
		p.requestLine(v[roleRequest])
	case uri == nil || v[roleMethod] == nil && number(v[roleStatus]) < 100:
		return false
	default:
		if v[roleQuery] != nil && !contains(uri, "?") {
			uri = p.join(view(uri), "?", view(v[roleQuery]))
		}
		stem, query, _ := cut(uri, "?")
		p.alias("cs-method", v[roleMethod])
		p.alias("cs-uri", uri)
		p.alias("cs-uri-stem", stem)
		p.alias("cs-uri-query", query)
	}
	p.Source = Source{Category: "webserver"}
	p.alias("c-ip", v[roleSrc])
	p.alias("sc-status", v[roleStatus])
	p.alias("sc-bytes", v[roleBytes])
	p.alias("cs-user-agent", v[roleAgent])
	p.alias("cs-referer", v[roleReferer])
	p.alias("cs-host", v[roleSite])
	return true
}

// loginView recognises a sign-in: a record that names a user or a client, speaks
// of logging in, and says how it went. A bare table of user, client and result
// counts too.
func (p *parser) loginView(v *roles, events [][]byte) bool {
	if v[roleUser] == nil && v[roleSrc] == nil {
		return false
	}
	start := len(p.scratch)
	for _, event := range events {
		p.appendFolded(event)
	}
	p.appendFolded(v[roleAction])
	p.appendFolded(v[roleMessage])
	text := p.since(start)
	bare := len(text) == 0 && v[roleUser] != nil && v[roleSrc] != nil && v[roleDst] == nil
	if containsAny(text, "logout", "logoff", "loggedout", "signout") {
		p.Auth.Kind = NoAttempt
		return true
	}
	start = len(p.scratch)
	p.appendFolded(v[roleOutcome])
	if outcome := p.since(start); !bare && !containsAny(text, "login", "logon", "loggedin", "signin", "authenticat", "authfail", "authsucc", "credentialsfailed", "credentialsok", "sessionstart") {
		// A user, a client and an outcome may be a sign-in in another language.
		if v[roleUser] != nil && v[roleSrc] != nil && v[roleOutcome] != nil && outcomeOf(outcome) == "" {
			p.Unclear, p.OutcomeWord = true, v[roleOutcome]
		}
		return false
	}
	start = len(p.scratch)
	p.appendFolded(firstKnown(v[roleOutcome], v[roleStatus]))
	result := outcomeOf(p.since(start))
	// A failed login may be logged as a successful operation, and Keycloak names only the event.
	switch kind := p.get("type"); {
	case containsAny(text, "loginfailed", "loginerror"):
		result, p.User = Failure, firstKnown(p.get("username"), p.User)
	case string(kind) == "LOGIN" && p.get("realmId") != nil:
		result, p.User = Success, firstKnown(p.get("username"), p.User)
	case result == "":
		result = outcomeOf(text)
	}
	if result == Failure && (signin.BackendFailed(view(p.get("reason"))) || v[roleUser] != nil && signin.BackendFailed(view(v[roleMessage])) && !bytes.Contains(v[roleMessage], v[roleUser])) {
		p.Auth.Kind = NoAttempt
	} else if result != "" {
		p.Auth = Auth{Outcome: result, Kind: OtherLogin}
	} else if word := firstKnown(v[roleOutcome], v[roleStatus]); word != nil && number(word)/100 != 2 {
		p.Unclear, p.OutcomeWord = true, word
	}
	return result != ""
}

// appendFolded adds the start of b to the scratch space, as fold writes it.
func (p *parser) appendFolded(b []byte) {
	var buf [96]byte
	p.scratch = append(p.scratch, fold(buf[:], view(b[:min(len(b), len(buf))]))...)
}

func outcomeOf(folded []byte) Outcome {
	switch {
	case string(folded) == "false", string(folded) == "401", containsAny(folded, "fail", "denied", "deny", "reject", "invalid", "unsuccess", "incorrect", "wrong", "blocked",
		"disallow", "notallow", "notaccept", "notsucce", "notgranted", "notloggedin"):
		return Failure
	case string(folded) == "true", string(folded) == "ok", containsAny(folded, "succe", "accept", "allow", "granted", "loggedin"):
		return Success
	}
	return ""
}

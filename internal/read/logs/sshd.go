package logs

import (
	"bytes"

	"github.com/casebook/casebook/internal/read/logs/signin"
)

// sshdMessage finds the client, and the outcome if there is one.
func sshdMessage(p *parser, b []byte) {
	if sshdAttempt(p, b) || sshdPAMError(p, b) {
		return
	}
	p.Unclear = isStrangeToSSHD(b)
	b, _ = cutPrefix(b, "error: ")
	if rest, ok := cutPrefix(b, "Received disconnect from "); ok {
		// The client's own words come last here, so the first address is the true one.
		peer, _ := word(rest)
		p.SrcIP = address(bytes.TrimSuffix(peer, []byte(":")))
		return
	}
	if hasPrefix(b, "refused connect from ") {
		_, peer, _ := cutLast(b, "(")
		p.SrcIP = address(bytes.TrimSuffix(peer, []byte(")")))
		return
	}
	if rest, ok := cutPrefix(b, "Unable to negotiate with "); ok {
		b, _, _ = cut(rest, ": ")
	} else if hasPrefix(b, "Connection from ") {
		b, _, _ = cut(b, " on ")
	}
	before, _, ok := cutLast(b, " port ")
	if !ok {
		if _, after, ok := cutLast(b, " from "); ok {
			peer, _ := word(after)
			p.SrcIP = address(peer)
		}
		return
	}
	if hasPrefix(b, "Server listening ") {
		return
	}
	i := bytes.LastIndexByte(before, ' ')
	if p.SrcIP = address(before[i+1:]); i > 0 {
		_, user, _ := cut(before[:i], " user ")
		p.User = bytes.TrimSuffix(user, []byte(" from"))
	}
}

// sshdAttempt reads "Failed", "Accepted" and "Invalid user" lines. The client
// chooses the user name, which may imitate the rest of the line, so the address
// is the last one.
func sshdAttempt(p *parser, b []byte) bool {
	verb, rest := word(b)
	var auth Auth
	switch string(verb) {
	case "Invalid", "Illegal":
		if !hasPrefix(rest, "user ") {
			return false
		}
		auth, rest = Auth{Failure, SSHInvalidUser, true}, rest[len("user "):]
	case "Failed", "Accepted":
		method, after := word(rest)
		if auth = (Auth{Outcome: outcome(verb[0] == 'A'), Kind: sshKind(method)}); auth.Kind == "" || !hasPrefix(after, "for ") {
			return false
		}
		if rest = after[len("for "):]; auth.Outcome == Failure {
			rest, auth.UnknownUser = cutPrefix(rest, "invalid user ")
		}
	default:
		return false
	}
	user, peer, ok := cutLast(rest, " from ")
	if auth.Outcome == Success {
		// The account is real, and a certificate's free-text ID may follow.
		user, peer, ok = cut(rest, " from ")
	}
	if !ok {
		return false
	}
	peer, _ = word(peer)
	if len(peer) < len("::1") || len(bytes.Trim(peer, "0123456789.")) == 0 && !address(peer).IsValid() {
		return false // the line breaks off in the address
	}
	p.Auth, p.User, p.SrcIP = auth, user, address(peer)
	return true
}

// sshdPAMError reads "error: PAM: Authentication failure for a from b", which on
// macOS and the BSDs is the only record of a wrong password.
func sshdPAMError(p *parser, b []byte) bool {
	b, ok := cutPrefix(b, "error: PAM: ")
	if !ok {
		return false
	}
	reason, rest, _ := cut(b, " for ")
	user, peer, ok := cutLast(rest, " from ")
	if !ok {
		return false
	}
	peer, _ = word(peer)
	p.Auth = Auth{Outcome: Failure, Kind: SSHPAMError}
	if p.User, p.Auth.UnknownUser = cutPrefix(user, "illegal user "); signin.BackendFailed(view(reason)) {
		p.Auth = Auth{Kind: NoAttempt}
	}
	p.SrcIP = address(peer)
	return true
}

// isStrangeToSSHD reports a message that may be an attempt, though sshdAttempt could
// not read it: one that breaks off, or that names a client in words sshd does not use.
func isStrangeToSSHD(b []byte) bool {
	first, rest := word(b)
	switch string(first) {
	case "Failed", "Accepted":
		method, _ := word(rest)
		return sshKind(method) != ""
	case "Connection", "Received", "Disconnected", "Disconnecting", "Disconnecting:", "Unable", "Server", "Starting", "Close", "Closing",
		"Postponed", "Partial", "User", "Timeout", "Timeout,", "Read", "Did", "Bad", "Protocol", "Corrupted":
		return false
	}
	if len(first) == 0 || first[len(first)-1] == ':' || first[0] >= 'a' && first[0] <= 'z' && !contains(b, " ssh2") {
		return false
	}
	return signin.Suspected(view(b)) && bytes.Count(b, []byte(".")) >= 3 || contains(b, " ssh2")
}

func sshKind(method []byte) AuthKind {
	switch {
	case string(method) == "password", hasPrefix(method, "keyboard-interactive"):
		return SSHPassword
	case string(method) == "none":
		return SSHNone
	case string(method) == "publickey", string(method) == "hostbased", hasPrefix(method, "gssapi"):
		return SSHKey
	}
	return ""
}

// pamMessage reads a PAM module's report of a failure, and PAM's summary of the
// further ones on a connection, which sets Repeat.
func pamMessage(p *parser, b []byte) {
	module, rest := word(b)
	count, n := digits(rest)
	if string(module) == "PAM" && n <= 9 && count > 0 && hasPrefix(rest[n:], " more authentication failure") {
		p.Repeat *= int(count)
	} else if !hasPrefix(rest, "authentication failure;") {
		if hasPrefix(rest, "session ") {
			p.User, _, _ = cut(between(rest, "for user ", " "), "(")
		}
		return
	}
	// The user name comes last, so the first rhost is the true one.
	_, rest, _ = cut(rest, " rhost=")
	host, rest, _ := cut(rest, " ")
	_, user, _ := cut(rest, "user=")
	p.addKnown("rhost", host)
	p.Auth, p.SrcIP, p.User = Auth{Outcome: Failure, Kind: PAM}, address(host), bytes.TrimSpace(user)
}

// sudoMessage reads "alice : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/id".
func sudoMessage(p *parser, b []byte) {
	if object, ok := cutPrefix(b, "@cee:"); ok { // log_format=json
		sudoObject(p, skipSpace(object))
		return
	}
	user, rest, ok := cut(b, " : ")
	if !ok {
		return
	}
	p.User = skipSpace(user)
	if more, ok := cutPrefix(rest, "(command continued) "); ok {
		p.add("COMMAND", more)
		return
	}
	for len(rest) > 0 {
		if command, ok := cutPrefix(rest, "COMMAND="); ok {
			p.add("COMMAND", command)
			return
		}
		var part []byte
		part, rest, _ = cut(rest, " ; ")
		if name, value, ok := cut(part, "="); ok {
			p.add(view(name), value)
		}
	}
}

// sudoObject gives the JSON form the fields of the usual one.
func sudoObject(p *parser, b []byte) {
	first := len(p.fields)
	if p.flatten(b, 0, "", "", 0) < 0 {
		p.Cut = true
	}
	var words [][]byte
	for i := first; i < len(p.fields); i++ {
		switch f := &p.fields[i]; f.name {
		case "submituser":
			p.User = p.value(f)
		case "runargv":
			words = append(words, p.value(f))
		}
	}
	p.add("COMMAND", bytes.Join(words, []byte(" ")))
}

// accountChanged finds the account in what useradd, usermod and gpasswd log.
func accountChanged(b []byte) []byte {
	switch {
	case hasPrefix(b, "new user: "):
		return between(b, "name=", ",")
	case hasPrefix(b, "user "):
		return between(b, "user ", " ")
	}
	return known(between(b, "'", "'"))
}

package logs

import "bytes"

// The sign-ins of mail, file and database servers. A client chooses its user
// name, so each reader takes the address from where that name cannot reach.

func (p *parser) serviceLogin(ok bool, user, client []byte) bool {
	addr := address(client)
	if !addr.IsValid() {
		return false
	}
	p.Auth, p.User, p.SrcIP = Auth{Outcome: outcome(ok), Kind: ServiceLogin}, known(user), addr
	if p.Format == Text {
		p.Format = Syslog
	}
	return true
}

// readDovecot reads "imap-login: Login: user=<a>, method=PLAIN, rip=b, ..." and
// "imap-login: Disconnected (auth failed, 3 attempts in 9 secs): user=<a>, ...".
func readDovecot(p *parser, b []byte) bool {
	service, rest, _ := cut(b, ": ")
	what, rest, _ := cut(rest, "user=<")
	_, client, _ := cutLast(rest, ", rip=")
	_, tries, failed := cut(what, "(auth failed, ")
	if !bytes.HasSuffix(service, []byte("-login")) || !failed && !containsAny(what, "Login: ", "Logged in: ") {
		return false
	}
	if count, n := digits(tries); count > 0 && n <= 3 {
		p.Repeat *= int(count)
	}
	return p.serviceLogin(!failed, between(rest, "", ">"), between(client, "", ","))
}

// readPostfix reads "warning: name[a]: SASL LOGIN authentication failed: ..." and
// "4F1A2: client=name[a], sasl_method=LOGIN, sasl_username=b".
func readPostfix(p *parser, b []byte) bool {
	peer, rest, _ := cut(b, "]")
	failed := hasPrefix(peer, "warning: ") && contains(rest, ": SASL ") && contains(rest, " authentication failed")
	if !failed && (!contains(peer, ": client=") || !contains(rest, ", sasl_method=")) {
		return false
	}
	return p.serviceLogin(!failed, between(rest, "sasl_username=", ","), between(peer, "[", "]"))
}

// readExim reads "login authenticator failed for (helo) [a]: 535 ... (set_id=b)".
func readExim(p *parser, b []byte) bool {
	if _, rest := word(b); !hasPrefix(rest, "authenticator failed for ") {
		return false
	}
	peer, rest, _ := cut(b, ": 535 ")
	peer, _, _ = cut(peer, " I=[") // the server's own address
	_, peer, _ = cutLast(peer, " [")
	return p.serviceLogin(false, between(rest, "(set_id=", ")"), between(peer, "", "]"))
}

// readVsftpd reads `[pid 7] [a] FAIL LOGIN: Client "b"`, and OK LOGIN.
func readVsftpd(p *parser, b []byte) bool {
	if at(b, 0) != '[' {
		return false
	}
	before, client, _ := cutLast(b, ` LOGIN: Client "`)
	user, verdict, _ := cutLast(before, "] ")
	_, user, _ = cutLast(user, "[")
	return (string(verdict) == "OK" || string(verdict) == "FAIL") && p.serviceLogin(string(verdict) == "OK", user, between(client, "", `"`))
}

// readDropbear reads "Bad password attempt for 'a' from b:22" and its like.
func readDropbear(p *parser, b []byte) bool {
	ok := hasPrefix(b, "Password auth succeeded for ") || hasPrefix(b, "Pubkey auth succeeded for ")
	if !ok && !hasPrefix(b, "Bad password attempt for ") && !hasPrefix(b, "Login attempt for nonexistent user ") {
		return false
	}
	_, peer, _ := cutLast(b, " from ")
	peer, _, _ = cutLast(peer, ":")
	return p.serviceLogin(ok, between(b, "'", "'"), peer)
}

// readMySQL reads "Access denied for user 'a'@'b' (using password: YES)".
func readMySQL(p *parser, b []byte) bool {
	_, rest, _ := cut(b, "] Access denied for user '")
	user, client, _ := cutLast(rest, "'@'")
	return contains(client, "' (using password: ") && p.serviceLogin(false, user, between(client, "", "'"))
}

// basicAuthFailure reads the error that nginx or Apache logs for a wrong password.
func (p *parser) basicAuthFailure(message []byte) {
	var user []byte
	if _, rest := word(message); hasPrefix(rest, `user "`) && containsAny(rest, `": password mismatch, `, `" was not found in `) {
		user = between(rest, `"`, `"`)
	} else if _, rest, _ := cut(message, "] "); hasPrefix(rest, "AH01617: ") {
		user = between(rest, "user ", ": ")
	} else if hasPrefix(rest, "AH01618: ") {
		user = between(rest, "user ", " not found")
	}
	if user != nil && p.SrcIP.IsValid() {
		p.Auth, p.User = Auth{Outcome: Failure, Kind: ServiceLogin}, user
	}
}

package logs

// These identity providers name their events by codes, so the general readers, which
// go by words, can make nothing of them.

// readAuth0 reads a tenant's log.
func readAuth0(p *parser) bool {
	code := p.get("type")
	if code == nil || p.get("date") == nil || p.oneOf("client_id", "client_name", "tenant_name") == nil {
		return false
	}
	p.setCall(call{
		source: Source{Product: "auth0", Service: "auth0"}, time: p.get("date"), from: p.get("ip"), result: Pending,
		user: p.oneOf("user_name", "details.request.auth.user.email", "user_id"),
	})
	switch string(code) {
	case "s", "sepft", "scoa":
		p.Result = Success
		p.setLogin(Success)
	case "fp", "fu", "fepft", "fcoa":
		p.Result = Failure
		p.setLogin(Failure)
	case "sapi", "fapi":
		p.Result = outcome(code[0] == 's')
	}
	return true
}

// readDuo reads the authentication log, which has the second step of each login. So a
// refusal is no wrong password.
func readDuo(p *parser) bool {
	result := p.get("result")
	if result == nil || p.get("reason") == nil || p.oneOf("txid", "integration", "access_device.ip") == nil {
		return false
	}
	p.setCall(call{
		source: Source{Product: "cisco", Service: "duo"}, time: p.oneOf("isotimestamp", "timestamp"), result: Pending,
		user: p.oneOf("user.name", "username"), from: p.oneOf("access_device.ip", "ip"),
	})
	if string(result) == "success" || string(result) == "SUCCESS" {
		p.Result = Success
		p.setLogin(Success)
	}
	return true
}

// readOneLogin reads an event of the Events API.
func readOneLogin(p *parser) bool {
	const loggedIn, failedLogin = 5, 6
	if p.get("account_id") == nil || p.oneOf("ipaddr", "actor_user_name", "user_name") == nil {
		return false
	}
	id := number(p.get("event_type_id"))
	p.setCall(call{
		source: Source{Product: "onelogin", Service: "onelogin.events"}, time: p.oneOf("created_at", "event_timestamp"), from: p.get("ipaddr"),
		user: p.oneOf("actor_user_name", "user_name"), result: outcome(id != failedLogin),
	})
	if id == loggedIn || id == failedLogin {
		p.User = firstKnown(p.get("user_name"), p.User)
		p.setLogin(p.Result)
	}
	return true
}

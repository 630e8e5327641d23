package logs

// readGoogleCloud reads an entry of Cloud Audit Logs, which also carry the events of
// GKE and of Workspace.
func readGoogleCloud(p *parser) bool {
	method := p.oneOf("protoPayload.methodName", "protoPayload.authorizationInfo.permission")
	if method == nil {
		return false
	}
	c := call{
		source: Source{Product: "gcp", Service: "gcp.audit"}, time: p.oneOf("timestamp", "receiveTimestamp"),
		user:   p.oneOf("protoPayload.authenticationInfo.principalEmail", "protoPayload.authenticationInfo.principalSubject"),
		from:   p.get("protoPayload.requestMetadata.callerIp"),
		result: outcome(number(p.get("protoPayload.status.code")) == 0),
	}
	service := p.get("protoPayload.serviceName")
	switch event := p.get("protoPayload.metadata.event.eventName"); {
	case hasPrefix(method, "io.k8s."):
		p.readGKE(c, method)
	case event != nil:
		application, _, _ := cut(service, ".")
		p.add("eventName", event)
		p.addPairs("protoPayload.metadata.event.parameter.", "", "name", "value", "boolValue", "intValue", "multiStrValue")
		p.workspaceView(c, application)
	default:
		p.setCall(c)
		p.Program = service
		p.add("gcp.audit.method_name", method)
		if version, rest, _ := cut(method, "."); string(version) == "v1" || string(version) == "beta" { // rules name it both ways
			p.add("gcp.audit.method_name", rest)
		}
		p.repeatUnder("protoPayload.authorizationInfo.", "data.protoPayload.authorizationInfo.")
		p.addKnown("data.protoPayload.serviceName", service)
	}
	return true
}

// readWorkspace reads an activity of the Reports API. Collectors often split one into
// its events, and make an object of each one's parameters.
func readWorkspace(p *parser) bool {
	if p.oneOf("events.name", "event.name", "name", "type") == nil {
		return false
	}
	for _, f := range p.fields {
		if f.is("events.name") || f.is("event.name") || f.is("name") {
			p.add("eventName", p.value(&f))
		}
	}
	for _, path := range [...]string{"events.parameters.", "event.parameters.", "parameters."} {
		p.addPairs(path, "", "name", "value", "boolValue", "intValue", "multiValue")
	}
	p.repeatUnder("parameters.", "")
	p.workspaceView(call{time: p.get("id.time"), user: p.oneOf("actor.email", "actor.key"), from: p.get("ipAddress"), result: Success}, p.get("id.applicationName"))
	return true
}

func (p *parser) workspaceView(c call, application []byte) {
	c.source = Source{Product: "gcp", Service: "google_workspace"}
	switch string(application) {
	case "admin":
		c.source.Service = "google_workspace.admin"
	case "login":
		c.source.Service = "google_workspace.login"
	}
	p.setCall(c)
	service, event := p.join(view(application), ".googleapis.com"), p.get("eventName")
	p.Program = application
	p.add("eventService", service)
	p.alias("protoPayload.serviceName", service)
	p.alias("protoPayload.metadata.event.eventName", event)
	if string(event) == "login_success" || string(event) == "login_failure" {
		p.setLogin(outcome(string(event) == "login_success"))
	}
}

package logs

import "bytes"

// readAzure reads the logs of Azure and of Entra ID, as Graph, the REST API, a
// diagnostic setting, Log Analytics or the portal's CSV gives them.
func readAzure(p *parser) bool {
	var buf [64]byte
	category := fold(buf[:], view(p.oneOf("category", "category.value", "CategoryValue")))
	operation := p.oneOf("OperationNameValue", "operationName.value", "operationName", "Operation name")
	var read func(*parser, call)
	switch {
	case hasPrefix(category, "kubeaudit"):
		return p.readJSONInside(p.oneOf("properties.log", "log_s"))
	case p.oneOf("riskEventType", "properties.riskEventType") != nil:
		read = readEntraRisk
	case bytes.HasSuffix(category, []byte("signinlogs")), p.get("Sign-in error code") != nil,
		p.get("appDisplayName") != nil && p.oneOf("status.errorCode", "ResultType") != nil:
		read = readEntraSignIn
	case string(category) == "auditlogs", p.get("activityDisplayName") != nil, operation != nil && p.get("LoggedByService") != nil:
		read = readEntraAudit
	case len(operation) > 10 && bytes.EqualFold(operation[:10], []byte("microsoft.")) && contains(operation, "/") && !contains(category, "log"),
		p.get("resourceId") != nil && (string(category) == "administrative" || string(category) == "auditevent" || hasPrefix(category, "storage")):
		read = readAzureActivity
	default:
		return false
	}
	p.expand("properties", "InitiatedBy", "TargetResources", "DeviceDetail")
	p.expand("properties.requestbody")
	p.repeatUnder("properties.", "")
	if !bytes.Equal(operation, p.get("operationName")) { // which may be its name for people
		p.addKnown("operationName", operation)
	}
	read(p, call{
		source: Source{Product: "azure"},
		time:   p.oneOf("createdDateTime", "activityDateTime", "eventTimestamp", "time", "TimeGenerated", "Date (UTC)"),
		from:   p.oneOf("ipAddress", "initiatedBy.user.ipAddress", "callerIpAddress", "httpRequest.clientIpAddress", "claims.ipaddr", "IP address"),
	})
	return true
}

func readAzureActivity(p *parser, c call) {
	const upn = "claims.http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn"
	c.source.Service = "activitylogs"
	c.user = p.oneOf("caller", "identity."+upn, upn, "identity.claim.upn", "identity.claims.name", "identity.claims.appid", "Event initiated by")
	if c.result = resultOf(p.oneOf("resultType", "ActivityStatusValue", "status.value", "status")); number(p.oneOf("statusCode", "httpStatusCode")) >= 400 {
		c.result = Failure
	}
	p.setCall(c)
	p.alias("OperationNameValue", p.oneOf("operationName.value", "operationName"))
	p.alias("CategoryValue", p.oneOf("category", "category.value"))
	provider, _, _ := cut(p.get("OperationNameValue"), "/")
	p.alias("ResourceProviderValue", provider)
	p.alias("resourceId", p.get("_ResourceId"))
}

func readEntraRisk(p *parser, c call) {
	c.source.Service, c.user, c.result = "riskdetection", p.get("userPrincipalName"), Pending
	p.setCall(c)
}

// readEntraSignIn goes by the code. Most codes only ask for a further step, such as a
// second factor.
func readEntraSignIn(p *parser, c call) {
	code, status := p.oneOf("status.errorCode", "ResultType", "Sign-in error code"), "Failure"
	code = bytes.TrimSuffix(code, []byte(".0")) // as a data frame writes it
	if string(code) == "0" || code == nil && string(p.get("Status")) == "Success" {
		status = "Success"
	}
	c.source.Service, c.user, c.result = "signinlogs", p.oneOf("userPrincipalName", "Username", "servicePrincipalName"), outcome(status == "Success")
	if code == nil && c.result == Failure {
		c.result = Pending
	}
	if p.setCall(c); c.result == Success || isWrongPassword(code) {
		p.setLogin(c.result)
	}
	p.alias("ResultType", code)
	p.alias("ResultDescription", p.oneOf("status.failureReason", "Failure reason"))
	p.alias("Status", p.join(status))
	p.alias("ClientApp", p.oneOf("clientAppUsed", "Client app"))
	p.alias("Username", p.User)
	p.alias("ActivityDetails", p.join("Sign-ins"))
	switch string(p.get("authenticationProtocol")) {
	case "ropc":
		p.alias("properties.message", p.join("ROPC"))
	case "deviceCode":
		p.alias("properties.message", p.join("Device Code"))
	}
}

// isWrongPassword also covers a locked account, and one that does not exist.
func isWrongPassword(code []byte) bool {
	return string(code) == "50126" || string(code) == "50053" || string(code) == "50034"
}

func readEntraAudit(p *parser, c call) {
	c.user, c.result = p.oneOf("initiatedBy.user.userPrincipalName", "initiatedBy.app.displayName", "identity"), resultOf(p.get("result"))
	p.addPairs("targetResources.modifiedProperties.", "new.", "displayName", "newValue")
	p.entraAuditView(c, p.oneOf("activityDisplayName", "operationName"))
}

func (p *parser) entraAuditView(c call, activity []byte) {
	c.source = Source{Product: "azure", Service: "auditlogs"}
	p.setCall(c)
	for _, name := range [...]string{"operationName", "activityDisplayName", "ActivityType", "properties.message"} {
		p.alias(name, activity)
	}
	p.alias("Status", p.join(string(c.result)))
	p.alias("ConsentContext.IsAdminConsent", bytes.Trim(p.get("new.ConsentContext.IsAdminConsent"), `"`))
}

// readMicrosoft365 reads a record of the unified audit log.
func readMicrosoft365(p *parser) bool {
	operation, workload := p.get("Operation"), p.oneOf("Workload", "OfficeWorkload")
	if operation == nil {
		return false
	}
	c := call{
		source: Source{Product: "m365", Service: "audit"}, time: p.oneOf("CreationTime", "TimeGenerated"), user: p.get("UserId"),
		from: p.oneOf("ClientIP", "ClientIPAddress", "ActorIpAddress", "Client_IPAddress"), result: resultOf(p.get("ResultStatus")),
	}
	if len(c.time) == len("2006-01-02T15:04:05") && c.time[10] == 'T' { // it is always UTC
		c.time = p.join(view(c.time), "Z")
	}
	p.Program = workload
	p.expand("Parameters", "ModifiedProperties")
	p.addPairs("Parameters.", "Parameters.", "Name", "Value")
	p.addPairs("OperationProperties.", "Parameters.", "Name", "Value")
	p.addPairs("ExtendedProperties.", "", "Name", "Value")
	p.addPairs("ModifiedProperties.", "new.", "Name", "NewValue")
	switch code := p.get("ErrorNumber"); {
	case string(operation) == "UserLoginFailed": // which it calls a successful operation
		if c.result = Failure; code == nil || isWrongPassword(code) {
			p.setLogin(Failure)
		}
	case string(operation) == "UserLoggedIn":
		if c.result == Success && number(code) == 0 {
			p.setLogin(Success)
		}
	case string(workload) == "AzureActiveDirectory": // a copy of Entra's own record
		p.entraAuditView(c, bytes.TrimRight(operation, ". "))
		return true
	}
	p.setCall(c)
	p.alias("eventSource", workload)
	p.alias("status", p.join(string(c.result)))
	if p.add("eventName", operation); hasPrefix(operation, "Alert") {
		p.addKnown("eventName", p.get("Name"))
	}
	return true
}

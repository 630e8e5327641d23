package logs

import (
	"bytes"
	"slices"
	"strings"
)

// The audit logs of cloud and identity services come in several layouts each: from
// the API, from a stream, and from a SIEM's table. A reader gives them all the
// source and the field names that Sigma rules use.

// readAuditLog reads the fields from first on if they are such a record.
func (p *parser) readAuditLog(first int) bool {
	const maxTries = 4 // a record can repeat a name any number of times
	for i, tries := first, 0; i < len(p.fields) && tries < maxTries; i++ {
		if read := auditReader(&p.fields[i]); read != nil {
			if tries++; read(p) {
				return true
			}
		}
	}
	return false
}

// auditReader returns the reader that a field's name points to, or nil. A reader
// checks for itself, and changes nothing if the record is not its own.
func auditReader(f *field) func(*parser) bool {
	switch {
	case f.path == "":
	case strings.HasPrefix(f.path, "protoPayload."):
		return readGoogleCloud
	case f.path == "id." && f.name == "applicationName":
		return readWorkspace
	case f.path == "auditType.":
		return readBitbucket
	case f.path == "operationName.":
		return readAzure
	default:
		return nil
	}
	switch f.name {
	case "eventName":
		return readUndatedCloudTrail
	case "eventType", "eventtype", "event_type":
		return readOkta
	case "operationName", "OperationName", "operationname", "OperationNameValue", "Operation name", "activityDisplayName",
		"appDisplayName", "AppDisplayName", "riskEventType", "Sign-in error code":
		return readAzure
	case "Workload", "OfficeWorkload":
		return readMicrosoft365
	case "AuditData":
		return func(p *parser) bool { return p.readJSONInside(p.get("AuditData")) }
	case "protoPayload.methodName":
		return readGoogleCloud
	case "id.applicationName":
		return readWorkspace
	case "action":
		return readGitHub
	case "log_id", "connection_id", "tenant_name":
		return readAuth0
	case "factor":
		return readDuo
	case "event_type_id":
		return readOneLogin
	case "verb":
		return readKubernetes
	}
	return nil
}

// A call is what every audit record says.
type call struct {
	source           Source
	time, user, from []byte
	result           Outcome
}

func (p *parser) setCall(c call) {
	p.Source, p.User, p.SrcIP, p.Result = c.source, c.user, address(c.from), c.result
	p.BadTime = c.time != nil && !p.timeValue(c.time) && p.Time.IsZero()
}

func (p *parser) setLogin(result Outcome) {
	p.Auth = Auth{Outcome: result, Kind: OtherLogin}
}

// oneOf returns the first of the named fields that has a value.
func (p *parser) oneOf(names ...string) []byte {
	for _, name := range names {
		if value := known(p.get(name)); value != nil {
			return value
		}
	}
	return nil
}

// resultOf reads a service's word for how a call went. Many log none for a success.
func resultOf(word []byte) Outcome {
	var buf [32]byte
	switch folded := fold(buf[:], view(word)); {
	case hasPrefix(folded, "start"), hasPrefix(folded, "accept"), string(folded) == "challenge":
		return Pending
	case outcomeOf(folded) == Failure:
		return Failure
	}
	return Success
}

func (p *parser) readJSONInside(value []byte) bool {
	return at(value, 0) == '{' && p.readLineInside(value)
}

// expand adds the members of each named field whose value is JSON in a string.
func (p *parser) expand(names ...string) {
	for _, name := range names {
		if value, mark := p.get(name), len(p.fields); (at(value, 0) == '{' || at(value, 0) == '[') && p.flatten(value, 0, "", name, 1) < 0 {
			p.fields = p.fields[:mark]
		}
	}
}

// repeatUnder repeats the fields under one path under another, which may be empty.
func (p *parser) repeatUnder(from, to string) {
	for _, f := range p.fields {
		if len(f.path) >= len(from) && strings.EqualFold(f.path[:len(from)], from) && len(p.scratch) < 4*MaxRecord {
			if f.path = f.path[len(from):]; to != "" {
				f.path = view(p.join(to, f.path))
			}
			p.fields = append(p.fields, f)
		}
	}
}

// addPairs turns the list of names and values at a path into fields under another:
// [{"Name": "a", "Value": 1}] gives a=1. A value may come before its name, as it
// does once keys have been sorted.
func (p *parser) addPairs(path, to, key string, valueKeys ...string) {
	var name []byte
	var taken string // the key of the value that name has
	var early []field
	for _, f := range p.fields {
		switch {
		case !strings.EqualFold(f.path, path):
		case strings.EqualFold(f.name, key):
			name, taken = p.value(&f), ""
			for _, value := range early {
				taken, value.path, value.name = "early", to, view(name)
				p.fields = append(p.fields, value)
			}
			early = nil
		case !slices.ContainsFunc(valueKeys, func(k string) bool { return strings.EqualFold(k, f.name) }):
		case name != nil && (taken == "" || taken == f.name && strings.HasPrefix(f.name, "multi")):
			taken, f.path, f.name = f.name, to, view(name)
			p.fields = append(p.fields, f)
		default:
			early = append(early, f)
		}
	}
}

// isDotted reports a name such as "user.session.start".
func isDotted(b []byte) bool {
	return bytes.IndexByte(b, '.') > 0 && !bytes.ContainsAny(b, " /:")
}

// readUndatedCloudTrail reads an event from which a query has dropped the time.
func readUndatedCloudTrail(p *parser) bool {
	if !bytes.HasSuffix(p.get("eventSource"), []byte(".amazonaws.com")) && p.oneOf("userIdentity.type", "userIdentity.arn", "awsRegion") == nil {
		return false
	}
	p.Format = CloudTrail
	readCloudTrail(p)
	return true
}

func readCloudTrail(p *parser) {
	if p.table != nil {
		p.addUnspaced(0) // the console's CSV writes eventName as "Event name"
	}
	if string(p.get("errorCode")) == "success" { // Splunk's add-on writes that for none
		p.fields = slices.DeleteFunc(p.fields, func(f field) bool { return f.is("errorCode") })
	}
	if p.oneOf("eventName", "insightDetails.eventName") == nil { // it has another name, so nothing says what was called
		p.Format = JSON
		return
	}
	p.expand("requestParameters", "requestParameters.policyDocument", "requestParameters.policy", "requestParameters.policyText", "requestParameters.assumeRolePolicyDocument")
	p.setCall(call{
		source: Source{Product: "aws", Service: "cloudtrail"}, time: p.get("eventTime"), from: p.get("sourceIPAddress"),
		user:   p.oneOf("userIdentity.userName", "userIdentity.arn", "userIdentity.principalId", "User name"),
		result: outcome(p.oneOf("errorCode") == nil),
	})
	p.Program = p.get("eventSource")
	if result := p.get("responseElements.ConsoleLogin"); result != nil {
		p.Auth = Auth{outcome(string(result) == "Success"), ConsoleLogin, hasPrefix(p.User, "HIDDEN_DUE_TO")}
	}
}

// readOkta reads the System Log, from the API or from the console's CSV.
func readOkta(p *parser) bool {
	event := p.oneOf("eventType", "event_type")
	if !isDotted(event) || p.oneOf("actor.alternateId", "actor.alternate_id", "legacyEventType") == nil && (p.get("published") == nil || p.oneOf("actor.id", "outcome.result", "displayMessage") == nil) {
		return false
	}
	p.alias("eventType", event)
	p.setCall(call{
		source: Source{Product: "okta", Service: "okta"}, time: p.oneOf("published", "timestamp"), result: resultOf(p.get("outcome.result")),
		user: p.oneOf("actor.alternateId", "actor.alternate_id"), from: p.oneOf("client.ipAddress", "client.ip_address", "request.ipChain.ip"),
	})
	switch string(event) {
	case "user.session.start", "user.authentication.auth_via_radius", "user.authentication.auth_via_richclient":
		if p.Result != Pending {
			p.setLogin(p.Result)
		}
	case "user.authentication.auth_via_mfa": // one step of a login, which may be its password
		if p.Result == Failure {
			p.setLogin(Failure)
		}
	case "user.authentication.sso":
		if p.Result == Success {
			p.setLogin(Success)
		}
	}
	return true
}

func readGitHub(p *parser) bool {
	action := p.get("action")
	if !isDotted(action) || p.get("_document_id") == nil && (p.oneOf("actor", "created_at") == nil || p.oneOf("org", "repo", "business") == nil) {
		return false
	}
	p.setCall(call{
		source: Source{Product: "github", Service: "audit"}, time: p.oneOf("created_at", "@timestamp"),
		user: p.oneOf("actor", "user"), from: p.get("actor_ip"), result: Success,
	})
	if string(action) == "user.login" || string(action) == "user.failed_login" {
		p.setLogin(outcome(string(action) == "user.login"))
	}
	return true
}

// readBitbucket reads the audit log file of Bitbucket Data Center.
func readBitbucket(p *parser) bool {
	if p.get("auditType.action") == nil {
		return false
	}
	p.setCall(call{
		source: Source{Product: "bitbucket", Service: "audit"}, time: p.oneOf("timestamp.epochSecond", "timestamp"),
		user: p.get("author.name"), from: p.get("source"), result: Success,
	})
	if action := p.get("auditType.action"); string(action) == "User logged in" || string(action) == "User login failed" {
		p.setLogin(outcome(string(action) == "User logged in"))
	}
	return true
}

package detect

import (
	"bytes"
	"net/netip"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/read/logs"
)

// A view is a record as rules see it: its own fields, and those that start with
// "casebook.", which mean the same in every format.
type view struct {
	*logs.Record
	shape    shape
	decoder  decodings
	payload  [][]byte // the command, or the decoded request or loose text
	scratch  []byte
	constant func(string) bool // isConstant, which is bound once to spare an allocation

	classifier activity.Classifier
	activity   activity.Activity
}

// A shape says where in a record an attack could be written.
type shape uint8

const (
	fixed   shape = iota // in a command, or in fields that rules name
	request              // in the URI and the user agent
	loose                // anywhere: prose, or a layout whose fields are unknown
)

func shapeOf(r *logs.Record) shape {
	switch r.Format {
	case logs.Access, logs.W3C, logs.Zeek, logs.Suricata:
		return request
	case logs.WebError, logs.Windows, logs.CloudTrail, logs.Auditd, logs.Utmp, logs.Firewall:
		return fixed
	}
	if r.Result != "" {
		return fixed
	}
	if r.Wrapped {
		return loose
	}
	switch r.Source.Service {
	case "sshd", "sudo", "auth", "cron":
		return fixed
	}
	return loose
}

func (v *view) reset(r *logs.Record) {
	v.Record, v.shape, v.payload, v.scratch = r, shapeOf(r), v.payload[:0], v.scratch[:0]
	v.decoder.reset()
	v.activity = v.classifier.Classify(r)
	switch {
	case v.shape == request:
		v.payload = v.decoder.append(v.payload, v.first("cs-uri", "uri", "http.url"))
		if r.Extra != nil {
			v.payload = v.appendExtra(v.payload)
		}
	case r.Format == logs.WebError:
		v.readFailedRequest()
	case v.shape == loose && !r.Wrapped && (r.Format == logs.Syslog || r.Format == logs.Journald):
		v.payload = v.decoder.append(v.payload, r.Message)
	case v.shape == loose:
		if v.payload = v.decoder.append(v.payload, r.Raw); r.Unmasked != nil {
			v.payload = v.decoder.append(v.payload, r.Unmasked)
		}
	default:
		if command := v.command(); len(command) > 0 {
			v.payload = append(v.payload, command)
		}
	}
}

// appendExtra decodes each part of a request's further fields. A semicolon parts
// cookies, and would pass for one that parts commands.
func (v *view) appendExtra(dst [][]byte) [][]byte {
	for part := range bytes.SplitSeq(v.Extra, []byte(";")) {
		dst = v.decoder.append(dst, part)
	}
	return dst
}

// readFailedRequest takes nginx's error about an upstream server for the request that
// caused it. Its other errors are refusals.
func (v *view) readFailedRequest() {
	problem, line, found := bytes.Cut(v.Message, []byte(`, request: "`))
	if _, uri, _ := bytes.Cut(line, []byte(" ")); found && bytes.Contains(problem, []byte("upstream")) {
		uri, _, _ = bytes.Cut(uri, []byte(" HTTP/"))
		v.shape, v.payload = request, v.decoder.append(v.payload, uri)
	}
}

func (v *view) event() sigma.Event {
	if v.constant == nil {
		v.constant = v.isConstant
	}
	e := sigma.Event{Source: sigma.Source(v.Source), Text: v.Raw, Decoded: v.Plain, Fields: v, Class: v.class(), Constant: v.constant}
	if v.decoder.changed {
		e.Decoded = v.payload[0]
	}
	if e.Source.Service == "" && v.fromSecurityProduct() {
		e.Source.Service = "security-product"
	}
	return e
}

func (v *view) fromSecurityProduct() bool {
	if v.Format == logs.JSON && v.first("rule.level", "service.serviceName") != nil { // Wazuh, GuardDuty
		return true
	}
	return v.Format == logs.Suricata || v.Format == logs.CEF || v.Format == logs.LEEF || v.severity() != nil
}

// severity returns how grave a SIEM's alert says it is. An application's log has a
// severity too, but names no alert.
func (v *view) severity() []byte {
	if v.Format != logs.JSON && v.Format != logs.KeyValue && v.Format != logs.CSV {
		return nil
	}
	severity := v.first("severity", "kibana.alert.severity", "alert.severity", "rule.severity", "event.severity", "AlertSeverity", "urgency")
	if severity == nil || v.alertName() == nil {
		return nil
	}
	return severity
}

// alertName knows the fields of Elastic, Splunk, Sentinel, Defender and firewalls.
func (v *view) alertName() []byte {
	return v.first("kibana.alert.rule.name", "alert", "alert.name", "alert_name", "AlertName", "AlertDisplayName", "signature", "threat_name", "attack",
		"search_name", "rule.name", "rule_name", "rule.description", "title")
}

// first returns the first of the named fields that the record has.
func (v *view) first(names ...string) []byte {
	for _, name := range names {
		if value, ok := v.Field(name); ok {
			return value
		}
	}
	return nil
}

// AppendValues implements [sigma.Fields].
func (v *view) AppendValues(dst [][]byte, name string) [][]byte {
	own, ok := strings.CutPrefix(name, "casebook.")
	if !ok {
		return v.Record.AppendValues(dst, name)
	}
	start := len(v.scratch)
	switch own {
	case "payload":
		return append(dst, v.payload...)
	case "activity":
		v.scratch = append(v.scratch, v.activity.Kind...)
	case "actor":
		v.scratch = append(v.scratch, v.activity.Actor...)
	case "target":
		v.scratch = append(v.scratch, v.activity.Target...)
	case "product":
		v.scratch = append(v.scratch, v.Source.Product...)
	case "kind":
		v.scratch = append(v.scratch, [...]string{fixed: "command", request: "request", loose: "text"}[v.shape]...)
	case "agent":
		if v.shape != request {
			return dst
		}
		return v.appendAgent(dst)
	case "format":
		v.scratch = append(v.scratch, v.Format...)
	case "outcome":
		v.scratch = append(v.scratch, v.outcome().String()...)
	case "signin":
		if by, ok := reporterOf(v.Record); ok && by&echo == 0 {
			v.scratch = append(v.scratch, v.Auth.Outcome...)
		}
	case "severity":
		v.scratch = append(v.scratch, v.severity()...)
	case "host":
		v.scratch = append(v.scratch, v.Host...)
	case "user":
		v.scratch = append(v.scratch, v.User...)
	case "ip":
		src, _ := v.addresses()
		v.scratch = src.AppendTo(v.scratch)
	case "destination":
		_, addr := v.addresses()
		v.scratch = addr.AppendTo(v.scratch)
	case "port":
		if v.DstPort != 0 {
			v.scratch = strconv.AppendUint(v.scratch, uint64(v.DstPort), 10)
		}
	}
	if len(v.scratch) == start {
		return dst
	}
	return append(dst, v.scratch[start:])
}

func (v *view) appendAgent(dst [][]byte) [][]byte {
	agent := v.first("cs-user-agent", "user_agent", "http.http_user_agent")
	if agent == nil || v.Format == logs.W3C || bytes.IndexByte(agent, '%') >= 0 {
		return v.decoder.append(dst, agent)
	}
	return append(dst, agent)
}

// detail returns what a person would say that the record is: an alert's name, a
// request or a command.
func (v *view) detail() []byte {
	switch {
	case v.Format == logs.Suricata && v.first("alert.signature") != nil, v.Format == logs.CEF:
		return v.first("alert.signature", "name")
	case v.Format == logs.WebError && v.shape == fixed:
		_, name, _ := bytes.Cut(v.Message, []byte(`[msg "`))
		name, _, _ = bytes.Cut(name, []byte(`"]`))
		return name
	case v.shape == loose && v.Source.Category == "webserver":
		if decoded := v.decoder.append(nil, v.first("cs-uri")); len(decoded) > 0 {
			return decoded[0]
		}
	case v.Format == logs.Text, v.shape == loose && (v.Format == logs.Syslog || v.Format == logs.Journald):
		return v.Message
	case v.shape == loose && v.activity.Event != nil:
		return v.describeActivity()
	case v.shape == loose:
		return v.alertName()
	case len(v.payload) > 0:
		return v.payload[0]
	}
	return v.describeActivity()
}

// describeActivity gives a service's own name for a call, and its target.
func (v *view) describeActivity() []byte {
	a, start := &v.activity, len(v.scratch)
	target := a.Target
	if a.Kind == activity.SignIn && v.Result == "" || bytes.Equal(target, v.User) { // the finding names its host and user anyway
		target = nil
	}
	if v.Result == "" && v.shape != loose || a.Event == nil {
		return target
	}
	if v.scratch = append(v.scratch, a.Event...); target != nil {
		v.scratch = append(append(v.scratch, ' '), target...)
	}
	return v.scratch[start:]
}

// addresses returns the source and destination, from the wording if need be.
func (v *view) addresses() (src, dst netip.Addr) {
	if v.shape == loose && !v.SrcIP.IsValid() && !v.DstIP.IsValid() {
		return endpoints(borrow(v.Raw))
	}
	return v.SrcIP, v.DstIP
}

func (v *view) outcome() outcome {
	switch {
	case v.Auth.Outcome == logs.Success:
		return succeeded
	case v.Auth.Outcome == logs.Failure:
		return refused
	case v.Result == logs.Failure:
		return refused
	case v.Result == logs.Success:
		return succeeded
	case v.Format == logs.WebError && bytes.Contains(v.Message, []byte("ModSecurity: Access denied")):
		return refused
	case v.Format == logs.WebError && v.shape == request:
		return errored
	case v.shape == fixed && v.Format != logs.Firewall:
		return unknown
	case v.Format == logs.Suricata && string(v.first("alert.action")) == "blocked":
		return refused
	}
	if status := v.first("sc-status", "status_code", "http.status"); len(status) == 3 || len(status) > 3 && status[3] == '.' {
		return statusOutcome(status[0])
	}
	switch borrow(v.first("blocked", "conn_state")) {
	case "true", "S0", "REJ", "RSTOS0", "SH":
		return refused
	case "false", "SF", "S1", "S2", "S3", "RSTO", "RSTR":
		return succeeded
	}
	if v.shape == loose {
		return statedOutcome(borrow(v.Raw))
	}
	return unknown
}

// statusOutcome goes by the first digit of an HTTP status.
func statusOutcome(class byte) outcome {
	if class < '2' || class > '5' {
		return unknown
	}
	return [...]outcome{succeeded, redirected, refused, errored}[class-'2']
}

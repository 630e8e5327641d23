package logs

import (
	"bytes"
	"net/url"
	"strings"
)

// readKubernetes reads an event of the API server's audit log.
func readKubernetes(p *parser) bool {
	if p.oneOf("objectRef.resource", "auditID") == nil && (p.get("user.username") == nil || p.oneOf("requestURI", "responseStatus.code") == nil) {
		return false
	}
	result := Pending
	if code := number(p.get("responseStatus.code")); code > 0 {
		result = outcome(code < 400)
	}
	p.kubernetesView(call{time: p.oneOf("requestReceivedTimestamp", "stageTimestamp", "timestamp"), user: p.get("user.username"), from: p.get("sourceIPs"), result: result})
	return true
}

// readGKE gives an event that Google has rewritten its original names. The method is
// such as "io.k8s.core.v1.pods.exec.create".
func (p *parser) readGKE(c call, method []byte) {
	parts := bytes.Split(method, []byte("."))
	for i, part := range parts[:len(parts)-1] {
		if rest := parts[i+1:]; at(part, 0) == 'v' && isDigit(at(part, 1)) && len(rest) >= 2 {
			p.add("objectRef.resource", rest[0])
			if p.add("verb", rest[len(rest)-1]); len(rest) > 2 {
				p.add("objectRef.subresource", rest[1])
			}
			break
		}
	}
	name := p.oneOf("protoPayload.resourceName", "protoPayload.authorizationInfo.resource")
	p.addKnown("objectRef.namespace", between(name, "/namespaces/", "/"))
	_, object, _ := cut(name, "/"+view(p.get("objectRef.resource"))+"/")
	object, _, _ = cut(object, "/")
	p.addKnown("objectRef.name", object)
	p.addKnown("user.username", c.user)
	p.addKnown("userAgent", p.get("protoPayload.requestMetadata.callerSuppliedUserAgent"))
	p.repeatUnder("protoPayload.request.", "requestObject.")
	p.kubernetesView(c)
}

func (p *parser) kubernetesView(c call) {
	c.source = Source{Product: "kubernetes", Category: "application", Service: "audit"}
	p.setCall(c)
	p.alias("apiGroup", p.get("objectRef.apiGroup"))
	// A workload holds its pods' settings further down than a pod does.
	p.repeatUnder("requestObject.spec.jobTemplate.spec.template.spec.", "pod.")
	p.repeatUnder("requestObject.spec.template.spec.", "pod.")
	if string(p.get("objectRef.resource")) == "pods" {
		p.repeatUnder("requestObject.spec.", "pod.")
	}
	p.repeatUnder("pod.initContainers.", "pod.containers.")
	p.repeatUnder("pod.ephemeralContainers.", "pod.containers.")
	p.alias("hostPath", p.get("pod.volumes.hostPath.path"))
	p.alias("capabilities", p.get("pod.containers.securityContext.capabilities.add"))
	if _, query, ok := cut(p.get("requestURI"), "/exec?"); ok {
		arguments, _ := url.ParseQuery(string(query)) // it keeps what it can read
		p.alias("CommandLine", p.join(strings.Join(arguments["command"], " ")))
	} else if command := p.AppendValues(p.AppendValues(nil, "pod.containers.command"), "pod.containers.args"); command != nil {
		p.alias("CommandLine", bytes.Join(command, []byte(" ")))
	}
}

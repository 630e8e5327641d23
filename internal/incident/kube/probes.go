package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// hasty is the patience, in seconds, under which a probe is itself the mistake.
// The defaults wait twice as long.
const hasty = 10

var protocols = map[string]string{"httpGet": "HTTP", "grpc": "gRPC", "tcpSocket": "TCP", "exec": "a command"}

func probeWords(p *state.Probe) string {
	if p == nil {
		return ""
	}
	target := protocols[p.Handler]
	if p.Port != "" {
		target += " on port " + p.Port + p.Path
	}
	return fmt.Sprintf("(%s, delay %ds, timeout %ds, period %ds, %s)", target, p.Delay, p.Timeout, p.Period, text.Count(p.Failures, "failure"))
}

// A check is one of a container's probes, with the kubelet's last complaint.
type check struct {
	podContainer
	// role is liveness, readiness or startup.
	role      string
	probe     *state.Probe
	complaint *state.Event
}

func (p podContainer) check(role string) check {
	p.Container = new(*p.Container)
	authored := p.app.authored(p.pod, p.Container)
	p.Liveness, p.Readiness, p.Startup, p.Index = authored.Liveness, authored.Readiness, authored.Startup, authored.Index
	probe := map[string]*state.Probe{"liveness": p.Liveness, "readiness": p.Readiness, "startup": p.Startup}[role]
	return check{p, role, probe, p.event(saying("Unhealthy", role[1:]+" probe "))}
}

func (c check) message() string {
	if c.complaint == nil {
		return ""
	}
	_, message, _ := strings.Cut(c.complaint.Message, ": ")
	return message
}

// killedByProbe returns nil unless the kubelet is what stops the container.
func (p podContainer) killedByProbe(exit state.Run) *finding {
	for _, role := range []string{"liveness", "startup"} {
		c := p.check(role)
		kill := p.event(saying("Killing", p.Name+" failed "+role+" probe"))
		if kill != nil && p.stale(kill.Last) && p.time(kill.Last).Before(p.time(exit.Started)) {
			kill = nil
		}
		// Events expire, or may be out of reach. A signal and a wrong probe remain.
		signalled := exit.ExitCode == exitKilled || exit.ExitCode == exitTerminated
		if f := c.finding(); kill != nil || signalled && f.Strength == named {
			f.What += ", so the kubelet kills it"
			if kill != nil {
				f.Citations = append(f.Citations, kill.Seen)
			}
			return f
		}
	}
	return nil
}

// notReady explains a container that runs, but gets no traffic.
func (p podContainer) notReady() *finding {
	c := p.check("readiness")
	if startup := p.check("startup"); startup.probe != nil && (c.probe == nil || startup.complaint != nil && c.complaint == nil) {
		c = startup
	}
	f := c.finding()
	f.What += ", so the pod gets no traffic"
	f.since = cmp.Or(p.pod.ReadySince, f.since)
	repeated := c.complaint != nil && c.complaint.Count >= 3
	if p.fresh(cmp.Or(p.Now.Started, p.pod.Created)) && (f.Strength < named || !repeated) {
		f.Strength = lead
	}
	return f
}

// finding names the mistake in the probe, or else quotes its failure.
func (c check) finding() *finding {
	f := c.podContainer.finding(fault.FailingProbe, named, "")
	if c.probe != nil {
		f.Citations = slices.Insert(f.Citations, 0, c.probe.Seen)
	}
	c.see(f, c.complaint)
	if c.probe != nil && (c.wrongPort(f) || c.wrongProtocol(f) || c.wrongPath(f) || c.probeStartsTooEarly(f)) {
		return f
	}
	f.Strength, f.symptom = broken, true
	f.What = strings.Join(strings.Fields(fmt.Sprintf("its %s probe %s fails", c.role, probeWords(c.probe))), " ")
	if message := gist(c.message()); message != "" {
		f.What += " with " + strconv.Quote(message)
	}
	return c.advise(f, "Find out from the container's log why it does not answer its probe.")
}

func (c check) path() string { return containerPath(c.Container) + "/" + c.role + "Probe" }

// answered reports that something took the probe's connection.
func (c check) answered() bool {
	return mentions(c.message(), "statuscode", "malformed", "http response", "tls", "unhealthy", "did not complete", "awaiting headers", "unimplemented", "does not implement")
}

// number returns the port that a probe means, which it may give by name.
func (c check) number(p *state.Probe) string {
	for _, port := range c.Ports {
		if port.Name == p.Port {
			return port.Number
		}
	}
	return p.Port
}

func (c check) wrongPort(f *finding) bool {
	port := c.number(c.probe)
	_, err := strconv.Atoi(port)
	if len(c.Ports) == 0 || port == "" || c.answered() || err != nil && c.pod.Detail < state.Whole || slices.Contains(declaredPorts(&c.pod.Spec), port) {
		return false
	}
	// A port for health checks often goes undeclared: another probe may vouch for it.
	for _, role := range []string{"liveness", "readiness", "startup"} {
		if other := c.check(role); role != c.role && other.probe != nil && c.number(other.probe) == port && (other.complaint == nil || other.answered()) {
			return false
		}
	}
	right := c.Ports[0]
	f.What = fmt.Sprintf("its %s probe checks port %s, but the container listens on %s", c.role, port, right.Number)
	f.Citations = slices.Insert(f.Citations, 1, right.Seen)
	c.amendByPatch(f, replace(c.path()+"/"+c.probe.Handler+"/port", portValue(right.Number)))
	c.advise(f, fmt.Sprintf("Point the %s probe at port %s.", c.role, right.Number))
	return true
}

func (c check) wrongProtocol(f *finding) bool {
	speaks, uses, message := "", protocols[c.probe.Handler], c.message()
	if c.probe.Scheme == "https" {
		uses = "HTTPS"
	}
	for _, other := range []*state.Probe{c.Readiness, c.Liveness, c.Startup} {
		if other != nil && c.number(other) == c.number(c.probe) && other.Handler != c.probe.Handler && other.Handler != "tcpSocket" {
			speaks = protocols[other.Handler]
		}
	}
	switch {
	case c.probe.Handler != "httpGet" && c.probe.Handler != "grpc", mentions(message, "statuscode", "connection refused"):
		return false
	case mentions(message, "http response to https client"):
		speaks = "plain HTTP"
	case mentions(message, `malformed http response "\x00\x00`): // a frame of HTTP/2
		speaks = cmp.Or(speaks, "HTTP/2 or gRPC")
	case mentions(message, "malformed http"):
		speaks = cmp.Or(speaks, "another protocol")
	case speaks == "":
		return false
	}
	f.What = fmt.Sprintf("its %s probe uses %s on port %s, where the container speaks %s", c.role, uses, c.probe.Port, speaks)
	handler := "tcpSocket"
	if speaks == "gRPC" {
		handler = "grpc"
	}
	c.amendByPatch(f, remove(c.path()+"/"+c.probe.Handler), add(c.path()+"/"+handler, map[string]any{"port": portValue(c.number(c.probe))}))
	c.advise(f, fmt.Sprintf("Probe with %s instead of %s.", protocols[handler], uses))
	return true
}

func (c check) wrongPath(f *finding) bool {
	if !mentions(c.message(), "statuscode: 404") {
		return false
	}
	f.What = fmt.Sprintf("its %s probe asks for %s on port %s, which the container answers with 404", c.role, cmp.Or(c.probe.Path, "/"), c.probe.Port)
	c.advise(f, fmt.Sprintf("Point the %s probe at a path that the container serves.", c.role))
	return true
}

func (c check) probeStartsTooEarly(f *finding) bool {
	patience := c.probe.Delay + c.probe.Period*(c.probe.Failures-1)
	if c.role == "readiness" || c.role == "liveness" && c.Startup != nil || patience >= hasty {
		return false
	}
	f.What = fmt.Sprintf("its %s probe gives up after %ds (initialDelaySeconds %d, periodSeconds %d, failureThreshold %d), before the container has started",
		c.role, patience, c.probe.Delay, c.probe.Period, c.probe.Failures)
	c.amendByPatch(f, add(c.path()+"/initialDelaySeconds", 30), add(c.path()+"/periodSeconds", 10), add(c.path()+"/failureThreshold", 3))
	c.advise(f, fmt.Sprintf("Give the container time to start before the %s probe judges it.", c.role))
	return true
}

// declaredPorts lists those that a pod's containers declare or are told to use.
func declaredPorts(spec *state.Spec) []string {
	var ports []string
	for _, c := range spec.Containers {
		for _, p := range c.Ports {
			ports = append(ports, p.Number)
		}
		for _, e := range c.Env {
			if e.Value != "" && (e.Name == "PORT" || strings.HasSuffix(e.Name, "_PORT")) {
				ports = append(ports, e.Value)
			}
		}
	}
	return ports
}

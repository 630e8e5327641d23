package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

func (f *file) describedPod(meta Meta, n *node) {
	p := &Pod{Meta: meta, Spec: f.describedSpec(n), Reason: n.str("Reason"), Message: n.str("Message")}
	p.Created = f.moment(n.str("Start Time"))
	p.Seen = cmp.Or(f.at(cmp.Or(n.get("Message"), n.get("Status"))), meta.Seen)
	p.Node, _, _ = strings.Cut(n.str("Node"), "/")
	p.Phase, _, _ = strings.Cut(n.str("Status"), " ")
	// A description that was cut short has no conditions.
	p.Ready = !slices.ContainsFunc(p.Containers, func(c *Container) bool { return !c.Init && !c.Ready })
	for _, row := range n.list("Conditions") {
		switch strings.Join(strings.Fields(row.text), " ") {
		case "Ready False", "Ready Unknown":
			p.Ready = false
		case "PodScheduled False":
			p.Unplaced = &Condition{Type: "PodScheduled", Status: "False", Seen: f.at(row)}
		}
	}
	f.Pods = append(f.Pods, p)
}

func (f *file) describedSpec(n *node) Spec {
	s := Spec{
		ServiceAccount: n.str("Service Account"), Claims: map[string]string{},
		NodeSelector: parseLabels(n.items("Node-Selectors")...), SelectorSeen: f.at(n.get("Node-Selectors")),
	}
	for _, group := range []string{"Init Containers", "Containers"} {
		for i, c := range n.list(group) {
			s.Containers = append(s.Containers, f.describedContainer(c, i, group == "Init Containers"))
		}
	}
	for _, item := range n.items("Tolerations") {
		item = strings.TrimPrefix(item, "op=Exists")
		s.Tolerated = append(s.Tolerated, item[:strings.IndexAny(item+" ", "=: ")])
	}
	for _, v := range n.list("Volumes") {
		if claim := v.str("ClaimName"); claim != "" {
			s.Claims[v.key] = claim
		}
	}
	return s
}

// describedPort is 8080/TCP, which since kubectl 1.34 its name may follow.
var describedPort = text.Pattern(`(\d+)/(\w+)(?: \((\S+)\))?`)

func (f *file) describedContainer(n *node, index int, init bool) *Container {
	c := &Container{
		Name: n.key, Image: n.str("Image"), Init: init, Index: index, ImageSeen: f.at(n.get("Image")),
		Limits: f.amounts(n.get("Limits")), Requests: f.amounts(n.get("Requests")), Mounts: map[string]string{},
		Liveness: f.describedProbe(n.get("Liveness")), Readiness: f.describedProbe(n.get("Readiness")), Startup: f.describedProbe(n.get("Startup")),
		Now: f.describedRun(n.get("State")), Last: f.describedRun(n.get("Last State")),
		Ready: n.str("Ready") == "True", Restarts: n.num("Restart Count"), RestartsSeen: f.at(n.get("Restart Count")),
	}
	ports := cmp.Or(n.get("Port"), n.get("Ports"))
	for _, m := range describedPort().FindAllStringSubmatch(ports.str(), -1) {
		c.Ports = append(c.Ports, Port{Name: m[3], Number: m[1], Protocol: m[2], Seen: f.at(ports)})
	}
	var env environment
	for _, e := range n.list("Environment") {
		s := setting{name: strings.Clone(e.key), value: e.value, seen: f.at(e)}
		if strings.HasPrefix(s.value, "<set to the key") {
			s.value, s.reference = "", s.value
		}
		if e.key != e.text { // else it continues a value
			env = append(env, s)
		}
	}
	c.configure(env, slices.Concat(n.list("Command"), n.list("Args")), f.at)
	for _, m := range n.list("Mounts") {
		if words := strings.Fields(m.text); len(words) > 2 && words[1] == "from" {
			c.Mounts[words[0]] = words[2]
		}
	}
	return c
}

func (f *file) describedRun(n *node) Run {
	return Run{
		Phase: strings.ToLower(n.str()), Reason: n.str("Reason"), Message: n.str("Message"), ExitCode: n.num("Exit Code"),
		Started: f.moment(n.str("Started")), Finished: f.moment(n.str("Finished")), Seen: f.at(cmp.Or(n.get("Reason"), n)),
		MessageSeen: f.at(n.get("Message")),
	}
}

var (
	probeTarget = text.Pattern(`^(http-get|grpc|tcp-socket) (?:(https?)://)?[^\s/]*:([\w-]+)(\S*)`)
	probeTiming = text.Pattern(`delay=(\d+)s timeout=(\d+)s period=(\d+)s #success=\d+ #failure=(\d+)$`)
	handlers    = map[string]string{"http-get": "httpGet", "grpc": "grpc", "tcp-socket": "tcpSocket"}
)

func (f *file) describedProbe(n *node) *Probe {
	if n == nil {
		return nil
	}
	p := &Probe{Handler: "exec", Timeout: 1, Period: 10, Failures: 3, Seen: f.at(n)}
	if m := probeTarget().FindStringSubmatch(n.value); m != nil {
		p.Handler, p.Scheme, p.Port, p.Path = handlers[m[1]], m[2], m[3], m[4]
	} else {
		p.Seen.Quote = n.key + ": exec" // its arguments often hold a password
	}
	if m := probeTiming().FindStringSubmatch(n.value); m != nil {
		p.Delay, p.Timeout, p.Period, p.Failures = number(m[1]), number(m[2]), number(m[3]), number(m[4])
	}
	return p
}

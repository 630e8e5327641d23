package state

import (
	"cmp"
	"slices"
	"strings"
)

func (f *file) pod(meta Meta, n *node) {
	status := n.get("status")
	p := &Pod{
		Meta: meta, Spec: f.spec(n.get("spec")), Node: n.str("spec", "nodeName"),
		Phase: status.str("phase"), Reason: status.str("reason"), Message: status.str("message"),
	}
	p.Seen = cmp.Or(f.at(cmp.Or(status.get("message"), status.get("phase"))), meta.Seen)
	if n.str("metadata", "deletionTimestamp") != "" {
		p.Phase = "Terminating"
	}
	for _, c := range f.conditions(status) {
		switch {
		case c.Type == "Ready":
			p.Ready, p.ReadySince = c.Status == "True", c.Since
		case c.Type == "PodScheduled" && c.Status == "False":
			p.Unplaced = &c
		}
	}
	for _, s := range slices.Concat(status.list("initContainerStatuses"), status.list("containerStatuses")) {
		for _, c := range p.Containers {
			if c.Name == s.str("name") {
				c.Now, c.Last, c.Ready = f.run(s.get("state")), f.run(s.get("lastState")), s.str("ready") == "true"
				c.Restarts, c.RestartsSeen = s.num("restartCount"), f.at(s.get("restartCount"))
			}
		}
	}
	f.Pods = append(f.Pods, p)
}

func (f *file) run(state *node) Run {
	for _, phase := range []string{"waiting", "running", "terminated"} {
		if n := state.get(phase); len(n.list()) > 0 {
			return Run{
				Phase: phase, Reason: n.str("reason"), Message: n.str("message"), ExitCode: n.num("exitCode"),
				Started: f.moment(n.str("startedAt")), Finished: f.moment(n.str("finishedAt")), Seen: f.at(cmp.Or(n.get("reason"), n)),
				MessageSeen: f.at(n.get("message")),
			}
		}
	}
	return Run{}
}

func (f *file) spec(n *node) Spec {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	s := Spec{
		ServiceAccount: n.str("serviceAccountName"), Claims: map[string]string{},
		NodeSelector: n.labels("nodeSelector"), SelectorSeen: f.at(n.get("nodeSelector")),
		DNS: DNS{
			Policy: n.str("dnsPolicy"), HostNetwork: n.str("hostNetwork") == "true", Nameservers: n.values("dnsConfig", "nameservers"),
			Seen: f.at(cmp.Or(n.get("dnsPolicy"), n.get("hostNetwork"))),
		},
	}
	for _, group := range []string{"initContainers", "containers"} {
		for i, c := range n.list(group) {
			s.Containers = append(s.Containers, f.container(c, i, group == "initContainers"))
		}
	}
	for _, t := range n.list("tolerations") {
		s.Tolerated = append(s.Tolerated, t.str("key"))
	}
	for _, secret := range n.list("imagePullSecrets") {
		s.PullSecrets = append(s.PullSecrets, secret.str("name"))
	}
	for _, v := range n.list("volumes") {
		if claim := v.str("persistentVolumeClaim", "claimName"); claim != "" {
			s.Claims[v.str("name")] = claim
		}
	}
	var nodes, pods []string
	for _, term := range n.list("affinity", "nodeAffinity", required, "nodeSelectorTerms") {
		nodes = append(nodes, requirements(term))
	}
	for _, term := range n.list("affinity", "podAntiAffinity", required) {
		pods = append(pods, requirements(term.get("labelSelector"))+" per "+term.str("topologyKey"))
	}
	s.NodeAffinity, s.AntiAffinity = strings.Join(nodes, " or "), strings.Join(pods, " and ")
	return s
}

// requirements writes a selector as "app=cart,zone In (a,b)".
func requirements(selector *node) string {
	rules := []string{selector.labels("matchLabels").String()}
	for _, e := range slices.Concat(selector.list("matchExpressions"), selector.list("matchFields")) {
		rule := e.str("key") + " " + e.str("operator")
		if values := e.values("values"); len(values) > 0 {
			rule += " (" + strings.Join(values, ",") + ")"
		}
		rules = append(rules, rule)
	}
	return strings.Trim(strings.Join(rules, ","), ",")
}

func (f *file) container(n *node, index int, init bool) *Container {
	c := &Container{
		Name: n.str("name"), Image: n.str("image"), Init: init, Index: index, ImageSeen: f.at(n.get("image")),
		Limits: f.amounts(n.get("resources", "limits")), Requests: f.amounts(n.get("resources", "requests")),
		Liveness: f.probe(n.get("livenessProbe")), Readiness: f.probe(n.get("readinessProbe")), Startup: f.probe(n.get("startupProbe")),
		Mounts: map[string]string{},
	}
	for _, p := range n.list("ports") {
		c.Ports = append(c.Ports, Port{
			Name: p.str("name"), Number: p.str("containerPort"), Protocol: cmp.Or(p.str("protocol"), "TCP"), Seen: f.at(p.get("containerPort")),
		})
	}
	var env environment
	for _, e := range n.list("env") {
		s := setting{name: e.str("name"), value: e.str("value"), seen: f.at(cmp.Or(e.get("value"), e.get("name")))}
		if passwordName().MatchString(s.name) { // so that nobody is sent to the line with the password
			s.seen = f.at(e.get("name"))
		}
		for _, source := range e.list("valueFrom") {
			s.reference = source.str("name") + "/" + source.str("key")
		}
		env = append(env, s)
	}
	c.configure(env, slices.Concat(n.list("command"), n.list("args")), f.at)
	for _, m := range n.list("volumeMounts") {
		c.Mounts[m.str("mountPath")] = m.str("name")
	}
	return c
}

func (f *file) probe(n *node) *Probe {
	for _, handler := range []string{"httpGet", "grpc", "tcpSocket", "exec"} {
		if h := n.get(handler); h != nil {
			h.kids = slices.DeleteFunc(h.kids, func(kid *node) bool { return kid.key == "command" }) // it often holds a password
			return &Probe{
				Handler: handler, Port: h.str("port"), Path: h.str("path"), Scheme: strings.ToLower(h.str("scheme")),
				Delay: n.num("initialDelaySeconds"), Timeout: cmp.Or(n.num("timeoutSeconds"), 1),
				Period: cmp.Or(n.num("periodSeconds"), 10), Failures: cmp.Or(n.num("failureThreshold"), 3),
				Seen: f.at(cmp.Or(h.get("port"), h)),
			}
		}
	}
	return nil
}

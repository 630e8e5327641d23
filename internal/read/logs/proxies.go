package logs

import (
	"bytes"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// proxied fills in a request that a load balancer or proxy logged.
func (p *parser) proxied(client, request, status, size []byte) {
	p.Format, p.Source, p.SrcIP = Access, Source{Category: "webserver"}, address(client)
	start := len(p.scratch)
	p.scratch = p.SrcIP.AppendTo(p.scratch)
	p.add("c-ip", p.since(start))
	p.requestLine(request)
	p.addKnown("sc-status", status)
	p.addKnown("sc-bytes", size)
}

// cells fills into with the words of b, and returns what follows them.
func cells(b []byte, into [][]byte) (rest []byte) {
	for i := range into {
		into[i], b = word(b)
	}
	return b
}

// endpoint drops the port from "192.0.2.1:80" and from "2001:db8::1:80".
func endpoint(b []byte) []byte {
	host, _, _ := cutLast(b, ":")
	return host
}

// readLoadBalancer reads the access log of an AWS application or classic load balancer.
func readLoadBalancer(p *parser, b []byte) bool {
	switch kind, rest := word(b); string(kind) {
	case "http", "https", "h2", "grpcs", "ws", "wss":
		b = rest
	}
	if at(b, 26) != 'Z' {
		return false
	}
	var c [11][]byte // time, balancer, client, target, three durations, two statuses, bytes in and out
	rest := cells(b, c[:])
	if at(rest, 0) != '"' || !address(endpoint(c[2])).IsValid() || !p.timeValue(c[0]) {
		return false
	}
	request, rest := p.quoted(rest)
	agent, _ := p.quoted(rest)
	method, target := word(request)
	if _, url, ok := cut(target, "://"); ok && contains(url, "/") {
		host, _, _ := cut(url, "/")
		p.add("cs-host", endpoint(host))
		request = p.join(view(method), " ", view(url[len(host):]))
	}
	p.proxied(endpoint(c[2]), request, c[7], c[10])
	p.addKnown("cs-user-agent", agent)
	return true
}

// readHAProxy reads HAProxy's HTTP log.
func readHAProxy(p *parser, b []byte) bool {
	var c [7][]byte // client, time, front end, back end, timers, status, bytes
	rest := cells(b, c[:])
	quote := bytes.IndexByte(rest, '"') // captured headers have theirs escaped
	if quote < 0 || at(c[1], 0) != '[' || bytes.Count(c[4], []byte("/")) != 4 || !address(endpoint(c[0])).IsValid() {
		return false
	}
	if s, ok := timestamp.ScanAccess(bytes.Trim(c[1], "[]")); ok {
		p.setTime(p.resolve(s))
	}
	request, _ := p.quoted(rest[quote:])
	p.proxied(endpoint(c[0]), request, c[5], c[6])
	return true
}

// readSquid reads Squid's native log, whose requests go out and not in.
func readSquid(p *parser, b []byte) bool {
	if at(b, 10) != '.' {
		return false
	}
	var c [9][]byte // time, duration, client, result/status, bytes, method, URL, user, route/peer
	cells(b, c[:])
	result, status, _ := cut(c[3], "/")
	if len(status) != 3 || !contains(c[8], "/") || !address(c[2]).IsValid() || !p.timeValue(c[0]) {
		return false
	}
	p.proxied(c[2], p.join(view(c[5]), " ", view(c[6])), status, c[4])
	_, peer, _ := cut(c[8], "/")
	p.Source, p.User, p.DstIP = Source{Category: "proxy"}, known(c[7]), address(peer)
	p.add("action", result)
	p.add("c-uri", c[6])
	if string(c[5]) == "CONNECT" {
		p.add("cs-host", endpoint(c[6]))
	}
	return true
}

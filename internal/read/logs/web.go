package logs

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// readAccess reads the common and combined formats of Apache and nginx, with or
// without a virtual host before and a forwarding header after.
func readAccess(p *parser, b []byte) bool {
	// Servers escape quotes, so the first one opens the request, or is the
	// empty user name "".
	i := bytes.IndexByte(b, '"')
	if i > 0 && hasPrefix(b[i:], `"" [`) {
		i += 2 + bytes.IndexByte(b[i+2:], '"')
	}
	if i < 2 || string(b[i-2:i]) != "] " {
		return false
	}
	open := bytes.LastIndexByte(b[:i], '[')
	if open < 2 {
		return false
	}
	s, ok := timestamp.ScanAccess(b[open+1 : i-2])
	if !ok {
		return false
	}
	request, rest := p.quoted(b[i:])
	status, rest := word(rest)
	size, rest := word(rest)
	if len(status) != 3 || !isDigit(status[0]) {
		return false
	}
	p.Format, p.Source = Access, Source{Category: "webserver"}
	p.setTime(p.resolve(s))
	p.accessClient(b[:open-1])
	p.requestLine(request)
	p.add("sc-status", status)
	p.addKnown("sc-bytes", size)
	referer, rest := p.quoted(rest)
	agent, rest := p.quoted(rest)
	p.addKnown("cs-referer", referer)
	p.addKnown("cs-user-agent", agent)

	p.Cut = p.Cut || len(rest) > shortestLine && contains(rest, `] "`) && contains(rest, " HTTP/") // lines have run together
	p.noteExtra(rest)
	forwarded, _ := p.quoted(rest)
	if _, named, ok := cut(rest, `forwarded_for="`); ok {
		forwarded, _, _ = cut(named, `"`)
	} else if _, named, ok := cut(rest, `xff="`); ok {
		forwarded, _, _ = cut(named, `"`)
	}
	p.addKnown("x-forwarded-for", forwarded)
	p.followProxies(forwarded)
	return true
}

// accessClient reads "[vhost] client ident user". A server that logs the
// forwarding header as its client writes a list, whose last hop is the nearest.
func (p *parser) accessClient(b []byte) {
	client, rest := word(b)
	if second, after := word(rest); len(second) > 1 && !bytes.HasSuffix(client, []byte(",")) &&
		address(bytes.TrimSuffix(second, []byte(","))).IsValid() {
		p.add("cs-host", client)
		b, client, rest = rest, second, after
	}
	hops := 0
	for bytes.HasSuffix(client, []byte(",")) {
		hops = len(b) - len(rest)
		client, rest = word(rest)
	}
	if p.SrcIP = address(client); !p.SrcIP.IsValid() {
		if _, last, ok := cutLast(client, ":"); ok && address(last).IsValid() { // after grep's file name
			client, p.SrcIP = last, address(last)
		}
	}
	p.add("c-ip", client)
	p.followProxies(b[:hops])
	if _, user := word(rest); known(user) != nil && string(user) != `""` {
		p.User = user
		p.add("cs-username", user)
		p.noteExtra(user)
	}
}

// noteExtra keeps a part of a request if it has a character that attacks need, and
// that addresses, ids and timings lack.
func (p *parser) noteExtra(b []byte) {
	if len(b) >= len("${a}") && bytes.ContainsAny(b, "%$'<(`") {
		p.Extra = p.join(view(p.Extra), view(b), ";")
	}
}

// quoted reads a quoted field, and undoes the server's \" and \xHH escapes.
func (p *parser) quoted(b []byte) (value, rest []byte) {
	if at(b, 0) != '"' {
		return nil, b
	}
	end, escaped := stringEnd(b, 1)
	if end < 0 {
		return b[1:], nil
	}
	if value, rest = b[1:end], skipSpace(b[end+1:]); escaped {
		value = p.unescapeBytes(value)
	}
	return value, rest
}

func (p *parser) requestLine(b []byte) {
	method, uri := word(b)
	if len(uri) == 0 { // not HTTP: keep what was sent
		p.addKnown("cs-uri", b)
		return
	}
	if i := bytes.LastIndexByte(uri, ' '); i >= 0 && hasPrefix(uri[i+1:], "HTTP/") {
		p.add("cs-version", uri[i+1:])
		uri = uri[:i]
	}
	p.add("cs-method", method)
	p.addURI(uri)
}

func (p *parser) addURI(uri []byte) {
	stem, query, ok := cut(uri, "?")
	p.add("cs-uri", uri)
	p.add("cs-uri-stem", stem)
	if ok {
		p.add("cs-uri-query", query)
	}
}

// followProxies walks a forwarding header from the right for as long as the hop
// that reported it is trusted. Whatever lies further left, the client wrote.
// If the user has named no proxies, the nearest hop is kept as Forwarded.
func (p *parser) followProxies(header []byte) {
	trusted := func(prefix netip.Prefix) bool { return prefix.Contains(p.SrcIP) }
	for len(header) > 0 {
		header = bytes.TrimRight(header, ", +")
		i := bytes.LastIndexByte(header, ',')
		hop := header[i+1:]
		if contains(hop, "for=") { // RFC 7239
			hop = between(hop, "for=", ";")
		}
		addr := address(bytes.Trim(hop, ` +"`))
		if !addr.IsValid() {
			return
		}
		if !slices.ContainsFunc(p.stream.TrustedProxies, trusted) {
			if len(p.stream.TrustedProxies) == 0 && addr != p.SrcIP {
				p.Forwarded = addr
			}
			return
		}
		p.SrcIP, header = addr, header[:i+1]
	}
}

// readApacheError reads "[Mon Oct 10 23:56:29 2022] [core:error] [client a:1] text".
func readApacheError(p *parser, b []byte) bool {
	if b[0] != '[' || !isLetter(at(b, 1)) {
		return false
	}
	s, rest, ok := timestamp.Scan(b[1:])
	if !ok || !hasPrefix(rest, "] [") {
		return false
	}
	p.Format, p.Source = WebError, Source{Product: "apache", Service: "error"}
	p.setTime(p.resolve(s))
	level, rest, _ := cut(rest[3:], "] ")
	p.add("level", level[bytes.IndexByte(level, ':')+1:])
	if pid, ok := cutPrefix(rest, "[pid "); ok {
		_, n := digits(pid)
		p.PID = number(pid[:n])
		_, rest, _ = cut(pid, "] ")
	}
	if client := between(rest, "[client ", "]"); len(client) > 0 {
		if host, _, _ := cutLast(client, ":"); address(host).IsValid() {
			client = host
		}
		p.SrcIP = address(client)
		p.add("c-ip", client)
	}
	p.Message = rest
	return true
}

// readNginxError reads "2021/12/01 13:53:33 [error] 31#31: text, client: a, ...".
func readNginxError(p *parser, b []byte) bool {
	if at(b, 4) != '/' {
		return false
	}
	s, rest, ok := timestamp.Scan(b)
	if !ok || !hasPrefix(rest, " [") {
		return false
	}
	level, rest, _ := cut(rest[2:], "] ")
	pid, n := digits(rest)
	if at(rest, n) != '#' {
		return false
	}
	p.Format, p.Source, p.PID = WebError, Source{Product: "nginx", Service: "error"}, int(pid)
	p.setTime(p.resolve(s))
	p.add("level", level)
	_, p.Message = word(rest)
	// A path, quoted before it, and a header, quoted after it, can both imitate
	// the client part, so a line with two names nobody.
	if bytes.Count(rest, []byte(", client: ")) == 1 {
		client := between(rest, ", client: ", ",")
		p.SrcIP = address(client)
		p.add("c-ip", client)
	}
	p.requestLine(between(rest, `, request: "`, `"`))
	p.addKnown("cs-host", between(rest, `, host: "`, `"`))
	return true
}

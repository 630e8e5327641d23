package logs

import "bytes"

// connection marks the record as a firewall's, and adds the fields that Sigma
// has for one. verdict is the device's own word.
func (p *parser) connection(src, dst, dstPort, verdict []byte) {
	p.Source = Source{Category: "firewall"}
	p.SrcIP, p.DstIP, p.DstPort = address(src), address(dst), port(dstPort)
	p.alias("src_ip", src)
	p.alias("dst_ip", dst)
	p.alias("dst_port", dstPort)
	p.alias("action", verdict)
	if blocked, ok := isBlocked(verdict); ok && blocked {
		p.add("blocked", p.join("true"))
	} else if ok {
		p.add("blocked", p.join("false"))
	}
}

// alias adds a field unless the record has one of that name.
func (p *parser) alias(name string, value []byte) {
	if _, ok := p.Field(name); !ok {
		p.addKnown(name, value)
	}
}

func isBlocked(verdict []byte) (blocked, ok bool) {
	var buf [64]byte
	folded := fold(buf[:], view(verdict))
	blocked = containsAny(folded, "block", "drop", "deny", "denied", "reject", "reset")
	return blocked, blocked || containsAny(folded, "allow", "accept", "permit", "pass")
}

func containsAny(b []byte, parts ...string) bool {
	for _, part := range parts {
		if contains(b, part) {
			return true
		}
	}
	return false
}

// readNetfilter reads what iptables, nftables and ufw log. Only the rule's own
// prefix says what became of the packet.
func readNetfilter(p *parser, b []byte) bool {
	prefix, rest, ok := cut(b, "IN=")
	if !ok || !contains(rest, " OUT=") || !contains(rest, " SRC=") {
		return false
	}
	p.pairs(b[len(prefix):])
	var action []byte
	if blocked, ok := isBlocked(prefix); blocked {
		action = p.join("block")
	} else if ok {
		action = p.join("allow")
	}
	p.Format = Firewall
	p.addKnown("prefix", bytes.TrimSpace(prefix))
	p.connection(p.get("SRC"), p.get("DST"), p.get("DPT"), action)
	return true
}

// readFilterlog reads the packet filter of pfSense and OPNsense.
func readFilterlog(p *parser, b []byte) {
	var cells [22][]byte
	for i := range cells {
		cells[i], b, _ = cut(b, ",")
	}
	protocol, rest := cells[16], cells[18:]
	if string(cells[8]) == "6" {
		protocol, rest = cells[12], cells[15:]
	}
	if !address(rest[0]).IsValid() {
		return
	}
	if !bytes.EqualFold(protocol, []byte("tcp")) && !bytes.EqualFold(protocol, []byte("udp")) {
		rest[3] = nil
	}
	p.Format = Firewall
	p.add("proto", protocol)
	p.connection(rest[0], rest[1], rest[3], cells[6])
}

// readASA reads the connections and logins of a Cisco ASA or Firepower device.
func readASA(p *parser, b []byte) bool {
	if !hasPrefix(b, "%ASA-") && !hasPrefix(b, "%FTD-") {
		return false
	}
	tag, text, _ := cut(b, ": ")
	_, id, _ := cutLast(tag, "-")
	p.Format, p.Source, p.Program = Firewall, Source{Category: "firewall"}, b[1:4]
	p.add("message_id", id)
	switch number(id) {
	case 113004, 113012, 113039, 605005, 611101, 716001, 716038:
		p.asaLogin(text, Success)
	case 113005, 113015, 605004, 611102, 716039:
		p.asaLogin(text, Failure)
	default:
		p.asaConnection(text)
	}
	return true
}

func (p *parser) asaLogin(b []byte, result Outcome) {
	p.Auth = Auth{Outcome: result, Kind: VPN}
	if before, ip, ok := cutLast(b, "user IP = "); ok {
		ip, _ = word(ip)
		b, p.SrcIP = bytes.TrimRight(before, " :"), address(ip)
	} else if _, ip, ok := cutLast(b, "IP <"); ok {
		p.SrcIP = address(between(ip, "", ">"))
	} else {
		ip, _ := asaEndpoint(firstKnown(between(b, " from ", " "), between(b, "IP address: ", ",")))
		p.SrcIP = address(ip)
	}
	p.User = bytes.TrimSpace(firstKnown(between(b, "user = ", " :"), between(b, "ser <", ">"), between(b, `user "`, `"`), between(b, "Uname: ", ",")))
}

func (p *parser) asaConnection(b []byte) {
	var hosts, ports [2][]byte
	n := 0
	for rest := b; len(rest) > 0 && n < 2; {
		var w []byte
		w, rest = word(rest)
		if hosts[n], ports[n] = asaEndpoint(w); address(hosts[n]).IsValid() {
			n++
		}
	}
	var action []byte
	switch {
	case n < 2:
		return
	case containsAny(b, "Deny ", " denied"):
		action = p.join("block")
	case containsAny(b, "Built ", " permitted "):
		action = p.join("allow")
	default:
		return // a teardown does not say which end began the connection
	}
	src, dst := 0, 1
	if hasPrefix(b, "Built outbound ") { // the far end is named first
		src, dst = 1, 0
	}
	p.connection(hosts[src], hosts[dst], ports[dst], action)
}

// asaEndpoint reads "outside:192.0.2.1/443" and "outside/192.0.2.1(443)".
func asaEndpoint(b []byte) (host, hostPort []byte) {
	host, rest, _ := cut(b, "/")
	if inner, after, _ := cut(rest, "("); address(inner).IsValid() {
		host, rest = inner, after
	} else if _, inner, ok := cut(host, ":"); ok && !address(host).IsValid() {
		host = inner
	}
	_, n := digits(rest)
	return host, rest[:n]
}

// readOpenVPN reads the logins that an OpenVPN server logs after the peer's
// address: "203.0.113.9:1194 [alice] Peer Connection Initiated with ...".
func readOpenVPN(p *parser, b []byte) bool {
	peer, text := word(b)
	name, host, _ := cutLast(peer, "/")
	if host == nil {
		name, host = nil, peer
	}
	addr := address(host)
	if !addr.IsValid() {
		return false
	}
	switch {
	case hasPrefix(text, "[") && contains(text, "] Peer Connection Initiated with "):
		p.Auth, name = Auth{Outcome: Success, Kind: VPN}, between(text, "[", "]")
	case hasPrefix(text, "TLS Auth Error: Auth Username/Password verification failed"), hasPrefix(text, "VERIFY ERROR"):
		p.Auth = Auth{Outcome: Failure, Kind: VPN}
	case p.Program == nil:
		return false
	}
	if p.SrcIP, p.User = addr, name; p.Format == Text {
		p.Format, p.Program = Syslog, p.join("openvpn")
	}
	return true
}

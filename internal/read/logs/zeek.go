package logs

import "unique"

// readZeek reads the fields of a Zeek record. JSON logs often do not name their
// kind, which then follows from a field that only that kind has.
func readZeek(p *parser, first int, path []byte) {
	service := ""
	for i := first; i < len(p.fields) && service == "" && path == nil; i++ {
		service = zeekKind(p.fields[i].name)
	}
	if path != nil {
		service = unique.Make(view(path)).Value() // a Source outlives its record
	}
	p.Source = Source{Product: "zeek", Service: service}
	p.normalise(first)
	p.Host, p.Program = nil, nil // Zeek's host and service describe the traffic
	if result := p.get("auth_success"); service == "ssh" && result != nil {
		p.Auth = Auth{Outcome: outcome(at(result, 0)|0x20 == 't'), Kind: ZeekSSH}
	}
}

func zeekKind(name string) string {
	switch name {
	case "conn_state":
		return "conn"
	case "trans_id", "qtype_name":
		return "dns"
	case "status_code", "request_body_len":
		return "http"
	case "auth_attempts", "auth_success", "kex_alg":
		return "ssh"
	case "established", "resumed":
		return "ssl"
	case "helo", "mailfrom":
		return "smtp"
	case "reply_code":
		return "ftp"
	case "seen_bytes":
		return "files"
	case "named_pipe", "endpoint":
		return "dce_rpc"
	case "request_type":
		return "kerberos"
	case "keyboard_layout", "security_protocol":
		return "rdp"
	case "share_type":
		return "smb_mapping"
	case "times.modified":
		return "smb_files"
	case "certificate.serial":
		return "x509"
	case "note":
		return "notice"
	case "notice":
		return "weird"
	}
	return ""
}

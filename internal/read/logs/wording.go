package logs

import "github.com/casebook/casebook/internal/read/logs/signin"

// readWording looks the message up in the table of sign-in wordings, unless the
// record's own format has said what it is.
func (p *parser) readWording() {
	switch p.Format {
	case Text, Container, Syslog, Journald, JSON, CSV, KeyValue, WebError:
	default:
		return
	}
	text := p.Message
	if n := len(p.tagged); n > len(text) && len(text) > 0 && &p.tagged[n-1] == &text[len(text)-1] {
		text = p.tagged // a server's own log may have what looks like a tag
	}
	switch service := p.Source.Service; {
	case p.Auth.Kind != "" && p.Auth.Kind != OtherLogin, p.Source.Category != "" && !p.hasMessage:
		return
	case service == "sshd", service == "sudo", service == "cron", service == "auth" && string(p.Program) != "login":
		return // these quote what users type
	}
	e, ok := signin.Read(view(text))
	if !ok || p.Format == WebError && (e.Result != signin.Failure || !p.SrcIP.IsValid()) {
		return
	}
	if p.Unclear, p.OutcomeWord = false, nil; p.Format == Text {
		p.Format = Syslog
	}
	if e.Result == signin.Other {
		p.Auth = Auth{Kind: NoAttempt}
		return
	}
	p.Auth, p.Repeat = Auth{Outcome: outcome(e.Result == signin.Success), Kind: ServiceLogin}, p.Repeat*e.Count
	p.User = firstKnown(p.join(e.User), p.User)
	if e.Client.IsValid() && p.Format != WebError {
		p.SrcIP = e.Client
	}
}

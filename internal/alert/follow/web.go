package follow

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// leadIn is how long before an address's first attack its requests are told.
	leadIn = time.Hour
	// exploitWindow is how soon after a request the command that it caused must run.
	exploitWindow = 10 * time.Second
	// largeResponse is how many bytes make a response a download of data.
	largeResponse = 10 << 20
)

// An exploit is the latest request that may have made a web server run a command.
type exploit struct {
	trail   *trail
	request *Event
	paths   map[string]string // the title of the lead that matched each, by address and path
}

// fromOutside records what an accused address did without logging in.
func (t *tracer) fromOutside(e *Event, lead *Lead) {
	since, accused := t.accused.addresses[e.Address]
	if !accused || since.Sub(e.Time) > leadIn {
		return
	}
	by := t.trail(e.Address, e.Time)
	by.claim(e, lead)
	by.indicate(e.Address, e)
	step := Step{Stage: Probing, Type: e.Type, From: e.Address, Host: e.Host}
	if e.Type == Attempt && lead != nil {
		if step.Rule = lead.Title; !e.Failed {
			step.Stage = stageOf(lead, Probing)
		}
		if recorded := by.record(step, e); recorded != nil {
			recorded.Count = lead.Count
		}
		return
	}
	page := key(e.Address, e.Target)
	if lead.Accuses() && !e.Failed && stageOf(lead, Entry) != Probing {
		t.exploit.paths[page] = lead.Title
	}
	switch size, _ := strconv.Atoi(e.Bytes); {
	case e.Failed:
	case size >= largeResponse:
		step.Stage, step.Purpose = Loss, Download
	case t.exploit.paths[page] != "":
		step.Stage, step.Rule = Entry, t.exploit.paths[page]
		t.exploit.trail, t.exploit.request = by, e
	case strings.HasPrefix(e.Detail, "POST ") || strings.HasPrefix(e.Detail, "PUT "):
		step.Purpose = Upload
	}
	by.record(step, e)
}

// tieToRequest follows a service that runs a command as it is sent an attack, if it is
// a web server or the request holds that command.
func (t *tracer) tieToRequest(s *session, e *Event) {
	request := t.exploit.request
	if request == nil || e.Time.Sub(request.Time).Abs() > exploitWindow {
		return
	}
	if command := bareCommand(e.Detail); !isWebServer(e) && (s.auditID != "" || !strings.Contains(request.Detail+"&", "="+command+"&")) {
		return
	}
	by := t.exploit.trail.root().merge(s.trail.root())
	t.occupy(s, by)
	for _, step := range by.Steps {
		if step.Type == Request && (step.Host == "" || step.Host == request.Host) {
			step.Host = e.Host
		}
	}
}

// isWebServer goes by a command's account or parent. 33 and 48 are the ids that Debian
// and Red Hat give a web server's account.
func isWebServer(e *Event) bool {
	accounts := []string{"33", "48", "www-data", "www", "wwwrun", "apache", "httpd", "nginx", "tomcat"}
	parents := []string{"w3wp", "httpd", "apache", "nginx", "php", "tomcat"}
	return slices.Contains(accounts, e.User) || strings.HasPrefix(strings.ToLower(e.User), `iis apppool\`) ||
		slices.ContainsFunc(parents, func(name string) bool { return strings.HasPrefix(program(e.Parent), name) })
}

package server

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"

	"github.com/casebook/casebook/internal/app/server/console"
	"github.com/casebook/casebook/internal/base/secrets"
)

// route is all that is known of one operation. The router, the access check and
// the OpenAPI description are made from it, so they cannot disagree.
type route struct {
	method, path, name, summary string
	role                        role
	// query describes the query's parameters, as pairs of a name and its meaning.
	query [][2]string
	// secret names the variable with which a sender may sign in place of a token.
	secret  string
	uploads bool
	// repeatable says that it takes an Idempotency-Key.
	repeatable bool
	handler
}

// handler is an operation's work, and the types of what it takes and gives.
type handler struct {
	in, out reflect.Type
	// media is the reply's type where that is not JSON.
	media  string
	status int
	serve  func(*call) error
}

func gives[Out any](status int, f func(*call) (Out, error)) handler {
	return handler{out: reflect.TypeFor[Out](), status: status, serve: func(c *call) error {
		out, err := f(c)
		if err != nil {
			return err
		}
		return writeJSON(c.w, status, out)
	}}
}

func takes[In, Out any](status int, f func(*call, In) (Out, error)) handler {
	return gives(status, func(c *call) (out Out, err error) {
		var in In
		if err := decode(c.Body, &in); err != nil {
			return out, err
		}
		return f(c, in)
	}).reading(reflect.TypeFor[In]())
}

// reading describes a body that the handler reads for itself.
func (h handler) reading(in reflect.Type) handler {
	h.in = in
	return h
}

func writes(media string, f func(*call) error) handler {
	return handler{media: media, status: http.StatusOK, serve: f}
}

func (s *server) routes() []route {
	const (
		get, post    = http.MethodGet, http.MethodPost
		ok, accepted = http.StatusOK, http.StatusAccepted
		one          = "/api/v1/sessions/{id}"
	)
	foreign := reflect.TypeFor[map[string]any]() // the sender's own format
	return []route{
		{method: get, path: "/healthz", name: "health", summary: "Say that the server is up", handler: writes("text/plain", health)},
		{method: get, path: "/metrics", name: "metrics", summary: "Metrics for Prometheus, which hold nothing of any case", handler: writes("text/plain", s.metrics.serve)},
		{method: get, path: "/openapi.json", name: "describe", summary: "This description", handler: writes("application/json", s.describe)},

		{method: post, path: "/api/v1/login", name: "signIn", summary: "Exchange a token for a browser's cookie", handler: takes(ok, s.signIn)},
		{method: post, path: "/api/v1/logout", name: "signOut", summary: "Sign out, which ends the cookie", handler: gives(ok, s.signOut)},
		{method: get, path: "/api/v1/me", name: "me", role: reader, summary: "Who is calling", handler: gives(ok, s.me)},
		{method: get, path: "/api/v1/track-record", name: "getTrackRecord", role: reader, summary: "How often the closed cases' verdicts were right", handler: gives(ok, s.trackRecord)},
		{method: get, path: "/api/v1/demos", name: "listDemos", role: reader, summary: "The invented cases", handler: gives(ok, listDemos)},

		{method: get, path: "/api/v1/sessions", name: "listSessions", role: reader, summary: "Search the history, newest first", handler: gives(ok, s.list), query: [][2]string{
			{"q", "An indicator, a service, a hash or words"}, {"kind", "Only this kind"}, {"status", "Only this status"},
			{"label", "Only this verdict"}, {"before", "The next of the page before"}, {"limit", "From 1 to 500; 50 if absent"},
			{"outcome", "Only cases closed with this outcome, or with open those not closed"}, {"approval", "Only actions that are pending, approved, denied or expired"},
		}},
		{method: post, path: "/api/v1/sessions", name: "start", role: analyst, uploads: true, repeatable: true, summary: "Start an investigation", handler: gives(accepted, s.start).reading(reflect.TypeFor[startRequest]())},
		{method: get, path: one, name: "getSession", role: reader, summary: "A session's handoff as it stands", handler: gives(ok, s.show)},
		{method: get, path: one + "/handoff", name: "downloadHandoff", role: reader, summary: "Download the handoff", handler: writes("*/*", s.download), query: [][2]string{
			{"format", "As for casebook handoff --format; json if absent"},
		}},
		{method: get, path: one + "/report", name: "getReport", role: reader, summary: "The handoff as the console sets it", handler: writes("text/html", s.report)},
		{method: get, path: one + "/archive", name: "export", role: reader, summary: "The case, for casebook import", handler: writes("application/octet-stream", s.archive)},
		{method: get, path: one + "/evidence/{evidence}", name: "getEvidence", role: reader, summary: "Cited evidence in its context", handler: gives(ok, s.evidence)},
		{method: get, path: one + "/events", name: "streamEvents", role: reader, summary: "The transcript's events, live until the run ends", handler: writes("text/event-stream", s.events), query: [][2]string{
			{"after", "The seq of the last event seen; the header Last-Event-ID does the same"},
		}},
		{method: post, path: one + "/resume", name: "resume", role: analyst, summary: "Go on with a session", handler: takes(accepted, s.resume)},
		{method: post, path: one + "/evidence", name: "addEvidence", role: analyst, uploads: true, summary: "Give an incident or an alert more evidence", handler: gives(accepted, s.addEvidence).reading(reflect.TypeFor[evidenceRequest]())},
		{method: post, path: one + "/questions", name: "ask", role: analyst, summary: "Ask a question, whose answer will be in the handoff", handler: takes(accepted, s.ask)},
		{method: post, path: one + "/notes", name: "addNote", role: analyst, repeatable: true, summary: "Append a note", handler: takes(ok, s.note)},
		{method: post, path: one + "/close", name: "close", role: analyst, summary: "Record what really happened", handler: takes(ok, s.closeCase)},
		{method: post, path: one + "/approve", name: "approve", role: approver, summary: "Approve the proposed action", handler: takes(ok, s.decide(true))},
		{method: post, path: one + "/deny", name: "deny", role: approver, summary: "Deny the proposed action", handler: takes(ok, s.decide(false))},
		{method: post, path: one + "/renew", name: "renew", role: approver, summary: "Let an expired action be approved again", handler: takes(ok, s.renew)},
		{method: post, path: "/api/v1/deletions", name: "delete", role: approver, summary: "List what deleting cases would remove, or delete them", handler: takes(ok, s.deleteCases)},

		{method: post, path: "/webhooks/alertmanager", name: "alertmanager", role: sender, summary: "Alertmanager's webhook", handler: gives(accepted, s.notified(nil)).reading(foreign)},
		{method: post, path: "/webhooks/grafana", name: "grafana", role: sender, secret: grafanaSecret, summary: "Grafana's webhook", handler: gives(accepted, s.notified(s.signedByGrafana)).reading(foreign)},
		{method: post, path: "/webhooks/pagerduty", name: "pagerduty", role: sender, secret: pagerDutySecret, summary: "PagerDuty's v3 webhook", handler: gives(accepted, s.notified(s.signedByPagerDuty)).reading(foreign)},
		{method: post, path: "/webhooks/json", name: "plainJSON", role: sender, summary: "An incident's payload, or any alert", handler: gives(accepted, s.posted).reading(foreign), query: [][2]string{
			{"kind", "incident if absent, or alert"},
		}},
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, r := range s.routes() {
		mux.HandleFunc(r.method+" "+r.path, func(w http.ResponseWriter, request *http.Request) {
			status := r.status
			if err := s.serve(&call{Request: request, w: w}, r); err != nil {
				// Nobody reads what a sender is told, and most do not send it again. Anonymous callers may not fill the log.
				if status = s.fail(w, err); r.role == sender && (status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge) {
					s.Log.Warn("a webhook was refused", "route", r.path, "status", status, "error", secrets.Without(err.Error(), s.rt.Secrets...))
				}
			}
			s.metrics.answered(r.name, status)
		})
	}
	pages := console.Handler()
	return s.guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := mux.Handler(r); pattern != "" {
			mux.ServeHTTP(w, r)
		} else if r.Method == http.MethodGet && r.URL.Path == "/" && r.URL.Query().Has("token") {
			s.followLink(&call{Request: r, w: w})
		} else if r.Method == http.MethodGet && !strings.HasPrefix(r.URL.Path, "/api/") && !strings.HasPrefix(r.URL.Path, "/webhooks/") {
			pages.ServeHTTP(w, r)
		} else {
			s.fail(w, refuse(http.StatusNotFound, "no operation has that method and path; /openapi.json lists them"))
		}
	}))
}

func (s *server) serve(c *call, r route) (err error) {
	if err := s.admit(c, r); err != nil {
		return err
	}
	if id := c.PathValue("id"); id != "" {
		if c.session, err = s.store.Resolve(id); err != nil {
			return err
		}
	}
	return r.serve(c)
}

func health(c *call) error {
	c.w.Header().Set("Content-Type", "text/plain")
	_, _ = c.w.Write([]byte("ok\n")) // a caller that has gone cannot be told
	return nil
}

// parameter returns a value of the query, or else usual.
func (c *call) parameter(name, usual string) string {
	return cmp.Or(strings.TrimSpace(c.URL.Query().Get(name)), usual)
}

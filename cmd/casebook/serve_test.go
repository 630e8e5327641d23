//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/app/desk"
)

const deployDemo = `{"demo":"deployment-regression"}`

func TestAPIFollowsACaseToItsApproval(t *testing.T) {
	b := newBench(t)
	token := b.token("on-call", "approver")
	s := b.serve("--tokens", b.tokens()).as(token)
	id := s.start(deployDemo)
	h, one := s.ended(id), "/api/v1/sessions/"+id

	rest := s.with("Last-Event-ID", "5").want(200, "GET "+one+"/events", "")
	if b.contains(rest, "id: 6\n", `"type":"session_finished"`, "event: end"); strings.Contains(rest, "id: 5\n") {
		t.Error("a stream that was picked up again repeated an event")
	}
	s.want(409, "POST "+one+"/approve", fmt.Sprintf(`{"digest":"%064d","reason":"r"}`, 0))
	s.want(400, "POST "+one+"/approve", `{"reason":"unread"}`)
	decision := `{"digest":"` + h.Approval.Digest + `","reason":"the canary agrees"}`
	b.contains(s.want(200, "POST "+one+"/approve", decision), `"state":"approved"`, `"by":"on-call"`)
	s.want(409, "POST "+one+"/approve", decision)
	b.contains(s.want(200, "POST "+one+"/notes", `{"text":"rolled back"}`), "rolled back")

	if got := s.want(200, "GET "+one+"/handoff?format=md", ""); got != string(b.run("handoff", id)) {
		t.Error("the download is not the handoff that the command line gives")
	}
	s.want(400, "GET "+one+"/handoff?format=doc", "")
	s.want(404, "GET /api/v1/sessions/ZZZZZZZZ", "")
	b.contains(s.want(200, "GET /metrics", ""), `casebook_run_duration_seconds_count{kind="incident",status="complete"} 1`)
	b.run("verify", id)

	b.check(s.cmd.Process.Signal(syscall.SIGTERM))
	b.check(s.cmd.Wait())
}

func TestRepliesFitTheOpenAPIDescription(t *testing.T) {
	s := newBench(t).serve()
	compiler := jsonschema.NewCompiler()
	s.check(compiler.AddResource("mem://api.json", strings.NewReader(s.want(200, "GET /openapi.json", ""))))
	for _, demo := range []string{demos.Default, "ssh-brute-force", "phishing-mail", "careless-domain"} {
		id := s.start(`{"demo":"` + demo + `"}`)
		if h := s.ended(id); h.Status != "complete" || h.Verdict.Abstained {
			t.Errorf("%s is %s: %s", demo, h.Status, h.Verdict.Summary)
		}
		for _, path := range []string{"/api/v1/me", "/api/v1/demos", "/api/v1/sessions", "/api/v1/sessions/{id}", "/api/v1/sessions/{id}/evidence/{evidence}"} {
			pointer := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path)
			schema, err := compiler.Compile("mem://api.json#/paths/" + pointer + "/get/responses/200/content/application~1json/schema")
			s.check(err)
			var reply any
			s.want(200, "GET "+strings.NewReplacer("{id}", id, "{evidence}", "e1").Replace(path), "", &reply)
			if s.check(schema.Validate(reply)); schema.Validate(map[string]any{}) == nil {
				t.Errorf("the description of %s requires nothing", path)
			}
		}
	}
	first := s.history("limit=3")
	if rest := s.history("before=" + first[2].Session); len(first) != 3 || len(rest) != 1 {
		t.Errorf("four sessions came in pages of %d and %d", len(first), len(rest))
	}
}

func TestEachRoleMayDoOnlyItsOwn(t *testing.T) {
	b := newBench(t)
	tokens := []string{"cb_wrong", b.token("am", "webhook"), b.token("r", "reader"), b.token("a", "analyst"), b.token("p", "approver")}
	s := b.serve("--tokens", b.tokens())
	one := "/api/v1/sessions/" + s.as(tokens[3]).start(deployDemo)
	for request, statuses := range map[string][5]int{
		"GET /healthz":              {200, 200, 200, 200, 200},
		"GET /api/v1/sessions":      {401, 403, 200, 200, 200},
		"GET " + one + "/events":    {401, 403, 200, 200, 200},
		"GET " + one + "/archive":   {401, 403, 200, 200, 200},
		"POST /api/v1/sessions":     {401, 403, 403, 400, 400},
		"POST " + one + "/notes":    {401, 403, 403, 400, 400},
		"POST " + one + "/approve":  {401, 403, 403, 403, 400},
		"POST " + one + "/deny":     {401, 403, 403, 403, 400},
		"POST " + one + "/renew":    {401, 403, 403, 403, 400},
		"POST " + one + "/close":    {401, 403, 403, 400, 400},
		"POST /api/v1/deletions":    {401, 403, 403, 403, 400},
		"POST /webhooks/grafana":    {401, 400, 403, 400, 400},
		"POST /webhooks/pagerduty":  {401, 400, 403, 400, 400},
		"GET /api/v1/sessions/NONE": {401, 403, 404, 404, 404},
	} {
		for i, token := range tokens {
			s.as(token).want(statuses[i], request, "")
		}
	}
	s.as(tokens[3]).want(403, "POST "+one+"/resume", `{"outcome":"retry"}`)
	s.want(401, "POST /api/v1/login", `{"token":"`+tokens[1]+`"}`)
	s.with("Cookie", "casebook=99999999999.00").want(401, "GET /api/v1/me", "")

	jar, err := cookiejar.New(nil)
	b.check(err)
	resp, err := (&http.Client{Jar: jar}).Post(s.url+"/api/v1/login", "application/json", strings.NewReader(`{"token":"`+tokens[2]+`"}`))
	b.check(err)
	b.check(resp.Body.Close())
	b.contains(resp.Header.Get("Set-Cookie"), "HttpOnly", "SameSite=Strict")
	b.contains(s.with("Cookie", jar.Cookies(resp.Request.URL)[0].String()).want(200, "GET /api/v1/me", ""), `"role":"reader"`)
}

func TestAPlainServerAdmitsOnlyItsOperator(t *testing.T) {
	b := newBench(t)
	first := b.serve()
	first.kill()
	s := b.serve()
	if s.operator != first.operator {
		t.Error("the token changed at a restart")
	}
	stranger := s.anonymous()
	for _, request := range []string{"GET /api/v1/sessions", "POST /api/v1/sessions", "POST /webhooks/json"} {
		stranger.want(401, request, deployDemo)
	}

	follow := func(token string) []*http.Cookie {
		browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		resp, err := browser.Get(s.url + "/?token=" + token)
		b.check(err)
		b.check(resp.Body.Close())
		if to := resp.Header.Get("Location"); to != "/" {
			t.Errorf("the link leads on to %q", to)
		}
		return resp.Cookies()
	}
	if given := follow("cb_wrong"); len(given) > 0 {
		t.Errorf("a wrong token got %v", given)
	}
	laptop := stranger.with("Cookie", "casebook="+follow(s.operator)[0].Value)
	phone := stranger.with("Cookie", "casebook="+follow(s.operator)[0].Value)
	b.contains(laptop.want(200, "GET /api/v1/me", ""), `"role":"approver"`)
	laptop.want(200, "POST /api/v1/logout", "")
	laptop.want(401, "GET /api/v1/me", "")
	phone.want(200, "GET /api/v1/me", "")
}

func TestServerGuardsItself(t *testing.T) {
	b := newBench(t)
	allowed := filepath.Join(b.home, "allowed")
	b.check(os.MkdirAll(filepath.Join(allowed, "linked"), 0o700))
	b.check(os.WriteFile(filepath.Join(allowed, "a.log"), []byte("hello\n"), 0o600))
	b.check(os.Symlink(b.incident[1], filepath.Join(allowed, "linked", "b.log")))
	s := b.serve("--allow", allowed)
	s.anonymous().with("Host", "rebound.example").want(421, "GET /api/v1/sessions", "")
	s.with("Origin", "https://other.example").want(403, "POST /api/v1/sessions", deployDemo)
	s.with("Sec-Fetch-Site", "same-site").want(403, "POST /webhooks/json", `{"title":"x"}`)
	s.want(413, "POST /webhooks/json", strings.Repeat(" ", 4<<20+1))
	for order, why := range map[string]string{
		`{"kind":"alert","paths":[` + quoted(b.incident[1]) + `]}`: "not in an allowed folder",
		`{"kind":"file","paths":["../deployment-regression"]}`:     "not in an allowed folder",
		`{"kind":"alert","paths":["linked/b.log"]}`:                "not in an allowed folder",
		`{"kind":"incident","title":"x","paths":["linked"]}`:       "is a link",
		`{"kind":"incident","title":"x","prometheus":"http://p"}`:  "prometheus",
		`{"kind":"file","text":"x"}`:                               "takes no text",
		`{"kind":"osint","domain":"example.com"}`:                  "authority",
		`{"demo":"../x"}`: "/api/v1/demos",
	} {
		b.contains(s.want(400, "POST /api/v1/sessions", order), why)
	}
	s.ended(s.start(`{"kind":"alert","paths":["a.log"]}`))
	if all := s.history(""); len(all) != 1 {
		t.Errorf("refused requests left sessions: %+v", all)
	}
	b.eventually("the rate is limited", func() bool {
		for range 2000 {
			if status, _, _ := s.try("GET /api/v1/me", ""); status == http.StatusTooManyRequests {
				return true
			}
		}
		return false
	})
}

func TestUploadIsCitedInItsContext(t *testing.T) {
	b := newBench(t)
	s := b.serve("CASEBOOK_SIGNING_KEY=planted-key-0123456789")
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	b.check(form.WriteField("request", `{"kind":"alert"}`))
	file, err := form.CreateFormFile("file", `..\..\auth.log`)
	b.check(err)
	fmt.Fprintln(file, "Mar  9 02:14:00 web-1 app[7]: started with planted-key-0123456789")
	for i := range 30 {
		fmt.Fprintf(file, "Mar  9 02:14:%02d web-1 sshd[2101]: Failed password for root from 203.0.113.45 port 41022 ssh2\n", i+1)
	}
	b.check(form.Close())

	s = s.with("Content-Type", form.FormDataContentType())
	s.want(400, "POST /api/v1/sessions", body.String()[:body.Len()-200])
	id := s.start(body.String())
	s.ended(id)
	var c desk.Context
	reply := s.want(200, "GET /api/v1/sessions/"+id+"/evidence/e1", "", &c)
	if c.Evidence.Source != "auth.log:2" || len(c.Lines) != 7 || !c.Lines[1].Cited || c.Call.Tool == "" || strings.Contains(reply, "planted-key") {
		t.Errorf("got %s", reply)
	}
	if kept, _ := filepath.Glob(filepath.Join(b.home, "store", "blobs", "*", "*")); len(kept) != 1 {
		t.Errorf("the store holds %q, want the one whole upload", kept)
	}
}

func TestARepeatedStartOpensOneSession(t *testing.T) {
	b := newBench(t)
	const order = `{"kind":"incident","title":"Slow"}`
	s := b.serve()
	first := s.with("Idempotency-Key", "k").start(order)
	s.kill()
	s = b.serve()
	keyed := s.with("Idempotency-Key", "k")
	if again := keyed.start(order); again != first {
		t.Errorf("after a restart, the repeat of %s opened %s", first, again)
	}
	keyed.start(`{"kind":"incident","title":"Down"}`)
	s.with("Idempotency-Key", "other").start(order)
	s.start(order)
	s.start(order)
	if all := s.history(""); len(all) != 5 {
		t.Errorf("five different requests opened %d sessions", len(all))
	}
}

func TestServerResumesWhatWasInterrupted(t *testing.T) {
	b := newBench(t)
	id := b.crashed()
	got, err := json.Marshal(b.serve().ended(id))
	b.check(err)
	b.contains(string(got), `"status":"complete"`, `"label":"deployment_regression"`)
}

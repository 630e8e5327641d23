package osint_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/lookup/osint"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

const domain = standin.Domain

func start(tb testing.TB, world standin.World) *standin.Server {
	tb.Helper()
	server, err := standin.Start(world)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(server.Close)
	return server
}

func sources(env map[string]string, options fetch.Options) osint.Sources {
	getenv, client := func(name string) string { return env[name] }, fetch.New(options)
	return osint.New(getenv, client, intel.New(getenv, client))
}

func serving(t *testing.T, world standin.World) osint.Sources {
	return sources(start(t, world).Env(), fetch.Options{})
}

// replacing points one service at a handler, and the others at the demo.
func replacing(t *testing.T, variable string, handler http.HandlerFunc) osint.Sources {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	env := start(t, standin.Demo()).Env()
	env[variable] = web.URL
	return sources(env, fetch.Options{})
}

func saying(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func lookup(t *testing.T, source osint.Source, subject string) record.Result {
	t.Helper()
	result, err := source.Lookup(t.Context(), subject)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// facts writes a result a record to a line, with "@" for the demo's domain.
func facts(t *testing.T, result record.Result) string {
	t.Helper()
	var lines []string
	for i, r := range result.Records {
		if r.Value != text.Line(r.Value) || !strings.Contains(r.Value, r.Subject) || !strings.Contains(strings.ToLower(r.Value), strings.ToLower(r.Data)) ||
			r.Source == "" || r.Confidence <= 0 || r.Confidence > 1 {
			t.Errorf("ill-formed: %+v", r)
		}
		if last := result.Records[max(0, i-1)]; i > 0 && cmp.Or(cmp.Compare(last.Kind, r.Kind), cmp.Compare(last.Subject, r.Subject), cmp.Compare(last.Data, r.Data)) >= 0 {
			t.Errorf("%q comes after %q", r.Value, last.Value)
		}
		line := strings.TrimSpace(fmt.Sprint(r.Kind, " ", r.Subject, " ", r.Data))
		if day := r.Time.Format(time.DateOnly); !r.Time.IsZero() && day != r.Data {
			line += " on " + day
		}
		lines = append(lines, line)
	}
	for _, gap := range result.Gaps {
		part, _, _ := strings.Cut(gap, ": ")
		lines = append(lines, "gap "+part)
	}
	if result.Omitted > 0 {
		lines = append(lines, fmt.Sprint("omitted ", result.Omitted))
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), domain, "@")
}

func expect(t *testing.T, result record.Result, want string) {
	t.Helper()
	if got, want := facts(t, result), strings.TrimSpace(strings.ReplaceAll(want, "\t", "")); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func count(result record.Result, kind record.Kind) (n int) {
	for _, r := range result.Records {
		if r.Kind == kind {
			n++
		}
	}
	return n
}

func TestTarget(t *testing.T) {
	for want, spellings := range map[string][]string{
		"example.com":           {"example.com", " EXAMPLE.Com. \r\n", "https://user:pw@Example.com:8443/a?b#c", "example.com/path", "example.com:443", "hxxp://example[.]com", "*.example.com", "ops@example.com", "\ufeff\"example.com\"", "example。com"},
		"xn--bcher-kva.example": {"bücher.example", "BÜCHER.example.", "http://bu\u0308cher.example/", "XN--BCHER-KVA.example"},
		"www.example.co.uk":     {"www.example.co.uk"},
		"demo.github.io":        {"demo.github.io"},
	} {
		for _, typed := range spellings {
			if got, err := osint.Target(typed); got != want {
				t.Errorf("%q: %q, %v; want %q", typed, got, err, want)
			}
		}
	}
	for reason, refused := range map[string][]string{
		"is an address":      {"203.0.113.9", "[2001:db8::1]:443", "http://203.0.113.9/a"},
		"is a public suffix": {"com", ".COM.", "co.uk", "github.io", "https://github.io/", "*.co.uk"},
		"is not a domain":    {"intranet", "a b.com", "a.com,b.com", "203.0.113.0/24", "example.notatld", "-x.com", ".", strings.Repeat("a", 32), strings.Repeat("a.", 200) + "com", "https://u:hunter22@no such/\x1b[2J"},
		"is empty":           {"", " \n"},
	} {
		for _, typed := range refused {
			if got, err := osint.Target(typed); err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "hunter22") || err.Error() != text.Line(err.Error()) {
				t.Errorf("%q: %q, %v; want that it %s", typed, got, err, reason)
			}
		}
	}
}

func TestRegistrationIsOfTheRegisteredDomain(t *testing.T) {
	result := lookup(t, serving(t, standin.Demo()).Registration, "deep.www."+domain)
	if count(result, record.Created) != 1 || result.Records[0].Subject != domain {
		t.Error(facts(t, result))
	}
}

func TestInternetDBTellsNoRecordFromAWrongURL(t *testing.T) {
	for _, handler := range []http.HandlerFunc{saying(404, `{"detail":"Not Found"}`), saying(200, `{"ip":"192.0.2.1","ports":[22]}`)} {
		if result, err := replacing(t, "CASEBOOK_INTERNETDB_URL", handler).InternetDB.Lookup(t.Context(), "203.0.113.54"); fetch.CodeOf(err) != fetch.MalformedReply {
			t.Errorf("%+v, %v", result, err)
		}
	}
}

func TestGitHubIsSkippedWithoutAToken(t *testing.T) {
	server := start(t, standin.Demo())
	env := server.Env()
	delete(env, "GITHUB_TOKEN")
	source := sources(env, fetch.Options{}).GitHub
	if _, err := source.Lookup(t.Context(), domain); err == nil || source.Missing() != "GITHUB_TOKEN is not set" || len(server.Requests()) > 0 {
		t.Errorf("%v, missing %q, asked %v", err, source.Missing(), server.Requests())
	}
}

func TestGitHubWantsTheWholeName(t *testing.T) {
	world := standin.World{Domain: domain}
	for path, fragment := range map[string]string{
		"mail": "ops@" + domain, "sentence": "See LARKSPUR.example.", "url": "https://a." + domain + "/x",
		"longer": domain + ".test", "prefixed": "not-" + domain, "suffixed": domain + "-shop.test", "words": "larkspur_example",
	} {
		world.Files = append(world.Files, standin.File{Repository: "o/r", Path: path, Fragment: fragment})
	}
	expect(t, lookup(t, serving(t, world).GitHub, domain), "code_mention @ o/r/mail\ncode_mention @ o/r/sentence\ncode_mention @ o/r/url")
}

func TestGitHubRefusals(t *testing.T) {
	reset := fmt.Sprint(time.Now().Add(time.Hour).Unix())
	for i, c := range []struct {
		handler http.HandlerFunc
		want    fetch.Code
	}{
		{saying(403, `{}`, "Retry-After", "600"), fetch.RateLimited},
		{saying(403, `{}`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset), fetch.RateLimited},
		{saying(403, `{"message":"a secondary rate limit"}`), fetch.RateLimited},
		{saying(403, `{"message":"not accessible"}`, "X-RateLimit-Remaining", "9"), fetch.BadKey},
		{saying(401, `{}`), fetch.BadKey},
		{saying(422, `{}`), fetch.Refused},
	} {
		if _, err := replacing(t, "CASEBOOK_GITHUB_URL", c.handler).GitHub.Lookup(t.Context(), domain); fetch.CodeOf(err) != c.want {
			t.Errorf("%d: %v, want %s", i, err, c.want)
		}
	}
}

func TestAnUnfinishedSearchIsNotAnEmptyOne(t *testing.T) {
	s := replacing(t, "CASEBOOK_GITHUB_URL", saying(200, `{"total_count":0,"incomplete_results":true,"items":[]}`))
	expect(t, lookup(t, s.GitHub, domain), "gap search")
}

func TestALaterPageFailsAlone(t *testing.T) {
	first := saying(200, `{"total_count":101,"items":[{"path":"p","repository":{"full_name":"o/r"},"text_matches":[{"fragment":"`+domain+`"}]}]}`, "Link", `<x>; rel="next"`)
	s := replacing(t, "CASEBOOK_GITHUB_URL", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "1" {
			first(w, r)
		}
	})
	expect(t, lookup(t, s.GitHub, domain), "code_mention @ o/r/p\ngap search\nomitted 100")
}

func TestWaybackPaths(t *testing.T) {
	world, at := standin.World{Domain: domain}, time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	for _, path := range []string{
		"/.env?token=" + standin.Secret, "/.git/HEAD", "/old/DUMP.sql.gz", "/admin/",
		"/.environment", "/administration", "/blog", "/search?q=/.env", "/catalog", "/.well-known/security.txt",
	} {
		world.Captures = append(world.Captures, standin.Capture{Time: at, URL: "http://" + domain + ":80" + path, Status: 200})
	}
	result := lookup(t, serving(t, world).Wayback, domain)
	expect(t, result, `
		archived_path @ @/.env on 2020-01-02
		archived_path @ @/.git/HEAD on 2020-01-02
		archived_path @ @/admin/ on 2020-01-02
		archived_path @ @/old/DUMP.sql.gz on 2020-01-02`)
	if source := result.Records[0].Source; !strings.HasSuffix(source, "/web/20200102000000/"+domain+"/.env") {
		t.Errorf("the source is %s", source)
	}
}

func TestWaybackSeesThroughACatchAll(t *testing.T) {
	world, at := standin.World{Domain: domain}, time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	for _, c := range [][3]string{
		{"@/", "text/html", "HOME"}, {"@/admin", "text/html", "HOME"},
		{"shop.@/.env", "text/html", "A"}, {"shop.@/jenkins", "text/html", "B"}, {"shop.@/db.sql", "text/plain", "C"},
		{"app.@/admin", "text/html", "D"}, {"app.@/phpmyadmin", "text/html", "D"},
		{"old.@/admin", "text/html", "E"}, {"old.@/admin/", "text/html", "E"}, {"old.@/.git/", "text/html", "F"},
	} {
		address := "http://" + strings.Replace(c[0], "@", domain, 1)
		world.Captures = append(world.Captures, standin.Capture{Time: at, URL: address, Status: 200, Type: c[1], Digest: c[2]})
	}
	var got []string
	for _, r := range lookup(t, serving(t, world).Wayback, domain).Records {
		if r.Kind == record.ArchivedPath {
			got = append(got, strings.Replace(r.Data, domain, "@", 1))
		}
	}
	if want := "old.@/.git/ old.@/admin old.@/admin/ shop.@/db.sql"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestWaybackOfAnExcludedSite(t *testing.T) {
	s := replacing(t, "CASEBOOK_WAYBACK_URL", saying(403, "AccessControlException: Blocked Site Error"))
	if _, err := s.Wayback.Lookup(t.Context(), domain); err == nil || !strings.Contains(err.Error(), "excluded") {
		t.Error(err)
	}
}

func TestWaybackKeepsWhatAnswered(t *testing.T) {
	s := replacing(t, "CASEBOOK_WAYBACK_URL", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("limit") == "1" {
			fmt.Fprint(w, `[["timestamp","original","statuscode"],["never","http://a/","-"],["20190601120000","http://`+domain+`/","-"]]`)
		}
	})
	expect(t, lookup(t, s.Wayback, domain), "first_capture @ 2019-06-01\ngap last capture\ngap hosts\ngap paths")
}

func TestCertificateNames(t *testing.T) {
	at := time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	world := standin.World{Domain: domain, Certificates: []standin.Certificate{
		{Issued: at.AddDate(1, 0, 0), Names: []string{"A." + domain}},
		{Issued: at, Names: []string{"a." + domain, "*." + domain, "*.b." + domain, "ops@c." + domain, "not" + domain, domain + ".test", "\x1b[2J." + domain, "two words." + domain}},
	}}
	expect(t, lookup(t, serving(t, world).Certificates, domain), "subdomain @ a.@ on 2021-01-02\nsubdomain @ b.@ on 2020-01-02")
}

func TestCertSpotterIsTheReserve(t *testing.T) {
	const unexpired = `
		subdomain @ api.@ on 2026-02-17
		subdomain @ db.@ on 2026-01-09
		subdomain @ pr-41.preview.@ on 2026-01-28
		subdomain @ www.@ on 2026-02-17`
	expect(t, lookup(t, replacing(t, "CASEBOOK_CRTSH_URL", saying(200, "[]")).Certificates, domain), unexpired)
	expect(t, lookup(t, replacing(t, "CASEBOOK_CRTSH_URL", saying(429, "")).Certificates, domain), unexpired+"\ngap crtsh")

	server := start(t, standin.Demo())
	lookup(t, sources(server.Env(), fetch.Options{}).Certificates, domain)
	if asked := server.Requests(); len(asked) != 1 {
		t.Errorf("crt.sh answered, yet: %v", asked)
	}
	server.Fail("crtsh", standin.Hangs)
	expect(t, lookup(t, osint.ImpatientCertificates(server.Getenv, fetch.New(fetch.Options{Timeout: time.Second})), domain), unexpired+"\ngap crtsh")
}

func TestCertSpotterPages(t *testing.T) {
	server := start(t, crowded(250))
	server.Fail("crtsh", standin.Malformed)
	if result := lookup(t, sources(server.Env(), fetch.Options{}).Certificates, domain); len(result.Records) != 250 || result.Omitted != 0 {
		t.Errorf("%d records, %d omitted", len(result.Records), result.Omitted)
	}
}

func TestOneLogOnLoopbackTurnsTheOtherOff(t *testing.T) {
	server := start(t, standin.Demo())
	server.Fail("crtsh", standin.Malformed)
	env := server.Env()
	env["CASEBOOK_CERTSPOTTER_URL"] = "not on loopback"
	if result, err := sources(env, fetch.Options{}).Certificates.Lookup(t.Context(), domain); fetch.CodeOf(err) != fetch.MalformedReply {
		t.Errorf("%+v, %v", result, err)
	}
	env = server.Env()
	env["CASEBOOK_CRTSH_URL"] = "not on loopback"
	source := sources(env, fetch.Options{}).Certificates
	if result := lookup(t, source, domain); source.Endpoint() != env["CASEBOOK_CERTSPOTTER_URL"] || len(result.Gaps) > 0 {
		t.Errorf("%s: %v", source.Endpoint(), result.Gaps)
	}
}

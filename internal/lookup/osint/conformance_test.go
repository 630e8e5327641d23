package osint_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/lookup/osint"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

// A conformer is a source, with what it should say of each world.
type conformer struct {
	name             string
	subject, unknown string
	demo, empty      string
	listed           record.Kind // the kind that a crowded world has many of
	limit            int
}

func conformers() []conformer {
	const unknown = "unknown.example"
	return []conformer{
		{"registration", domain, unknown, `
			created @ 2014-05-12
			expires @ 2035-05-12
			name_server @ ns1.dns-host.example
			name_server @ ns2.dns-host.example
			registrar @ Example Registrar
			status @ active
			updated @ 2025-04-30`, "unregistered unknown.example", "", 0},
		{"passive_dns", domain, unknown, `
			past_address @ 198.51.100.10 on 2026-03-01
			past_address @ 203.0.113.77 on 2021-09-02
			subdomain @ vpn.@ on 2020-11-19`, "nothing unknown.example passive_dns", record.Subdomain, 400},
		{"internetdb", "203.0.113.54", "192.0.2.1", `
			cve 203.0.113.54 CVE-2099-0001
			port 203.0.113.54 22
			port 203.0.113.54 5432
			software 203.0.113.54 cpe:/a:postgresql:postgresql:9.6.2
			tag 203.0.113.54 database`, "nothing 192.0.2.1 internetdb", record.Port, 200},
		{"github", domain, unknown, `
			code_mention @ example-contractor/deploy/config/production.env
			code_mention @ example-org/sdk/README.md
			code_secret @ example-contractor/deploy/config/production.env`, "nothing unknown.example github", record.CodeMention, 200},
		{"wayback", domain, unknown, `
			archived_path @ staging-old.@/.env on 2019-06-14
			first_capture @ 2014-08-02
			last_capture @ 2026-02-11
			subdomain @ staging-old.@`, "nothing unknown.example wayback", record.Subdomain, 1000},
		{"certificates", domain, unknown, `
			subdomain @ api.@ on 2026-02-17
			subdomain @ db.@ on 2026-01-09
			subdomain @ pr-41.preview.@ on 2026-01-28
			subdomain @ shop.@ on 2024-07-21
			subdomain @ staging-old.@ on 2019-04-02
			subdomain @ www.@ on 2026-02-17`, "nothing unknown.example certificates", record.Subdomain, 1000},
		{"dns", domain, unknown, demoRecords, "no_name unknown.example", record.TXT, 200},
	}
}

type lookupFunc func(context.Context, string) (record.Result, error)

func (c conformer) in(env map[string]string, address string, options fetch.Options) lookupFunc {
	s := sources(env, options)
	for _, source := range []osint.Source{s.Registration, s.PassiveDNS, s.InternetDB, s.GitHub, s.Wayback, s.Certificates} {
		if source.Name() == c.name {
			return source.Lookup
		}
	}
	resolver := osint.NewResolver(address)
	resolver.Timeout = options.Timeout
	return resolver.Records
}

func (c conformer) at(server *standin.Server, options fetch.Options) lookupFunc {
	return c.in(server.Env(), server.Resolver(), options)
}

func forEachSource(t *testing.T, test func(*testing.T, conformer)) {
	for _, c := range conformers() {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// crowded returns a world with n of everything.
func crowded(n int) standin.World {
	world, host, at := standin.World{Domain: domain}, standin.Host{}, time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	var zone strings.Builder
	for i := range n {
		name := fmt.Sprintf("h%d.%s", i, domain)
		fmt.Fprintf(&zone, "@ TXT \"%d\"\nh%d A 192.0.2.1\n", i, i)
		host.Ports = append(host.Ports, i+1)
		world.Resolutions = append(world.Resolutions, intel.Resolution{Name: name, Type: "CNAME", Value: domain})
		world.Files = append(world.Files, standin.File{Repository: "o/r", Path: name, Fragment: name})
		world.Captures = append(world.Captures, standin.Capture{Time: at, URL: "http://" + name + "/", Status: 200})
		world.Certificates = append(world.Certificates, standin.Certificate{Issued: at, Names: []string{name}})
	}
	world.Zone, world.Hosts = zone.String(), map[string]standin.Host{"203.0.113.54": host}
	return world
}

func TestAnswers(t *testing.T) {
	forEachSource(t, func(t *testing.T, c conformer) {
		cache := t.TempDir()
		ask := c.at(start(t, standin.Demo()), fetch.Options{CacheDir: cache})
		for subject, want := range map[string]string{c.subject: c.demo, c.unknown: c.empty} {
			result, err := ask(t.Context(), subject)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, result, want)
			wantNoSecret(t, fmt.Sprint(result))
		}
		// Bodies are cached in base64, so it is the files themselves that must be absent.
		if files, _ := fs.Glob(os.DirFS(cache), "*"); len(files) > 0 && (c.name == "github" || c.name == "wayback") {
			t.Errorf("replies that may hold secrets are on disk: %v", files)
		}
	})
}

func wantNoSecret(t *testing.T, output string) {
	t.Helper()
	if strings.Contains(output, standin.Key) || strings.Contains(output, standin.Secret) {
		t.Errorf("a secret is in %s", output)
	}
}

func TestPagesAreReadToALimitAndTheRestCounted(t *testing.T) {
	const n = 1100
	forEachSource(t, func(t *testing.T, c conformer) {
		if c.listed == "" {
			t.Skip("one record has no pages")
		}
		result, err := c.at(start(t, crowded(n)), fetch.Options{})(t.Context(), c.subject)
		if got := count(result, c.listed); err != nil || got != c.limit || result.Omitted != n-c.limit || len(result.Gaps) > 0 {
			t.Errorf("%d records, %d omitted, gaps %q, %v; want %d of %d", got, result.Omitted, result.Gaps, err, c.limit, n)
		}
	})
}

func TestFaults(t *testing.T) {
	forEachSource(t, func(t *testing.T, c conformer) {
		server := start(t, standin.Demo())
		for fault, want := range map[standin.Fault]fetch.Code{
			standin.RateLimited: fetch.RateLimited, standin.Unavailable: fetch.ServerError,
			standin.Hangs: fetch.Timeout, standin.Malformed: fetch.MalformedReply,
		} {
			options := fetch.Options{Timeout: 2 * time.Second}
			if fault == standin.Hangs {
				options.Timeout = 100 * time.Millisecond
			} else if fault == standin.RateLimited && c.name == "dns" {
				want = fetch.Refused
			}
			server.Fail(c.name, fault)
			result, err := c.at(server, options)(t.Context(), c.subject)
			if fetch.CodeOf(err) != want || len(result.Records) > 0 {
				t.Errorf("%s: %+v, %v; want %s", fault, result, err, want)
			}
			wantNoSecret(t, fmt.Sprint(result, err))
		}
	})
}

func TestOtherJSONIsNotAnEmptyRecord(t *testing.T) {
	forEachSource(t, func(t *testing.T, c conformer) {
		if c.name == "dns" {
			t.Skip("no JSON")
		}
		env := start(t, standin.Demo()).Env()
		for _, body := range []string{"", "null", "{}", `{"error":"down"}`, `[{"error":"down"}]`, `[["a"],["b"]]`, `{"items":[`} {
			web := httptest.NewServer(saying(200, body))
			for name := range env {
				if strings.HasSuffix(name, "_URL") {
					env[name] = web.URL
				}
			}
			if result, err := c.in(env, "", fetch.Options{})(t.Context(), c.subject); fetch.CodeOf(err) != fetch.MalformedReply {
				t.Errorf("%q: %+v, %v", body, result, err)
			}
			web.Close()
		}
	})
}

func TestCancellation(t *testing.T) {
	forEachSource(t, func(t *testing.T, c conformer) {
		server := start(t, standin.Demo())
		server.Fail(c.name, standin.Hangs)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for len(server.Requests()) == 0 && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			cancel()
		}()
		if _, err := c.at(server, fetch.Options{Timeout: time.Hour})(ctx, c.subject); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestOnlyCanonicalSubjectsAreSent(t *testing.T) {
	forEachSource(t, func(t *testing.T, c conformer) {
		server := start(t, standin.Demo())
		for _, subject := range []string{"", "../x", c.subject + "/..", c.subject + "&q=x", "https://" + c.subject, "com", "2001:db8::1"} {
			if _, err := c.at(server, fetch.Options{})(t.Context(), subject); fetch.CodeOf(err) != fetch.Refused || len(server.Requests()) > 0 {
				t.Fatalf("%q: %v, after %v", subject, err, server.Requests())
			}
		}
	})
}

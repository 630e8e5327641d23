package osint_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps/kit"
	"github.com/casebook/casebook/steps/osint/tools"
	"github.com/casebook/casebook/transcripts"
)

const domain = standin.Domain

// A bench runs the survey with its real tools, and with every source on loopback.
type bench struct {
	testing.TB
	sources  *standin.Server
	env      map[string]string
	target   string
	options  tools.Options
	settings transcripts.Settings
	// timeout replaces that of every service but the DNS.
	timeout time.Duration
}

func newBench(tb testing.TB, world standin.World) *bench {
	server, err := standin.Start(world)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(server.Close)
	return &bench{
		TB: tb, sources: server, env: server.Env(), target: world.Domain,
		options: tools.Options{Authority: "Our own domain", Resolver: server.Resolver()},
	}
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// survey also holds each handoff to what is promised of them all.
func (b *bench) survey() handoff.Handoff {
	b.Helper()
	guidance, err := skills.Load()
	b.check(err)
	shared := &kit.Kit{Env: func(name string) string { return b.env[name] }}
	kit.Shared(shared, func() *fetch.Client { return fetch.New(fetch.Options{Timeout: b.timeout}) })
	rt := runtime.Runtime{Store: sessions.NewStore(b.TempDir()), Skills: guidance, Investigations: []runtime.Investigation{tools.Investigation(shared)}}
	request, err := tools.NewRequest(b.target, b.options)
	b.check(err)
	request.Settings = b.settings
	state, err := rt.Start(b.Context(), request)
	b.check(err)
	h, err := handoff.New(state)
	b.check(err)

	if h.Status != sessions.Complete {
		b.Fatalf("the survey stopped: %+v", h.Stopped.Failure)
	}
	for _, sentence := range h.Briefing {
		if len(sentence.Evidence) == 0 {
			b.Errorf("%q cites nothing", sentence.Text)
		}
	}
	seen := map[string]bool{}
	for _, e := range h.Evidence {
		if seen[e.Fingerprint] || e.Tool == "" || e.Kind == "" || e.Source == "" || e.Confidence == 0 ||
			strings.Contains(e.Value+e.Source, standin.Secret) || strings.Contains(e.Value+e.Source, standin.Key) {
			b.Errorf("this row is a repeat, is incomplete or holds a secret: %+v", e)
		}
		seen[e.Fingerprint] = true
	}
	return h
}

// tidy is a domain with nothing to report. Each pair of edits replaces a part of its zone.
func tidy(edits ...string) standin.World {
	const zone = `
@      SOA ns.dns-host.example. hostmaster 1 7200 900 1209600 300
@      A   198.51.100.10
@      TXT "v=spf1 -all"
_dmarc TXT "v=DMARC1; p=reject"
; more
`
	registration := standin.Demo().Registration
	registration.Status, registration.Expires = []string{"client transfer prohibited"}, time.Now().AddDate(1, 0, 0)
	return standin.World{Domain: domain, Zone: strings.NewReplacer(edits...).Replace(zone), Registration: registration}
}

// certified adds a certificate for some labels below the domain.
func certified(world standin.World, labels ...string) standin.World {
	for _, label := range labels {
		world.Certificates = append(world.Certificates, standin.Certificate{Issued: time.Now(), Names: []string{label + "." + world.Domain}})
	}
	return world
}

// outline gives the verdict and each finding's signal.
func outline(h handoff.Handoff) string {
	said := []string{h.Verdict.Label + ":"}
	for _, f := range h.Findings {
		said = append(said, f.Signal)
	}
	return strings.Join(said, " ")
}

func gaps(h handoff.Handoff, state artifacts.CheckState) string {
	var names []string
	for _, check := range (artifacts.Report{Coverage: h.Coverage}).Checks(state) {
		names = append(names, check.Name)
	}
	return strings.Join(names, ", ")
}

func fact(h handoff.Handoff, name string) string { return artifacts.Report{Facts: h.Facts}.Fact(name) }

func says(h handoff.Handoff, words string) bool {
	return slices.ContainsFunc(h.Briefing, func(c artifacts.Claim) bool { return strings.Contains(c.Text, words) })
}

func (b *bench) wantSaid(h handoff.Handoff, words string) {
	b.Helper()
	if !says(h, words) {
		b.Errorf("the briefing lacks %q: %v", words, h.Briefing)
	}
}

func (b *bench) want(got any, want string) {
	b.Helper()
	if fmt.Sprint(got) != want {
		b.Errorf("got  %v\nwant %s", got, want)
	}
}

package lookup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/inteltest"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/lookup"
	"github.com/casebook/casebook/steps/internal/lookup/tools"
	"github.com/casebook/casebook/steps/kit"
	"github.com/casebook/casebook/transcripts"
)

const address = "203.0.113.9"

// A bench has every service on loopback.
type bench struct {
	*inteltest.Server
	t        *testing.T
	env      map[string]string
	settings transcripts.Settings
	lists    artifacts.Lists
	subject  bool
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	services := inteltest.Start()
	t.Cleanup(services.Close)
	return &bench{Server: services, t: t, env: services.Env()}
}

// ask runs a step that asks a desk about the indicators in a text, and then does more.
func (b *bench) ask(budget int, text string, then ...func(*runtime.Scope, *lookup.Desk)) *lookup.Desk {
	b.t.Helper()
	type nothing struct{}
	desk := lookup.NewDesk(budget).With(b.lists).ForSubject(b.subject)
	step := runtime.NewStep("ask", func(s *runtime.Scope) (nothing, error) {
		desk.Ask(s, subjects(text))
		for _, f := range then {
			f(s, desk)
		}
		return nothing{}, nil
	})
	bindings := tools.Bind(&kit.Kit{Env: func(name string) string { return b.env[name] }})
	rt := runtime.Runtime{
		Store:          sessions.NewStore(b.t.TempDir()),
		Investigations: []runtime.Investigation{{Kind: "desk", Input: nothing{}, Steps: []runtime.Step{step}, Tools: bindings}},
	}
	if _, err := rt.Start(b.t.Context(), runtime.Request{Kind: "desk", Title: text, Input: nothing{}, Settings: b.settings}); err != nil {
		b.t.Fatal(err)
	}
	return desk
}

func subjects(text string) (all []artifacts.Indicator) {
	for _, i := range indicator.Find(text) {
		all = append(all, artifacts.Indicator{Type: string(i.Type), Value: i.Value})
	}
	return all
}

// pin returns the blocklist's path.
func (b *bench) pin(block, allow string) string {
	var paths []string
	for _, content := range []string{block, allow} {
		paths = append(paths, filepath.Join(b.t.TempDir(), "list.txt"))
		b.must(os.WriteFile(paths[len(paths)-1], []byte(content), 0o600))
	}
	var err error
	b.lists, err = tools.PinLists(b.t.Context(), paths[:1], paths[1:])
	b.must(err)
	return paths[0]
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// sentTo lists the values that one service got, repeats included.
func (b *bench) sentTo(service string) string {
	var values []string
	for _, r := range b.Requests() {
		if r.Service == service {
			values = append(values, r.Value)
		}
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

func (b *bench) expect(got, want string) {
	b.t.Helper()
	if got != want {
		b.t.Errorf("got %q, want %q", got, want)
	}
}

func outline(findings []artifacts.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, fmt.Sprint(f.Signal, " ", f.Severity, " ", lookup.Subject(f)))
	}
	return strings.Join(all, "; ")
}

func checks(desk *lookup.Desk, name string) string {
	var all []string
	for _, c := range desk.Coverage() {
		if c.Name == name {
			all = append(all, fmt.Sprint(c.State, ": ", c.Reason))
		}
	}
	return strings.Join(all, "; ")
}

func TestOnlyWhatIsSentUsesTheBudget(t *testing.T) {
	b := newBench(t)
	b.settings.Own = []string{"example.org"}
	b.pin("", "192.0.2.1")
	desk := b.ask(2, "10.0.0.1 192.0.2.1 ann@example.com vpn.example.org 192.0.2.2 192.0.2.3 192.0.2.4")
	b.expect(b.sentTo("virustotal"), "192.0.2.2 192.0.2.3")
	b.expect(checks(desk, "further indicators"), "skipped: past the budget of --lookups: 192.0.2.4")
	b.expect(checks(desk, "allowlisted indicators"), "skipped: on your allowlists, so not looked up: 192.0.2.1")
	b.expect(checks(desk, "private indicators"), "skipped: private addresses and internal names are never looked up: 10.0.0.1")
	b.expect(checks(desk, "your own indicators"), "skipped: listed with --own, so not looked up: vpn.example.org")
}

func TestNoServiceIsAskedUntilItIsTurnedOn(t *testing.T) {
	b := newBench(t)
	for _, key := range intel.KeyVariables() {
		delete(b.env, key)
	}
	const text = address + " staff.example.com"
	desk := b.ask(2, text, func(s *runtime.Scope, desk *lookup.Desk) {
		b.expect(fmt.Sprint(desk.Reaches(s, lookup.Location)), "false")
		if _, err := desk.Pivot(s, subjects(address)[0], lookup.Registration); err == nil {
			t.Error("a model reached a service that is off")
		}
	})
	b.expect(fmt.Sprint(b.Requests()), "[]")
	b.expect(checks(desk, "passive_dns"), "skipped: it is off until you turn it on with --lookup-services")

	b.env["IPAPI_KEY"], b.settings.LookupServices = inteltest.Key, []string{"passive_dns"}
	b.ask(2, text)
	b.expect(b.sentTo("ipapi")+"|"+b.sentTo("passive_dns")+"|"+b.sentTo("rdap"), address+"|staff.example.com|")

	b.subject = true
	b.ask(1, "example.net")
	b.expect(b.sentTo("rdap"), "example.net")
}

func TestALinkLosesItsTokenBeforeItIsSent(t *testing.T) {
	b := newBench(t)
	const page, link = "https://example.com/account", "https://example.com/account?t=Zq7vK2pLm9xW"
	b.Set(page, inteltest.Record{Malicious: 9})
	desk := b.ask(1, link)
	b.expect(b.sentTo("virustotal")+" "+b.sentTo("urlhaus"), page+" "+page)
	b.expect(outline(desk.Findings(time.Now())), "bad_reputation high "+link)
	b.expect(checks(desk, "whole links"), "skipped: the rest may be a token or a person's address, so only this much was looked up: "+page)
}

func TestRegistryIsAskedOnceForTheRegisteredName(t *testing.T) {
	b := newBench(t)
	b.settings.LookupServices = []string{lookup.Registration.Name}
	created := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	b.Set("example.com", inteltest.Record{Registration: &intel.Registration{Created: created}})
	desk := b.ask(2, "a.example.com b.example.com")
	b.expect(b.sentTo("rdap"), "example.com")
	b.expect(outline(desk.Findings(created.AddDate(0, 0, 29))), "young_domain medium example.com")
	b.expect(outline(desk.Findings(created.AddDate(0, 0, 30))), "")
}

func TestServicesMakeOneFindingAtTheGravestRisk(t *testing.T) {
	b := newBench(t)
	b.Set(address, inteltest.Record{AbuseScore: 30, Malicious: 9})
	findings := b.ask(1, address).Findings(time.Now())
	b.expect(outline(findings), "bad_reputation high "+address)
	b.expect(fmt.Sprint(len(findings[0].Evidence)), "2")
}

func TestCoverageTellsEachEndingApart(t *testing.T) {
	b := newBench(t)
	delete(b.env, "ABUSECH_AUTH_KEY")
	b.Set("192.0.2.1", inteltest.Record{AbuseScore: 90})
	b.Fail("virustotal", inteltest.Malformed)
	desk := b.ask(2, "192.0.2.1 192.0.2.2")
	b.expect(checks(desk, "abuseipdb"), "found: it has a bad record (192.0.2.1); clean: nothing bad is recorded (192.0.2.2)")
	b.expect(checks(desk, "threatfox"), "skipped: ABUSECH_AUTH_KEY is not set")
	b.expect(strings.SplitN(checks(desk, "virustotal"), ":", 2)[0], "failed")
	b.expect(fmt.Sprint(desk.Reputation()), "true false")

	delete(b.env, "ABUSEIPDB_API_KEY")
	b.expect(fmt.Sprint(b.ask(1, address).Reputation()), "false true")
}

func TestListedHostSpeaksForItsURL(t *testing.T) {
	b := newBench(t)
	path := b.pin("example.net\n", "good.example.net\n")
	b.expect(outline(b.ask(0, "https://bad.example.net/a good.example.net").Findings(time.Now())), "blocklisted_contact high bad.example.net")

	b.must(os.WriteFile(path, nil, 0o600))
	b.expect(checks(b.ask(0, "bad.example.net"), "threat_intel"), "failed: the lists have changed since the session began")
}

func TestPivot(t *testing.T) {
	b := newBench(t)
	b.pin("", "192.0.2.1")
	b.ask(1, address, func(s *runtime.Scope, desk *lookup.Desk) {
		for text, want := range map[string]string{
			address:       "<nil>",
			"192.0.2.2":   "<nil>",
			"192.0.2.1":   "it is on an allowlist, and is not looked up",
			"example.com": "that tool does not take an indicator of this type",
		} {
			claims, err := desk.Pivot(s, subjects(text)[0], lookup.Reputation()[0])
			b.expect(fmt.Sprint(len(claims) > 0, err), fmt.Sprint(want == "<nil>", " ", want))
		}
	})
	b.expect(b.sentTo("abuseipdb"), "192.0.2.2 "+address)
}

func TestReaches(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		settings   transcripts.Settings
		text, want string
	}{
		{transcripts.Settings{}, address, "true"},
		{transcripts.Settings{}, "10.0.0.1", "true"},
		{transcripts.Settings{Offline: true}, "10.0.0.1", "false"},
		{transcripts.Settings{NoThirdParty: true}, address, "false"},
	} {
		b.settings = c.settings
		b.ask(1, c.text, func(s *runtime.Scope, desk *lookup.Desk) {
			b.expect(fmt.Sprint(desk.Reaches(s, lookup.PassiveDNS)), c.want)
		})
	}
}

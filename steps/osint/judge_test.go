package osint_test

import (
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/internal/lookup/intel"
)

const careless = "high: dangling_cname exposed_service mail_spoofable known_cve code_secret domain_unlocked spf_neutral forgotten_host archived_path providers code_mention"

func TestACarelessDomain(t *testing.T) {
	t.Parallel()
	b := newBench(t, standin.Demo())
	h := b.survey()
	b.want(outline(h), careless)
	b.want(h.FinishReason, "covered_all_tools")
	b.wantSaid(h, "uses Atlassian, Google and SendGrid")
	b.wantSaid(h, "These do not exist today: vpn."+domain+".")
	for _, notItsOwn := range []string{"CVE-2099-0003", "2083", "pr-41", "neighbour", "example-org/internal"} {
		if says(h, notItsOwn) {
			t.Errorf("the briefing has %q", notItsOwn)
		}
	}
}

func TestWhatTheZoneShows(t *testing.T) {
	for _, test := range []struct{ name, old, now, want string }{
		{"nothing amiss", "; more", "", "low:"},
		{"no SPF", "v=spf1 -all", "hello", "low: spf_missing"},
		{"SPF for anyone", "-all", "+ALL", "high: spf_allows_anyone"},
		{"SPF that ends early", "-all", "all -all", "high: spf_allows_anyone"},
		{"SPF with no end", "-all", "mx", "low: spf_neutral"},
		{"SPF that redirects", "-all", "redirect=_spf.mail.example", "low:"},
		{"SPF that includes one for anyone", `-all"`, "include:_a." + domain + ` -all"` + "\n_a TXT \"v=spf1 redirect=_b." + domain + "\"\n_b TXT \"v=spf1 +all\"", "high: spf_allows_anyone"},
		{"SPF that redirects to no view", `-all"`, "redirect=_a." + domain + "\"\n_a TXT \"v=spf1 ?all\"", "low: spf_neutral"},
		{"SPF that redirects in a circle", `-all"`, "redirect=_a." + domain + "\"\n_a TXT \"v=spf1 redirect=_a." + domain + `"`, "low:"},
		{"two SPF records", "; more", `@ TXT "v=spf1 mx -all"`, "low: spf_invalid"},
		{"no DMARC", "v=DMARC1", "v=other", "medium: mail_spoofable"},
		{"DMARC that only watches", "p=reject", "p=none; sp=reject", "medium: mail_spoofable"},
		{"DMARC for some mail", "p=reject", "p=quarantine; pct=20", "low: dmarc_partial"},
		{"DMARC for no mail", "p=reject", "p=quarantine; pct=0", "medium: mail_spoofable"},
		{"two DMARC records", "; more", `_dmarc TXT "v=DMARC1; p=quarantine"`, "medium: mail_spoofable"},
		{"an alias that dangles", "; more", "app CNAME gone.cloud.example.", "high: dangling_cname"},
		{"an alias that nobody else can claim", "; more", "app CNAME gone", "low: broken_alias"},
		{"a private address", "; more", "app A 10.0.0.7", "low: private_address_published"},
		{"an old host", "; more", "test A 203.0.113.7", "low: forgotten_host"},
		{"a wildcard", "; more", "* A 203.0.113.7", "low:"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, certified(tidy(test.old, test.now), "app", "test"))
			b.want(outline(b.survey()), test.want)
			for _, request := range b.sources.Requests() {
				if strings.Contains(request.Query, "10.0.0.7") {
					t.Errorf("a private address was sent: %v", request)
				}
			}
		})
	}
}

func TestWhatTheRegistryShows(t *testing.T) {
	days := func(n int) time.Time { return time.Now().AddDate(0, 0, n) }
	for want, edit := range map[string]func(*intel.Registration){
		"low:":                     func(r *intel.Registration) { r.Created, r.Expires, r.Status = days(-31), days(31), nil },
		"medium: young_domain":     func(r *intel.Registration) { r.Created = days(-29) },
		"medium: domain_expiring":  func(r *intel.Registration) { r.Expires = days(29) },
		"high: domain_expired":     func(r *intel.Registration) { r.Expires = days(-1) },
		"medium: domain_suspended": func(r *intel.Registration) { r.Status = append(r.Status, "server hold") },
		"low: domain_unlocked":     func(r *intel.Registration) { r.Status = []string{"active"} },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			world := tidy()
			edit(world.Registration)
			b := newBench(t, world)
			b.want(outline(b.survey()), want)
		})
	}
}

func TestADanglingWildcardIsAFindingAndNoHost(t *testing.T) {
	t.Parallel()
	b := newBench(t, certified(tidy("; more", "* CNAME gone.cloud.example."), "app"))
	h := b.survey()
	b.want(outline(h), "high: dangling_cname")
	b.wantSaid(h, "*."+domain+" is an alias of gone.cloud.example")
	b.want(h.Indicators, "[{domain "+domain+"} {ip 198.51.100.10}]")
}

func TestASubdomainIsJudgedByWhatItInherits(t *testing.T) {
	t.Parallel()
	b := newBench(t, tidy("p=reject", "p=reject; sp=none", "; more", "app CNAME gone\n@ CAA 0 issue \"ca.example\""))
	b.target = "app." + domain
	h := b.survey()
	b.want(outline(h), "medium: mail_spoofable spf_missing broken_alias")
	b.wantSaid(h, "It inherits the CAA records of "+domain+": issue ca.example.")
	if says(h, "It was registered") {
		t.Errorf("the registration is the parent's: %v", h.Briefing)
	}
}

func TestAPlatformsRegistrationIsNotItsTenants(t *testing.T) {
	t.Parallel()
	world := tidy("@ ", "demo ", "_dmarc", "_dmarc.demo")
	world.Domain, world.Registration.Status, world.Registration.Expires = "github.io", []string{"active"}, time.Now()
	b := newBench(t, world)
	b.target = "demo.github.io"
	h := b.survey()
	b.want(outline(h), "low:")
	b.wantSaid(h, "It has no registration of its own: the registry knows only github.io")
}

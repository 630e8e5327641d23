package osint_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/standin"
)

// compare lists the changes in some states, or in any, once each.
func (b *bench) compare(before, after handoff.Handoff, states ...string) string {
	b.Helper()
	d, err := handoff.Compare(before, after)
	b.check(err)
	var said []string
	for _, c := range d.Changes {
		if len(states) == 0 || slices.Contains(states, c.State) {
			said = append(said, strings.TrimSpace(c.State+" "+c.What+" "+c.Name))
		}
	}
	slices.Sort(said)
	return strings.Join(slices.Compact(said), ", ")
}

func TestADiffShowsWhatAppearedWentAndChanged(t *testing.T) {
	t.Parallel()
	b := newBench(t, certified(tidy("; more", "app CNAME gone.cloud.example."), "app"))
	before := b.survey()
	b.want(b.compare(before, b.survey()), "")
	b.check(b.sources.Set(certified(tidy("p=reject", "p=none"), "app")))
	b.want(b.compare(before, b.survey()), "appeared evidence resolve_hosts no_name, appeared finding mail_spoofable, changed evidence dns_records dmarc, "+
		"changed verdict, went evidence resolve_hosts cname, went evidence resolve_hosts dangling, went finding dangling_cname")
}

func TestNothingGoesOrChangesForWantOfLooking(t *testing.T) {
	blinds := map[string]func(*bench){
		"no token":    func(b *bench) { delete(b.env, "GITHUB_TOKEN") },
		"no hosts":    func(b *bench) { b.options.Hosts = nil },
		"other hosts": func(b *bench) { b.options.Hosts = []string{"api"} },
		"budget of 1": func(b *bench) { b.options.Budget = 1 },
		"budget of 8": func(b *bench) { b.options.Budget = 8 },
		"offline":     func(b *bench) { b.settings.Offline = true },
	}
	for source := range strings.FieldsSeq("dns registration certificates passive_dns wayback github internetdb") {
		blinds[source] = func(b *bench) { b.sources.Fail(source, standin.RateLimited) }
	}
	for name, blind := range blinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world := standin.Demo()
			world.Zone += "uat A 203.0.113.7\n"
			b := newBench(t, world)
			b.options.Hosts = []string{"uat"}
			whole := b.survey()
			blind(b)
			part := b.survey()
			b.want(b.compare(whole, part, "went", "changed", "appeared"), "")
			b.want(b.compare(whole, part, "not_rechecked") != "", "true")
			b.want(b.compare(part, whole, "went", "appeared"), "")
		})
	}
}

func TestAPortGoesThoughTheBudgetCutOtherAddresses(t *testing.T) {
	t.Parallel()
	world := standin.Demo()
	world.Hosts["203.0.113.77"] = standin.Host{Ports: []int{80, 3389}}
	b := newBench(t, world)
	b.options.Budget = 9
	before := b.survey()
	mended := standin.Demo()
	mended.Hosts["203.0.113.77"] = standin.Host{Ports: []int{80}}
	b.check(b.sources.Set(mended))
	b.want(b.compare(before, b.survey()), "went evidence internetdb port, went finding exposed_service")
}

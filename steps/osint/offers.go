package osint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/osint/internal/calls"
)

// offers are the further questions that a model may choose.
func (c *collector) offers() []runtime.Pivot {
	type host struct {
		Host string `json:"host"`
	}
	type address struct {
		Address string `json:"address"`
	}
	follow := func(s *runtime.Scope, source calls.Source, subject string, known []string) ([]artifacts.Claim, error) {
		a, asked := c.answerOf(source, subject)
		switch {
		case !slices.Contains(known, subject):
			return nil, fmt.Errorf("it takes only what the sources have found: %s", cmp.Or(text.Some(known, 10), "nothing"))
		case asked:
		case c.left() <= 0:
			return nil, errBudget
		default:
			a = ask(s, source, calls.Query{Subject: subject, Resolver: c.Resolver})
			a.byModel = true
			c.answers = append(c.answers, a)
		}
		return records(a.Records).claims(), a.err
	}
	return []runtime.Pivot{
		// Any other name might be answered by a wildcard, and so pass for a host.
		runtime.Offer(calls.Records.Name, "Reads all the DNS records of a host that resolves.", func(s *runtime.Scope, h host) ([]artifacts.Claim, error) {
			return follow(s, calls.Records, h.Host, c.records().hosts())
		}),
		runtime.Offer(calls.Wayback.Name, "Reads what the Wayback Machine holds of a host that was found.", func(s *runtime.Scope, h host) ([]artifacts.Claim, error) {
			hosts, _ := c.hosts()
			return follow(s, calls.Wayback, h.Host, hosts)
		}),
		runtime.Offer(calls.InternetDB.Name, "Reads what Shodan has seen at an address that the domain once had.", func(s *runtime.Scope, a address) ([]artifacts.Claim, error) {
			return follow(s, calls.InternetDB, a.Address, c.records().of(record.PastAddress).data())
		}),
	}
}

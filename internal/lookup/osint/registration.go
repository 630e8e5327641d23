package osint

import (
	"context"

	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// borrowed makes a source of one that alert triage uses too.
func borrowed(from intel.Source, read func(intel.Answer, *sheet)) Source {
	return &source{
		name: from.Name(), endpoint: from.Endpoint(), missing: from.Missing(),
		lookup: func(ctx context.Context, domain string, found *sheet) error {
			answer, err := from.Lookup(ctx, indicator.Indicator{Type: indicator.Domain, Value: domain})
			if err == nil {
				found.source = answer.Source
				read(answer, found)
			}
			return err
		},
	}
}

func registration(from intel.Source) Source {
	return borrowed(from, func(answer intel.Answer, found *sheet) {
		domain, r := answer.Asked, answer.Registration
		if !r.Registered {
			found.add(record.Unregistered, domain, "")
			return
		}
		found.addDate(record.Created, domain, r.Created)
		found.addDate(record.Updated, domain, r.Updated)
		found.addDate(record.Expires, domain, r.Expires)
		if r.Registrar != "" {
			found.add(record.Registrar, domain, r.Registrar)
		}
		for _, status := range r.Status {
			found.add(record.Status, domain, status)
		}
		for _, server := range r.NameServers {
			found.add(record.NameServer, domain, server)
		}
	})
}

// Package tools asks the services that package lookup declares.
package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/lookup"
	"github.com/casebook/casebook/steps/kit"
	"github.com/casebook/casebook/transcripts"
)

// maxFacts is how much of one answer is kept as evidence.
const maxFacts = 6

// Bind returns threat_intel and every service's tool.
func Bind(k *kit.Kit) []runtime.Binding {
	sources := Sources(k)
	bindings := []runtime.Binding{lookup.ThreatIntel.Bind(new(shelf).screen)}
	for i, service := range lookup.Reputation() {
		bindings = append(bindings, bind(service, sources.Reputation[i]))
	}
	return append(bindings,
		bind(lookup.Location, sources.Location), bind(lookup.Registration, sources.Registration), bind(lookup.PassiveDNS, sources.PassiveDNS))
}

func bind(service lookup.Service, source intel.Source) runtime.Binding {
	if source.Endpoint() == "" && source.Missing() == "" {
		service.Reach = runtime.Local // a database on this machine
	}
	if service.Reach == runtime.Local || source.HasKey() {
		service.OptIn = nil
	}
	binding := service.Bind(func(ctx context.Context, call *runtime.Call, subject lookup.Query) (lookup.Answer, error) {
		answer, err := source.Lookup(ctx, indicator.Indicator{Type: indicator.Type(subject.Type), Value: subject.Value})
		if code := fetch.CodeOf(err); code != "" {
			err = &transcripts.Failure{Code: string(code), Message: err.Error()}
		}
		if err != nil {
			return lookup.Answer{}, err
		}
		return cite(call, source.Name(), answer), nil
	})
	binding.Endpoint, binding.Missing = source.Endpoint(), source.Missing()
	return binding
}

func cite(call *runtime.Call, source string, answer intel.Answer) lookup.Answer {
	var cited lookup.Answer
	if answer.Risk != intel.None {
		cited.Risk = artifacts.Severity(answer.Risk)
	}
	if answer.Registration != nil {
		cited.Registered = answer.Registration.Created
	}
	facts := answer.Facts
	if len(facts) == 0 {
		facts = []intel.Fact{{Kind: "no_record", Value: fmt.Sprintf("%s has no record of %s", source, answer.Asked), Source: answer.Source}}
	}
	for _, fact := range facts[:min(len(facts), maxFacts)] {
		id := call.Cite(artifacts.Evidence{Kind: fact.Kind, Value: fact.Value, Source: fact.Source})
		cited.Facts = append(cited.Facts, artifacts.Cited(strings.TrimSuffix(fact.Value, ".")+".", id))
	}
	return cited
}

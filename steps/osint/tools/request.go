package tools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	public "github.com/casebook/casebook/internal/lookup/osint"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/batch"
	"github.com/casebook/casebook/steps/osint"
	"github.com/casebook/casebook/transcripts"
)

// DefaultBudget is how many questions a survey asks unless the user says otherwise.
const DefaultBudget = 12

// MaxHosts is the most names that the user can add to a survey.
const MaxHosts = 10_000

// DefaultParallel keeps each source's queue short enough that no call gives up on it.
const DefaultParallel = 2

// Options say under what authority to survey, and how far to go.
type Options struct {
	// Authority says who may survey the domains, and why. It is recorded word for word.
	Authority string
	// Budget is the most questions for each domain, or 0 for DefaultBudget.
	Budget int
	// Resolver is a DNS server's address, or "" for the system's.
	Resolver string
	// Hosts are more names to resolve: whole ones, or bare labels.
	Hosts []string
	// Parallel is the most domains of a list to survey at a time, or 0 for DefaultParallel.
	Parallel int
}

// NewRequest asks for the survey of a domain, given as a name in any case or
// script, or as a URL.
func NewRequest(target string, o Options) (runtime.Request, error) {
	input, err := o.input()
	if err != nil {
		return runtime.Request{}, err
	}
	if input.Domain, err = public.Target(target); err != nil {
		return runtime.Request{}, err
	}
	input.Hosts = spell(o.Hosts, input.Domain)
	return runtime.Request{Kind: osint.Kind, Title: title(input), Input: input}, nil
}

// NewBatchRequest asks for a survey of each target. One that is no domain is a
// failed check, and each is given the hosts that are below it.
func NewBatchRequest(targets []string, o Options) (runtime.Request, error) {
	input, err := o.input()
	switch {
	case err != nil:
		return runtime.Request{}, err
	case len(targets) == 0 || len(targets) > batch.MaxEntries:
		return runtime.Request{}, fmt.Errorf("a list takes from 1 to %d targets, and this has %d", batch.MaxEntries, len(targets))
	}
	all, seen := batch.Input{Kind: osint.Kind, Scale: osint.Scale(), Parallel: cmp.Or(o.Parallel, DefaultParallel)}, map[string]bool{}
	for _, target := range targets {
		if input.Domain, err = public.Target(target); err != nil {
			all.Entries = append(all.Entries, batch.Entry{Name: text.Clip(target, 200), Problem: err.Error()})
			continue
		}
		if seen[input.Domain] {
			continue
		}
		seen[input.Domain] = true
		input.Hosts = slices.DeleteFunc(spell(o.Hosts, input.Domain), func(host string) bool { return !strings.HasSuffix(host, "."+input.Domain) })
		encoded, err := transcripts.Marshal(input)
		if err != nil {
			return runtime.Request{}, err
		}
		all.Entries = append(all.Entries, batch.Entry{Name: input.Domain, Title: title(input), Input: encoded})
	}
	return runtime.Request{Kind: batch.Kind, Title: "Survey of " + text.Count(len(all.Entries), "domain"), Input: all}, nil
}

func (o Options) input() (osint.Input, error) {
	input := osint.Input{Authority: o.Authority, Budget: o.Budget}
	if o.Resolver != "" {
		input.Resolver = public.NewResolver(o.Resolver).Address()
	}
	switch {
	case strings.TrimSpace(o.Authority) == "":
		return input, errors.New("a survey needs a statement of your authority: who allows it, and why")
	case o.Resolver != "" && input.Resolver == "":
		return input, fmt.Errorf("the resolver %q is no host or host:port", o.Resolver)
	case o.Budget < 0:
		return input, errors.New("the budget must be 1 or more")
	case len(o.Hosts) > MaxHosts:
		return input, fmt.Errorf("there are %d hosts, over the limit of %d", len(o.Hosts), MaxHosts)
	case o.Budget == 0:
		input.Budget = DefaultBudget
	}
	return input, nil
}

// spell writes hosts as the sources do. A bare label is taken to be below the
// domain, and what is no name at all is left for the survey to count as unchecked.
func spell(hosts []string, domain string) []string {
	spelled := make([]string, len(hosts))
	for i, host := range hosts {
		whole := host
		if !strings.ContainsAny(host, ".:/") {
			whole += "." + domain
		}
		name, _ := public.Target(whole) // "" if it is none
		spelled[i] = cmp.Or(name, strconv.Quote(text.Clip(secrets.Mask(host), 80)))
	}
	return spelled
}

func title(input osint.Input) string { return "Survey of " + input.Domain }

package osint

import (
	"cmp"
	"errors"
	"slices"

	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/osint/internal/calls"
	"github.com/casebook/casebook/transcripts"
)

// collection is all that the sources said.
type collection struct {
	Records records `json:"records,omitempty"`
	// Learned is what a model's own pivots showed.
	Learned []artifacts.Claim `json:"learned,omitempty"`
	// Unasked counts the sources that the budget kept from some question.
	Unasked int              `json:"unasked,omitempty"`
	Report  artifacts.Report `json:"report"`
}

// answer is the end of one question.
type answer struct {
	tool, subject string
	// hosts counts the names that it asked about.
	hosts   int
	byModel bool
	record.Result
	err error
}

// errBudget ends a question that was not asked.
var errBudget = errors.New("the budget was spent; raise --budget")

// collector asks questions until the budget is spent. It belongs to one goroutine.
type collector struct {
	Input
	own     netscope.Own
	answers []answer
	// reserved is the budget of the questions that are under way elsewhere.
	reserved int
}

func collect(s *runtime.Scope) (collection, error) {
	input, planned := runtime.Input[Input](s), runtime.Artifact[plan](s).Sources
	own, err := netscope.ParseOwn(s.Own())
	if err != nil {
		return collection{}, err
	}

	// Nothing waits for the registry or the code search, so they run beside the
	// chain from names to addresses to services.
	var naming, apart []calls.Source
	c := &collector{Input: input, own: own}
	for _, source := range sources() {
		switch {
		case !slices.Contains(planned, source.Name):
			c.answers = append(c.answers, answer{tool: source.Name, subject: input.Domain, err: errBudget})
		case source.Name == calls.Registration.Name || source.Name == calls.GitHub.Name:
			apart, c.reserved = append(apart, source), c.reserved+1
		default:
			naming = append(naming, source)
		}
	}
	var aside []answer
	runtime.Each(s, []func(*runtime.Scope){
		func(s *runtime.Scope) { aside = survey(s, input, apart) },
		func(s *runtime.Scope) { c.answers = append(c.answers, survey(s, input, naming)...); c.pivot(s) },
	}, func(s *runtime.Scope, branch func(*runtime.Scope)) bool { branch(s); return true })
	c.answers, c.reserved = append(aside, c.answers...), 0
	c.pivot(s) // with what a source that was skipped has left over
	c.noteUnasked()
	place := func(a answer) uint { return uint(slices.Index(planned, a.tool)) } // so that a pivot comes last
	slices.SortStableFunc(c.answers, func(a, b answer) int { return cmp.Compare(place(a), place(b)) })

	model := s.Advisor()
	var learned []artifacts.Claim
	if c.left() > 0 && len(c.records()) > 0 {
		learned = model.Explore(describe(input.Domain, c.records()), c.offers()...)
	}
	report := model.Report()
	return collection{Records: c.records(), Learned: learned, Unasked: c.unasked(), Report: c.report(report.Model).Merge(report)}, nil
}

func survey(s *runtime.Scope, input Input, sources []calls.Source) []answer {
	return runtime.Each(s, sources, func(s *runtime.Scope, source calls.Source) answer {
		return ask(s, source, calls.Query{Subject: input.Domain, Resolver: input.Resolver})
	})
}

func ask(s *runtime.Scope, source calls.Source, q calls.Query) answer {
	if source.To == nil {
		q.Resolver = ""
	}
	result, err := source.Call(s, q)
	return answer{tool: source.Name, subject: q.Subject, hosts: len(q.Hosts), Result: result, err: err}
}

// left is the budget that remains. A question that was never sent costs nothing.
func (c *collector) left() int {
	left := c.Budget - c.reserved
	for _, a := range c.answers {
		if a.check().State != artifacts.Skipped {
			left--
		}
	}
	return left
}

func (c *collector) answerOf(source calls.Source, subject string) (answer, bool) {
	i := slices.IndexFunc(c.answers, func(a answer) bool { return a.tool == source.Name && a.subject == subject })
	if i < 0 {
		return answer{}, false
	}
	return c.answers[i], true
}

// pivot is the fixed policy: resolve every name, then read every public address.
// It goes on from where it last stopped.
func (c *collector) pivot(s *runtime.Scope) {
	if c.unresolved() && c.left() > 0 {
		c.answers = append(c.answers, c.resolve(s))
	}
	for unread := c.unread(); len(unread) > 0 && c.left() > 0; unread = c.unread() {
		c.answers = append(c.answers, runtime.Each(s, unread[:min(len(unread), c.left())], func(s *runtime.Scope, address string) answer {
			return ask(s, calls.InternetDB, calls.Query{Subject: address})
		})...)
	}
}

// resolve does not wait a second time for a resolver that has just said nothing.
func (c *collector) resolve(s *runtime.Scope) answer {
	first, _ := c.answerOf(calls.Records, c.Domain)
	if failure, ok := errors.AsType[*transcripts.Failure](first.err); ok && failure.Code == transcripts.CodeTimeout {
		return answer{tool: calls.Resolve.Name, subject: c.Domain, err: first.err}
	}
	hosts, _ := c.hosts()
	return ask(s, calls.Resolve, calls.Query{Subject: c.Domain, Hosts: hosts, Resolver: c.Resolver})
}

func (c *collector) unresolved() bool {
	hosts, _ := c.hosts()
	_, asked := c.answerOf(calls.Resolve, c.Domain)
	return len(hosts) > 0 && !asked
}

// unread lists the addresses that Shodan has yet to be asked about. Its free service has no IPv6.
func (c *collector) unread() []string {
	return slices.DeleteFunc(c.records().of(record.A).addresses(c.Domain), func(address string) bool {
		_, asked := c.answerOf(calls.InternetDB, address)
		return asked
	})
}

// noteUnasked records the pivots that the budget did not reach.
func (c *collector) noteUnasked() {
	if c.unresolved() {
		c.answers = append(c.answers, answer{tool: calls.Resolve.Name, subject: c.Domain, err: errBudget})
	}
	for _, address := range c.unread() {
		c.answers = append(c.answers, answer{tool: calls.InternetDB.Name, subject: address, err: errBudget})
	}
}

// hosts lists the operator's names and those that were found, once each. It
// withholds those outside the domain, and those that no service may be sent.
func (c *collector) hosts() (hosts, withheld []string) {
	for _, host := range unique(alternate(c.Hosts, c.records().of(record.Subdomain).data())) {
		class, _ := netscope.Classify(host, c.own)
		if within(host, c.Domain) && (class == netscope.Public || class == netscope.Documentation) {
			hosts = append(hosts, host)
		} else {
			withheld = append(withheld, host)
		}
	}
	return hosts, withheld
}

// records returns each record once.
func (c *collector) records() (all records) {
	seen := map[artifacts.EvidenceID]bool{}
	for _, a := range c.answers {
		for _, r := range a.Records {
			if !seen[r.Evidence] {
				seen[r.Evidence], all = true, append(all, r)
			}
		}
	}
	return all
}

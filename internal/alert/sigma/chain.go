package sigma

import (
	"errors"
	"fmt"
	"slices"
)

// A feed carries the matches of one detection rule into a correlation, and from
// there into the correlations that name that one.
type feed struct {
	correlation int   // its place in Engine.correlations
	member      int   // which of its rules this is
	group       []int // the places of its group-by fields in Observation.Values
	measured    []int
	next        []feed
}

var errCycle = errors.New("the correlation names itself, directly or through others")

// resolve finds the members of the correlation r, and theirs.
func (k *linker) resolve(r *Rule) error {
	if err, visited := k.resolved[r]; visited {
		return err
	}
	k.resolved[r] = errCycle // for whoever comes back to r before it is done
	r.correlation = new(*r.correlation)
	err := k.findMembers(r.correlation)
	if k.resolved[r] = err; err == nil {
		k.ordered = append(k.ordered, r)
	}
	return err
}

func (k *linker) findMembers(c *correlation) error {
	for _, name := range c.names {
		member, err := k.find(name)
		switch {
		case err != nil:
			return err
		case slices.Contains(c.members, member):
			return fmt.Errorf("the rule %q is named twice", name)
		case member.correlation == nil:
			c.paths++
		default:
			if err := k.resolve(member); errors.Is(err, errCycle) {
				return err
			} else if err != nil {
				return fmt.Errorf("the correlation %q, which it names, cannot be run", name)
			}
			c.depth, c.paths = max(c.depth, member.correlation.depth+1), c.paths+member.correlation.paths
		}
		c.members = append(c.members, member)
	}
	if c.depth >= maxChain || c.paths > maxPaths {
		return fmt.Errorf("correlations are chained more than %d deep, or reach more than %d rules", maxChain, maxPaths)
	}
	for _, a := range c.aliases {
		if !slices.Contains(c.members, k.byName[a.member]) {
			return fmt.Errorf(`the alias %q is for %q, which is not among its "rules"`, a.name, a.member)
		}
	}
	return nil
}

// A use is a place where a correlation names a rule.
type use struct{ correlation, member int }

// connect gives each detection rule its feeds, and suppresses the rules that only
// serve correlations.
func (k *linker) connect() {
	uses := make(map[*Rule][]use)
	var named []*Rule
	for i, r := range k.ordered {
		for j, member := range r.correlation.members {
			if !member.Correlated {
				member.Correlated, member.Alerts = true, false
				named = append(named, member)
			}
			member.Alerts = member.Alerts || r.correlation.generate
			uses[member] = append(uses[member], use{i, j})
		}
	}
	for _, r := range named {
		if r.isDetection() {
			r.feeds = k.feeds(uses, r, r.observe(k.fields))
		}
	}
}

// observe returns a function that gives a field its place in r's observations.
func (r *Rule) observe(fields *fieldTable) func(name string) int {
	return func(name string) int {
		id := fields.id(name)
		if !slices.Contains(r.observed, id) {
			r.observed = append(r.observed, id)
		}
		return slices.Index(r.observed, id)
	}
}

// feeds follows the uses of r upwards. Place finds a field by the name that r
// knows it under, so that aliases compose along a chain.
func (k *linker) feeds(uses map[*Rule][]use, r *Rule, place func(name string) int) []feed {
	var feeds []feed
	for _, u := range uses[r] {
		user := k.ordered[u.correlation]
		c := user.correlation
		aliased := func(name string) int {
			if i := slices.IndexFunc(c.aliases, func(a alias) bool { return a.name == name && k.byName[a.member] == r }); i >= 0 {
				name = c.aliases[i].field
			}
			return place(name)
		}
		f := feed{correlation: u.correlation, member: u.member, next: k.feeds(uses, user, aliased)}
		for _, name := range c.groupBy {
			f.group = append(f.group, aliased(name))
		}
		for _, name := range c.fields {
			f.measured = append(f.measured, aliased(name))
		}
		feeds = append(feeds, f)
	}
	return feeds
}

package digest

import (
	"cmp"
	"slices"
	"time"
)

// SignInRules are the rules that judge a [Client].
type SignInRules struct {
	Burst Threshold `json:"burst"` // failures, with no pause longer than the timespan
	Slow  Threshold `json:"slow"`  // failures in all
	Spray Threshold `json:"spray"` // accounts in one run
	Login Threshold `json:"login"` // a login within the timespan of the last failure
}

// A Threshold is a correlation rule with its condition.
type Threshold struct {
	Rule    Rule `json:"rule"`
	AtLeast int  `json:"at_least,omitempty"`
	Seconds int  `json:"seconds"`
}

func (t *Threshold) within() time.Duration { return time.Duration(t.Seconds) * time.Second }

const (
	// An address that many people share collects typing mistakes, but it collects
	// logins faster.
	failuresPerLogin = 2
	// Spraying stays under the usual lockout threshold for each account.
	triesPerAccount = 3
)

func (s *SignInRules) sprays(r *Run) bool {
	return len(r.Users) >= s.Spray.AtLeast && r.Failures <= triesPerAccount*len(r.Users)
}

// breach returns how many failures led up to the run's login, and since when, or
// 0 if they were no brute force.
func (s *SignInRules) breach(r *Run) (failures int, since time.Time) {
	switch {
	case r.Login == nil || r.end().Sub(r.Last.Time) > s.Login.within():
	case r.Tail >= s.Burst.AtLeast:
		return r.Tail, r.TailFirst
	case r.Failures >= s.Slow.AtLeast:
		return r.Failures, r.First
	}
	return 0, time.Time{}
}

// Judge returns the groups that a client's sign-ins amount to, gravest first:
// none, for most.
func (s *SignInRules) Judge(c *Client) []Group {
	var groups []Group
	for i := range c.Runs {
		if g, ok := s.loginGroup(c, &c.Runs[i]); ok {
			groups = addLogin(groups, g)
		}
	}
	switch {
	case c.Burst >= s.Burst.AtLeast:
		groups = append(groups, c.failureGroup(s.Burst.Rule))
	case len(groups) > 0, c.Entities.IP != "" && c.Failures >= s.Slow.AtLeast && c.Failures > failuresPerLogin*c.Logins:
		groups = append(groups, c.failureGroup(s.Slow.Rule))
	}
	if c.Spray > 0 {
		groups = append(groups, c.failureGroup(s.Spray.Rule))
	}
	Sort(groups)
	return groups
}

// judges reports whether a group is one that Judge makes.
func (s *SignInRules) judges(g *Group) bool {
	return s != nil && g.Rule.BuiltIn && slices.Contains([]string{s.Burst.Rule.ID, s.Slow.Rule.ID, s.Spray.Rule.ID, s.Login.Rule.ID}, g.Rule.ID)
}

func (s *SignInRules) loginGroup(c *Client, r *Run) (Group, bool) {
	failures, since := s.breach(r)
	if failures == 0 {
		return Group{}, false
	}
	actor := c.Actor
	if e := r.Login.Entities; e.IP != "" && e.User != "" {
		actor += " as " + e.User
	}
	return Group{
		Rule: s.Login.Rule, Actor: actor, Entities: r.Login.Entities, Count: failures, First: since, Last: r.end(),
		Outcomes: Outcomes{Succeeded: 1, Refused: failures},
		Quotes:   []Quote{r.Login.Quote, r.Last}, Success: r.Login.Quote.Source, Users: slices.Clone(r.Users),
	}, true
}

// addLogin keeps one group for each account: that of its longest burst.
func addLogin(groups []Group, g Group) []Group {
	i := slices.IndexFunc(groups, func(other Group) bool { return other.Actor == g.Actor })
	if i < 0 {
		return append(groups, g)
	}
	logins := groups[i].Outcomes.Succeeded + 1
	if g.Count > groups[i].Count {
		groups[i] = g
	}
	groups[i].Outcomes.Succeeded = logins
	return groups
}

func (c *Client) failureGroup(rule Rule) Group {
	first, last := c.Opening.Quote, c.Closing.Quote
	return Group{
		Rule: rule, Actor: c.Actor, Entities: c.Entities, Count: c.Failures, First: cmp.Or(first.Time, last.Time), Last: last.Time,
		Outcomes: Outcomes{Refused: c.Failures}, Quotes: slices.Compact([]Quote{first, last}), Users: slices.Clone(c.Users),
	}
}

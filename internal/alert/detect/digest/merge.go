package digest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// A Story is the digest of several files together.
type Story struct {
	Digest
	Lines Lines `json:"lines"` // of all the streams
}

// Merge joins digests, which may come in any order and are left as they are.
// Sign-ins are judged afresh, so a brute force may span files. Other correlations
// are not: their hits are only added up. The groups of a noisy rule lose a level.
func Merge(digests []Digest) Story {
	digests = slices.Clone(digests)
	slices.SortStableFunc(digests, func(a, b Digest) int {
		return slices.CompareFunc(a.Streams, b.Streams, func(a, b Stream) int {
			return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Lines.Read, b.Lines.Read))
		})
	})
	var s Story
	for _, d := range digests {
		s.Streams = append(s.Streams, d.Streams...)
		s.Omitted = append(s.Omitted, d.Omitted...)
		s.Indicators = append(s.Indicators, d.Indicators...)
		s.Allowlisted = append(s.Allowlisted, d.Allowlisted...)
		s.Gaps = append(s.Gaps, d.Gaps...)
		s.Unjoined += d.Unjoined
		s.SignInRules = cmp.Or(s.SignInRules, d.SignInRules)
	}
	if s.Unjoined > 0 && len(digests) > 1 {
		s.Gaps = append(s.Gaps, fmt.Sprintf("the sign-ins of %d more clients, whom no one file accuses, were not joined across files", s.Unjoined))
	}
	for _, stream := range s.Streams {
		s.Lines.Add(stream.Lines)
	}
	s.Groups = mergeGroups(digests)
	if s.SignInRules != nil {
		s.Clients = mergeClients(digests, s.SignInRules)
	}
	for i := range s.Clients {
		s.Groups = append(s.Groups, s.SignInRules.Judge(&s.Clients[i])...)
	}
	lowerNoisy(s.Groups, s.Lines.Searched())
	Sort(s.Groups)
	s.Omitted = SumOmitted(s.Omitted)
	s.Indicators = rankIndicators(s.Groups, s.Indicators)
	slices.SortStableFunc(s.Allowlisted, func(a, b Listing) int { return cmp.Compare(a.Value, b.Value) })
	s.Allowlisted = slices.Compact(s.Allowlisted)
	return s
}

func mergeGroups(digests []Digest) []Group {
	var groups []Group
	places := make(map[[2]string]int)
	for _, d := range digests {
		for _, g := range d.Groups {
			if d.SignInRules.judges(&g) {
				continue
			}
			key := [2]string{g.Rule.ID, g.Actor}
			if i, ok := places[key]; ok {
				groups[i].join(g)
			} else {
				places[key], groups = len(groups), append(groups, g)
			}
		}
	}
	return groups
}

// SumOmitted returns one count for each signal and level, gravest first.
func SumOmitted(counts []Omitted) []Omitted {
	var sums []Omitted
	for _, o := range slices.SortedFunc(slices.Values(counts), func(a, b Omitted) int {
		return cmp.Or(cmp.Compare(b.Level.Rank(), a.Level.Rank()), cmp.Compare(a.Signal, b.Signal))
	}) {
		if n := len(sums) - 1; n >= 0 && sums[n].Signal == o.Signal && sums[n].Level == o.Level {
			sums[n].Groups, sums[n].Matches = sums[n].Groups+o.Groups, sums[n].Matches+o.Matches
		} else {
			sums = append(sums, o)
		}
	}
	return sums
}

// rankIndicators puts first the addresses of the gravest groups, among them any
// that only the files together accuse, and drops repeats.
func rankIndicators(groups []Group, found []Indicator) []Indicator {
	var all []Indicator
	for _, g := range groups {
		if g.Entities.IP != "" && len(g.Quotes) > 0 {
			all = append(all, Indicator{Type: "ip", Value: g.Entities.IP, Role: Actor, Quote: g.Quotes[0]})
		}
	}
	all = append(all, found...)
	roles := []Role{Actor, Matched, Mentioned}
	slices.SortStableFunc(all, func(a, b Indicator) int { return slices.Index(roles, a.Role) - slices.Index(roles, b.Role) })
	seen := make(map[string]bool)
	return slices.DeleteFunc(all, func(i Indicator) bool {
		repeat := seen[i.Value]
		seen[i.Value] = true
		return repeat
	})
}

func mergeClients(digests []Digest, rules *SignInRules) []Client {
	parts := make(map[string][]Client)
	for _, d := range digests {
		for _, c := range d.Clients {
			c.Runs = slices.Clone(c.Runs)
			parts[c.Actor] = append(parts[c.Actor], c)
		}
	}
	var clients []Client
	for _, actor := range slices.Sorted(maps.Keys(parts)) {
		clients = append(clients, joinClient(firsthand(parts[actor]), rules))
	}
	return clients
}

// slack is how far apart in time two lines about one attempt may be.
const slack = 5 * time.Minute

// firsthand drops a file's account of a client where it repeats a better one.
func firsthand(parts []Client) []Client {
	var kept []Client
	for _, c := range parts {
		if !c.Secondhand || !slices.ContainsFunc(parts, func(own Client) bool {
			return !own.Secondhand && (own.Failures > 0 || c.Failures == 0) &&
				own.First.Sub(c.Last) <= slack && c.First.Sub(own.Last) <= slack
		}) {
			kept = append(kept, c)
		}
	}
	return kept
}

// joinClient joins what each file says of one client.
func joinClient(parts []Client, rules *SignInRules) Client {
	slices.SortStableFunc(parts, func(a, b Client) int { return a.First.Compare(b.First) })
	for i := 1; i < len(parts); i++ {
		dropEchoes(&parts[i-1], &parts[i])
	}
	c := Client{Actor: parts[0].Actor}
	var runs []Run
	for _, p := range parts {
		c.addTotals(&p)
		runs = append(runs, p.Runs...)
	}
	// Ordered by their ends, no run's failures are put before an earlier login.
	slices.SortStableFunc(runs, func(a, b Run) int { return a.end().Compare(b.end()) })
	for _, r := range runs {
		c.addRun(&r, rules, r.Users...)
	}
	return c
}

func (c *Client) addTotals(p *Client) {
	if p.Failures > 0 {
		if c.Failures == 0 {
			c.Entities = p.Entities
		}
		if c.Failures == 0 || p.Opening.Quote.Time.Before(c.Opening.Quote.Time) {
			c.Opening = p.Opening
		}
		if !p.Closing.Quote.Time.Before(c.Closing.Quote.Time) {
			c.Closing = p.Closing
		}
		c.Entities = c.Entities.Shared(p.Entities)
	}
	c.Failures, c.Logins, c.LostRuns = c.Failures+p.Failures, c.Logins+p.Logins, c.LostRuns+p.LostRuns
	c.First, c.Last = earlier(c.First, p.First), later(c.Last, p.Last)
	c.Burst, c.Spray, c.Users = max(c.Burst, p.Burst), max(c.Spray, p.Spray), withUsers(c.Users, p.Users)
}

// dropEchoes takes back a PAM failure at the edge of one file when sshd's own
// line for it is across the edge.
func dropEchoes(before, after *Client) {
	a, b := before.Closing, after.Opening
	if before.Failures == 0 || after.Failures == 0 || a.PID != b.PID || b.Quote.Time.Sub(a.Quote.Time).Abs() > slack {
		return
	}
	switch last := before.unfinished(); {
	case a.Echoes > 0 && b.Echoes == 0 && last != nil:
		before.retract(last, last.Tail, a.Echoes)
		last.Tail -= a.Echoes
		last.Head = min(last.Head, last.Failures)
	case b.Echoes > 0 && a.Echoes == 0 && len(after.Runs) > 0 && after.Runs[0].Head >= b.Echoes:
		first := &after.Runs[0]
		after.retract(first, first.Head, b.Echoes)
		first.Head -= b.Echoes
		first.Tail = min(first.Tail, first.Failures)
	}
}

// retract takes n failures from a burst of the run r.
func (c *Client) retract(r *Run, burst, n int) {
	c.Failures, r.Failures = c.Failures-n, r.Failures-n
	if c.Burst == burst {
		c.Burst -= n
	}
}

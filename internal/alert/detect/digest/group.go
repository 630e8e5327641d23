package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// The signals whose meaning is fixed.
const (
	BruteForce           = "brute_force"
	PasswordSpraying     = "password_spraying"
	LoginAfterBruteForce = "login_after_brute_force"
	BlocklistedContact   = "blocklisted_contact"
)

// A Rule names a detection.
type Rule struct {
	ID      string             `json:"id"`
	Signal  string             `json:"signal"`
	Title   string             `json:"title"`
	Author  string             `json:"author,omitempty"`
	Status  string             `json:"status,omitempty"`
	Level   artifacts.Severity `json:"level"` // before the outcome is weighed
	Attack  []string           `json:"attack,omitempty"`
	BuiltIn bool               `json:"built_in,omitempty"`
}

// A Group is all the matches of one rule by one actor.
type Group struct {
	Rule Rule `json:"rule"`
	// Actor is the address, else the user and host, or for a correlation the
	// values that it groups by. It is empty if the lines name nobody.
	Actor    string    `json:"actor,omitempty"`
	Entities Entities  `json:"entities,omitzero"`
	Activity Activity  `json:"activity,omitzero"` // as far as all the matches share it
	Count    int       `json:"count"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Outcomes Outcomes  `json:"outcomes,omitzero"`
	// Quotes are the first match, the first that succeeded and the last. For
	// LoginAfterBruteForce they are the login, then the failure before it.
	Quotes []Quote `json:"quotes,omitempty"`
	// Success is the Source of the quote that succeeded.
	Success string `json:"success,omitempty"`
	// Detail is the request, command or alert of that quote, or else of the first.
	Detail string `json:"detail,omitempty"`
	// Lowered says why Rule.Level is below the rule's own, if it is.
	Lowered string `json:"lowered,omitempty"`
	// Users holds some of the accounts that were tried, for the sign-in signals.
	Users []string `json:"users,omitempty"`
	// Blocklisted and Direction are set for BlocklistedContact.
	Blocklisted *Listing  `json:"blocklisted,omitempty"`
	Direction   Direction `json:"direction,omitempty"`
}

// Entities are those that all the matches of a group share.
type Entities struct {
	IP          string `json:"ip,omitempty"`
	User        string `json:"user,omitempty"`
	Host        string `json:"host,omitempty"`
	Destination string `json:"destination,omitempty"`
	// Forwarded is the first client that IP said it acted for. If there is one, IP may be a proxy.
	Forwarded string `json:"forwarded,omitempty"`
}

// Shared returns the entities on which e and other agree.
func (e Entities) Shared(other Entities) Entities {
	return Entities{same(e.IP, other.IP), same(e.User, other.User), same(e.Host, other.Host), same(e.Destination, other.Destination), cmp.Or(e.Forwarded, other.Forwarded)}
}

// An Activity is what a line says was done, in the words of package activity.
type Activity struct {
	Kind   string `json:"kind,omitempty"`   // such as "account_created"
	Actor  string `json:"actor,omitempty"`  // the account that did it
	Target string `json:"target,omitempty"` // the account, resource or program that it was done to
}

// Shared returns the parts on which a and other agree.
func (a Activity) Shared(other Activity) Activity {
	return Activity{same(a.Kind, other.Kind), same(a.Actor, other.Actor), same(a.Target, other.Target)}
}

func same(a, b string) string {
	if a == b {
		return a
	}
	return ""
}

// A Direction says which end of a contact was on a blocklist.
type Direction string

// The directions.
const (
	Inbound  Direction = "inbound"  // the source
	Outbound Direction = "outbound" // the destination, or a name that was asked for
	Unstated Direction = "unstated" // the line only mentions it
)

// Outcomes tallies what became of the matches.
type Outcomes struct {
	Succeeded  int `json:"succeeded,omitempty"`  // HTTP 2xx, allowed, logged in, or a cloud call with no error
	Redirected int `json:"redirected,omitempty"` // HTTP 3xx
	Refused    int `json:"refused,omitempty"`    // HTTP 4xx, blocked, a failed sign-in, or a cloud call's error
	Errored    int `json:"errored,omitempty"`    // HTTP 5xx
	Unknown    int `json:"unknown,omitempty"`
	Unrelated  int `json:"unrelated,omitempty"` // HTTP 2xx, where the match was only in a header
	SamePage   int `json:"same_page,omitempty"` // HTTP 2xx, of one size for several different files
}

// Add adds other's counts to o.
func (o *Outcomes) Add(other Outcomes) {
	o.Succeeded += other.Succeeded
	o.Redirected += other.Redirected
	o.Unrelated += other.Unrelated
	o.SamePage += other.SamePage
	o.Refused += other.Refused
	o.Errored += other.Errored
	o.Unknown += other.Unknown
}

// reach ranks how far the attempts got.
func (o Outcomes) reach() int {
	switch {
	case o.Succeeded > 0:
		return 2
	case o.Errored+o.Unrelated+o.SamePage+o.Unknown > 0:
		return 1
	}
	return 0
}

// Compare puts the graver group first: by level, then by whether anything
// succeeded, then by count. No two groups of a digest tie.
func Compare(a, b *Group) int {
	if a.Rule.Level != b.Rule.Level {
		return cmp.Compare(b.Rule.Level.Rank(), a.Rule.Level.Rank())
	}
	if order := cmp.Or(cmp.Compare(b.Outcomes.reach(), a.Outcomes.reach()), cmp.Compare(b.Count, a.Count)); order != 0 {
		return order
	}
	return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Rule.ID, b.Rule.ID), cmp.Compare(a.Actor, b.Actor))
}

// Sort puts groups in the order of [Compare].
func Sort(groups []Group) {
	slices.SortFunc(groups, func(a, b Group) int { return Compare(&a, &b) })
}

// join adds the matches of another file's group for the same rule and actor.
func (g *Group) join(other Group) {
	if g.Success == "" && other.Success != "" {
		g.Detail = other.Detail
	}
	g.Count += other.Count
	g.Outcomes.Add(other.Outcomes)
	g.Entities, g.Activity = g.Entities.Shared(other.Entities), g.Activity.Shared(other.Activity)
	g.First, g.Last = earlier(g.First, other.First), later(g.Last, other.Last)

	all := slices.Concat(g.Quotes, other.Quotes)
	slices.SortStableFunc(all, func(a, b Quote) int { return a.Time.Compare(b.Time) })
	success := slices.IndexFunc(all, func(q Quote) bool { return q.Source == g.Success || q.Source == other.Success })
	g.Quotes = nil
	for i, q := range all {
		if i == success {
			g.Success = q.Source
		}
		if i == 0 || i == success || i == len(all)-1 {
			g.Quotes = append(g.Quotes, q)
		}
	}
}

// earlier ignores a time that is not known.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

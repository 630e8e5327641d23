// Package intel asks outside sources what they know of an indicator: its
// reputation, its location, its registration and what it has resolved to.
//
// [New] makes every [Source] from the environment. The caller decides what may
// be sent to whom before it calls Lookup, which sends whatever it is given.
// The subject's own servers are never contacted. The same reply always gives
// the same [Answer]: nothing here reads the clock. A service that fails gives a
// [*fetch.Error].
package intel

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// A Source is one place to ask. It is safe for concurrent use.
type Source interface {
	// Name is a stable identifier, such as "abuseipdb".
	Name() string
	// Endpoint is the base URL that look-ups go to, or "" if they stay here.
	Endpoint() string
	// Missing says why the source cannot run, or is "" if it can.
	Missing() string
	// HasKey reports whether the user has set its key, which turns it on.
	HasKey() bool
	// Accepts reports whether the source knows of indicators of a type.
	Accepts(indicator.Type) bool
	// Lookup asks about a canonical indicator. Having no record is an answer
	// and not an error.
	Lookup(context.Context, indicator.Indicator) (Answer, error)
}

// Sources are all the sources, by the question that they answer.
type Sources struct {
	Reputation   []Source // in the order of Listings
	Location     Source   // mmdb or ipapi
	Registration Source   // registration
	PassiveDNS   Source   // passive_dns
}

// New configures the sources from the variables in docs/lookups.md. It does no
// I/O. Rate limits belong to the result, so make it once.
func New(getenv func(string) string, client *fetch.Client) Sources {
	e := env{getenv, client}
	s := Sources{Location: location(e), Registration: registration(e), PassiveDNS: passiveDNS(e)}
	for _, l := range Listings() {
		s.Reputation = append(s.Reputation, l.source(e, l.Types...))
	}
	return s
}

// All lists the sources in a fixed order.
func (s Sources) All() []Source {
	return append(slices.Clone(s.Reputation), s.Location, s.Registration, s.PassiveDNS)
}

// A Risk is how bad a source holds an indicator to be.
type Risk string

// The risks, in rising order. None is no assurance of safety.
const (
	None   Risk = "none"
	Low    Risk = "low"
	Medium Risk = "medium"
	High   Risk = "high"
)

// grade places a score among the least scores that are medium and high.
func grade(score, medium, high int) Risk {
	switch {
	case score >= high:
		return High
	case score >= medium:
		return Medium
	case score > 0:
		return Low
	}
	return None
}

// An Answer is what one source said of one indicator.
type Answer struct {
	Known  bool   `json:"known"` // the source has a record
	Risk   Risk   `json:"risk"`
	Asked  string `json:"asked"`  // the value sent: for a registration, the registered domain
	Source string `json:"source"` // the URL, without any key, or the file that answered
	Facts  []Fact `json:"facts,omitempty"`

	Registration *Registration `json:"registration,omitempty"`
	Location     *Location     `json:"location,omitempty"`
	Resolutions  []Resolution  `json:"resolutions,omitempty"`
	Unread       int           `json:"-"` // the resolutions that a limit left out
}

// A Fact is one printable line of evidence. Its indicators are not defanged.
type Fact struct {
	Kind   string `json:"kind"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

// maxListed is the most facts of one kind in an answer.
const maxListed = 10

func (a *Answer) note(kind, format string, args ...any) {
	fact := Fact{kind, text.Clip(text.Line(fmt.Sprintf(format, args...)), 400), a.Source}
	if !slices.Contains(a.Facts, fact) {
		a.Facts = append(a.Facts, fact)
	}
}

// raise records that the source has a record, of at least this risk.
func (a *Answer) raise(risk Risk) {
	order := []Risk{None, Low, Medium, High}
	a.Known = true
	a.Risk = order[max(slices.Index(order, a.Risk), slices.Index(order, risk))]
}

// clean makes a service's text safe to keep and show.
func clean(s string) string { return text.Clip(text.Line(s), 120) }

// details joins the parts that are not empty.
func details(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ", ")
}

// labelled returns "" for an empty value.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	maxIndicators  = 100
	indicatorBytes = 64 << 10
	maxDetail      = 100
	maxAllowlisted = 100
)

// maskDigest makes all that a digest took from the logs fit to show.
func maskDigest(d *digest.Digest) {
	for q := range d.Quotes() {
		q.Text = masked(q.Text)
	}
	for i := range d.Groups {
		g := &d.Groups[i]
		maskNames(&g.Actor, &g.Entities, g.Users)
		g.Detail = text.Clip(text.Line(masked(g.Detail)), maxDetail)
	}
	for i := range d.Clients {
		c := &d.Clients[i]
		maskNames(&c.Actor, &c.Entities, c.Users)
		for _, r := range c.Runs {
			login := cmp.Or(r.Login, new(digest.Login))
			maskNames(new(string), &login.Entities, r.Users)
		}
	}
}

func maskNames(actor *string, e *digest.Entities, users []string) {
	for _, name := range []*string{actor, &e.User, &e.Host, &e.Destination} {
		*name = masked(*name)
	}
	for i := range users {
		users[i] = masked(users[i])
	}
}

// An indicatorList holds each value once, with the first line that had it.
type indicatorList struct {
	all  []digest.Indicator
	seen map[string]bool
}

func (l *indicatorList) add(role digest.Role, q digest.Quote, found ...indicator.Indicator) {
	for _, i := range found {
		if l.seen[i.Value] || len(i.Value) > quoteBytes {
			continue
		}
		if l.seen[i.Value] = true; len(l.all) < maxIndicators {
			cited := q
			cited.Text = clip(q.Text, strings.Index(q.Text, i.Value)-leadBytes, quoteBytes+2*len("…"))
			l.all = append(l.all, digest.Indicator{Type: string(i.Type), Value: i.Value, Role: role, Quote: cited})
		}
	}
}

// indicators lists the actors of the groups, then what their quotes hold, then
// for a small input whatever else it mentions, but for the user's own proxies.
func (s *scan) indicators(groups []digest.Group) []digest.Indicator {
	l := indicatorList{seen: make(map[string]bool)}
	for _, g := range groups {
		value := g.Entities.IP
		if g.Blocklisted != nil {
			value = g.Blocklisted.Value
		}
		if subject, err := indicator.Parse(value); err == nil {
			l.add(digest.Actor, g.Quotes[0], subject)
		}
	}
	find := func(text string) []indicator.Indicator {
		return slices.DeleteFunc(indicator.Find(text), func(i indicator.Indicator) bool {
			addr, _ := i.Addr()
			return s.opt.trusts(addr)
		})
	}
	var decoder decodings
	for _, g := range groups {
		for _, q := range g.Quotes {
			decoder.reset()
			// A word that was cut could read as another name or address.
			whole := strings.Join(slices.DeleteFunc(strings.Fields(attackersPart(&g, q.Text)), func(word string) bool { return strings.Contains(word, "…") }), " ")
			for _, decoded := range decoder.append(nil, []byte(whole)) {
				l.add(digest.Matched, q, find(masked(string(decoded)))...)
			}
		}
	}
	if s.bytes <= smallInput {
		lines := s.lines.Cursor()
		for record, ok := lines.Next(); ok; record, ok = lines.Next() {
			e := decodeEvent(record)
			e.text = masked(e.text)
			l.add(digest.Mentioned, s.quote(&e), find(e.text)...)
		}
	}
	kept := l.all[:fitting(l.all, indicatorBytes)]
	if len(kept) < len(l.seen) {
		s.gap("%d of %s are listed", len(kept), text.Count(len(l.seen), "indicator"))
	}
	return kept
}

// victimsFields finds the service that logged a record, and the page that a request came from.
var victimsFields = text.Pattern(`"(?:eventSource|serviceName)" ?: ?"[^"]*"|" \d{3} \S+ "https?://[^"${}<>]*"`)

// attackersPart leaves out of a matched line what describes the victim. A record of a
// change to an account or a setting is all about the victim, unless it says where data went.
func attackersPart(g *digest.Group, line string) string {
	switch activity.Kind(g.Activity.Kind) {
	case "", activity.ProcessRun, activity.RemoteCommand, activity.ServiceInstalled, activity.TaskCreated, activity.AutostartAdded,
		activity.ThreatDetected, activity.DataShared, activity.MailForwarded:
		return victimsFields().ReplaceAllString(line, " ")
	}
	return ""
}

func (s *scan) allowlisted() (all []digest.Listing) {
	values, previous, distinct := s.allowed.Cursor(), "", 0
	for value, ok := values.Next(); ok; value, ok = values.Next() {
		if value == previous {
			continue
		}
		if previous, distinct = value, distinct+1; distinct <= maxAllowlisted {
			all = append(all, *listing(s.allow, value))
		}
	}
	if distinct > len(all) {
		s.gap("%d of %d allowlisted values are listed", len(all), distinct)
	}
	return all
}

package detect

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
)

// A Match is one line that a rule matched.
type Match struct {
	Time     time.Time // zero if the line has none
	Source   string    // "auth.log:5210"
	Rule     digest.Rule
	Entities digest.Entities
	Activity digest.Activity
	Outcome  string // succeeded, redirected, refused, errored, unrelated or unknown
	Count    int    // how many events the line stands for
	Text     string // clipped like a quote, with credentials masked
}

// Matches passes yield every match in a file, rule by rule and not in time order,
// and stops at the first error that yield returns.
//
// Every failure of a client accused of brute force or spraying is a match, and so
// is a login that followed. The file's own accusations count, and also those in
// known, which may be the groups of a [digest.Story]. Any other correlation gives
// the lines that its groups quote.
func (d *Detector) Matches(ctx context.Context, r io.ReaderAt, size int64, name string, opt Options, known []digest.Group, yield func(Match) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &scan{Detector: d, opt: opt, name: name, omitted: make(map[digest.Omitted]digest.Omitted)}
	defer s.close()
	s.read(ctx, r, size)

	var refusal error
	pass := func(m Match) {
		if ctx.Err() != nil {
			return
		}
		m.Text = masked(m.Text)
		maskNames(new(string), &m.Entities, nil)
		if refusal = yield(m); refusal != nil {
			stop()
		}
	}
	matches := s.matches.Cursor()
	for record, ok := matches.Next(); ok && ctx.Err() == nil; record, ok = matches.Next() {
		e := decodeEvent(record)
		pass(s.match(&e, s.rules[e.rule].Rule, s.entities(&e)))
	}
	for _, g := range slices.Concat(s.correlate(ctx)...) {
		for _, m := range CitedMatches(g) {
			pass(m)
		}
	}
	s.signInMatches(ctx, known, pass)
	return cmp.Or(refusal, s.err(ctx))
}

func (s *scan) match(e *event, rule digest.Rule, entities digest.Entities) Match {
	q := s.quote(e)
	return Match{Time: q.Time, Source: q.Source, Rule: rule, Entities: entities, Activity: maskActivity(e.activity), Outcome: e.outcome.String(), Count: e.count, Text: q.Text}
}

// signInMatches reads each client twice: to judge it, and then to list its lines.
func (s *scan) signInMatches(ctx context.Context, known []digest.Group, pass func(Match)) {
	all := newAccusations(known)
	judging, listing := s.newAttemptReader(), s.newAttemptReader()
	for c := s.nextClient(judging); c != nil && ctx.Err() == nil; c = s.nextClient(judging) {
		own := newAccusations(s.signIns.Judge(c))
		guessing := cmp.Or(all.guessing[c.Actor], own.guessing[c.Actor])
		listing.nextClient(func(e *event) {
			rule := guessing
			if e.outcome == succeeded {
				line := s.quote(e).Source
				rule = cmp.Or(all.logins[line], own.logins[line])
			}
			if rule != nil {
				pass(s.match(e, *rule, e.entities()))
			}
		})
	}
}

// accusations holds the rules under which sign-ins are listed.
type accusations struct {
	guessing map[string]*digest.Rule // by actor
	logins   map[string]*digest.Rule // by source
}

func newAccusations(groups []digest.Group) (a accusations) {
	if len(groups) > 0 {
		a = accusations{make(map[string]*digest.Rule), make(map[string]*digest.Rule)}
	}
	for i := range groups {
		switch g := &groups[i]; {
		case !g.Rule.BuiltIn:
		case g.Rule.Signal == digest.LoginAfterBruteForce:
			a.logins[g.Success] = &g.Rule
		case g.Rule.Signal == digest.BruteForce, g.Rule.Signal == digest.PasswordSpraying && a.guessing[g.Actor] == nil:
			a.guessing[g.Actor] = &g.Rule
		}
	}
	return a
}

// CitedMatches returns a match for each line that a correlation's group quotes.
func CitedMatches(g *digest.Group) (matches []Match) {
	for _, q := range g.Quotes {
		matches = append(matches, Match{Time: q.Time, Source: q.Source, Rule: g.Rule, Entities: g.Entities, Outcome: unknown.String(), Count: 1, Text: q.Text})
	}
	return matches
}

package detect

import (
	"cmp"
	"context"
	"slices"

	"github.com/casebook/casebook/internal/alert/detect/digest"
)

// A suspect is a client with the groups that accuse it, gravest first.
type suspect struct {
	*digest.Client
	Groups []digest.Group
}

// foldSignIns judges each client, and keeps those that matter most: the accused,
// and the ones that another file could show to be guilty. Those have logged in
// early in this file, or are still failing at its end. It returns the number of
// logins after brute force that there was no room for.
func (s *scan) foldSignIns(ctx context.Context, d *digest.Digest) (lost int) {
	accused := best[suspect]{limit: maxClients}
	accused.compare = func(a, b *suspect) int { return digest.Compare(&a.Groups[0], &b.Groups[0]) }
	accused.drop = func(c *suspect) {
		for i := range c.Groups {
			s.omit(&c.Groups[i])
		}
	}
	dropped := 0
	entering := best[digest.Client]{limit: maxClients, drop: func(*digest.Client) { dropped++ }}
	entering.compare = func(a, b *digest.Client) int { return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Actor, b.Actor)) }
	failing := best[digest.Client]{limit: maxClients, drop: entering.drop}
	failing.compare = func(a, b *digest.Client) int {
		return cmp.Or(cmp.Compare(b.Failures, a.Failures), b.Last.Compare(a.Last), cmp.Compare(a.Actor, b.Actor))
	}

	attempts := s.newAttemptReader()
	for c := s.nextClient(attempts); c != nil && ctx.Err() == nil; c = s.nextClient(attempts) {
		switch groups := s.signIns.Judge(c); {
		case len(groups) > 0:
			accused.add(&suspect{c, groups})
		case c.Logins > 0:
			entering.add(c)
		default:
			failing.add(c)
		}
	}

	for _, c := range accused.all() {
		trimQuotes(c.Groups, c.Client)
	}
	for _, c := range slices.Concat(entering.all(), failing.all()) {
		trimQuotes(nil, c)
	}
	for _, c := range accused.within(accusedBytes) {
		d.Clients, d.Groups, lost = append(d.Clients, *c.Client), append(d.Groups, c.Groups...), lost+c.LostRuns
	}
	for _, c := range slices.Concat(entering.within(innocentBytes), failing.within(innocentBytes)) {
		d.Clients = append(d.Clients, *c)
	}
	if len(d.Clients) > 0 {
		d.SignInRules = new(s.signIns)
	}
	d.Unjoined = dropped
	return lost
}

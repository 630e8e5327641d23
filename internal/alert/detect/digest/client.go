package digest

import (
	"slices"
	"time"
)

const (
	maxUsers = 12 // names kept for a run
	maxRuns  = 12 // runs kept for a client
)

// A Client sums up the sign-ins from one address or, where the log gives no
// address, to one account.
type Client struct {
	Actor    string    `json:"actor"`
	Entities Entities  `json:"entities,omitzero"` // shared by the failures
	Failures int       `json:"failures,omitempty"`
	Logins   int       `json:"logins,omitempty"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	// Opening and Closing are the first and last failure.
	Opening Edge `json:"opening,omitzero"`
	Closing Edge `json:"closing,omitzero"`
	// Burst is the most failures in one burst, and Spray the most accounts in one
	// run that tried each only a few times.
	Burst int      `json:"burst,omitempty"`
	Spray int      `json:"spray,omitempty"`
	Users []string `json:"users,omitempty"`
	// Runs holds the first run, an unfinished last one, and those that ended in a
	// login after brute force. LostRuns counts those that there was no room for.
	Runs     []Run `json:"runs,omitempty"`
	LostRuns int   `json:"lost_runs,omitempty"`
	// Secondhand is true if all is from a log that repeats what a service's own
	// says: wtmp, btmp, auditd or Zeek.
	Secondhand bool `json:"secondhand,omitempty"`
}

// An Edge is a failure whose other line may be in the neighbouring file.
type Edge struct {
	Quote Quote `json:"quote,omitzero"`
	PID   int   `json:"pid,omitempty"`
	// Echoes is how many failures were counted on PAM's word alone.
	Echoes int `json:"echoes,omitempty"`
}

// A Run is the failures between one login and the next. A burst is a stretch of
// them with no long pause.
type Run struct {
	Failures  int       `json:"failures,omitempty"`
	Head      int       `json:"head,omitempty"` // failures in the first burst
	Tail      int       `json:"tail,omitempty"` // and in the last
	First     time.Time `json:"first,omitzero"`
	TailFirst time.Time `json:"tail_first,omitzero"`
	Users     []string  `json:"users,omitempty"`
	Last      Quote     `json:"last,omitzero"`
	Login     *Login    `json:"login,omitempty"` // nil while the run is unfinished
}

// A Login ends a run.
type Login struct {
	Entities Entities `json:"entities,omitzero"`
	Quote    Quote    `json:"quote"`
}

// An Attempt is one line about a sign-in.
type Attempt struct {
	Entities Entities
	Quote    Quote
	Failures int // 0 for a login
	PID      int
	Echo     bool // PAM reported it, and the service did not
	Undated  bool // its date could not be read, so it is in no burst
}

// Add takes the client's next attempt in time.
func (c *Client) Add(a Attempt, rules *SignInRules) {
	at := a.Quote.Time
	c.First, c.Last = earlier(c.First, at), later(c.Last, at)
	if a.Failures == 0 {
		if c.Logins++; len(c.Runs) == 0 || c.unfinished() != nil {
			c.addRun(&Run{Login: &Login{a.Entities, a.Quote}}, rules)
		}
		return
	}
	if c.Closing = (Edge{Quote: a.Quote, PID: a.PID}); a.Echo {
		c.Closing.Echoes = a.Failures
	}
	if c.Failures == 0 {
		c.Opening, c.Entities = c.Closing, a.Entities
	}
	c.Failures, c.Entities = c.Failures+a.Failures, c.Entities.Shared(a.Entities)
	burst := a.Failures
	if a.Undated {
		burst = 0
	}
	c.addRun(&Run{Failures: a.Failures, Head: burst, Tail: burst, First: at, TailFirst: at, Last: a.Quote}, rules, a.Entities.User)
}

func (c *Client) unfinished() *Run {
	if n := len(c.Runs); n > 0 && c.Runs[n-1].Login == nil {
		return &c.Runs[n-1]
	}
	return nil
}

// addRun continues the unfinished run with next, which tried the given users.
func (c *Client) addRun(next *Run, rules *SignInRules, users ...string) {
	if c.unfinished() == nil {
		c.Runs = append(c.Runs, Run{})
	}
	r := c.unfinished()
	c.Burst = max(c.Burst, r.extend(next, rules.Burst.within()))
	r.Users, c.Users = withUsers(r.Users, users), withUsers(c.Users, users)
	if rules.sprays(r) {
		c.Spray = max(c.Spray, len(r.Users))
	}
	if r.Login == nil || len(c.Runs) == 1 {
		return
	}
	if failures, _ := rules.breach(r); failures > 0 && len(c.Runs) <= maxRuns {
		return
	} else if failures > 0 {
		c.LostRuns++
	}
	c.Runs = c.Runs[:len(c.Runs)-1]
}

// extend appends next, and returns the size of the burst at the seam.
func (r *Run) extend(next *Run, pause time.Duration) (burst int) {
	if r.Login = next.Login; next.Failures == 0 {
		return 0
	}
	burst = next.Head
	tail, tailFirst := next.Tail, next.TailFirst
	if r.Failures == 0 || next.First.Sub(r.Last.Time) <= pause {
		if burst += r.Tail; r.Head == r.Failures {
			r.Head = burst
		}
		if next.Head == next.Failures {
			tail, tailFirst = burst, earlier(r.TailFirst, next.First)
		}
	}
	r.Failures, r.First = r.Failures+next.Failures, earlier(r.First, next.First)
	if r.Tail, r.TailFirst = tail, tailFirst; !next.Last.Time.Before(r.Last.Time) {
		r.Last = next.Last
	}
	return burst
}

// end is the time of the run's last event.
func (r *Run) end() time.Time {
	if r.Login != nil {
		return r.Login.Quote.Time
	}
	return r.Last.Time
}

func withUsers(known, more []string) []string {
	for _, user := range more {
		if user != "" && len(known) < maxUsers && !slices.Contains(known, user) {
			known = append(known, user)
		}
	}
	return known
}

func (c *Client) appendQuotes(all []*Quote) []*Quote {
	all = append(all, &c.Opening.Quote, &c.Closing.Quote)
	for i := range c.Runs {
		r := &c.Runs[i]
		if all = append(all, &r.Last); r.Login != nil {
			all = append(all, &r.Login.Quote)
		}
	}
	return all
}

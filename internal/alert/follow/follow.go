// Package follow traces an accused actor through the events of a case: its logins,
// what those sessions did, the accounts that it made and the hosts that it reached.
//
// [Run] reads the events twice, in time order. The first reading finds the sessions
// and addresses behind the lines that rules matched. The second follows them forward
// from their start. It sees events and not files, so it does not matter how the
// evidence was divided or in what order it came.
//
// The package does no I/O. Package detect turns records into events and sorts them.
// docs/alert.md lists what ties one event to another.
package follow

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/sessions/artifacts"
)

// What a result has room for.
const (
	maxTrails     = 20
	maxSteps      = 40 // of each trail
	maxIndicators = 20
	maxSamples    = 3 // of each step's commands, requests or targets
)

// A Lead is a finding to start from, or to place in a trail.
type Lead struct {
	Title    string             `json:"title"`
	Severity artifacts.Severity `json:"severity"`
	Attack   []string           `json:"attack,omitempty"`
	Count    int                `json:"count"`
	// Guessed says that its line is a login, which Count failures led up to.
	Guessed bool `json:"guessed,omitempty"`
	// Address is the actor's, unless it has none or may be a proxy.
	Address string `json:"address,omitempty"`
	// Lines are the sources of its quotes, such as "auth.log:5210".
	Lines []string `json:"lines"`
}

// Accuses reports whether a trail may start from the lead.
func (l *Lead) Accuses() bool { return l != nil && l.Severity.Rank() >= artifacts.Medium.Rank() }

// A Result is what came of following the leads. Its credentials are masked.
type Result struct {
	// Trails come gravest first. Omitted counts those for which there was no room.
	Trails  []Trail `json:"trails,omitempty"`
	Omitted int     `json:"omitted,omitempty"`
	// Users names the account behind each line of a lead that gives only a number.
	Users map[string]string `json:"users,omitempty"`
	// Nearby has the lines of leads whose session came from a host that an intruder
	// was on, though nothing ties it to the intruder.
	Nearby map[string]*Step `json:"nearby,omitempty"`
	// Forgot says that there were too many sessions to keep track of them all.
	Forgot bool `json:"forgot,omitempty"`
}

// A Trail is all that one actor did.
type Trail struct {
	Severity artifacts.Severity `json:"severity"` // of its gravest lead
	// Steps come in time order. Omitted counts the lesser ones that did not fit.
	Steps   []*Step `json:"steps"`
	Omitted int     `json:"omitted,omitempty"`
	// Lines are those of the leads that are part of it.
	Lines []string `json:"lines,omitempty"`
	// Indicators are the outside addresses that it came from, and what it fetched
	// from or sent to. Inside has the victim's addresses that it moved from.
	Indicators []digest.Indicator `json:"indicators,omitempty"`
	Inside     []string           `json:"inside,omitempty"`
}

// A Step is one event of a trail, or a run of like events.
type Step struct {
	Time     time.Time     `json:"time"`
	Stage    Stage         `json:"stage"`
	Type     Type          `json:"type"`
	Activity activity.Kind `json:"activity,omitempty"`
	Purpose  Purpose       `json:"purpose,omitempty"`
	Link     Link          `json:"link,omitempty"`
	// Rule is the title of the lead that matched it.
	Rule string `json:"rule,omitempty"`
	// From and Host are the places that it came from and happened on, and Peer is the
	// one that a command named. Each may be empty.
	From  string `json:"from,omitempty"`
	Host  string `json:"host,omitempty"`
	Peer  string `json:"peer,omitempty"`
	User  string `json:"user,omitempty"`
	RunAs string `json:"run_as,omitempty"`
	// Cloud says that Host is a cloud service, and no machine.
	Cloud bool `json:"cloud,omitempty"`
	// Details are some of its commands, requests or operations.
	Details []string `json:"details,omitempty"`
	Targets []string `json:"targets,omitempty"`
	Count   int      `json:"count"`
	// Guesses counts the failures that led up to a login.
	Guesses int            `json:"guesses,omitempty"`
	Failed  int            `json:"failed,omitempty"`
	Quotes  []digest.Quote `json:"quotes"`

	last time.Time
}

// A Link says what ties a step to its trail, where a reader could not tell.
type Link string

// The links.
const (
	SameAddress    Link = "same_address"
	PlantedAccount Link = "planted_account" // the actor made the account
	ResetAccount   Link = "reset_account"   // it reset the account's password or second factor
	IssuedKey      Link = "issued_key"      // it was given the key or token
	FromHost       Link = "from_host"       // it logged in from a host that it was on
	TimeAlone      Link = "time_alone"      // the line names no session, and the actor's was the last active
)

// Run follows the leads through the events, which come in the order of their
// encoding and are read twice.
func Run(events iter.Seq[*Event], leads []Lead) Result {
	marks := map[string]*Lead{}
	for i := range leads {
		for _, line := range leads[i].Lines {
			if m := marks[line]; m == nil || leads[i].Severity.Rank() > m.Severity.Rank() {
				marks[line] = &leads[i]
			}
		}
	}
	t := newTracer(marks, accuse(events, marks, leads))
	for e := range events {
		t.visit(e)
	}
	return t.result()
}

func (t *tracer) result() Result {
	r := Result{Users: t.users, Nearby: t.nearby, Forgot: t.sessions.forgot}
	for _, found := range t.all {
		if found.into == nil && len(found.Steps) > 1 && len(found.Lines) > 0 {
			r.Trails = append(r.Trails, found.finish(t.domains))
		}
	}
	slices.SortStableFunc(r.Trails, func(a, b Trail) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), b.stages()-a.stages())
	})
	kept := min(len(r.Trails), maxTrails)
	r.Trails, r.Omitted = r.Trails[:kept], len(r.Trails)-kept
	return r
}

// stages counts the different stages that the trail reached.
func (t *Trail) stages() int {
	seen := map[Stage]bool{}
	for _, s := range t.Steps {
		seen[s.Stage] = true
	}
	return len(seen)
}

// Quotes yields every quote in r, for the caller to change.
func (r *Result) Quotes() iter.Seq[*digest.Quote] {
	return func(yield func(*digest.Quote) bool) {
		var all []*digest.Quote
		add := func(s *Step) {
			for i := range s.Quotes {
				all = append(all, &s.Quotes[i])
			}
		}
		for _, t := range r.Trails {
			for _, s := range t.Steps {
				add(s)
			}
			for i := range t.Indicators {
				all = append(all, &t.Indicators[i].Quote)
			}
		}
		for _, line := range slices.Sorted(maps.Keys(r.Nearby)) {
			add(r.Nearby[line])
		}
		slices.Values(all)(yield)
	}
}

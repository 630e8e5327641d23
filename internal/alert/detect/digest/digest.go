// Package digest describes what a scan of one log file found, and joins the
// digests of several files into one [Story].
//
// It is pure: no I/O, no clock, and no result that depends on the order of the
// files. Every string that came from a log is untrusted.
package digest

import (
	"iter"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// A Digest is what one file held. It is bounded, whatever the file's size.
type Digest struct {
	Streams []Stream `json:"streams,omitempty"`
	// Groups come gravest first. Omitted counts those that did not fit.
	Groups  []Group   `json:"groups,omitempty"`
	Omitted []Omitted `json:"omitted,omitempty"`
	// Indicators come in the order in which they are worth looking up.
	Indicators []Indicator `json:"indicators,omitempty"`
	// Allowlisted holds the values in the logs that an allowlist covers.
	Allowlisted []Listing `json:"allowlisted,omitempty"`
	// Clients sums up sign-ins, innocent ones too, so that [Merge] can judge them
	// again across files by SignInRules. To be here is no accusation.
	Clients     []Client     `json:"clients,omitempty"`
	SignInRules *SignInRules `json:"sign_in_rules,omitempty"`
	// Unjoined counts the clients, none accused, for which there was no room.
	Unjoined int `json:"unjoined,omitempty"`
	// Counted says that a correlation rule counts some record, so that it may be met with other files.
	Counted bool `json:"counted,omitempty"`
	// Gaps has a sentence for each limit that was reached.
	Gaps []string `json:"gaps,omitempty"`
}

// A Stream is a plain file, or one member of an archive.
type Stream struct {
	Name    string   `json:"name"`
	Formats []string `json:"formats,omitempty"` // commonest first
	Lines   Lines    `json:"lines"`
	// Rules counts those that apply to some record that was understood.
	Rules int `json:"rules,omitempty"`
	// OutcomeWords holds some of the unknown outcomes of the unclear sign-ins.
	OutcomeWords []string `json:"outcome_words,omitempty"`
	// First and Last span all that was read, inside the period or not.
	First       time.Time `json:"first,omitzero"`
	Last        time.Time `json:"last,omitzero"`
	Assumptions []string  `json:"assumptions,omitempty"`
	// Error says why the stream could not be read, or not to its end.
	Error string `json:"error,omitempty"`
	// NearlyWhole says that the error cost only a few records.
	NearlyWhole bool `json:"nearly_whole,omitempty"`
}

// Lines counts records. Blank lines and headers are none.
type Lines struct {
	Read       int `json:"read"`
	Understood int `json:"understood"`
	Cut        int `json:"cut,omitempty"`     // searched only in part, being too long or split
	Outside    int `json:"outside,omitempty"` // not searched, for their time

	// The rest count only records that were searched.

	// Unknown records are not understood, match no rule, and are no bare indicator.
	Unknown int `json:"unknown,omitempty"`
	// Unclear records seem to be sign-ins, but who tried or how it went is not known.
	Unclear int `json:"unclear,omitempty"`
	// Undated records are failed sign-ins whose date could not be read.
	Undated int `json:"undated,omitempty"`
	// WithoutRules records are understood, but no rule applies to their source.
	WithoutRules int `json:"without_rules,omitempty"`
}

// Add adds other's counts to l.
func (l *Lines) Add(other Lines) {
	l.Read += other.Read
	l.Understood += other.Understood
	l.Cut += other.Cut
	l.Outside += other.Outside
	l.Unknown += other.Unknown
	l.Unclear += other.Unclear
	l.Undated += other.Undated
	l.WithoutRules += other.WithoutRules
}

// Searched counts the records inside the period.
func (l Lines) Searched() int { return l.Read - l.Outside }

// A Quote is a line of a log, with credentials masked.
type Quote struct {
	Source string    `json:"source"` // "auth.log:5210" or "logs.tgz!auth.log:3"
	Text   string    `json:"text"`   // a long line is clipped round the match
	Time   time.Time `json:"time,omitzero"`
	// Evidence is left for whoever records the digest to fill in.
	Evidence artifacts.EvidenceID `json:"evidence,omitempty"`
}

// An Indicator is an address, name, URL, hash or mail address, in its canonical
// spelling.
type Indicator struct {
	Type  string `json:"type"`
	Value string `json:"value"`
	Role  Role   `json:"role"`
	Quote Quote  `json:"quote"`
}

// A Role says how an indicator came to notice.
type Role string

// The roles, from the most telling down.
const (
	Actor     Role = "actor"     // a group is about it
	Matched   Role = "matched"   // it is in a line that a group quotes
	Mentioned Role = "mentioned" // it is somewhere in a small input
)

// A Listing is the entry of a list that covers a value.
type Listing struct {
	Value   string `json:"value"`
	List    string `json:"list"`
	Line    int    `json:"line"`
	Entry   string `json:"entry"`
	Comment string `json:"comment,omitempty"`
}

// Omitted counts the groups of one signal and level that a digest had no room for.
type Omitted struct {
	Signal  string             `json:"signal"`
	Level   artifacts.Severity `json:"level"`
	Groups  int                `json:"groups"`
	Matches int                `json:"matches"`
}

// Quotes yields every quote in d, for the caller to change. One line may be
// quoted in several places.
func (d *Digest) Quotes() iter.Seq[*Quote] {
	return func(yield func(*Quote) bool) {
		var all []*Quote
		for _, g := range d.Groups {
			for i := range g.Quotes {
				all = append(all, &g.Quotes[i])
			}
		}
		for i := range d.Indicators {
			all = append(all, &d.Indicators[i].Quote)
		}
		for i := range d.Clients {
			all = d.Clients[i].appendQuotes(all)
		}
		for _, q := range all {
			if q.Source != "" && !yield(q) {
				return
			}
		}
	}
}

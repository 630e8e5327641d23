// Package calls declares what the steps of an alert's triage may ask, and its tools answer.
package calls

import (
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/follow"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The questions that the steps may ask of this machine. Those about an
// indicator are in package lookup.
var (
	LoadRules = runtime.Tool[Ruleset, Loaded]{
		Name: "load_rules", Reach: runtime.Local, Timeout: 5 * time.Minute,
		Description: "Compiles the built-in rules and yours, reads your lists, and says what cannot be used.",
	}
	MatchLog = runtime.Tool[MatchQuery, Matches]{
		Name: "log_pattern_match", Reach: runtime.Local,
		Description: "Searches one log or archive with every rule and list, and groups the matches by actor.",
	}
	FollowActors = runtime.Tool[FollowQuery, Followed]{
		Name: "follow_actors", Reach: runtime.Local,
		Description: "Reads all the logs again for the logins, commands, accounts and hosts of those whom the findings accuse.",
	}
)

// Loaded says what the rules and lists came to.
type Loaded struct {
	Rules int `json:"rules"`
	// Unusable has a check for each rule that cannot be run, and for each list of
	// which lines were passed over.
	Unusable []artifacts.Check `json:"unusable,omitempty"`
}

// MatchQuery asks for one source to be searched.
type MatchQuery struct {
	Source
	// Together, in place of one Source, has several for the correlation rules to see as one.
	Together []Source `json:"together,omitempty"`
	Ruleset  Ruleset  `json:"ruleset,omitzero"`
	Reading  Reading  `json:"reading,omitzero"`
}

// Matches is what one source held.
type Matches struct {
	Digest digest.Digest `json:"digest"`
	// Tallies holds the evidence of each group's count, by GroupKey.
	Tallies map[string]artifacts.EvidenceID `json:"tallies,omitempty"`
	// Overview is the evidence of how much was read, of a single source.
	Overview artifacts.EvidenceID `json:"overview,omitempty"`
}

// FollowQuery asks what else the actors of some findings did.
type FollowQuery struct {
	Logs    []Log         `json:"logs"`
	Leads   []follow.Lead `json:"leads"`
	Reading Reading       `json:"reading,omitzero"`
}

// Log is a source that has been searched.
type Log struct {
	Source
	// OnlyRequests says that it is all a web server's access log.
	OnlyRequests bool `json:"only_requests,omitempty"`
}

// Followed is what the actors did.
type Followed struct {
	follow.Result
	// Unread names the logs that have gone or changed since they were searched.
	Unread []string `json:"unread,omitempty"`
}

// GroupKey is the same for a group in one source and in the story of all.
func GroupKey(g digest.Group) string { return g.Rule.ID + " " + g.Actor }

// Source is one log: a file, or text that was pasted.
type Source struct {
	// File has only a name if Text is the content.
	File artifacts.File `json:"file"`
	Text string         `json:"text,omitempty"`
	// Original is the blob that holds the text as it was pasted, if masking changed it.
	Original string `json:"original,omitempty"`
	// Modified is the time from which a missing year is worked out.
	Modified time.Time `json:"modified,omitzero"`
	// Sample marks a mail, a program or a document, which is triaged and not searched.
	Sample bool `json:"sample,omitempty"`
}

// Pasted reports whether Text is the content.
func (s Source) Pasted() bool { return s.File.Path == "" }

// Ruleset names the user's own rules and lists, by absolute path.
type Ruleset struct {
	Rules []string `json:"rules,omitempty"`
	// SHA256 covers the rules' files as they were when the session began.
	SHA256    string          `json:"sha256,omitempty"`
	Lists     artifacts.Lists `json:"lists,omitzero"`
	Installed InstalledRules  `json:"installed,omitzero"`
}

// InstalledRules are the release that "casebook rules update" had put in use when the
// session began.
type InstalledRules struct {
	Release string `json:"release"`
	// Path is the file that holds the rules, and SHA256 its digest.
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	// Disabled has the ids of the rules that are switched off.
	Disabled []string `json:"disabled,omitempty"`
}

// Reading supplies what a log leaves unsaid.
type Reading struct {
	// Zone is a name such as Europe/Paris, or an offset. UTC is assumed without it.
	Zone string `json:"zone,omitempty"`
	Year int    `json:"year,omitempty"`
	// FirstMonth is set where logs begin in that month of Year and run into the next.
	FirstMonth int       `json:"first_month,omitempty"`
	DayFirst   bool      `json:"day_first,omitempty"`
	Since      time.Time `json:"since,omitzero"`
	Until      time.Time `json:"until,omitzero"`
	// TrustedProxies are addresses and ranges whose forwarding header names the actor.
	TrustedProxies []string `json:"trusted_proxies,omitempty"`
}

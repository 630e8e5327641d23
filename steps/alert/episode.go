package alert

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// persistent is how many refused attempts are more than a passing probe.
const persistent = 10

// forwardedFor is the entity that a forwarding header names. Where a finding has one,
// its address may be the user's own proxy, and the header may be forged: so neither
// is exported as hostile.
const forwardedFor = "forwarded_for"

// episode is all that one actor did under one rule, weighed by how it ended.
type episode struct {
	artifacts.Finding
	// Gist is the summary without its times.
	Gist     string          `json:"gist,omitempty"`
	Outcomes digest.Outcomes `json:"outcomes,omitzero"`
	// After says that it weighs more for having followed the same actor's breach.
	After bool `json:"after,omitempty"`
	// Named says that a blocklisted value appears, and the log does not say in what part.
	Named bool `json:"named,omitempty"`
	// Moment is its place on the timeline, and Last its end.
	Moment time.Time `json:"moment,omitzero"`
	Last   time.Time `json:"last,omitzero"`

	quotes []digest.Quote // for the step that made it
}

func newEpisode(g digest.Group, tallies []artifacts.EvidenceID) episode {
	e := episode{Gist: summarise(g, ""), Outcomes: g.Outcomes, Moment: g.First, Last: g.Last, quotes: g.Quotes}
	if g.Rule.Signal == digest.LoginAfterBruteForce {
		e.Moment = g.Last
	}
	e.Finding = artifacts.Finding{
		Signal: g.Rule.Signal, Severity: severityOf(g, e.allRefused()), Summary: summarise(g, calls.Period(g.First, g.Last)), Count: g.Count, Attack: g.Rule.Attack,
		Rule:     &artifacts.Rule{ID: g.Rule.ID, Title: g.Rule.Title, Author: g.Rule.Author},
		Entities: map[string]string{"ip": g.Entities.IP, "user": g.Entities.User, "host": g.Entities.Host, "destination": g.Entities.Destination},
	}
	if client := g.Entities.Forwarded; client != "" && g.Entities.IP != "" {
		e.Entities[forwardedFor] = client
		e.Summary += fmt.Sprintf(" %s may be a proxy: it says that it forwarded for %s.", g.Entities.IP, client)
	}
	if g.Lowered != "" {
		e.Summary += " " + g.Lowered
	}
	if g.Blocklisted != nil {
		e.Entities["listed"], e.Named = g.Blocklisted.Value, g.Direction == digest.Unstated
	}
	maps.DeleteFunc(e.Entities, func(_, value string) bool { return value == "" })
	for _, quote := range g.Quotes {
		e.Evidence = append(e.Evidence, quote.Evidence)
	}
	e.Evidence = artifacts.Support(artifacts.Cited("", append(e.Evidence, tallies[:min(len(tallies), 5)]...)...))
	return e
}

// worked reports whether some of it succeeded, and repelled whether all of it failed.
func (e episode) worked() bool { return e.Outcomes.Succeeded > 0 }

func (e episode) allRefused() bool {
	o := e.Outcomes
	return o.Refused+o.Redirected > 0 && o.Succeeded+o.Errored+o.Unrelated+o.SamePage+o.Unknown == 0
}

// severityOf lets the outcome set the risk.
func severityOf(g digest.Group, allRefused bool) artifacts.Severity {
	level := g.Rule.Level
	switch o := g.Outcomes; {
	case isProbe(g.Rule.Signal) && o.Unrelated+o.SamePage > 0 && o.Succeeded+o.Errored+o.Unknown == 0:
		return lesser(level, artifacts.Medium)
	case !allRefused || expectsFailure(g.Rule.Signal):
		return level
	case isProbe(g.Rule.Signal) && g.Count < persistent:
		return lesser(level, artifacts.Low)
	case level == artifacts.Medium:
		return artifacts.Low
	}
	return lesser(level, artifacts.Medium)
}

// expectsFailure reports the signals whose level already allows for being refused.
func expectsFailure(signal string) bool {
	return slices.Contains([]string{digest.BruteForce, digest.PasswordSpraying, "distributed_brute_force", "login_flood", "scanner", "port_scan", "mfa_fatigue", "refused_calls"}, signal)
}

// isProbe reports the attacks that every public web server is sent all day.
func isProbe(signal string) bool {
	return slices.Contains([]string{"sql_injection", "path_traversal", "script_injection", "command_injection", "web_shell", "secret_file_request", "request_forgery"}, signal)
}

func lesser(a, b artifacts.Severity) artifacts.Severity {
	if a.Rank() < b.Rank() {
		return a
	}
	return b
}

// bySeverity orders episodes by severity and then by story. Within that it puts first what
// followed a breach, and what worked. A top-level domain, which says least, comes last.
func bySeverity(a, b episode) int {
	reach := func(e episode) int {
		switch {
		case e.Signal == digest.LoginAfterBruteForce:
			return 3
		case e.After && label(e.Severity) == high && e.Story > 0: // its story leads with what it followed
			return 0
		case e.After:
			return 2
		case e.worked():
			return 1
		case e.Signal == "suspicious_tld":
			return -1
		}
		return 0
	}
	return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(cmp.Or(a.Story, math.MaxInt), cmp.Or(b.Story, math.MaxInt)), reach(b)-reach(a))
}

func (e episode) claim() artifacts.Claim { return artifacts.Cited(e.Summary, e.Evidence...) }

// involves reports whether a value is one of the episode's entities.
func (e episode) involves(value string) bool {
	return slices.Contains(slices.Collect(maps.Values(e.Entities)), value)
}

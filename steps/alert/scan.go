package alert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// maxFindings bounds a handoff. The rest are counted.
const maxFindings = 200

// sweep is what the logs themselves show.
type sweep struct {
	// Episodes come gravest first.
	Episodes   []episode          `json:"episodes,omitempty"`
	Indicators []digest.Indicator `json:"indicators,omitempty"`
	// Quieted are the blocklisted values whose contact a suppression covers.
	Quieted []string `json:"quieted,omitempty"`
	// Overview is the evidence of what was read.
	Overview []artifacts.EvidenceID `json:"overview,omitempty"`
	// Streams counts the files and archive members, and Unread those that gave nothing.
	Streams int `json:"streams"`
	Unread  int `json:"unread"`
	// Searched counts the lines inside the period, and SignIns says that some were sign-ins.
	Searched int              `json:"searched"`
	SignIns  bool             `json:"sign_ins,omitempty"`
	Report   artifacts.Report `json:"report"`
}

// scan takes one source at a time, since each search uses every core.
func scan(s *runtime.Scope) (sweep, error) {
	input := runtime.Input[Input](s)
	ruleset := runtime.Artifact[admission](s).Ruleset

	var w sweep
	var digests []digest.Digest
	tallies := map[string][]artifacts.EvidenceID{}
	for _, source := range input.Sources {
		if source.Modified.IsZero() {
			source.Modified = s.Started()
		}
		found, err := calls.MatchLog.Call(s, calls.MatchQuery{Source: source, Ruleset: ruleset, Reading: input.Reading})
		if err != nil {
			w.Report.Coverage = append(w.Report.Coverage, runtime.Gap(source.File.Name, err))
			w.Streams, w.Unread = w.Streams+1, w.Unread+1
			continue
		}
		digests, w.Overview = append(digests, found.Digest), append(w.Overview, found.Overview)
		for key, id := range found.Tallies {
			tallies[key] = append(tallies[key], id)
		}
	}
	story := digest.Merge(digests)
	w.account(story, digests)

	var all []episode
	for _, g := range story.Groups {
		all = append(all, newEpisode(g, tallies[calls.GroupKey(g)]))
	}
	quieter := s.Quieter()
	quiets := func(e episode) bool { return quieter.Quiets(e.Signal, slices.Collect(maps.Values(e.Entities))...) }
	for _, e := range all {
		switch listed := e.Entities["listed"]; {
		case redundant(e, all):
		case !quiets(e):
			w.Episodes = append(w.Episodes, e)
		case listed != "":
			w.Quieted = append(w.Quieted, listed)
		}
	}
	w.comebacks(story.Clients, quiets)
	slices.SortStableFunc(w.Episodes, graver)
	w.bound(story.Omitted)
	w.doubt(story.Clients, input.Reading)
	w.Report = w.Report.Merge(quieter.Report())
	return w, nil
}

// account says what was read of each stream, and what was not.
func (w *sweep) account(story digest.Story, parts []digest.Digest) {
	w.Indicators, w.SignIns = story.Indicators, len(story.Clients) > 0
	w.Streams += len(story.Streams)
	w.Searched = story.Lines.Read - story.Lines.Outside
	w.Report.Lines = &artifacts.Lines{Read: story.Lines.Read, Understood: story.Lines.Understood}

	matched := map[string]bool{}
	for _, d := range append(parts, story.Digest) {
		for _, g := range d.Groups {
			for _, quote := range g.Quotes {
				matched[quote.Source[:max(strings.LastIndexByte(quote.Source, ':'), 0)]] = true
			}
		}
	}
	cover := func(name string, state artifacts.CheckState, reason string) {
		w.Report.Coverage = append(w.Report.Coverage, artifacts.Check{Name: name, State: state, Reason: reason})
	}
	var assumptions []string
	assumedOf := map[string][]string{}
	for _, stream := range story.Streams {
		switch {
		case stream.Error != "" && stream.Lines.Read == 0:
			cover(stream.Name, artifacts.Failed, stream.Error)
			w.Unread++
		case stream.Error != "":
			cover(stream.Name, artifacts.Failed, stream.Error+"; until then: "+calls.Describe(stream))
		case matched[stream.Name]:
			cover(stream.Name, artifacts.Found, calls.Describe(stream))
		default:
			cover(stream.Name, artifacts.Clean, calls.Describe(stream))
		}
		for _, assumption := range stream.Assumptions {
			if assumedOf[assumption] == nil {
				assumptions = append(assumptions, assumption)
			}
			assumedOf[assumption] = append(assumedOf[assumption], stream.Name)
		}
	}
	for _, assumption := range assumptions {
		w.Report.Assumptions = append(w.Report.Assumptions, text.Some(assumedOf[assumption], 3)+": "+assumption)
	}
	for _, gap := range story.Gaps {
		cover("limits", artifacts.Skipped, gap)
	}
}

// doubt says where an accused address may be one of the user's own.
func (w *sweep) doubt(clients []digest.Client, reading Reading) {
	var inside []string
	for i, e := range w.Episodes {
		ip := e.Entities["ip"]
		if c := slices.IndexFunc(clients, func(c digest.Client) bool { return c.Actor == ip }); c >= 0 && e.Signal == digest.LoginAfterBruteForce && clients[c].Logins > 1 {
			w.Episodes[i].Summary += fmt.Sprintf(" The logs hold %s from that address.", text.Count(clients[c].Logins-1, "other login"))
		}
		if private(ip) && (isProbe(e.Signal) || e.Signal == "scanner") && !slices.Contains(inside, ip) {
			inside = append(inside, ip)
		}
	}
	if len(inside) > 0 && len(reading.TrustedProxies) == 0 {
		w.Report.Assumptions = append(w.Report.Assumptions,
			"Requests from "+text.Some(inside, 3)+" are taken as the sender's own. If that is your load balancer, give --trusted-proxies.")
	}
}

// bound keeps the gravest episodes, and counts the rest.
func (w *sweep) bound(omitted []digest.Omitted) {
	kept := min(len(w.Episodes), maxFindings)
	for _, e := range w.Episodes[kept:] {
		omitted = append(omitted, digest.Omitted{Signal: e.Signal, Level: e.Severity, Groups: 1, Matches: e.Count})
	}
	w.Episodes = w.Episodes[:kept]
	var counts []string
	for _, o := range digest.SumOmitted(omitted) {
		counts = append(counts, fmt.Sprintf("%d of %s (%s)", o.Groups, o.Signal, o.Level))
	}
	if len(counts) > 0 {
		w.Report.Coverage = append(w.Report.Coverage, artifacts.Check{Name: "further findings", State: artifacts.Skipped,
			Reason: "only the gravest are listed, which leaves out " + text.Some(counts, 6) + "; --timeline writes every match"})
	}
}

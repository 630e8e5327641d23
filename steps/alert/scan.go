package alert

import (
	"fmt"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/follow"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// maxFindings bounds a handoff. The rest are counted.
const maxFindings = 200

// scanResult is what the logs themselves show.
type scanResult struct {
	// Episodes come gravest first.
	Episodes   []episode          `json:"episodes,omitempty"`
	Indicators []digest.Indicator `json:"indicators,omitempty"`
	// Trails are those that amount to a story.
	Trails []follow.Trail `json:"trails,omitempty"`
	// Suppressed are the blocklisted values whose contact a suppression covers.
	Suppressed []string `json:"suppressed,omitempty"`
	// Overview is the evidence of what was read.
	Overview []artifacts.EvidenceID `json:"overview,omitempty"`
	// Checked counts the files and archive members that were understood and searched,
	// and Gaps has the others.
	Checked int   `json:"checked"`
	Gaps    []gap `json:"gaps,omitempty"`
	// Structured says that some records are more than plain text, and SignIns that some are sign-ins.
	Structured bool             `json:"structured,omitempty"`
	SignIns    bool             `json:"sign_ins,omitempty"`
	Report     artifacts.Report `json:"report"`
}

// scan takes one source at a time, since each search uses every core.
func scan(s *runtime.Scope) (scanResult, error) {
	input := runtime.Input[Input](s)
	ruleset := runtime.Artifact[loadedRules](s).Ruleset

	var w scanResult
	var digests []digest.Digest
	var counted []countedLog
	again := calls.FollowQuery{Reading: input.Reading}
	tallies := map[string][]artifacts.EvidenceID{}
	for _, source := range input.logs() {
		if source.Modified.IsZero() {
			source.Modified = s.Started()
		}
		found, err := calls.MatchLog.Call(s, calls.MatchQuery{Source: source, Ruleset: ruleset, Reading: input.Reading})
		if err != nil {
			w.Report.Coverage = append(w.Report.Coverage, runtime.Gap(source.File.Name, err))
			w.Report.Examined = append(w.Report.Examined, artifacts.Examined{Input: source.File.Name, Records: 1})
			w.Gaps = append(w.Gaps, gap{Input: source.File.Name, Problem: "could not be read: " + err.Error(), Unread: true})
			continue
		}
		digests, w.Overview = append(digests, found.Digest), append(w.Overview, found.Overview)
		if len(found.Digest.Groups) > 0 || slices.ContainsFunc(found.Digest.Streams, func(s digest.Stream) bool { return s.Lines.Understood > 0 }) {
			again.Logs = append(again.Logs, calls.Log{Source: source, OnlyRequests: onlyRequests(found.Digest)})
		}
		if found.Digest.Counted {
			log := countedLog{Source: source}
			for _, stream := range found.Digest.Streams {
				log.records += stream.Lines.Read
			}
			counted = append(counted, log)
		}
		for key, id := range found.Tallies {
			tallies[key] = append(tallies[key], id)
		}
	}
	across := w.countAcross(s, calls.MatchQuery{Ruleset: ruleset, Reading: input.Reading}, counted, digests)
	digests = append(digests, across.Digest)
	for key, id := range across.Tallies {
		tallies[key] = append(tallies[key], id)
	}
	story := digest.Merge(digests)
	w.cover(story, digests)
	w.countRules()

	var all []episode
	for _, g := range story.Groups {
		all = append(all, newEpisode(g, tallies[calls.GroupKey(g)]))
	}
	suppressor := s.Suppressor()
	suppresses := func(e episode) bool {
		return suppressor.Suppresses(e.Signal, slices.Collect(maps.Values(e.Entities))...)
	}
	for _, e := range all {
		switch listed := e.Entities["listed"]; {
		case redundant(e, all):
		case !suppresses(e):
			w.Episodes = append(w.Episodes, e)
		case listed != "":
			w.Suppressed = append(w.Suppressed, listed)
		}
	}
	slices.SortStableFunc(w.Episodes, bySeverity)
	w.limitFindings(story.Omitted)
	w.followActors(s, again, story.Clients, suppresses)
	w.triageFiles(s, input, suppresses)
	w.noteOwnAddresses(story.Clients, input.Reading)
	w.Report = w.Report.Merge(suppressor.Report())
	return w, nil
}

func onlyRequests(d digest.Digest) bool {
	return !slices.ContainsFunc(d.Streams, func(s digest.Stream) bool {
		return slices.ContainsFunc(s.Formats, func(format string) bool { return format != "access" && format != "w3c" && format != "text" })
	}) && len(d.Clients) == 0
}

// noteOwnAddresses says where an accused address may be one of the user's own.
func (w *scanResult) noteOwnAddresses(clients []digest.Client, reading Reading) {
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

// limitFindings keeps the gravest episodes, and counts the rest.
func (w *scanResult) limitFindings(omitted []digest.Omitted) {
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

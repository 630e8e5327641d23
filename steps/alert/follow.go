package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/follow"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// The signals that no rule gives, since only a trail tells them from ordinary work.
const (
	loginToPlantedAccount = "login_to_planted_account"
	dataSentOut           = "data_sent_out"
)

const followCheck = "following the actors"

// followActors reads the logs again for all else that the accused did, and ties the
// episodes to the trails that it finds.
func (w *scanResult) followActors(s *runtime.Scope, q calls.FollowQuery, clients []digest.Client, suppresses func(episode) bool) {
	if !slices.ContainsFunc(w.Episodes, func(e episode) bool { return e.worthFollowing(clients) }) || w.Report.Lines.Understood < 2 {
		return
	}
	cited := map[string]artifacts.EvidenceID{}
	for _, e := range w.Episodes {
		if len(e.quotes) > 0 {
			q.Leads = append(q.Leads, e.lead())
		}
		for _, quote := range e.quotes {
			cited[quote.Source] = quote.Evidence
		}
	}
	found, err := calls.FollowActors.Call(s, q)
	if err != nil {
		w.Report.Coverage = append(w.Report.Coverage, runtime.Gap(followCheck, err))
		return
	}
	w.coverFollowing(found)
	for quote := range found.Quotes() { // a line is one piece of evidence, whichever tool saw it
		quote.Evidence = cmp.Or(cited[quote.Source], quote.Evidence)
	}
	for i := range w.Episodes {
		w.Episodes[i].nameUser(found.Users)
	}
	for _, trail := range found.Trails {
		w.addTrail(trail, suppresses)
	}
	for i := range w.Episodes {
		w.Episodes[i].noteNearby(found.Nearby)
	}
	slices.SortStableFunc(w.Episodes, bySeverity)
}

// worthFollowing spares the second reading where every attack failed and no attacker logged in.
func (e episode) worthFollowing(clients []digest.Client) bool {
	loggedIn := slices.ContainsFunc(clients, func(c digest.Client) bool { return c.Actor == e.Entities["ip"] && c.Logins > 0 })
	return label(e.Severity) != low && !e.Moment.IsZero() && (!e.allRefused() || loggedIn)
}

func (e episode) lead() follow.Lead {
	lead := follow.Lead{Title: e.Rule.Title, Severity: e.Severity, Attack: e.Attack, Count: e.Count}
	if e.Entities[forwardedFor] == "" {
		lead.Address = e.Entities["ip"]
	}
	for _, quote := range e.quotes {
		lead.Lines = append(lead.Lines, quote.Source)
	}
	if e.Signal == digest.LoginAfterBruteForce { // the failure that it quotes too is the brute force's
		lead.Lines, lead.Guessed = lead.Lines[:1], true
	}
	return lead
}

func (w *scanResult) coverFollowing(found calls.Followed) {
	if len(found.Unread) > 0 {
		w.check(followCheck, artifacts.Failed, "these could not be read again: "+text.Some(found.Unread, 3))
	}
	if found.Forgot {
		w.check("sessions", artifacts.Skipped, "too many were open at once to keep track of them all, so a story may lack steps")
	}
	if found.Omitted > 0 {
		w.check("further stories", artifacts.Skipped, fmt.Sprintf("only the gravest %d actors were followed, which leaves out %d", len(found.Trails), found.Omitted))
	}
}

// addTrail weighs the episodes of one trail together, and tells it if it amounts to a story.
func (w *scanResult) addTrail(trail follow.Trail, suppresses func(episode) bool) {
	var members []int
	for i, e := range w.Episodes {
		if slices.ContainsFunc(e.quotes, func(q digest.Quote) bool { return slices.Contains(trail.Lines, q.Source) }) {
			members = append(members, i)
		}
	}
	if breach, ok := w.firstBreach(members); ok {
		for _, i := range members {
			w.Episodes[i].raiseAfter(breach)
		}
		for _, e := range revealedBy(trail) {
			if !suppresses(e) {
				members, w.Episodes = append(members, len(w.Episodes)), append(w.Episodes, e)
			}
		}
	}
	told := w.isStory(trail, members)
	if told {
		w.Trails = append(w.Trails, trail)
	}
	for _, i := range members {
		if e := &w.Episodes[i]; told && e.Story == 0 {
			e.Story = len(w.Trails)
		}
	}
	for _, i := range trail.Indicators {
		if !slices.ContainsFunc(w.Indicators, func(known digest.Indicator) bool { return known.Value == i.Value }) {
			w.Indicators = append(w.Indicators, i)
		}
	}
}

// firstBreach returns the earliest of the episodes that is high by itself.
func (w *scanResult) firstBreach(members []int) (first episode, ok bool) {
	for _, i := range members {
		if e := w.Episodes[i]; label(e.Severity) == high && !e.After && (!ok || e.Moment.Before(first.Moment)) {
			first, ok = e, true
		}
	}
	return first, ok
}

// followUpWindow is how long after a breach the same actor's lesser findings are raised.
const followUpWindow = 24 * time.Hour

// raiseAfter weighs an episode by what came before it. A new account is routine by
// itself, and is not in the session that a guessed password opened.
func (e *episode) raiseAfter(breach episode) {
	delay := e.Moment.Sub(breach.Moment)
	if e.After || e.allRefused() || e.Severity == artifacts.Info || label(e.Severity) == high || delay < 0 || delay > followUpWindow ||
		e.Evidence[0] == breach.Evidence[0] { // two rules on one line are not two acts
		return
	}
	e.After, e.Severity = true, raised(e.Severity)
	e.Summary += fmt.Sprintf(" That was %s after the same actor's first high finding.", span(delay))
	e.Evidence = artifacts.Support(e.claim(), artifacts.Cited("", breach.Evidence[0]))
}

func raised(s artifacts.Severity) artifacts.Severity {
	if s == artifacts.Low {
		return artifacts.Medium
	}
	return artifacts.High
}

// isStory asks for more than one finding says by itself, and for good cause: a high
// finding, two medium ones that worked, or an attacker who then logged in.
func (w *scanResult) isStory(trail follow.Trail, members []int) bool {
	worked := 0
	for _, i := range members {
		if e := w.Episodes[i]; label(e.Severity) != low && !e.allRefused() {
			worked++
		}
	}
	gotIn := slices.ContainsFunc(trail.Steps, func(s *follow.Step) bool { return s.Link == follow.SameAddress })
	varied := slices.ContainsFunc(trail.Steps, func(s *follow.Step) bool { return s.Stage != trail.Steps[0].Stage })
	return len(trail.Steps) >= 3 && varied && (label(trail.Severity) == high || worked >= 2 || gotIn)
}

// revealedBy returns the findings that only following gives.
func revealedBy(trail follow.Trail) (found []episode) {
	for _, s := range trail.Steps {
		f := artifacts.Finding{Severity: artifacts.High, Count: s.Count, Evidence: evidenceOf(s), Entities: map[string]string{"user": s.User, "host": s.Host}}
		switch {
		case s.Type == follow.Login && s.Link == follow.PlantedAccount:
			f.Signal, f.Attack, f.Entities["ip"] = loginToPlantedAccount, []string{"T1078"}, s.From
		case s.Stage == follow.Loss && s.Purpose == follow.Upload && s.Failed < s.Count:
			f.Signal, f.Attack, f.Entities["destination"] = dataSentOut, []string{"T1048"}, s.Peer
		default:
			continue
		}
		maps.DeleteFunc(f.Entities, func(_, value string) bool { return value == "" })
		f.Summary = deed(s) + ", " + calls.Period(s.Time, s.Time) + "."
		found = append(found, episode{Finding: f, Gist: deed(s) + ".", Outcomes: digest.Outcomes{Succeeded: s.Count}, After: true, Moment: s.Time, Last: s.Time})
	}
	return found
}

// nameUser replaces auditd's number for an account with its name.
func (e *episode) nameUser(users map[string]string) {
	if len(e.quotes) == 0 || e.Entities["user"] == "" {
		return
	}
	if name := users[e.quotes[0].Source]; name != "" {
		rename := strings.NewReplacer("(user "+e.Entities["user"]+")", "(user "+name+")")
		e.Entities["user"], e.Summary, e.Gist = name, rename.Replace(e.Summary), rename.Replace(e.Gist)
	}
}

// noteNearby points out a finding that may be part of a story, though no line shows it.
func (e *episode) noteNearby(nearby map[string]*follow.Step) {
	for _, quote := range e.quotes {
		if login := nearby[quote.Source]; login != nil && label(e.Severity) != low {
			e.Summary += fmt.Sprintf(" That session came from %s while an intruder was there. No line ties it to the intruder, so find out who opened it.", login.From)
			e.Evidence = artifacts.Support(e.claim(), artifacts.Cited("", evidenceOf(login)...))
			return
		}
	}
}

func evidenceOf(s *follow.Step) (ids []artifacts.EvidenceID) {
	for _, quote := range s.Quotes {
		ids = append(ids, quote.Evidence)
	}
	return slices.Compact(ids)
}

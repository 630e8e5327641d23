package alert

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

const loginToPlantedAccount = "login_to_planted_account"

// addPlantedLogins adds the logins to accounts that were made in the wake of a break-in.
// No rule can tell them from ordinary ones, and they often give away the
// intruder's next address. A client keeps its first login, so that is the one seen.
func (w *scanResult) addPlantedLogins(clients []digest.Client, quiets func(episode) bool) {
	for _, made := range linkToBreakIns(slices.Clone(w.Episodes)) {
		user, host := made.Entities["user"], made.Entities["host"]
		if !made.After || made.Signal != "new_account" || user == "" {
			continue
		}
		for _, c := range clients {
			if len(c.Runs) == 0 || c.Runs[0].Login == nil {
				continue
			}
			who, quote := c.Runs[0].Login.Entities, c.Runs[0].Login.Quote
			if who.IP == "" || who.User != user || who.Host != host || quote.Time.Before(made.Moment) {
				continue
			}
			did := fmt.Sprintf("%s logged in on %s as %s, an account made after the break-in", who.IP, host, user)
			e := episode{Gist: did + ".", Outcomes: digest.Outcomes{Succeeded: 1}, After: true, Moment: quote.Time, Last: quote.Time}
			e.Finding = artifacts.Finding{
				Signal: loginToPlantedAccount, Severity: artifacts.High, Summary: did + ", " + calls.Period(quote.Time, quote.Time) + ".", Count: 1,
				Entities: map[string]string{"ip": who.IP, "user": user, "host": host}, Attack: []string{"T1078.003"},
				Evidence: artifacts.Support(artifacts.Cited("", quote.Evidence, made.Evidence[0])),
			}
			if slices.ContainsFunc(w.Episodes, func(told episode) bool { return told.Gist == e.Gist }) || quiets(e) {
				continue
			}
			w.Episodes = append(w.Episodes, e)
			if !slices.ContainsFunc(w.Indicators, func(i digest.Indicator) bool { return i.Value == who.IP }) {
				w.Indicators = append(w.Indicators, digest.Indicator{Type: "ip", Value: who.IP, Role: digest.Actor, Quote: quote})
			}
		}
	}
}

package patterns

import "github.com/casebook/casebook/internal/incident/anomaly"

// hearsay discounts what one service says of another.
const hearsay = 0.8

// blame decides whose each template's trouble is. An entry is second-hand if it
// tells of a failed call, or comes straight after another service's trouble in
// its request.
func (c *corpus) blame(found map[*template]anomaly.Anomaly) []anomaly.Anomaly {
	echoes := c.echoes(found)
	// passedOn has the strength with which each service blames another.
	passedOn := map[string]float64{}
	var all []anomaly.Anomaly
	for t, a := range found {
		a.Service = t.service
		switch {
		case t.callee != "":
			a.Service, a.Caller, a.Strength = t.callee, t.service, a.Strength*hearsay
			a.What = "calls to it fail: " + t.service + " " + a.What
			passedOn[t.service] = max(passedOn[t.service], a.Strength)
		case t.relayed || echoes[t]:
			a.Strength = min(a.Strength/2, lead)
			a.What = "calls that it makes fail: it " + a.What
		default:
			a.What = "it " + a.What
		}
		all = append(all, a)
	}
	for i, a := range all {
		if a.Caller != "" && passedOn[a.Service] >= a.Strength/2 {
			all[i].Strength = min(a.Strength/2, passedOn[a.Service]/2, lead)
		}
	}
	return all
}

// echoes returns the templates of found that mostly follow another service's,
// of like strength, in their requests.
func (c *corpus) echoes(found map[*template]anomaly.Anomaly) map[*template]bool {
	balance := map[*template]int{}
	for _, r := range c.requests {
		var theirs anomaly.Anomaly // of the service that the request was in before
		for i, t := range r.steps {
			if i > 0 && r.steps[i-1].service != t.service {
				theirs = lastWord(r.steps[:i], found)
			}
			own, ok := found[t]
			switch {
			case !ok:
			case theirs.Strength >= own.Strength/2:
				balance[t]++
			default:
				balance[t]--
			}
		}
	}
	echoes := map[*template]bool{}
	for t, n := range balance {
		echoes[t] = n > 0
	}
	return echoes
}

// lastWord returns the strongest of found among the final steps in one service.
func lastWord(steps []*template, found map[*template]anomaly.Anomaly) (a anomaly.Anomaly) {
	for i := len(steps) - 1; i >= 0 && steps[i].service == steps[len(steps)-1].service; i-- {
		if b := found[steps[i]]; b.Strength > a.Strength {
			a = b
		}
	}
	return a
}

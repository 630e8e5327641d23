package alert

import (
	"cmp"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
	"github.com/casebook/casebook/steps/internal/lookup"
)

// minToMerge is how many minor findings of one rule are told as one.
const minToMerge = 4

// compose makes one list of the episodes and of what is known of their actors,
// gravest first.
func compose(episodes []episode, findings []artifacts.Finding, aboutAll bool) []episode {
	all := mergeMinor(combine(episodes, findings, aboutAll))
	slices.SortStableFunc(all, bySeverity)
	return all
}

// redundant reports a weaker sign of what another finding says of the same address.
func redundant(e episode, all []episode) bool {
	weak := func(e episode) bool {
		return e.Signal == "user_enumeration" || e.Signal == "reported_attack" && e.Severity != artifacts.High
	}
	return weak(e) && e.Entities["ip"] != "" && slices.ContainsFunc(all, func(other episode) bool {
		return !weak(other) && other.Signal != digest.BlocklistedContact && other.Entities["ip"] == e.Entities["ip"]
	})
}

// combine lets what is known of an actor and what it did bear on each other.
func combine(episodes []episode, findings []artifacts.Finding, aboutAll bool) []episode {
	hostile := map[string]artifacts.Finding{}
	for _, e := range episodes {
		if e.Signal == digest.BlocklistedContact {
			hostile[e.Entities["listed"]] = e.Finding
		}
	}
	all := slices.Clone(episodes)
	for _, f := range findings {
		subject := lookup.Subject(f)
		if _, told := hostile[subject]; told && f.Signal == digest.BlocklistedContact {
			// A value that is only named, as in a pasted alert, is what the case is about.
			if i := slices.IndexFunc(episodes, func(e episode) bool { return e.Named && e.involves(subject) }); i >= 0 && aboutAll {
				all[i].Severity = f.Severity
			}
			continue
		} else if !told && f.Severity == artifacts.High {
			hostile[subject] = f
		}
		// A bad name alone does not make a break-in of attempts that all failed.
		own := slices.DeleteFunc(slices.Clone(episodes), func(e episode) bool { return e.Entities["ip"] != subject })
		if len(own) > 0 && !slices.ContainsFunc(own, func(e episode) bool { return !e.allRefused() }) {
			f.Severity = lesser(f.Severity, artifacts.Medium)
		}
		all = append(all, episode{Finding: f})
	}
	for i, e := range episodes {
		if name, ok := hostile[e.Entities["ip"]]; ok && e.Severity == artifacts.Medium && e.Signal != digest.BlocklistedContact {
			all[i].Severity = artifacts.High
			all[i].Summary += " That address is known to be hostile."
			all[i].Evidence = artifacts.Support(e.claim(), artifacts.Cited("", name.Evidence...))
		}
	}
	return all
}

// mergeMinor tells a crowd of minor findings of one rule as one.
func mergeMinor(episodes []episode) []episode {
	var told []episode
	for i, e := range episodes {
		alike := func(other episode) bool {
			return label(e.Severity) == low && e.Rule != nil && other.Rule != nil && other.Rule.ID == e.Rule.ID && other.Severity == e.Severity && other.Story == e.Story
		}
		switch members := slices.DeleteFunc(slices.Clone(episodes), func(other episode) bool { return !alike(other) }); {
		case len(members) < minToMerge:
			told = append(told, e)
		case slices.IndexFunc(episodes, alike) == i:
			told = append(told, merged(members))
		}
	}
	return told
}

func merged(members []episode) episode {
	const named = 3
	one := members[0]
	one.Count, one.Evidence, one.Outcomes, one.Entities = 0, nil, digest.Outcomes{}, maps.Clone(one.Entities)
	var actors []string
	for i, m := range members {
		if actor := cmp.Or(m.Entities["listed"], m.Entities["ip"], m.Entities["user"], m.Entities["host"]); actor != "" && !slices.Contains(actors, actor) {
			actors = append(actors, actor)
		}
		if i < named {
			one.Evidence = artifacts.Support(one.claim(), m.claim())
		}
		if one.Moment.IsZero() || !m.Moment.IsZero() && m.Moment.Before(one.Moment) {
			one.Moment = m.Moment
		}
		if m.Last.After(one.Last) {
			one.Last = m.Last
		}
		maps.DeleteFunc(one.Entities, func(kind, value string) bool { return m.Entities[kind] != value })
		one.Count += m.Count
		one.Outcomes.Add(m.Outcomes)
	}
	one.Gist = one.Rule.Title + phrase(" on ", one.Entities["host"]) + ", in " + text.Count(one.Count, "event") + phrase(" of ", text.Some(actors, named))
	one.Summary = one.Gist + phrase(", ", calls.Period(one.Moment, one.Last)) + "." + outcome(one.Signal, one.Outcomes)
	one.Gist += "."
	return one
}

package handoff

import (
	"strings"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
)

// place is where a tool saw something.
type place struct{ tool, source string }

func placeOf(e Evidence) place { return place{e.Tool, e.Source} }

// blindSpots are where an investigation did not look, going by its own coverage. A check
// that failed or was skipped hides what its name covers:
//
//   - a tool, or a word of a tool's name ("metrics"): all that the tool sees;
//   - a file or an item: all that lies in it;
//   - a tool, a colon and which of its questions ("internetdb: unknown addresses"):
//     the places from which the tool has no evidence this time.
type blindSpots struct {
	unfinished bool
	gaps, some map[string]bool
	read       map[place]bool
	// seen has what its evidence says.
	seen map[string]bool
}

// blindSpots takes the other handoff for the questions that only its model or its
// operator thought of.
func (h Handoff) blindSpots(other Handoff) blindSpots {
	s := blindSpots{unfinished: h.Status != sessions.Complete, gaps: map[string]bool{}, some: map[string]bool{}, read: map[place]bool{}, seen: map[string]bool{}}
	for _, gap := range (artifacts.Report{Coverage: h.Coverage}).Checks(artifacts.Failed, artifacts.Skipped) {
		if tool, _, partly := strings.Cut(gap.Name, ": "); partly {
			s.some[tool] = true
		}
		s.gaps[gap.Name] = true
	}
	asked := map[[2]string]bool{}
	for _, move := range h.Trace {
		asked[[2]string{move.Tool, move.Subject}] = true
	}
	for _, move := range other.Trace {
		if move.ChosenBy == "model" && !asked[[2]string{move.Tool, move.Subject}] {
			s.some[move.Tool] = true
		}
	}
	given := func(h Handoff) string { return artifacts.Report{Facts: h.Facts}.Fact("hosts_given") }
	if given(other) != "" && given(other) != given(h) {
		s.some["resolve_hosts"], s.some["internetdb"] = true, true
	}
	for _, e := range h.Evidence {
		s.read[placeOf(e)], s.seen[e.Value] = true, true
	}
	return s
}

// misses reports whether something at those places may have gone unseen for want of looking.
func (s blindSpots) misses(places []place) bool {
	for _, p := range places {
		if s.gaps[p.tool] || s.gaps[p.source] || s.some[p.tool] && !s.read[p] {
			return true
		}
		for word := range strings.SplitSeq(p.tool, "_") {
			if s.gaps[word] {
				return true
			}
		}
		for i, r := range p.source { // a line, a member or an offset follows the file
			if strings.ContainsRune(":!@", r) && s.gaps[p.source[:i]] {
				return true
			}
		}
	}
	return s.unfinished
}

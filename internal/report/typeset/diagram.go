package typeset

import (
	"fmt"
	"slices"
)

// maxLanes is how many places fit beside the text on a phone. The rest share the last lane.
const maxLanes = 6

// A diagram draws a story: a lane for each place, and a row for each step, with a
// dot in its lane or an arrow from one lane to another.
type diagram struct {
	Intro Section // the paragraphs
	Lanes []lane
	Steps []step
}

// A lane's X is a percentage of the diagram's width, which the stylesheet sets.
type lane struct{ Name, X string }

type step struct {
	Line
	FromX, AtX string // FromX is empty for a step that stays in its lane
	Leftward   bool
}

func newDiagram(s Section) (d diagram) {
	var places []string
	for _, l := range s.Lines {
		for _, place := range []string{l.From, l.At} {
			if place != "" && !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	lanes := min(len(places), maxLanes)
	for i, place := range places[:lanes] {
		d.Lanes = append(d.Lanes, lane{place, fmt.Sprintf("%d%%", (100*i+50)/lanes)})
	}
	if len(places) > lanes {
		d.Lanes[lanes-1].Name = fmt.Sprint(len(places)-lanes+1, " more places")
	}
	laneOf := func(place string) int { return min(slices.Index(places, place), lanes-1) }
	for _, l := range s.Lines {
		if l.Mark == "" {
			d.Intro.Lines = append(d.Intro.Lines, l)
			continue
		}
		drawn := step{Line: l}
		if from, at := laneOf(l.From), laneOf(l.At); at >= 0 {
			if drawn.AtX = d.Lanes[at].X; from >= 0 && from != at {
				drawn.FromX, drawn.Leftward = d.Lanes[from].X, at < from
			}
		}
		d.Steps = append(d.Steps, drawn)
	}
	return d
}

package typeset

import (
	"math"
	"slices"
	"strconv"

	"github.com/casebook/casebook/sessions/artifacts"
)

// Heights scales a chart's values from 0 to 1.
func Heights(c *artifacts.Chart) []float64 {
	if len(c.Values) == 0 {
		return nil
	}
	low, high := slices.Min(c.Values), slices.Max(c.Values)
	scaled := make([]float64, len(c.Values))
	for i, value := range c.Values {
		if high/2 > low/2 {
			scaled[i] = (value/2 - low/2) / (high/2 - low/2) // halved, so that no range overflows
		}
	}
	return scaled
}

// Span gives the times of a chart's ends, with their days if those differ.
func Span(c *artifacts.Chart) (from, to string) {
	layout := "15:04"
	if c.From.UTC().YearDay() != c.To.UTC().YearDay() {
		layout = "Jan 2 15:04"
	}
	return c.From.UTC().Format(layout), c.To.UTC().Format(layout)
}

// A plot's own units. They are whole, so that every processor rounds alike.
const plotWidth, plotHeight, plotMargin = 640, 128, 10

type point struct{ X, Y int }

// plot is a chart as lines, with y growing downwards.
type plot struct {
	// Before ends where After begins. After is empty if no onset is in range.
	Before, After []point
	Onset         int
	From, To      string
	// Axis has the values at the top, the middle and the bottom of the line.
	Axis []string
}

func newPlot(c *artifacts.Chart) plot {
	heights := Heights(c)
	if len(heights) == 1 {
		heights = append(heights, heights[0])
	}
	points := make([]point, len(heights))
	for i, height := range heights {
		points[i] = point{i * plotWidth / (len(heights) - 1), plotHeight - plotMargin - int(math.Round(height*(plotHeight-2*plotMargin)))}
	}
	p := plot{Before: points}
	p.From, p.To = Span(c)
	p.Axis = axis(c.Values)
	if c.Onset >= 0 && c.Onset < len(c.Values) {
		last := max(c.Onset-1, 0)
		p.Before, p.After, p.Onset = points[:last+1], points[last:], points[c.Onset].X
	}
	return p
}

// axis labels a range with as few digits as tell its ends apart. A flat line has
// only the value at the bottom.
func axis(values []float64) []string {
	if len(values) == 0 {
		return nil
	}
	low, high := slices.Min(values), slices.Max(values)
	if low == high {
		return []string{"", "", figure(low, 3)}
	}
	for digits := 3; ; digits++ {
		labels := []string{figure(high, digits), figure(high/2+low/2, digits), figure(low, digits)}
		if labels[0] != labels[1] && labels[1] != labels[2] || digits == 8 {
			return labels
		}
	}
}

// figure writes 1234567 as 1.23M.
func figure(value float64, digits int) string {
	suffix := ""
	for _, next := range []string{"k", "M", "G", "T"} {
		if math.Abs(value) < 999.5 {
			break
		}
		value, suffix = value/1000, next
	}
	return strconv.FormatFloat(value, 'g', digits, 64) + suffix
}

// Area is the outline of what lies below After.
func (p plot) Area() []point {
	return append(slices.Clone(p.After), point{plotWidth, plotHeight}, point{p.After[0].X, plotHeight})
}

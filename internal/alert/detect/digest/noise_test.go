package digest

import (
	"testing"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

func TestNoisyRulesAreLowered(t *testing.T) {
	const week = 7 * 24 * time.Hour
	for _, c := range []struct {
		name, status     string
		level            artifacts.Severity
		matches, records int
		span             time.Duration
		want             artifacts.Severity
	}{
		{"common", "test", artifacts.High, 20, 1000, time.Hour, artifacts.Medium},
		{"rare", "test", artifacts.High, 4, 1000, time.Hour, artifacts.High},
		{"rare, but for days", "test", artifacts.High, 4, 1000, week, artifacts.Medium},
		{"repeated and experimental", "experimental", artifacts.Critical, 4, 1000, time.Hour, artifacts.High},
		{"twice", "experimental", artifacts.High, 2, 100, week, artifacts.High},
		{"an extract", "experimental", artifacts.High, 10, 10, time.Hour, artifacts.High},
		{"stable", "stable", artifacts.High, 900, 1000, week, artifacts.High},
		{"no status", "", artifacts.High, 900, 1000, week, artifacts.High},
		{"a burst of medium", "test", artifacts.Medium, 900, 1000, time.Hour, artifacts.Medium},
		{"routine medium", "test", artifacts.Medium, 12, 1000, week, artifacts.Low},
	} {
		// The matches are split between two files and two actors.
		var digests []Digest
		for i, actor := range []string{"ann", "bob"} {
			at := time.Unix(1e9, 0).Add(time.Duration(i) * c.span)
			digests = append(digests, Digest{
				Streams: []Stream{{Name: actor, Lines: Lines{Read: c.records / 2}}},
				Groups:  []Group{{Rule: Rule{ID: "r", Level: c.level, Status: c.status}, Actor: actor, Count: c.matches / 2, First: at, Last: at}},
			})
		}
		g := Merge(digests).Groups[1]
		if g.Rule.Level != c.want || (g.Lowered != "") != (c.want != c.level) || digests[1].Groups[0].Rule.Level != c.level {
			t.Errorf("%s: got %s (%q), want %s", c.name, g.Rule.Level, g.Lowered, c.want)
		}
	}
}

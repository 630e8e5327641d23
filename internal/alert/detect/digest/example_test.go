package digest_test

import (
	"fmt"

	"github.com/casebook/casebook/internal/alert/detect/digest"
)

func ExampleMerge() {
	file := func(name string, outcomes digest.Outcomes) digest.Digest {
		return digest.Digest{
			Streams: []digest.Stream{{Name: name, Lines: digest.Lines{Read: 100}}},
			Groups:  []digest.Group{{Rule: digest.Rule{ID: "sqli"}, Actor: "203.0.113.9", Count: 2, Outcomes: outcomes}},
		}
	}
	story := digest.Merge([]digest.Digest{file("access.log", digest.Outcomes{Succeeded: 2}), file("access.log.1", digest.Outcomes{Refused: 2})})
	g := story.Groups[0]
	fmt.Printf("%d lines: %s tried %d times, and %d worked\n", story.Lines.Read, g.Actor, g.Count, g.Outcomes.Succeeded)
	// Output: 200 lines: 203.0.113.9 tried 4 times, and 2 worked
}

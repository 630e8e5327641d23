package alert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// These bound the second reading. It is small files that divide a burst.
const (
	maxJointRecords = 200_000
	maxJointBytes   = 32 << 20
)

// A countedLog has records that a correlation rule counts.
type countedLog struct {
	Source
	records int
}

// countAcross reads such logs again as one, and returns the groups that none showed alone.
func (w *scanResult) countAcross(s *runtime.Scope, q calls.MatchQuery, logs []countedLog, alone []digest.Digest) calls.Matches {
	const check = "counts across files"
	if len(logs) < 2 {
		return calls.Matches{}
	}
	slices.SortFunc(logs, func(a, b countedLog) int {
		return cmp.Or(cmp.Compare(a.records, b.records), cmp.Compare(a.File.Name, b.File.Name))
	})
	var apart []string
	records, size := 0, int64(0)
	for _, log := range logs {
		if records, size = records+log.records, size+log.File.Size; records <= maxJointRecords && size <= maxJointBytes {
			q.Together = append(q.Together, log.Source)
		} else {
			apart = append(apart, log.File.Name)
		}
	}
	if len(apart) > 0 {
		w.check(check, artifacts.Skipped, fmt.Sprintf(
			"past %d records or %d MiB, a count other than of sign-ins is judged within each file (%s); put them in one archive to have it judged across them",
			maxJointRecords, maxJointBytes>>20, text.Some(apart, 3)))
	}
	if len(q.Together) < 2 {
		return calls.Matches{}
	}
	found, err := calls.MatchLog.Call(s, q)
	if err != nil {
		w.Report.Coverage = append(w.Report.Coverage, runtime.Gap(check, err))
	}
	for _, d := range alone {
		for _, known := range d.Groups {
			delete(found.Tallies, calls.GroupKey(known))
		}
	}
	found.Digest.Groups = slices.DeleteFunc(found.Digest.Groups, func(g digest.Group) bool { return found.Tallies[calls.GroupKey(g)] == "" })
	return found
}

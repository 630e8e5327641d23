// Package detect finds attacks in logs, and says who did what, when, and whether
// it worked.
//
// [Compile] loads the built-in Sigma rules and the user's rules and lists.
// [Detector.Scan] reads one file, which may be an archive, on every core, and
// returns a digest; package digest joins those of several files. For the next
// questions there are [Detector.Matches], [Timeline] and [Pivot].
//
// Workers turn records into events, which are sorted, on disk if need be, and
// then folded one actor at a time. So counts are exact, memory is bounded however
// many actors there are, and neither the order of the lines nor the division of
// the work changes a result. What does not fit a limit is reported as a gap.
//
// docs/detections.md has the signals, thresholds and limits.
package detect

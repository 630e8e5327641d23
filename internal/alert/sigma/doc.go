// Package sigma runs Sigma 2.1 detection, filter and correlation rules on events.
//
// A [Loader] reads rules and compiles them into an [Engine], returning each rule
// that cannot be run with the reason. An Engine may be shared. Each goroutine
// takes its own [Matcher], which routes an event to the rules of its log source,
// finds the few whose required strings are present, and evaluates those.
//
// [Pack] stores rules so that [Loader.Packed] need compile only those for the log
// sources that turn up.
//
// Correlation is a second pass. For each match of a [Rule] that is Correlated,
// the caller makes an [Observation], sorts them all by [Observation.Compare], on
// disk if need be, and feeds them to one [Correlator]. The hits then depend on
// neither the order of the logs nor how the work was divided.
//
// The engine is our own because the Sigma libraries for Go lack version 2's
// correlations and filters, and try every rule on every event.
//
// Rules and events are both untrusted: rules are limited in size, and the time to
// match grows no faster than the event's length times the rule's. docs/sigma.md
// has the routing tables and the limits.
package sigma

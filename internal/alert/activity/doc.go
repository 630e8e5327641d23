// Package activity says what a log record means in words that are the same for
// every source: what kind of thing was done, by whom, and to what.
//
// A [Classifier] looks a record up in the table of its product. The tables are
// the text files in the folder "tables", one line for each kind of event, and
// docs/detections.md gives their syntax. A structured record with no table is read
// by the words of its event's name, which words.txt lists. The address and the
// host of an activity are the record's own.
//
// The package judges nothing. The rules of package detect say which kinds matter.
package activity

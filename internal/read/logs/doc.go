// Package logs reads logs of any common format as one kind of [Record]. It
// knows nothing of detection.
//
// Reading has two halves. A [Splitter] cuts one stream, in order, into
// self-contained chunks, and [Chunk.Records] parses a chunk on any goroutine.
// The size of the chunks never changes a record. [Read] joins the halves for
// callers that need no parallelism, and package unpack finds the streams in a
// compressed file or an archive.
//
// The format is recognised record by record, so a file may mix layouts. A line
// whose meaning is not known is still a Record, with Understood false. Memory is
// bounded by [MaxRecord] and the chunks in flight, whatever the input.
//
// JSON, XML and CSV are walked by hand, because the standard decoders allocate for
// every value, stop at the first damaged record, and do not keep its line number.
//
// docs/log-formats.md lists the formats, their fields and the limits.
package logs

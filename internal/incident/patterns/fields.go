package patterns

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/logs"
)

var (
	// stamp matches a time that opens a line, with the one space after it.
	stamp  = text.Pattern(`^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)(?: |$)`)
	colour = text.Pattern(`\x1b\[[\d;]*m`)
)

// message returns what the program wrote, with its indent.
func message(r *logs.Record) []byte {
	if r.Format == logs.Access || r.Format == logs.W3C {
		// The status is all that tells one sort of request from another here.
		status, _ := r.Field("sc-status")
		method, _ := r.Field("cs-method")
		path, _ := r.Field("cs-uri-stem")
		return bytes.Join([][]byte{[]byte("HTTP"), status, []byte("for"), method, path}, []byte(" "))
	}
	line := r.Message
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colour().ReplaceAll(line, nil)
	}
	if at := stamp().FindIndex(line[:min(len(line), 40)]); at != nil {
		return line[at[1]:]
	}
	return line
}

// readFields completes the open entry from a structured record.
func (j *joiner) readFields(r *logs.Record) {
	traced, took := false, 0.0
	for name, value := range r.Fields() {
		switch name = strings.ToLower(name); name {
		case "level", "severity", "lvl", "levelname", "loglevel", "log.level", "severitytext", "severity_text", "@l":
			j.level = max(j.level, fieldLevel(value))
		case "error", "err", "error.message", "err.message", "exception", "exception.message", "exc_info", "stack_trace", "@x":
			j.readError(value)
		case "peer", "peer.service", "upstream", "dependency", "target", "backend", "callee", "server.address":
			j.peer = appendPart(j.peer[:0], value)
		case "duration_ms", "latency_ms", "elapsed_ms", "took_ms", "responsetime", "response_time_ms":
			took, _ = strconv.ParseFloat(string(value), 64) // what is no number is not long
		default:
			if kind := idKindOf([]byte(name)); kind == traceID || kind == requestID && !traced {
				if id := hashID(value); id != 0 {
					j.request, traced = id, kind == traceID
				}
			}
		}
	}
	if j.slow = took >= 1000; j.slow && len(j.detail) == 0 {
		j.detail = fmt.Appendf(j.detail, "took %.0f ms", took)
	}
}

// readError takes a field that holds an error's text or a whole stack trace.
func (j *joiner) readError(value []byte) {
	first, rest, _ := bytes.Cut(value, []byte("\n"))
	switch string(first) {
	case "", "false", "true", "0", "nil", "<nil>", "null", "None":
		return
	}
	if len(j.detail) == 0 && !bytes.Contains(j.head, first) {
		j.detail = appendPart(j.detail, first)
	}
	for line := range bytes.Lines(rest) {
		if exception().Match(bytes.TrimSpace(line)) {
			j.cause = appendPart(j.cause[:0], line)
		}
	}
}

// fieldLevel reads a level's name, or the number that pino and Bunyan give it.
func fieldLevel(value []byte) level {
	n, err := strconv.Atoi(string(value))
	switch {
	case err != nil:
		return levels[strings.ToLower(string(value))]
	case n >= 60:
		return fatal
	case n >= 50:
		return failure
	case n >= 40:
		return warning
	case n >= 10:
		return routine
	}
	return unstated
}

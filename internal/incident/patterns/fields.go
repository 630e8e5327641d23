package patterns

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/read/logs"
)

var (
	// stamp matches a time that opens a line, with the one space after it.
	stamp  = text.Pattern(`^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)(?: |$)`)
	colour = text.Pattern(`\x1b\[[\d;]*m`)
)

// message returns what the program wrote, with its indent.
func message(r *logs.Record) []byte {
	if r.Format == logs.Access || r.Format == logs.W3C || onlyFailedRequest(r) {
		// The status is all that tells one sort of request from another here.
		status, _ := r.Field("sc-status")
		method, _ := r.Field("cs-method")
		path, _ := r.Field("cs-uri-stem")
		return bytes.Join([][]byte{[]byte("HTTP"), status, []byte("for"), method, path}, []byte(" "))
	}
	line := r.Message
	if isStructured(r) && bytes.Equal(line, r.Raw) {
		if written := exported(r, "message", "msg", "textpayload", "short_message", "content", "body", "stringvalue", "@m", "@mt"); written != nil {
			line = written
		}
	}
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colour().ReplaceAll(line, nil)
	}
	if at := stamp().FindIndex(line[:min(len(line), 40)]); at != nil {
		return line[at[1]:]
	}
	return line
}

// accessWords are all that a structured access log says in its message.
var accessWords = set("request requests response http access log handled completed complete finished served done ended processed incoming")

// onlyFailedRequest reports a structured access log's record of a 5xx. Its level may be
// that of an error, but it says no more than its status, whoever was at fault.
func onlyFailedRequest(r *logs.Record) bool {
	if status, _ := r.Field("sc-status"); r.Source.Category != "webserver" || len(status) != 3 || status[0] != '5' {
		return false
	}
	unsaid := len(r.Message) == len(r.Raw)
	return unsaid || !slices.ContainsFunc(anomaly.Words(string(r.Message)), func(word string) bool { return !accessWords()[word] })
}

func isStructured(r *logs.Record) bool { return r.Format == logs.JSON || r.Format == logs.CSV }

// exported returns the first field with one of these names, at any depth, since an
// export puts the program's own record inside one of its own.
func exported(r *logs.Record, names ...string) []byte {
	for path, value := range r.Fields() {
		name := path[strings.LastIndexByte(path, '.')+1:]
		isAttribute := strings.HasSuffix(path, ".value.stringValue") // in OTLP, beside the body
		if !isAttribute && slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) }) {
			return value
		}
	}
	return nil
}

// readFields completes the open entry from a structured record.
func (j *joiner) readFields(r *logs.Record) {
	traced, took := false, 0.0
	var far farEnd
	for name, value := range r.Fields() {
		switch name = strings.TrimPrefix(strings.ToLower(name), "_source."); name {
		case "level", "severity", "lvl", "levelname", "loglevel", "log.level", "severitytext", "severity_text", "@l":
			j.level = max(j.level, fieldLevel(value))
		case "error", "err", "error.message", "err.message", "exception", "exception.message", "exc_info", "stack_trace", "stack", "err.stack", "error.stack", "@x":
			j.readError(value)
		case "peer", "peer.service", "upstream", "dependency", "target", "backend", "callee", "server.address":
			j.peer = appendPart(j.peer[:0], value)
		case "duration_ms", "latency_ms", "elapsed_ms", "took_ms", "responsetime", "response_time_ms":
			took, _ = strconv.ParseFloat(string(value), 64) // what is no number is not long
		default:
			far.read(name, value)
			if kind := idKindOf([]byte(name)); kind == traceID || kind == requestID && !traced {
				if id := hashID(value); id != 0 {
					j.request, traced = id, kind == traceID
				}
			}
		}
	}
	if address := far.address(); len(j.peer) == 0 && address != "" && (far.inError || failedCall().Match(j.head) || failedCall().Match(j.detail)) {
		j.peer = append(j.peer, address...)
	}
	if j.slow = took >= 1000; j.slow && len(j.detail) == 0 {
		j.detail = fmt.Appendf(j.detail, "took %.0f ms", took)
	}
}

// A farEnd gathers what an entry's fields say of where a call went.
type farEnd struct {
	host, port string
	// inError says that the fields are those of an error, and so not of the request being served.
	inError bool
}

func (f *farEnd) read(name string, value []byte) {
	first, _, nested := strings.Cut(name, ".")
	inError := nested && slices.Contains([]string{"err", "error", "exception", "cause"}, first)
	if nested && !inError || f.inError && !inError {
		return
	}
	switch name[strings.LastIndexByte(name, '.')+1:] {
	case "url", "uri", "baseurl", "endpoint", "address", "addr":
		if at := siteOf().FindSubmatch(value); at != nil {
			f.host, f.inError = string(at[1]), inError
		}
	case "port":
		f.port = string(value)
	}
}

// siteOf matches the host of a URL, with its port, or a bare address.
var siteOf = text.Pattern(`^(?:\w+://(?:[^/@]*@)?)?([\w.-]+(?::\d+)?)(?:[/?]|$)`)

func (f *farEnd) address() string {
	if f.host == "" || f.port == "" || strings.Contains(f.host, ":") {
		return f.host
	}
	return f.host + ":" + f.port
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
			j.setCause(line)
		} else {
			j.addFrame(line)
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

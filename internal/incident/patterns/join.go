package patterns

import (
	"bytes"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/read/logs"
)

// maxPart is the most bytes kept of an entry's first line, of its detail and of
// its cause.
const maxPart = 1 << 10

// A place is where a line stands.
type place struct {
	file string
	line int
}

// A draft is an entry that may yet go on.
type draft struct {
	place
	at int64
	// undated is set if at is only that of an earlier line.
	undated bool
	// head is the first line, detail the next if that is prose, and cause the
	// last exception named.
	head, detail, cause []byte
	// frames is the start of its stack trace.
	frames []byte
	// level and request come from fields, if the record has them.
	level   level
	request uint64
	// peer is the callee that a field names, and slow is set if one gives a long duration.
	peer []byte
	slow bool
	// stack is set once a stack trace has begun.
	stack bool
	// python is set until a traceback's last line, and source where the next line
	// is a frame's code. Their indent can't be relied on: collectors trim it.
	python, source bool
}

// A joiner makes entries of one stream's lines.
type joiner struct {
	miner   *Miner
	service string
	draft
	open bool
}

var (
	// exception matches the line that names one in Java, .NET, Python or Node.
	exception = text.Pattern(`^(?:Caused by: |---> |Unhandled exception\. )?(?:[\w$]+\.)*[\w$]*(?:Exception|Error)(?: \(\w+\))?(?::|$)`)
	// frame matches the other lines of a stack trace, without their indent.
	frame = text.Pattern(`^(?:at |File "|\.\.\. \d|--- End of|goroutine \d|created by |\[signal )`)
	// goCall matches a function in a goroutine's stack, which has no indent.
	goCall = text.Pattern(`^[\w./*()\[\]-]+\([^ ]*(?: [{0.][^ ]*)*\)$`)
)

func (j *joiner) add(r *logs.Record, at time.Time, where place) {
	now := j.at // a line without a time has that of the one before
	if at.Year() > 1970 && at.Year() < 2200 {
		now = at.UnixNano()
	}
	line := message(r)
	if len(bytes.TrimSpace(line)) == 0 || j.open && (now-j.at)/int64(time.Second) == 0 && j.continues(line) {
		return
	}
	j.finish()
	first, rest, _ := bytes.Cut(line, []byte("\n"))
	j.draft = draft{place: where, at: now, undated: at.IsZero(), head: appendPart(j.head[:0], first), detail: j.detail[:0], cause: j.cause[:0], peer: j.peer[:0], frames: j.frames[:0]}
	j.open, j.python = true, opensTraceback(first)
	j.stack = j.python
	for more := range bytes.Lines(rest) {
		j.continues(more)
	}
	j.readFields(r)
}

// continues takes line into the open entry, if it belongs there.
func (j *joiner) continues(line []byte) bool {
	body := bytes.TrimSpace(line)
	body = body[:min(len(body), maxPart)]
	source := j.source
	j.source = j.python && bytes.HasPrefix(body, []byte(`File "`))
	switch indented := line[0] == ' ' || line[0] == '\t'; {
	case opensTraceback(body):
		if !j.troubled() || j.stack && !j.python {
			return false
		}
		j.stack, j.python = true, true
	case bytes.HasPrefix(body, []byte("During handling of")), bytes.HasPrefix(body, []byte("The above exception")):
		j.python = j.stack
	case frame().Match(body):
		j.stack = true
		j.addFrame(body)
	case j.python && !indented:
		if exception().Match(body) || !source && len(bytes.Trim(body, "^~")) > 0 {
			j.setCause(body)
			j.python = false
		}
	case exception().Match(body) && (indented || j.troubled()) && (j.stack || len(j.cause) == 0):
		if j.repeats(body) {
			return false
		}
		j.setCause(body)
	case indented:
		if !j.stack && len(j.detail) == 0 {
			j.detail = appendPart(j.detail, body)
		}
	default:
		return j.stack && goCall().Match(body)
	}
	return true
}

func (j *joiner) addFrame(frame []byte) {
	if len(j.frames) < 4*maxPart {
		j.frames = append(appendPart(j.frames, frame), '\n')
	}
}

// setCause takes the latest exception of a chain. An earlier one may be the only one
// to say which call failed.
func (j *joiner) setCause(exception []byte) {
	if len(j.peer) == 0 && len(j.cause) > 0 && failedCall().Match(j.cause) && peerIn(string(exception)).Address == "" {
		j.peer = append(j.peer, peerIn(string(j.cause)).Address...)
	}
	j.cause = appendPart(j.cause[:0], exception)
}

// repeats reports whether an exception is the next of a run of bare ones, and
// so not the cause of the open entry.
func (j *joiner) repeats(body []byte) bool {
	return exception().Match(j.head) && !bytes.HasPrefix(body, []byte("Caused by")) && !bytes.HasPrefix(body, []byte("--->"))
}

func opensTraceback(line []byte) bool { return bytes.HasPrefix(line, []byte("Traceback (")) }

func (j *joiner) troubled() bool {
	return j.stack || j.level >= warning || j.miner.scanner.scan(j.head, j.level).weight() > 0
}

// finish hands the open entry to the Miner.
func (j *joiner) finish() {
	if !j.open {
		return
	}
	j.open = false
	for _, part := range [][]byte{j.detail, j.cause} {
		if len(part) > 0 {
			j.head = append(append(j.head, " | "...), part...)
		}
	}
	if len(j.peer) == 0 && len(j.frames) > 0 && failedCall().Match(j.head) && peerIn(string(j.head)) == (anomaly.Peer{}) {
		j.peer = append(j.peer, anomaly.TechnologyNamed(anomaly.ClientOf(string(j.frames))).Name...) // a client library's
	}
	if len(j.peer) > 0 && j.troubled() {
		j.head = append(append(j.head, " | calling "...), j.peer...)
	}
	j.miner.keep(j.service, &j.draft)
}

func appendPart(to, part []byte) []byte {
	part = bytes.TrimSpace(part)
	return append(to, part[:min(len(part), maxPart)]...)
}

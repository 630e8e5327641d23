package patterns

import (
	"bytes"
	"hash/fnv"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

// A level is how serious a program says that a line is.
type level uint8

const (
	unstated level = iota
	routine
	warning
	failure
	fatal
)

var levels = map[string]level{
	"trace": routine, "trce": routine, "debug": routine, "dbug": routine, "dbg": routine, "verbose": routine,
	"info": routine, "inf": routine, "information": routine, "notice": routine,
	"warn": warning, "warning": warning, "wrn": warning,
	"error": failure, "err": failure, "eror": failure, "fail": failure, "severe": failure,
	"fatal": fatal, "ftl": fatal, "panic": fatal, "crit": fatal, "critical": fatal, "emerg": fatal,
}

// klogLevels are the letters that open a line of Kubernetes' own logger.
var klogLevels = map[byte]level{'I': routine, 'W': warning, 'E': failure, 'F': fatal}

// A tone is how much an entry looks like trouble.
type tone struct {
	level level
	// alarmed is set if its words speak of trouble.
	alarmed bool
	// slow is set if it says that something took a second or more, and is no error.
	slow bool
}

// weight is the strength of such an entry, were there no doubt that it is new.
func (t tone) weight() float64 {
	switch {
	case t.level == fatal:
		return 9
	case t.level == failure:
		return 7
	case t.slow || t.alarmed && t.level != routine:
		return 4.5
	case t.alarmed || t.level == warning:
		return 2.5
	}
	return 0
}

var alarms = set(anomaly.FailureWords)

// alarming reports whether a word, in lower case, speaks of trouble.
func alarming(word []byte) bool {
	return alarms()[string(word)] || bytes.HasSuffix(word, []byte("exception")) || bytes.HasSuffix(word, []byte("error"))
}

// failedCall matches how clients say that another service let them down.
var failedCall = text.Pattern(`(?i)` + strings.Join([]string{
	`connection (?:refused|reset|error|closed|timed out)|\be(?:conn(?:refused|reset|aborted)|(?:socket)?timedout|notfound|hostunreach)|broken pipe|socket hang up|fetch failed`,
	`(?:unable|failed|not|n't) ?(?:to)? ?(?:connect|reach|call)|connect(?:ion)?(?:exception|error)|\bdial(?:ing)?\b`,
	`no such host|unknownhost|name resolution|no route to host|unreachable|unavailable|\bno \w+(?: \w+)? available`,
	`deadline.?exceeded|context cancell?ed|(?:read|socket|request|i/o|gateway) ?time(?:d )?out`,
	`rpc ?(?:error|exception)|upstream|bad gateway|circuit.?breaker|(?:http|status|code|returned)\W{1,3}50[234]\b`,
	`http\w*(?:error|request)exception|feignexception|webclient\w*exception|\bhttperror\b`,
	`\b(?:calls?|requests?) to \S+ (?:failed|timed out)|\b(?:error|failed|timeout) calling\b|\bis down\b|no server available`,
	`\b5\d\d from\b|(?:invalid|bad) connection|link failure|server has gone away|lost connection|\bEOF\b|https?://\S+.*\b5\d\d\b|\btimed out\b`,
	`timeout (?:of \S+ )?exceeded|(?:read|connect|socket|open)timeout|timeout(?:::)?(?:error|exception)|execution expired|max retries|\b5\d\d .*\bhttps?://`,
	`https?://\S+.*\b429\b|\b429\b.*https?://`,
}, "|"))

// answered matches an entry that gives only the failing status of the service's own reply.
var answered = text.Pattern(`(?i)^HTTP 5|\b(?:GET|POST|PUT|PATCH|DELETE) \S+ (?:HTTP\S+ )?5\d\d\b`)

func set(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		m := map[string]bool{}
		for w := range strings.FieldsSeq(words) {
			m[w] = true
		}
		return m
	})
}

// An idKind says what a field's value identifies.
type idKind uint8

const (
	noID idKind = iota
	spanID
	requestID
	traceID
)

// idKindOf reads a field's name, in lower case: trace_id or http.req.id.
func idKindOf(name []byte) idKind {
	stem, ok := bytes.CutSuffix(name, []byte("id"))
	if !ok {
		return noID
	}
	stem = bytes.TrimRight(stem, "_-.")
	switch ends := func(s string) bool { return bytes.HasSuffix(stem, []byte(s)) }; {
	case ends("trace"):
		return traceID
	case ends("request"), ends("req"), ends("correlation"):
		return requestID
	case ends("span"):
		return spanID
	}
	return noID
}

// hashID returns a number for a request's id, or 0 for a placeholder.
func hashID(id []byte) uint64 {
	if len(id) < 6 || !bytes.ContainsAny(id, "123456789") {
		return 0
	}
	h := fnv.New64a()
	h.Write(id)
	return h.Sum64() | 1
}

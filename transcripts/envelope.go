package transcripts

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// parseEnvelope reads the members that precede an event's data. The decoder of JSON
// would take a third of the time of reading a transcript, so it is given only what
// is not laid out as [Writer] lays it out.
func parseEnvelope(head []byte) (Event, error) {
	if event, ok := cutEnvelope(string(head)); ok {
		return event, nil
	}
	var event Event
	err := json.Unmarshal(append(bytes.Clone(head), '}'), &event)
	return event, err
}

func cutEnvelope(head string) (event Event, ok bool) {
	var v, seq, stamp string
	for _, member := range [...]struct {
		before string
		value  *string
	}{
		{`{"v":`, &v}, {`,"seq":`, &seq}, {`,"id":"`, &event.ID}, {`","session":"`, &event.Session},
		{`","time":"`, &stamp}, {`","type":"`, &event.Type}, {`","step":"`, &event.Step},
	} {
		if head, ok = strings.CutPrefix(head, member.before); !ok {
			return event, false
		}
		end := 0
		for end < len(head) && plainInJSON(head[end]) {
			end++
		}
		*member.value, head = head[:end], head[end:]
	}
	var vErr, seqErr, timeErr error
	event.V, vErr = strconv.Atoi(v)
	event.Seq, seqErr = strconv.Atoi(seq)
	event.Time, timeErr = time.Parse(time.RFC3339, stamp)
	return event, head == `"` && vErr == nil && seqErr == nil && timeErr == nil
}

// plainInJSON is true of digits, letters and some punctuation, none of which ends a
// value or needs an escape.
func plainInJSON(c byte) bool { return '-' <= c && c <= 'z' && c != '\\' }

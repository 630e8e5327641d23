package detect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/alert/sigma/literal"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/read/logs"
)

const (
	quoteBytes = 500
	leadBytes  = 150 // of a quote, before the match
	maxName    = 128 // bytes of a user or host
)

// quoteLiterals returns what a quote should show: the strings in the rule's "quote"
// attribute, or else its literals, of which the longest most surely marks a match.
func quoteLiterals(r *sigma.Rule) (literals []string) {
	const most = 256
	if err := r.Attribute("quote", &literals); err == nil && len(literals) > 0 {
		return literals
	}
	literals = slices.DeleteFunc(r.Literals(), func(l string) bool {
		return strings.Trim(l, "0123456789") == "" || slices.Contains([]string{"request", "command", "text"}, l) // an id, or a kind
	})
	for _, l := range literals {
		if strings.Contains(l, `\`) {
			literals = append(literals, strings.ReplaceAll(l, `\`, `\\`)) // as JSON has it
		}
	}
	slices.SortStableFunc(literals, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return literals[:min(len(literals), most)]
}

// excerpt returns the current record, or if it is long the part with a literal.
// It is a rough clip.
func (w *worker) excerpt(literals func() []string) string {
	line := borrow(w.view.Raw)
	if len(line) <= quoteBytes || literals == nil {
		return roughClip(line, pastHeader(line))
	}
	w.folded = literal.AppendFold(w.folded[:0], w.view.Raw)
	written := len(w.folded)
	if len(w.view.payload) > 0 {
		w.folded = literal.AppendFold(w.folded, w.view.payload[0])
	}
	for _, l := range literals() {
		switch at := strings.Index(borrow(w.folded), l); {
		case at >= written:
			return roughClip(line, encodedAt(line, at-written)-leadBytes)
		case at >= 0:
			return roughClip(line, at-leadBytes)
		}
	}
	return roughClip(line, pastHeader(line))
}

// subject returns the record's detail, or the header of a request that shows a
// literal when its URI shows none.
func (w *worker) subject(literals func() []string) (_ []byte, inHeader bool) {
	shows := func(value []byte) bool {
		w.folded = literal.AppendFold(w.folded[:0], value)
		return slices.ContainsFunc(literals(), func(l string) bool { return strings.Contains(borrow(w.folded), l) })
	}
	if v := &w.view; v.Extra != nil && !slices.ContainsFunc(v.decoder.append(nil, v.first("cs-uri")), shows) {
		if extra := v.appendExtra(nil); slices.ContainsFunc(extra, shows) {
			return v.first("cs-uri"), true // and not the field, which may be a cookie
		}
	}
	if v := &w.view; (v.Format == logs.Access || v.Format == logs.W3C) && !slices.ContainsFunc(v.payload, shows) {
		for _, header := range append(v.appendAgent(nil), v.first("cs-referer")) {
			if shows(header) {
				return header, true
			}
		}
	}
	return w.view.detail(), false
}

// pastHeader returns where a long line gets past the header of a Windows or CloudTrail
// event, or 0.
func pastHeader(line string) int {
	if len(line) <= quoteBytes {
		return 0
	}
	for _, name := range [...]string{"TargetUserName", "EventData", "UserData", "eventName"} {
		if at := strings.Index(line, name); at >= 0 {
			return at - leadBytes/2
		}
	}
	return 0
}

// encodedAt estimates where in a line the byte at an offset of its decoded
// request was written.
func encodedAt(line string, offset int) (at int) {
	for ; offset > 0 && at < len(line); offset, at = offset-1, at+1 {
		if line[at] == '%' {
			at += 2
		}
	}
	return at
}

// clip returns at most limit bytes of s from start on, or its last limit bytes if
// fewer follow. It marks what it cuts.
func clip(s string, start, limit int) string {
	if len(s) <= limit {
		return s
	}
	return trim(withLead(s, start, limit), limit)
}

// roughClip is the first half of clipping a quote. Masking costs more than matching,
// so the second half waits for the few quotes that are kept: see trimQuotes and masked.
func roughClip(s string, start int) string { return withLead(s, start, quoteBytes) }

// untrimmed starts a clip that still has the bytes that lead up to it.
const untrimmed = "\x00untrimmed\x00"

// withLead keeps some bytes before the start, so that the cut cannot part a credential
// from its name before it is masked.
func withLead(s string, start, limit int) string {
	if len(s) <= limit {
		return s
	}
	start = max(0, min(start, len(s)-limit))
	end := start + limit
	for end < len(s) && end > start && !utf8.RuneStart(s[end]) {
		end--
	}
	var head, tail string
	if start > 0 {
		head = untrimmed
	}
	if end < len(s) {
		tail = "…"
	}
	return head + s[max(0, start-leadBytes):end] + tail
}

// trim masks the result of withLead, and then drops the lead.
func trim(clipped string, limit int) string {
	part, ok := strings.CutPrefix(clipped, untrimmed)
	if !ok {
		return clipped
	}
	body := strings.TrimSuffix(part, "…")
	safe := secrets.Mask(body)
	return "…" + strings.ToValidUTF8(safe[max(0, len(safe)-limit):], "") + part[len(body):]
}

// trimQuotes gives the quotes of some groups, and of a client unless nil, their final size.
func trimQuotes(groups []digest.Group, c *digest.Client) {
	d := digest.Digest{Groups: groups, Clients: []digest.Client{*cmp.Or(c, new(digest.Client))}}
	for q := range d.Quotes() {
		q.Text = trim(q.Text, quoteBytes)
	}
	if c != nil {
		*c = d.Clients[0]
	}
}

// quote cites an event. Its text is not yet fit to show: see presentable.
func (s *scan) quote(e *event) digest.Quote {
	return digest.Quote{Source: source(s.streams[e.ref.Input].name, e.ref.Line), Text: e.text, Time: loggedTime(e.time)}
}

func source(stream string, line int64) string {
	var digits [20]byte
	return stream + ":" + string(strconv.AppendInt(digits[:0], line, 10))
}

// loggedTime undoes the stand-in for a missing time.
func loggedTime(t time.Time) time.Time {
	if t.Unix() == untimed {
		return time.Time{}
	}
	return t
}

// masked masks credentials, and makes text survive JSON unchanged. It is too
// slow for every event, so it waits until the few to show are chosen.
func masked(text string) string {
	return secrets.Mask(strings.ToValidUTF8(trim(text, quoteBytes), "\ufffd"))
}

package index

import (
	"bytes"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions"
)

// matcher is a Query made ready for rows.
type matcher struct {
	kind, status, label, outcome, approval string
	now                                    time.Time
	terms                                  []term
}

// term is one word of a query. It matches the start of a word or of a part of one.
type term struct {
	text []byte
	// whole marks an address or a name, which a longer one does not match. A name
	// does match the names under it.
	whole bool
}

func newMatcher(q Query) matcher {
	m := matcher{kind: q.Kind, status: q.Status, label: q.Label, outcome: q.Outcome, approval: q.Approval, now: time.Now()}
	if q.Status == Running || q.Status == Interrupted {
		m.status = string(sessions.Incomplete)
	}
	for field := range strings.FieldsSeq(q.Text) {
		if t, ok := indicatorTerm(field); ok {
			m.terms = append(m.terms, t)
			continue
		}
		for _, word := range wordsOf(field) {
			m.terms = append(m.terms, term{text: []byte(word)})
		}
	}
	if typed := keyOf(q.Text); len(m.terms) == 0 && typed != "" { // punctuation is not the empty query
		m.terms = []term{{text: []byte(typed)}}
	}
	return m
}

func indicatorTerm(typed string) (term, bool) {
	found, err := indicator.Parse(strings.TrimRight(typed, ",;"))
	if err != nil {
		return term{}, false
	}
	key := keyOf(found.Value)
	if found.Type == indicator.URL { // under any scheme, since none may have been typed
		_, key, _ = strings.Cut(strings.TrimSuffix(key, "/"), "://")
	}
	return term{text: []byte(key), whole: found.Type != indicator.URL && !found.Type.IsHash()}, true
}

func (m matcher) match(h head) bool {
	if !allows(m.kind, h.kind) || !allows(m.status, h.status) || !allows(m.label, h.label) || !allows(m.outcome, h.outcome) ||
		m.approval != "" && m.approval != approvalAt(h.approval, m.now) {
		return false
	}
	for _, t := range m.terms {
		if at := t.find(h.text); at < 0 || column(h.text, at) >= len(places) {
			return false
		}
	}
	return true
}

func allows(wanted string, field []byte) bool { return wanted == "" || wanted == string(field) }

func column(text []byte, at int) int { return bytes.Count(text[:at], []byte("\t")) }

// where says in which part of a matching row the first term is.
func (m matcher) where(r row) string {
	if len(m.terms) == 0 {
		return ""
	}
	rest := r.head().text
	at := m.terms[0].find(rest)
	if n := column(rest, at); n > 0 {
		return places[n]
	}
	key := string(rest[bytes.LastIndexByte(rest[:at], ' ')+1 : at+bytes.IndexAny(rest[at:], " \t")])
	if found, err := indicator.Parse(key); err == nil {
		return string(found.Type) + " " + key
	}
	return "service " + key
}

// find returns where the term first matches, or -1.
func (t term) find(text []byte) int {
	for from := 0; ; from++ {
		i := bytes.Index(text[from:], t.text)
		if i < 0 {
			return -1
		}
		if from += i; t.bounded(text[:from], text[from+len(t.text):]) {
			return from
		}
	}
}

func (t term) bounded(before, after []byte) bool {
	if n := len(before); n > 0 && (plain(before[n-1]) && plain(t.text[0]) || t.whole && before[n-1] == '-') {
		return false
	}
	if !t.whole || len(after) == 0 {
		return true
	}
	joins := after[0] == '.' || after[0] == '-' || after[0] == ':' && bytes.IndexByte(t.text, ':') >= 0
	return !plain(after[0]) && (!joins || len(after) == 1 || !plain(after[1]))
}

// plain leaves out other scripts, some of which put no space between words.
func plain(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }

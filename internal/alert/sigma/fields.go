package sigma

import (
	"bytes"
	"strconv"
	"sync"

	"github.com/casebook/casebook/internal/base/text"
)

// A mapping says how the field names of a category's rules are found in an
// event that has its own names for them.
type mapping uint8

const (
	unmapped mapping = iota
	securityProcess
	securityFile
	auditExecve
)

// fetch returns the raw values of a rule's field, until the next look-up.
func (m *Matcher) fetch(field int) [][]byte {
	if field == wholeEvent {
		return m.keywordTexts()
	}
	name := m.fields[field]
	if m.mapping == unmapped {
		return m.lookUp(name)
	}
	if m.mapping == securityProcess && len(m.processValues(name)) > 0 || m.mapping == securityFile && len(m.fileValues(name)) > 0 {
		return m.raw
	}
	if len(m.lookUp(name)) > 0 || m.mapping != auditExecve {
		return m.raw
	}
	switch name {
	case "Image":
		return m.execveImage()
	case "CommandLine":
		return m.execveCommandLine()
	case "CurrentDirectory":
		return m.lookUp("cwd")
	}
	return nil
}

func (m *Matcher) lookUp(name string) [][]byte {
	m.raw = m.raw[:0]
	if m.event.Fields != nil {
		m.raw = m.event.Fields.AppendValues(m.raw, name)
	}
	return m.raw
}

// first returns a view of a field's first value, or "".
func (m *Matcher) first(name string) string {
	if values := m.lookUp(name); len(values) > 0 {
		return view(values[0])
	}
	return ""
}

// derived makes what was added to m.text from start on a field's only value.
func (m *Matcher) derived(start int) [][]byte {
	m.raw = append(m.raw[:0], m.text[start:])
	return m.raw
}

// execveImage falls back on the first argument. Rules look for "/curl" at the
// end of a path, so a bare name gains a slash.
func (m *Matcher) execveImage() [][]byte {
	if len(m.lookUp("exe")) > 0 || len(m.lookUp("a0")) == 0 || bytes.IndexByte(m.raw[0], '/') >= 0 {
		return m.raw
	}
	start := len(m.text)
	m.text = append(append(m.text, '/'), m.raw[0]...)
	return m.derived(start)
}

func (m *Matcher) execveCommandLine() [][]byte {
	start := len(m.text)
	for i, name := range argumentNames() {
		if len(m.lookUp(name)) == 0 {
			break
		}
		if i > 0 {
			m.text = append(m.text, ' ')
		}
		m.text = append(m.text, m.raw[0]...)
	}
	if len(m.text) == start {
		return nil
	}
	return m.derived(start)
}

// argumentNames lists auditd's a0, a1 and so on, as far as they are joined.
var argumentNames = sync.OnceValue(func() []string {
	names := make([]string, 1024)
	for i := range names {
		names[i] = "a" + strconv.Itoa(i)
	}
	return names
})

func (m *Matcher) keywordTexts() [][]byte {
	line := m.event.Text
	m.raw = append(m.raw[:0], line)
	if bytes.IndexByte(line, '\\') >= 0 && bytes.IndexByte(line, '"') >= 0 {
		start := len(m.text)
		m.text = text.AppendUnescaped(m.text, line)
		m.raw = append(m.raw, m.text[start:])
	}
	if len(m.event.Decoded) > 0 {
		m.raw = append(m.raw, m.event.Decoded)
	}
	return m.raw
}

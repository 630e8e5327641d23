package monitor

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A Matcher narrows queries to some label values. It can hold nothing but label
// comparisons, whatever it was made from. The zero value matches everything.
type Matcher struct {
	terms []string
	// selects is set if some term needs its label to be present.
	selects bool
}

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"

var matcherTerm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*(` + quoted + "|[^\\s,\"'`{}=~“”‘’][^\\s,\"'`{}=]*)" + `\s*(?:,\s*|$)`)
})

// ParseMatcher reads comparisons such as namespace="shop",pod=~"cart-.*". The
// braces are optional, and so are the quotes around a plain value.
func ParseMatcher(s string) (Matcher, error) {
	rest := strings.TrimSpace(s)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = strings.TrimSpace(rest[1 : len(rest)-1])
	}
	var m Matcher
	for rest != "" {
		term := matcherTerm().FindStringSubmatch(rest)
		if term == nil || term[1] == "__name__" {
			return Matcher{}, fmt.Errorf(`the label matcher is unreadable at %.40q; write it like namespace="shop",cluster=~"eu-.*"`, rest)
		}
		if err := m.add(term[1], term[2], unquote(term[3])); err != nil {
			return Matcher{}, err
		}
		rest = rest[len(term[0]):]
	}
	return m, nil
}

// unquote leaves a value with an unknown escape, such as \d, as it was typed.
func unquote(value string) string {
	if !strings.ContainsAny(value[:1], "\"'`") {
		return value
	}
	inner := value[1 : len(value)-1]
	if plain, err := strconv.Unquote(`"` + inner + `"`); err == nil && value[0] != '`' {
		return plain
	}
	return inner
}

func (m *Matcher) add(label, operator, value string) error {
	matchesEmpty := value == ""
	if strings.HasSuffix(operator, "~") {
		pattern, err := regexp.Compile(value)
		if err != nil {
			return fmt.Errorf("the label matcher's pattern for %s: %w", label, err)
		}
		matchesEmpty = pattern.MatchString("")
	}
	m.terms = append(m.terms, label+operator+strconv.Quote(value))
	m.selects = m.selects || operator[0] == '=' && !matchesEmpty
	return nil
}

// String returns the comparisons as a query has them, without braces.
// [ParseMatcher] reads them back.
func (m Matcher) String() string { return strings.Join(m.terms, ",") }

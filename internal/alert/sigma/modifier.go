package sigma

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// modifiers is what follows a field's name.
type modifiers struct {
	kind               string   // the modifier that says how to compare; empty for text
	timePart           string   // minute, hour, day, week, month or year
	transforms         []string // those that rewrite the value, in order
	regexpFlags        string
	openStart, openEnd bool // text may precede or follow the value
	all, cased         bool
	negated            bool
}

func parseKey(key string) (field string, m modifiers, err error) {
	words := strings.Split(key, "|")
	for _, word := range words[1:] {
		if err := m.add(strings.ToLower(strings.TrimSpace(word))); err != nil {
			return "", m, err
		}
	}
	field = strings.TrimSpace(words[0])
	if err := m.validate(); err != nil {
		return "", m, err
	}
	if field == "" && m.kind == "" && !m.openStart && !m.openEnd {
		m.openStart, m.openEnd = true, true
	}
	return field, m, nil
}

func (m *modifiers) add(word string) error {
	switch word {
	case "contains":
		m.openStart, m.openEnd = true, true
	case "startswith":
		m.openEnd = true
	case "endswith":
		m.openStart = true
	case "all":
		m.all = true
	case "cased":
		m.cased = true
	case "neq":
		m.negated = true
	case "i", "m", "s", "ignorecase", "multiline", "dotall":
		if m.kind != "re" {
			return fmt.Errorf(`the modifier %q must follow "re"`, word)
		}
		m.regexpFlags += strings.Replace(word, "dotall", "s", 1)[:1]
	case "minute", "hour", "day", "week", "month", "year":
		return setOnce(&m.timePart, word)
	case "re", "cidr", "fieldref", "exists", "lt", "lte", "gt", "gte":
		return setOnce(&m.kind, word)
	case "expand", "windash", "base64", "base64offset", "wide", "utf16le", "utf16be", "utf16":
		m.transforms = append(m.transforms, word)
	default:
		return fmt.Errorf("the modifier %q is unknown", word)
	}
	return nil
}

func setOnce(slot *string, word string) error {
	if *slot != "" {
		return clash(*slot, word)
	}
	*slot = word
	return nil
}

func clash(a, b string) error {
	return fmt.Errorf("the modifiers %q and %q cannot be combined", a, b)
}

func (m *modifiers) validate() error {
	if m.timePart != "" {
		if m.kind == "" {
			m.kind = "eq"
		}
		if _, numeric := parseComparison(m.kind); !numeric {
			return clash(m.timePart, m.kind)
		}
	}
	if m.kind == "" {
		return nil
	}
	if i := slices.IndexFunc(m.transforms, func(t string) bool { return t != "expand" }); i >= 0 {
		return clash(m.kind, m.transforms[i])
	}
	if (m.openStart || m.openEnd) && m.kind != "fieldref" && m.kind != "re" {
		return errors.New("contains, startswith and endswith compare text, which " + m.kind + " does not")
	}
	return nil
}

// parseValue turns one value of a rule into checks, any of which may pass.
func (p *parser) parseValue(value string, m modifiers) ([]check, error) {
	variants, err := p.variants(value, m)
	if err != nil {
		return nil, err
	}
	checks := make([]check, len(variants))
	for i, v := range variants {
		switch m.kind {
		case "":
			checks[i] = newTextCheck(v, m)
		case "re":
			checks[i], err = p.newRegexpCheck(v.text, m)
		case "cidr":
			checks[i], err = newNetworkCheck(v.text)
		case "fieldref":
			checks[i], err = p.newFieldCheck(v.text, m)
		default:
			checks[i], err = newNumberCheck(v.text, m)
		}
		if err != nil {
			return nil, err
		}
	}
	return checks, nil
}

package sigma

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A parser reads one rule, and keeps count of how large it has grown.
type parser struct {
	fields         *fieldTable
	placeholders   map[string][]string
	terms, bytes   int // in its values
	conditionTerms int // a value counting each time that a condition reaches it
}

var errTooLarge = fmt.Errorf("the rule expands to more than %d terms or %d MiB; split it", maxTerms, maxValueBytes>>20)

// spend charges one value to the rule's allowance.
func (p *parser) spend(value string) error {
	p.terms++
	p.bytes += len(value)
	if p.terms > maxTerms || p.bytes > maxValueBytes {
		return errTooLarge
	}
	return nil
}

// A search is a named part of a detection, which its condition refers to.
type search struct {
	name string
	expr *expr
}

func (p *parser) parseDetection(n *yaml.Node) (*expr, error) {
	parts, err := entries(n)
	if err != nil {
		return nil, err
	}
	return p.parseSearches(n, parts)
}

func (p *parser) parseSearches(n *yaml.Node, parts []entry) (*expr, error) {
	var searches []search
	var conditions []*yaml.Node
	for _, part := range parts {
		switch part.key {
		case "condition":
			conditions = items(part.value)
		case "timeframe":
			return nil, faultAt(part.value, "timeframe is Sigma 1; write a correlation rule with a timespan")
		default:
			e, err := p.parseSearch(part.value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", part.key, err)
			}
			searches = append(searches, search{part.key, e})
		}
	}
	if len(conditions) == 0 {
		return nil, faultAt(n, "the condition is missing")
	}
	var alternatives []*expr
	for _, c := range conditions {
		source, err := scalar(c)
		if err != nil {
			return nil, fmt.Errorf("condition: %w", err)
		}
		e, err := parseCondition(source, searches)
		if err != nil {
			return nil, fmt.Errorf("condition: %w", faultAt(c, "%w", err))
		}
		if p.conditionTerms += e.size; p.conditionTerms > maxTerms {
			return nil, errTooLarge
		}
		alternatives = append(alternatives, e)
	}
	return anyOf(alternatives...), nil
}

// parseSearch reads a map, or a list of maps and keywords.
func (p *parser) parseSearch(n *yaml.Node) (*expr, error) {
	var alternatives []*expr
	var keywords []*yaml.Node
	for _, item := range items(n) {
		if item.Kind != yaml.MappingNode {
			keywords = append(keywords, item)
			continue
		}
		e, err := p.parseMap(item)
		if err != nil {
			return nil, err
		}
		alternatives = append(alternatives, e)
	}
	if len(keywords) > 0 || len(alternatives) == 0 {
		e, err := p.parseField("", keywords)
		if err != nil {
			return nil, faultAt(n, "%w", err)
		}
		alternatives = append(alternatives, e)
	}
	return anyOf(alternatives...), nil
}

func (p *parser) parseMap(n *yaml.Node) (*expr, error) {
	fields, err := entries(n)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 {
		return nil, faultAt(n, "the map is empty")
	}
	tests := make([]*expr, len(fields))
	for i, f := range fields {
		if tests[i], err = p.parseField(f.key, items(f.value)); err != nil {
			return nil, faultAt(f.value, "%s: %w", f.key, err)
		}
	}
	return allOf(tests...), nil
}

// parseField reads one "Field|modifiers: values" entry. With no field name the
// values are keywords.
func (p *parser) parseField(key string, values []*yaml.Node) (*expr, error) {
	name, mods, err := parseKey(key)
	if err == nil {
		err = p.spend(key)
	}
	field := p.fields.id(name)
	switch {
	case err != nil:
		return nil, err
	case len(values) == 0:
		return nil, errors.New("the list is empty")
	case slices.ContainsFunc(values, func(v *yaml.Node) bool { return v.Kind != yaml.ScalarNode }):
		return nil, errors.New("expected a value or a flat list of values")
	case mods.kind == "exists" || slices.ContainsFunc(values, isNull):
		return parsePresence(field, mods, values)
	}

	var tests []*expr
	for _, v := range values {
		variants, err := p.parseValue(v.Value, mods)
		if err != nil {
			return nil, err
		}
		if len(tests) == 0 || mods.all {
			tests = append(tests, &expr{op: opTest, field: field})
		}
		tests[len(tests)-1].add(variants)
	}
	if mods.negated {
		return allOf(&expr{op: opPresent, field: field, size: 1}, not(allOf(tests...))), nil
	}
	return allOf(tests...), nil
}

// parsePresence reads "exists", and null, which stands for an absent field.
func parsePresence(field int, mods modifiers, values []*yaml.Node) (*expr, error) {
	switch {
	case field == wholeEvent:
		return nil, errors.New("null and exists need a field name")
	case len(values) > 1:
		return nil, errors.New("null and exists cannot take a list; give each a selection of its own")
	case mods.kind != "exists" && (mods.kind != "" || mods.openStart || mods.openEnd || len(mods.transforms) > 0):
		return nil, errors.New("null takes no modifier; quote it if the word is meant")
	}
	wanted, test := false, &expr{op: opPresent, field: field, size: 1}
	if mods.kind == "exists" {
		test.op = opExists
		var err error
		if wanted, err = boolean(values[0]); err != nil {
			return nil, errors.New("exists takes true or false")
		}
	}
	if wanted != mods.negated {
		return test, nil
	}
	return not(test), nil
}

// A filter narrows other rules: they match only where its condition also holds.
type filter struct {
	rules     []string // none means every rule of its log source
	condition *expr
}

func (p *parser) parseFilter(n *yaml.Node) (*filter, error) {
	parts, err := entries(n)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(parts, func(e entry) bool { return e.key == "rules" })
	if i < 0 {
		return nil, faultAt(n, `a filter needs "rules": a list of ids or names, or "any"`)
	}
	var f filter
	if f.rules, err = scalars(parts[i].value); err != nil {
		return nil, err
	}
	if slices.Equal(f.rules, []string{"any"}) {
		f.rules = nil
	}
	f.condition, err = p.parseSearches(n, slices.Delete(parts, i, i+1))
	return &f, err
}

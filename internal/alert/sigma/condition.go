package sigma

import (
	"errors"
	"fmt"
	"strings"
)

// A conditionParser reads this grammar, whose keywords may be in either case:
//
//	or   = and { "or" and }
//	and  = term { "and" term }
//	term = "not" term | "(" or ")" | ( "1" | "any" | "all" ) "of" ( glob | "them" ) | name
type conditionParser struct {
	tokens   []string
	searches []search
	depth    int
}

func parseCondition(source string, searches []search) (*expr, error) {
	switch {
	case len(source) > maxConditionBytes:
		return nil, fmt.Errorf(`longer than %d bytes; use "1 of" or "all of" with a pattern`, maxConditionBytes)
	case strings.Contains(source, "|"):
		return nil, errors.New(`aggregation after "|" is Sigma 1; write a correlation rule`)
	}
	spaced := strings.ReplaceAll(strings.ReplaceAll(source, "(", " ( "), ")", " ) ")
	p := conditionParser{tokens: strings.Fields(spaced), searches: searches}
	e, err := p.or()
	if err == nil && len(p.tokens) > 0 {
		return nil, fmt.Errorf(`expected "and" or "or" before %q`, p.tokens[0])
	}
	return e, err
}

func (p *conditionParser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *conditionParser) accept(word string) bool {
	return len(p.tokens) > 0 && strings.EqualFold(p.tokens[0], word) && p.next() != ""
}

func (p *conditionParser) or() (*expr, error)  { return p.series("or", opOr, p.and) }
func (p *conditionParser) and() (*expr, error) { return p.series("and", opAnd, p.term) }

func (p *conditionParser) series(word string, o op, operand func() (*expr, error)) (*expr, error) {
	var operands []*expr
	for size := 0; len(operands) == 0 || p.accept(word); {
		e, err := operand()
		if err != nil {
			return nil, err
		}
		if size += e.size; size > maxTerms {
			return nil, errTooLarge
		}
		operands = append(operands, e)
	}
	return join(o, operands), nil
}

func (p *conditionParser) term() (*expr, error) {
	if p.depth > maxNesting {
		return nil, fmt.Errorf("nested more than %d deep", maxNesting)
	}
	p.depth++
	defer func() { p.depth-- }()

	switch token := p.next(); {
	case token == "":
		return nil, errors.New("it ends where a name is expected")
	case strings.EqualFold(token, "not"):
		e, err := p.term()
		if err != nil {
			return nil, err
		}
		return not(e), nil
	case token == "(":
		e, err := p.or()
		if err == nil && !p.accept(")") {
			return nil, errors.New(`a ")" is missing`)
		}
		return e, err
	case p.accept("of"):
		return p.quantified(token, p.next())
	default:
		for _, s := range p.searches {
			if s.name == token {
				return s.expr, nil
			}
		}
		return nil, fmt.Errorf("no selection is named %q", token)
	}
}

func (p *conditionParser) quantified(quantifier, pattern string) (*expr, error) {
	them := strings.EqualFold(pattern, "them")
	names := newGlob(parseWildcards(pattern), modifiers{cased: true})
	var chosen []*expr
	for _, s := range p.searches {
		if them && !strings.HasPrefix(s.name, "_") || !them && names.matches([]byte(s.name)) {
			chosen = append(chosen, s.expr)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no selection's name fits %q", pattern)
	}
	switch strings.ToLower(quantifier) {
	case "1", "any":
		return anyOf(chosen...), nil
	case "all":
		return allOf(chosen...), nil
	}
	return nil, fmt.Errorf(`"%s of" is not Sigma; use "1 of" or "all of"`, quantifier)
}

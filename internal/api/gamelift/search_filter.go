package gamelift

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// filter is a FilterExpression that has been read:
//
//	expression = all { "OR" all }
//	all        = term { "AND" term }
//	term       = "NOT" term | "(" expression ")" | attribute comparator value
type filter func(sessionView) bool

// parseFilter returns an error that goes on from the member's name. Without an expression all sessions match.
func parseFilter(expression *string) (filter, error) {
	if expression == nil {
		return func(sessionView) bool { return true }, nil
	}
	p := &filterParser{rest: *expression}
	f, err := p.expression()
	if p.skipSpace(); err == nil && p.rest != "" {
		err = p.expected("AND, OR or the end")
	}
	return f, err
}

const filterSpace = " \t\r\n"

type filterParser struct{ rest string }

func (p *filterParser) skipSpace() { p.rest = strings.TrimLeft(p.rest, filterSpace) }

func (p *filterParser) expected(what string) error {
	if p.skipSpace(); p.rest == "" {
		return fmt.Errorf("ends where it needs %s", what)
	}
	return fmt.Errorf("needs %s at %.32q", what, p.rest)
}

// take passes over a sign, if that is next.
func (p *filterParser) take(sign string) (taken bool) {
	p.skipSpace()
	p.rest, taken = strings.CutPrefix(p.rest, sign)
	return taken
}

// peekWord returns the next name, keyword or number.
func (p *filterParser) peekWord() string {
	p.skipSpace()
	if end := strings.IndexAny(p.rest, filterSpace+`()<>=!'"`); end >= 0 {
		return p.rest[:end]
	}
	return p.rest
}

func (p *filterParser) takeWord(word string) bool { return p.peekWord() == word && p.take(word) }

func (p *filterParser) expression() (filter, error) {
	return p.chain("OR", true, func() (filter, error) { return p.chain("AND", false, p.term) })
}

// chain reads operands with a keyword between them. The first whose result is decisive gives that of all.
func (p *filterParser) chain(keyword string, decisive bool, operand func() (filter, error)) (filter, error) {
	var operands []filter
	for more := true; more; more = p.takeWord(keyword) {
		f, err := operand()
		if err != nil {
			return nil, err
		}
		operands = append(operands, f)
	}
	return func(s sessionView) bool {
		return slices.ContainsFunc(operands, func(f filter) bool { return f(s) == decisive }) == decisive
	}, nil
}

func (p *filterParser) term() (filter, error) {
	switch {
	case p.takeWord("NOT"):
		f, err := p.term()
		return func(s sessionView) bool { return !f(s) }, err
	case p.take("("):
		f, err := p.expression()
		if err == nil && !p.take(")") {
			err = p.expected("AND, OR or a closing parenthesis")
		}
		return f, err
	}
	return p.condition()
}

func (p *filterParser) condition() (filter, error) {
	name := p.peekWord()
	if name == "" {
		return nil, p.expected("an attribute, such as playerSessionCount")
	}
	operand, err := attributeNamed(name)
	if err != nil {
		return nil, err
	}
	p.take(name)
	comparators := []string{"<>", "<=", ">=", "=", "<", ">"}
	i := slices.IndexFunc(comparators, p.take)
	if i < 0 {
		return nil, p.expected("one of =, <>, <, >, <= and >=")
	}
	comparator := comparators[i]
	if operand.kind != numberKind && comparator != "=" && comparator != "<>" {
		return nil, fmt.Errorf("can compare %.64s only by = and <>, not by %s", name, comparator)
	}
	wanted, err := p.value(operand.kind)
	return func(s sessionView) bool {
		value, has := operand.of(s)
		if !has {
			return comparator == "<>"
		}
		// Each comparator is made of the signs of the outcomes that it accepts.
		return strings.Contains(comparator, []string{"<", "=", ">"}[value.compare(wanted)+1])
	}, err
}

func (p *filterParser) value(kind valueKind) (searchValue, error) {
	switch word := p.peekWord(); {
	case kind == textKind && p.take("'"):
		return p.quoted('\'')
	case kind == textKind && p.take(`"`): // One of the service's own examples has these.
		return p.quoted('"')
	case kind == booleanKind && (p.takeWord("true") || p.takeWord("false")):
		return booleanValue(word == "true"), nil
	case kind == numberKind:
		if n, err := strconv.ParseFloat(word, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) && p.take(word) {
			return searchValue{number: n}, nil
		}
	}
	return searchValue{}, p.expected(string(kind))
}

// quoted reads a text up to its closing quote. A backslash makes the next character plain.
func (p *filterParser) quoted(quote byte) (searchValue, error) {
	var text []byte
	for i := 0; i < len(p.rest); i++ {
		if p.rest[i] == quote {
			p.rest = p.rest[i+1:]
			return searchValue{text: string(text)}, nil
		}
		if p.rest[i] == '\\' && i+1 < len(p.rest) {
			i++
		}
		text = append(text, p.rest[i])
	}
	return searchValue{}, errors.New("has a text with no closing quote")
}

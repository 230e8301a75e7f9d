package rules

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Pattern reports whether a value matches. Its time grows with the value's length times its own, at most.
type Pattern func(value string) bool

// Wildcard matches the whole value, in any letter case. A * stands for anything, slashes too.
func Wildcard(text string) Pattern {
	parts := strings.Split(strings.ToLower(text), "*")
	if len(parts) == 1 {
		return func(value string) bool { return strings.ToLower(value) == parts[0] }
	}
	return func(value string) bool {
		rest, ok := strings.CutPrefix(strings.ToLower(value), parts[0])
		for _, part := range parts[1 : len(parts)-1] {
			if ok {
				_, rest, ok = strings.Cut(rest, part)
			}
		}
		return ok && strings.HasSuffix(rest, parts[len(parts)-1])
	}
}

// Lua searches the value as Lua's string.find does. It translates the pattern to a
// regular expression, which never backtracks, and so lacks %b, %f and back references.
func Lua(source string) (Pattern, error) {
	l := luaReader{rest: []rune(source)}
	expression, err := l.translate()
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile("(?s)" + expression)
	if err != nil {
		return nil, errors.New("it is not a valid Lua pattern")
	}
	return compiled.MatchString, nil
}

type luaReader struct{ rest []rune }

// take consumes the next character if it is one of these.
func (l *luaReader) take(characters string) bool {
	ok := len(l.rest) > 0 && strings.ContainsRune(characters, l.rest[0])
	if ok {
		l.rest = l.rest[1:]
	}
	return ok
}

func (l *luaReader) next() rune {
	c := l.rest[0]
	l.rest = l.rest[1:]
	return c
}

func (l *luaReader) translate() (string, error) {
	var out strings.Builder
	if l.take("^") {
		out.WriteString("^")
	}
	for len(l.rest) > 0 {
		c := l.next()
		if c == '(' || c == ')' || c == '$' && len(l.rest) == 0 {
			out.WriteRune(c)
			continue
		}
		item, err := l.item(c)
		if err != nil {
			return "", err
		}
		// A repeater applies to one item. Anywhere else it stands for itself.
		switch out.WriteString(item); {
		case l.take("*-"):
			out.WriteString("*")
		case l.take("+"):
			out.WriteString("+")
		case l.take("?"):
			out.WriteString("?")
		}
	}
	return out.String(), nil
}

// item translates what matches one character, and starts with c.
func (l *luaReader) item(c rune) (string, error) {
	switch c {
	case '.':
		return ".", nil
	case '[':
		return l.set()
	case '%':
		if l.take("bf0123456789") {
			return "", errors.New("bunnysim lacks %b, %f and back references")
		}
		class, err := l.escape()
		return "[" + class + "]", err
	default:
		return literal(c), nil
	}
}

// set translates what follows a [.
func (l *luaReader) set() (string, error) {
	var out strings.Builder
	out.WriteString("[")
	if l.take("^") {
		out.WriteString("^")
	}
	for empty := true; empty || !l.take("]"); empty = false {
		if len(l.rest) == 0 {
			return "", errors.New("a [ has no ]")
		}
		switch c := l.next(); {
		case c == '%':
			class, err := l.escape()
			if err != nil {
				return "", err
			}
			out.WriteString(class)
		case len(l.rest) > 1 && l.rest[1] != ']' && l.take("-"):
			out.WriteString(literal(c) + "-" + literal(l.next()))
		default:
			out.WriteString(literal(c))
		}
	}
	return out.String() + "]", nil
}

// escape translates what follows a %, for use inside brackets.
func (l *luaReader) escape() (string, error) {
	if len(l.rest) == 0 {
		return "", errors.New("it ends in %")
	}
	c := l.next()
	i := strings.IndexRune("acdglpsuwx", unicode.ToLower(c))
	if i < 0 {
		return literal(c), nil
	}
	class := [...]string{"alpha", "cntrl", "digit", "graph", "lower", "punct", "space", "upper", "alnum", "xdigit"}[i]
	if unicode.IsUpper(c) {
		class = "^" + class
	}
	return "[:" + class + ":]", nil
}

func literal(c rune) string { return fmt.Sprintf(`\x{%x}`, c) }

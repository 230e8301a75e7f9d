package azure

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

const maxFilterLength = 4096

// filter is a list's $filter: an item passes if it meets all conditions of one alternative. It has no brackets.
type filter [][]condition

// condition is `field eq 'value'`, `field ne 'value'`, or a function such as `substringof('value', field)`. All of it is in lower case.
type condition struct{ operator, field, value string }

const quotedText = `'((?:[^']|'')*)'`

var conditionPattern = api.Pattern(`^\s*(?:(\w+)\s+(eq|ne)\s+` + quotedText + `|(\w+)\(\s*(?:` + quotedText + `\s*(?:,\s*(\w+)\s*)?)?\))(?:\s+(and|or)\s|\s*$)`)

// filterOf parses the request's filter, which may use these fields and functions.
func filterOf(c echo.Context, words ...string) (filter, error) {
	text := c.QueryParam("$filter")
	f, ok := parseFilter(text, words)
	if !ok {
		return nil, refuse(http.StatusBadRequest, "InvalidFilterInQueryString",
			"The filter %.200q is not understood. It may join conditions such as %s eq 'x' with and or or, and use: %s.", text, words[0], strings.Join(words, ", "))
	}
	return f, nil
}

func parseFilter(text string, words []string) (f filter, ok bool) {
	knows := func(word string) bool {
		return word == "" || slices.ContainsFunc(words, func(known string) bool { return strings.EqualFold(known, word) })
	}
	f = filter{nil}
	for rest, more := strings.ToLower(text), strings.TrimSpace(text) != ""; more; {
		m := conditionPattern().FindStringSubmatch(rest)
		if len(text) > maxFilterLength || m == nil || !knows(m[1]) || !knows(m[4]) || !knows(m[6]) {
			return nil, false
		}
		f[len(f)-1] = append(f[len(f)-1], condition{m[2] + m[4], m[1] + m[6], strings.ReplaceAll(m[3]+m[5], "''", "'")})
		if m[7] == "or" {
			f = append(f, nil)
		}
		rest, more = rest[len(m[0]):], m[7] != ""
	}
	return f, true
}

func (f filter) passes(meets func(condition) bool) bool {
	return slices.ContainsFunc(f, func(all []condition) bool {
		return !slices.ContainsFunc(all, func(c condition) bool { return !meets(c) })
	})
}

// holdsFor compares the condition's value with that of its field.
func (c condition) holdsFor(value string) bool {
	if c.operator == "substringof" {
		return strings.Contains(strings.ToLower(value), c.value)
	}
	return (strings.ToLower(value) == c.value) == (c.operator == "eq")
}

package gamelift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxSearchPage is the most results in a page, whatever Limit says.
const maxSearchPage = 20

type searchInput struct {
	hostRef
	locationRef
	paging
	FilterExpression *string `range:"1..1024"`
	SortExpression   *string `range:"1..1024"`
}

func searchSessions(s scope, in searchInput) (sessionsAnswer, error) {
	matches, err := parseFilter(in.FilterExpression)
	if err != nil {
		return sessionsAnswer{}, refuse(invalidRequest, "FilterExpression %v.", err)
	}
	order, err := parseSort(or(in.SortExpression, "creationTimeMillis ASC"))
	if err != nil {
		return sessionsAnswer{}, refuse(invalidRequest, "SortExpression %v.", err)
	}
	found, err := s.activeSessions(in.hostRef, in.Location)
	if err != nil {
		return sessionsAnswer{}, err
	}
	found = slices.DeleteFunc(found, func(session sessionView) bool { return !matches(session) })
	slices.SortFunc(found, func(a, b sessionView) int {
		return cmp.Or(order(a, b), cmp.Compare(byAge(a.CreationTime, a.ID), byAge(b.CreationTime, b.ID)))
	})
	// The values that are sorted by change, so a token holds a position.
	positions := map[string]string{}
	for i, session := range found {
		positions[session.ID] = fmt.Sprintf("%08d", i)
	}
	limit := min(or(in.Limit, maxSearchPage), maxSearchPage)
	found, next, err := page(found, func(session sessionView) string { return positions[session.ID] }, &limit, in.NextToken)
	return sessionsAnswer{found, next}, err
}

// activeSessions goes by the fleet's processes, and so reads no session that is over.
func (s scope) activeSessions(ref hostRef, location *string) (active []sessionView, err error) {
	fleet, err := s.resolve(ref)
	if err = cmp.Or(err, fleet.checkLocation(location)); err != nil {
		return nil, err
	}
	all, err := processes.Prefixed(s.tx, s.id(fleet.FleetID)+"/")
	for _, p := range all {
		session, _, err := lookUp(s.tx, gameSessions, p.Session)
		if err != nil {
			return nil, err
		}
		if session.Status == sessionActive && session.Location == or(location, session.Location) {
			active = append(active, session.sessionView)
		}
	}
	return active, err
}

// valueKind is what a value must be, as an error says it.
type valueKind string

const (
	textKind    valueKind = "a text in single quotes"
	numberKind  valueKind = "a number"
	booleanKind valueKind = "true or false"
)

// searchValue is a text, or else a number. A boolean is 0 or 1.
type searchValue struct {
	text   string
	number float64
}

func (v searchValue) compare(other searchValue) int {
	return cmp.Or(cmp.Compare(v.text, other.text), cmp.Compare(v.number, other.number))
}

func booleanValue(b bool) searchValue {
	if b {
		return searchValue{number: 1}
	}
	return searchValue{}
}

// attribute is something of a game session that a search can name.
type attribute struct {
	kind valueKind
	// of reports false if the session has no value for it.
	of func(sessionView) (searchValue, bool)
}

func attributeNamed(name string) (attribute, error) {
	number := func(of func(sessionView) int64) (attribute, error) {
		return attribute{numberKind, func(s sessionView) (searchValue, bool) { return searchValue{number: float64(of(s))}, true }}, nil
	}
	text := func(of func(sessionView) *string) (attribute, error) {
		return attribute{textKind, func(s sessionView) (searchValue, bool) { return searchValue{text: or(of(s), "")}, of(s) != nil }}, nil
	}
	switch key, isProperty := strings.CutPrefix(name, "gameSessionProperties."); {
	case isProperty && key != "":
		return text(func(s sessionView) *string { return s.searchableProperty(key) })
	case name == "gameSessionId":
		return text(func(s sessionView) *string { return &s.ID })
	case name == "gameSessionName":
		return text(func(s sessionView) *string { return s.Name })
	case name == "maximumSessions":
		return number(func(s sessionView) int64 { return int64(s.Maximum) })
	case name == "playerSessionCount":
		return number(func(s sessionView) int64 { return int64(s.Players) })
	case name == "creationTimeMillis":
		return number(func(s sessionView) int64 { return s.CreationTime.time().UnixMilli() })
	case name == "hasAvailablePlayerSessions":
		return attribute{booleanKind, func(s sessionView) (searchValue, bool) { return booleanValue(s.Players < s.Maximum), true }}, nil
	}
	return attribute{}, fmt.Errorf("names %.64q, which is none of gameSessionId, gameSessionName, gameSessionProperties.KEY, "+
		"maximumSessions, playerSessionCount, creationTimeMillis and hasAvailablePlayerSessions", name)
}

// searchableProperty finds no key that has a dot, as the service's index does not.
func (s sessionView) searchableProperty(key string) *string {
	for _, p := range s.Properties {
		if *p.Key == key && !strings.Contains(key, ".") {
			return p.Value
		}
	}
	return nil
}

// parseSort reads "attribute ASC" or "attribute DESC". Sessions without a value come last.
func parseSort(expression string) (func(a, b sessionView) int, error) {
	words := strings.Fields(expression)
	if len(words) != 2 || words[1] != "ASC" && words[1] != "DESC" {
		return nil, fmt.Errorf("must be an attribute and ASC or DESC, such as \"creationTimeMillis ASC\", not %.64q", expression)
	}
	by, err := attributeNamed(words[0])
	return func(a, b sessionView) int {
		first, hasFirst := by.of(a)
		second, hasSecond := by.of(b)
		if words[1] == "DESC" {
			first, second = second, first
		}
		return cmp.Or(booleanValue(hasSecond).compare(booleanValue(hasFirst)), first.compare(second))
	}, err
}

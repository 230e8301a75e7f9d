package rules

import (
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Set is a zone's enabled rules, compiled, in the order in which they run.
type Set struct {
	rules []*Compiled
	// Warnings say, in whole sentences, which parts of the rules do nothing here.
	Warnings []string
}

// Compiled is a rule of a Set.
type Compiled struct {
	Name     string
	matching Matching
	triggers []trigger
	steps    []Step
	// late is set if a trigger needs the answer.
	late bool
}

// Step is an action, with its parameters parsed.
type Step struct {
	Type ActionType
	// Header is the canonical name of the header to set.
	Header string
	// Value is the URL, or the header's value.
	Value Template
	// Number is the seconds, or the status.
	Number int
}

// Compile leaves out what cannot be carried out, with a warning. A zone's rules never fail as a whole.
func Compile(all []Rule) Set {
	var set Set
	for _, rule := range InOrder(all) {
		if !rule.Enabled {
			continue
		}
		compiled := &Compiled{Name: rule.Name(), matching: rule.TriggerMatchingType}
		warn := func(err error) {
			set.Warnings = append(set.Warnings, fmt.Sprintf("In the edge rule %.80q, %v.", compiled.Name, err))
		}
		for _, t := range rule.Triggers {
			compiled.triggers = append(compiled.triggers, compileTrigger(t, warn))
			compiled.late = compiled.late || needsAnswer(t.Type)
		}
		for _, action := range rule.Actions() {
			if step, err := compileAction(action); err != nil {
				warn(fmt.Errorf("the action %v %w", action.ActionType, err))
			} else {
				compiled.steps = append(compiled.steps, step)
			}
		}
		set.rules = append(set.rules, compiled)
	}
	return set
}

func compileAction(a Action) (step Step, err error) {
	step.Type = a.ActionType
	switch first := strings.TrimSpace(a.ActionParameter1); a.ActionType {
	case ForceSSL, BlockRequest, ForceDownload, DisableTokenAuthentication, EnableTokenAuthentication,
		IgnoreQueryString, ForceCompression, RemoveBrowserCacheHeader, StripCookiesToOrigin:
	case Redirect:
		step.Value = ParseTemplate(first)
		if step.Number, _ = strconv.Atoi(a.ActionParameter2); !slices.Contains([]int{302, 307, 308}, step.Number) {
			step.Number = http.StatusMovedPermanently
		}
	case OriginURL, OverrideBrowserCacheHeader:
		step.Value = ParseTemplate(first)
	case SetRequestHeader, SetResponseHeader:
		step.Header, step.Value = http.CanonicalHeaderKey(first), ParseTemplate(a.ActionParameter2)
		if !httpguts.ValidHeaderFieldName(first) || slices.Contains([]string{"Content-Length", "Transfer-Encoding"}, step.Header) {
			err = fmt.Errorf("does nothing, since %.50q is no header that it can set", first)
		}
	case OverrideCacheTime, OverrideCacheTimePublic, OverrideBrowserCacheTime:
		step.Number, err = number(first, 0, 1<<31-1)
	case SetStatusCode:
		step.Number, err = number(first, 200, 599)
	default:
		err = errOnlyStored
	}
	return step, err
}

var errOnlyStored = errors.New("is only stored")

func number(text string, low, high int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("does nothing, since %.50q is not a number from %d to %d", text, low, high)
	}
	return n, nil
}

// Match returns the rules that match a request, but for those that need its answer.
func (s Set) Match(r *Request) (matches Matches) {
	for _, rule := range s.rules {
		if !rule.late && rule.matches(r, nil) {
			matches = append(matches, rule)
		}
	}
	return matches
}

// MatchAnswer returns the request's own matches and the rules that match with its answer, in order.
func (s Set) MatchAnswer(r *Request, own Matches, answer Answer) (matches Matches) {
	if !slices.ContainsFunc(s.rules, func(rule *Compiled) bool { return rule.late }) {
		return own
	}
	for _, rule := range s.rules {
		if rule.late && rule.matches(r, &answer) || !rule.late && slices.Contains(own, rule) {
			matches = append(matches, rule)
		}
	}
	return matches
}

// Has reports whether any of the rules has an action of this type.
func (s Set) Has(kind ActionType) bool { return Matches(s.rules).Has(kind) }

func (c *Compiled) matches(r *Request, answer *Answer) bool {
	return holds(c.matching, c.triggers, func(t trigger) bool { return t.matches(r, answer) })
}

// holds reports whether any, all or none of the items pass the test.
func holds[T any](matching Matching, items []T, test func(T) bool) bool {
	switch matching {
	case MatchAll:
		return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
	case MatchNone:
		return !slices.ContainsFunc(items, test)
	default:
		return slices.ContainsFunc(items, test)
	}
}

// Matches are the rules that a request matched, in order.
type Matches []*Compiled

// First returns the first action of one of these types, which is the one that counts, and its rule. Without one, both are nil.
func (m Matches) First(kinds ...ActionType) (*Compiled, *Step) {
	for _, rule := range m {
		for i := range rule.steps {
			if slices.Contains(kinds, rule.steps[i].Type) {
				return rule, &rule.steps[i]
			}
		}
	}
	return nil, nil
}

// Has reports whether there is an action of this type.
func (m Matches) Has(kind ActionType) bool {
	_, step := m.First(kind)
	return step != nil
}

// All yields every action of a type. All that set headers count.
func (m Matches) All(kind ActionType) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for _, rule := range m {
			for i := range rule.steps {
				if rule.steps[i].Type == kind && !yield(&rule.steps[i]) {
					return
				}
			}
		}
	}
}

package rules

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"strings"
)

// trigger is a Trigger with its patterns compiled.
type trigger struct {
	kind     TriggerType
	name     string
	matching Matching
	patterns []Pattern
}

func needsAnswer(kind TriggerType) bool {
	return kind == ResponseHeader || kind == StatusCode || kind == OriginConnectionError
}

func compileTrigger(t Trigger, warn func(error)) trigger {
	compiled := trigger{kind: t.Type, name: t.Parameter1, matching: t.PatternMatchingType}
	for _, text := range t.PatternMatches {
		pattern, err := patternFor(t.Type, strings.TrimSpace(text))
		if err != nil {
			warn(fmt.Errorf("the pattern %.80q matches nothing, since %w", text, err))
			pattern = func(string) bool { return false }
		}
		compiled.patterns = append(compiled.patterns, pattern)
	}
	return compiled
}

func patternFor(kind TriggerType, text string) (Pattern, error) {
	if source, ok := strings.CutPrefix(text, "pattern:"); ok {
		return Lua(source)
	}
	switch kind {
	case RemoteIP:
		return Address(text), nil
	case RandomChance:
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil {
			return nil, errors.New("it is not a percentage")
		}
		return func(string) bool { return rand.Float64()*100 < percent }, nil
	default:
		return Wildcard(text), nil
	}
}

// Address matches an IP address in any spelling, those of a network in CIDR form, or else a Wildcard.
func Address(text string) Pattern {
	network, err := netip.ParsePrefix(text)
	if address, notOne := netip.ParseAddr(text); notOne == nil {
		network, err = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen()), nil
	}
	if err != nil {
		return Wildcard(text)
	}
	return func(value string) bool {
		address, err := netip.ParseAddr(value)
		return err == nil && network.Contains(address)
	}
}

func (t trigger) matches(r *Request, answer *Answer) bool {
	value, present := t.value(r, answer)
	return holds(t.matching, t.patterns, func(matches Pattern) bool {
		// bunny.net's documentation shows patterns for the whole URL, and for the path alone.
		return present && (matches(value) || t.kind == URL && matches(r.Path))
	})
}

// value returns what the patterns are held against. A header or cookie that was not sent matches none, not even "*".
func (t trigger) value(r *Request, answer *Answer) (value string, present bool) {
	switch t.kind {
	case URL:
		return r.Scheme + "://" + r.HostName + r.Path, true
	case RequestHeader:
		return r.HeaderValue(t.name)
	case ResponseHeader:
		return first(answer.Header.Values(t.name))
	case URLExtension:
		return r.Extension(), true
	case CountryCode:
		return r.Country, true
	case RemoteIP:
		return r.IP.String(), true
	case URLQueryString:
		return r.Query, true
	case RandomChance:
		return "", true
	case StatusCode:
		return strconv.Itoa(answer.Status), true
	case RequestMethod:
		return r.Method, true
	case CookieValue:
		return r.Cookie(t.name)
	case CountryStateCode:
		return r.State, r.State != ""
	case OriginRetryAttemptCount:
		return "0", true // Retries are not emulated.
	case OriginConnectionError:
		return "true", answer.Unreachable
	default:
		return "", false
	}
}

// Package rules holds a pull zone's edge rules: their form in bunny.net's API,
// and which of them a request matches. Package cdn carries their actions out.
package rules

import (
	"cmp"
	"slices"
)

// Rule is an edge rule as it is sent, stored and answered.
type Rule struct {
	ID string `json:"Guid"`
	Action
	// ExtraActions share the rule's triggers.
	ExtraActions        []Action
	Triggers            []Trigger
	TriggerMatchingType Matching
	Description         string
	Enabled             bool
	OrderIndex          int
}

// Action is what a rule does. The meaning of the parameters depends on the type.
type Action struct {
	ActionType       ActionType
	ActionParameter1 string
	ActionParameter2 string
	ActionParameter3 string
}

// Trigger is a condition of a rule.
type Trigger struct {
	Type                TriggerType
	PatternMatches      []string
	PatternMatchingType Matching
	// Parameter1 names the header or the cookie.
	Parameter1 string
	// The OpenAPI document lacks Parameter2, which the Terraform provider reads back.
	Parameter2 string `json:",omitzero"`
}

// Matching says how many of a rule's triggers, or of a trigger's patterns, must match.
type Matching int

// The kinds of Matching.
const (
	MatchAny Matching = iota
	MatchAll
	MatchNone
)

// ActionType numbers an action as the API does.
type ActionType int

// The actions that the CDN carries out. The others, up to LastAction, are only stored.
const (
	ForceSSL                   ActionType = 0
	Redirect                   ActionType = 1
	OriginURL                  ActionType = 2
	OverrideCacheTime          ActionType = 3
	BlockRequest               ActionType = 4
	SetResponseHeader          ActionType = 5
	SetRequestHeader           ActionType = 6
	ForceDownload              ActionType = 7
	DisableTokenAuthentication ActionType = 8
	EnableTokenAuthentication  ActionType = 9
	OverrideCacheTimePublic    ActionType = 10
	IgnoreQueryString          ActionType = 11
	ForceCompression           ActionType = 13
	SetStatusCode              ActionType = 14
	OverrideBrowserCacheTime   ActionType = 16
	OverrideBrowserCacheHeader ActionType = 25
	RemoveBrowserCacheHeader   ActionType = 26
	StripCookiesToOrigin       ActionType = 37

	LastAction = StripCookiesToOrigin
)

// String returns the API's name for the action.
func (t ActionType) String() string {
	return nameAt(int(t), "ForceSSL", "Redirect", "OriginUrl", "OverrideCacheTime", "BlockRequest", "SetResponseHeader", "SetRequestHeader",
		"ForceDownload", "DisableTokenAuthentication", "EnableTokenAuthentication", "OverrideCacheTimePublic", "IgnoreQueryString",
		"DisableOptimizer", "ForceCompression", "SetStatusCode", "BypassPermaCache", "OverrideBrowserCacheTime", "OriginStorage",
		"SetNetworkRateLimit", "SetConnectionLimit", "SetRequestsPerSecondLimit", "RunEdgeScript", "OriginMagicContainers", "DisableWAF",
		"RetryOrigin", "OverrideBrowserCacheResponseHeader", "RemoveBrowserCacheResponseHeader", "DisableShieldChallenge", "DisableShield",
		"DisableShieldBotDetection", "BypassAwsS3Authentication", "DisableShieldAccessLists", "DisableShieldRateLimiting",
		"EnableRequestCoalescing", "DisableRequestCoalescing", "UseLoadBalancer", "ForceLoadBalancerStickySessionMode", "StripCookiesClientToOrigin")
}

// TriggerType numbers a trigger as the API does.
type TriggerType int

// The triggers.
const (
	URL TriggerType = iota
	RequestHeader
	ResponseHeader
	URLExtension
	CountryCode
	RemoteIP
	URLQueryString
	RandomChance
	StatusCode
	RequestMethod
	CookieValue
	CountryStateCode
	OriginRetryAttemptCount
	OriginConnectionError

	LastTrigger = OriginConnectionError
)

// String returns the API's name for the trigger.
func (t TriggerType) String() string {
	return nameAt(int(t), "Url", "RequestHeader", "ResponseHeader", "UrlExtension", "CountryCode", "RemoteIP", "UrlQueryString",
		"RandomChance", "StatusCode", "RequestMethod", "CookieValue", "CountryStateCode", "OriginRetryAttemptCount", "OriginConnectionError")
}

// String returns "any", "all" or "none".
func (m Matching) String() string { return nameAt(int(m), "any", "all", "none") }

func nameAt(i int, names ...string) string {
	if i < 0 || i >= len(names) {
		return "unknown"
	}
	return names[i]
}

// Actions returns the rule's own action, and then its extra ones.
func (r Rule) Actions() []Action { return append([]Action{r.Action}, r.ExtraActions...) }

// Name returns the rule's description, or else its ID.
func (r Rule) Name() string { return cmp.Or(r.Description, r.ID) }

// InOrder returns rules as they run: by rising OrderIndex, and else as they were given.
func InOrder(all []Rule) []Rule {
	return slices.SortedStableFunc(slices.Values(all), func(a, b Rule) int { return cmp.Compare(a.OrderIndex, b.OrderIndex) })
}

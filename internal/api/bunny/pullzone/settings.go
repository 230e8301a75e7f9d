package pullzone

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/api"
)

// maxSettings is several times the number that the API has.
const maxSettings = 500

// settings are the members of a zone that were sent, as they were sent. Those of cdn.Settings act.
type settings map[string]json.RawMessage

// defaultSettings returns those of a zone that is made by hand, which are also the
// Terraform provider's. Callers share them.
var defaultSettings = sync.OnceValue(func() settings {
	all := settings{}
	for value, names := range map[string]string{
		`true`: `Enabled IgnoreQueryStrings EnableQueryStringOrdering DisableCookies BlockNoneReferrer
			EnableLogging LoggingIPAnonymizationEnabled EnableTLS1 EnableTLS1_1 EnableAccessControlOriginHeader
			EnableWebSockets OriginRetryConnectionTimeout OriginRetryResponseTimeout
			EnableGeoZoneAF EnableGeoZoneASIA EnableGeoZoneEU EnableGeoZoneSA EnableGeoZoneUS
			OptimizerMinifyCSS OptimizerMinifyJavaScript OptimizerEnableWebP OptimizerEnableManipulationEngine
			OptimizerAutomaticOptimizationEnabled`,
		`false`: `Suspended DisableLetsEncrypt UseBackgroundUpdate AddCanonicalHeader AddHostHeader
			VerifyOriginSSL FollowRedirects EnableSmartCache CacheErrorResponses EnableCacheSlice
			EnableWebPVary EnableAvifVary EnableCountryCodeVary EnableCountryStateCodeVary EnableHostnameVary
			EnableMobileVary EnableCookieVary UseStaleWhileUpdating UseStaleWhileOffline
			EnableOriginShield OriginShieldEnableConcurrencyLimit EnableRequestCoalescing
			BlockRootPathAccess BlockPostRequests LogForwardingEnabled LoggingSaveToStorage
			ErrorPageWhitelabel ErrorPageEnableStatuspageWidget ErrorPageEnableCustomCode AWSSigningEnabled
			ZoneSecurityEnabled ZoneSecurityIncludeHashRemoteIP EnableSafeHop OriginRetry5XXResponses
			OptimizerEnabled OptimizerPrerenderHtml OptimizerForceClasses OptimizerWatermarkEnabled OptimizerTunnelEnabled`,
		`0`: `Type StorageZoneId EdgeScriptId MiddlewareScriptId PermaCacheStorageZoneId
			LogAnonymizationType LogForwardingPort LogForwardingProtocol LoggingStorageZoneId
			OriginRetries OriginRetryDelay OptimizerWatermarkPosition LimitRatePerSecond LimitRateAfter
			RequestLimit BurstSize ConnectionLimitPerIPCount MonthlyBandwidthLimit`,
		`""`: `OriginHostHeader CacheKeyHeaders LogForwardingHostname ErrorPageStatuspageCode ErrorPageCustomCode
			AWSSigningKey AWSSigningRegionName OptimizerWatermarkUrl`,
		`[]`: `QueryStringVaryParameters CookieVaryParameters AllowedReferrers BlockedReferrers BlockedIps
			BudgetRedirectedCountries BlockedCountries OptimizerClasses`,
		`-1`:      `CacheControlMaxAgeOverride CacheControlPublicMaxAgeOverride`,
		`1`:       `LogForwardingFormat`,
		`3`:       `OptimizerWatermarkOffset`,
		`10`:      `OriginConnectTimeout`,
		`30`:      `OriginShieldQueueMaxWaitTime RequestCoalescingTimeout`,
		`60`:      `OriginResponseTimeout`,
		`70`:      `OptimizerMobileImageQuality`,
		`85`:      `OptimizerImageQuality`,
		`200`:     `OriginShieldMaxConcurrentRequests`,
		`300`:     `OptimizerWatermarkMinImageSize`,
		`500`:     `MaxWebSocketConnections`,
		`800`:     `OptimizerMobileMaxWidth`,
		`1600`:    `OptimizerDesktopMaxWidth`,
		`5000`:    `OriginShieldMaxQueuedRequests`,
		`["all"]`: `RoutingFilters`,

		`["css","eot","gif","jpeg","jpg","js","mp3","mp4","mpeg","png","svg","ttf","webm","webp","woff","woff2"]`: `
			AccessControlOriginHeaderExtensions`,
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = json.RawMessage(value)
		}
	}
	return all
})

// generatedSettings returns those in which a generated zone differs: it caches only static files, and lets cookies pass.
func generatedSettings() settings {
	return settings{"EnableSmartCache": json.RawMessage(`true`), "DisableCookies": json.RawMessage(`false`)}
}

// merged returns s with the sent members in it, but for those that are no
// settings. Names match in any letter case, and a default fixes a setting's type.
func (s settings) merged(sent settings, report *api.Report) settings {
	defaults, merged := defaultSettings(), settings{}
	maps.Copy(merged, s)
	spellings := map[string]string{}
	for _, known := range []settings{s, defaults} {
		for name := range known {
			spellings[strings.ToLower(name)] = name
		}
	}
	own := zoneAnswer{}.members()
	for name := range own {
		spellings[strings.ToLower(name)] = name
	}
	for _, sentAs := range slices.Sorted(maps.Keys(sent)) {
		name, known := spellings[strings.ToLower(sentAs)]
		if !known {
			name, spellings[strings.ToLower(sentAs)] = sentAs, sentAs
		}
		if own[name] != nil {
			continue
		}
		checkType(name, sent[sentAs], report)
		merged[name] = sent[sentAs]
	}
	if len(merged) > maxSettings {
		report.Add("", "A pull zone can have %d settings, not %d.", maxSettings, len(merged))
	}
	return merged
}

// checkType refuses what a typed client, such as the Terraform provider, could not read back.
func checkType(name string, value json.RawMessage, report *api.Report) {
	checkKind(name, value, report)
	switch {
	case isWhole(name) && json.Unmarshal(plain(name, value), new(int64)) != nil:
		report.Add(name, "must be a whole number, not %.50s", value)
	case kindOf(name) == "a list" && name != "OptimizerClasses" && json.Unmarshal(value, new([]string)) != nil:
		report.Add(name, "must be a list of strings")
	}
}

func checkKind(name string, value json.RawMessage, report *api.Report) {
	if want := kindOf(name); want != "" && kind(value) != want {
		report.Add(name, "must be %s, not %s", want, kind(value))
	}
}

// plain writes the 3600.0 of a whole setting as 3600, which a typed client can read.
func plain(name string, value json.RawMessage) json.RawMessage {
	n, err := strconv.ParseFloat(string(value), 64)
	if err != nil || !isWhole(name) || n != math.Trunc(n) || math.Abs(n) >= 1<<53 {
		return value
	}
	return strconv.AppendInt(nil, int64(n), 10)
}

func isWhole(name string) bool {
	fractional := []string{"LimitRatePerSecond", "LimitRateAfter", "OptimizerWatermarkOffset"}
	return kindOf(name) == "a number" && !slices.Contains(fractional, name)
}

// kindOf returns "" for a setting that bunnysim does not know.
func kindOf(name string) string {
	if model, known := defaultSettings()[name]; known {
		return kind(model)
	}
	return ""
}

func kind(value json.RawMessage) string {
	switch value[0] {
	case 't', 'f':
		return "true or false"
	case '"':
		return "a string"
	case '[':
		return "a list"
	case '{':
		return "an object"
	case 'n':
		return "null"
	default:
		return "a number"
	}
}

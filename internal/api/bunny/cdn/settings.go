package cdn

import "github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"

// Zone is all of a pull zone that acts on visitors, as its route carries it.
type Zone struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	// Generated is set for the zone that came with an app's endpoint.
	Generated bool `json:"generated,omitzero"`
	// Hostnames start with the local one.
	Hostnames []Hostname `json:"hostnames"`
	Origin    Origin     `json:"origin"`
	Settings  Settings   `json:"settings"`
	// Rules are in the order of their creation.
	Rules []rules.Rule `json:"rules,omitempty"`
	// SecurityKeyID names the account's secret that signs tokens.
	SecurityKeyID string `json:"securityKeyId"`
	// OnlyStored names the settings that are on, and that would change what visitors get if they were emulated.
	OnlyStored []string `json:"onlyStored,omitempty"`
}

// Hostname is a name that a zone answers to, in lower case.
type Hostname struct {
	Name     string `json:"name"`
	ForceSSL bool   `json:"forceSsl,omitzero"`
	// Own is set for the names that came with the zone.
	Own bool `json:"own,omitzero"`
}

// Origin is where a zone fetches from. With no field set, it is of a kind that is not emulated.
type Origin struct {
	// App is set if the origin is the route's pods.
	App           string `json:"app,omitzero"`
	StorageZoneID int64  `json:"storageZoneId,omitzero"`
	URL           string `json:"url,omitzero"`
}

// Settings are those that act, under their names in bunny.net's API.
type Settings struct {
	// What the origin gets, and how long it may take, in seconds. Zero is no limit.
	AddHostHeader           bool   `json:",omitzero"`
	OriginHostHeader        string `json:",omitzero"`
	VerifyOriginSSL         bool   `json:",omitzero"`
	OriginConnectTimeout    int64  `json:",omitzero"`
	OriginResponseTimeout   int64  `json:",omitzero"`
	EnableWebSockets        bool   `json:",omitzero"`
	MaxWebSocketConnections int64  `json:",omitzero"`

	// What the visitor gets.
	DisableCookies                      bool     `json:",omitzero"`
	EnableAccessControlOriginHeader     bool     `json:",omitzero"`
	AccessControlOriginHeaderExtensions []string `json:",omitempty"`
	EnableCacheSlice                    bool     `json:",omitzero"`

	// What is cached, and for how many seconds. A negative time is no override.
	EnableSmartCache                 bool  `json:",omitzero"`
	CacheControlMaxAgeOverride       int64 `json:",omitzero"`
	CacheControlPublicMaxAgeOverride int64 `json:",omitzero"`
	CacheErrorResponses              bool  `json:",omitzero"`
	UseStaleWhileUpdating            bool  `json:",omitzero"`
	UseStaleWhileOffline             bool  `json:",omitzero"`

	// What the cache's key is made of.
	IgnoreQueryStrings         bool     `json:",omitzero"`
	EnableQueryStringOrdering  bool     `json:",omitzero"`
	QueryStringVaryParameters  []string `json:",omitempty"`
	EnableHostnameVary         bool     `json:",omitzero"`
	EnableCountryCodeVary      bool     `json:",omitzero"`
	EnableCountryStateCodeVary bool     `json:",omitzero"`
	EnableMobileVary           bool     `json:",omitzero"`
	EnableWebPVary             bool     `json:",omitzero"`
	EnableAvifVary             bool     `json:",omitzero"`
	EnableCookieVary           bool     `json:",omitzero"`
	CookieVaryParameters       []string `json:",omitempty"`
	CacheKeyHeaders            string   `json:",omitzero"`

	// Who is turned away.
	AllowedReferrers                []string `json:",omitempty"`
	BlockedReferrers                []string `json:",omitempty"`
	BlockNoneReferrer               bool     `json:",omitzero"`
	BlockedIps                      []string `json:",omitempty"`
	BlockedCountries                []string `json:",omitempty"`
	BlockRootPathAccess             bool     `json:",omitzero"`
	BlockPostRequests               bool     `json:",omitzero"`
	ZoneSecurityEnabled             bool     `json:",omitzero"`
	ZoneSecurityIncludeHashRemoteIP bool     `json:",omitzero"`
}

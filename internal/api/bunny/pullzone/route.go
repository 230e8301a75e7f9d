package pullzone

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// writeRoute leads the zone's names to the CDN, and from there to its endpoint if it has one that is not gone.
func (z *zone) writeRoute(tx *state.Tx) error {
	config, err := json.Marshal(z.forCDN())
	if err != nil {
		return err
	}
	route := workload.Route{Key: workload.Key{Account: tx.Account(), ID: z.routeID()}, Name: z.Name, Hosts: z.hosts(), Handler: cdn.Handler, Config: config}
	switch origin, err := endpoints.Get(tx, z.Endpoint); {
	case err == nil:
		route.Targets, route.Sticky = []workload.Target{origin.Target}, origin.Sticky
	case !errors.Is(err, state.ErrNotFound):
		return err
	}
	return state.Routes.Put(tx, route.ID, route)
}

func (z *zone) forCDN() cdn.Zone {
	spec := cdn.Zone{
		ID: z.ID, Name: z.Name, Generated: z.isGenerated(), Settings: z.activeSettings(), Rules: z.validEdgeRules(),
		SecurityKeyID: z.secretID(securityKey), OnlyStored: z.onlyStored(),
	}
	switch z.OriginType {
	case originContainer:
		spec.Origin.App = z.App
	case originStorage:
		spec.Origin.StorageZoneID = z.storageZoneID()
	case originURL:
		spec.Origin.URL = z.OriginURL
	}
	// The local name stands for the zone's own names, so Force SSL on one of those holds for it too.
	local := cdn.Hostname{Name: z.hosts()[0], Own: true, ForceSSL: slices.ContainsFunc(z.Hostnames, func(h hostname) bool { return h.isOwn() && h.ForceSSL })}
	spec.Hostnames = []cdn.Hostname{local}
	for _, h := range z.Hostnames {
		spec.Hostnames = append(spec.Hostnames, cdn.Hostname{Name: strings.ToLower(h.Value), ForceSSL: h.ForceSSL, Own: h.isOwn()})
	}
	return spec
}

// activeDefaults returns the defaults of the settings that act.
var activeDefaults = sync.OnceValue(func() (active cdn.Settings) {
	defaultSettings().decodeInto(&active)
	return active
})

func (z *zone) activeSettings() cdn.Settings {
	active := activeDefaults()
	// Decoding writes into a list that is there, and this one is shared.
	active.AccessControlOriginHeaderExtensions = slices.Clone(active.AccessControlOriginHeaderExtensions)
	z.Settings.decodeInto(&active)
	return active
}

// decodeInto skips a value of the wrong type, which a setting may have if an earlier version stored it.
func (s settings) decodeInto(target any) {
	whole := maps.Clone(s)
	for name, value := range whole {
		whole[name] = plain(name, value)
	}
	text, _ := json.Marshal(whole) // It was parsed from JSON.
	_ = json.Unmarshal(text, target)
}

// onlyStored names the settings that are on, and that change what visitors get in production but not here.
func (z *zone) onlyStored() (names []string) {
	for name := range strings.FieldsSeq(`OptimizerEnabled MiddlewareScriptId EdgeScriptId PermaCacheStorageZoneId FollowRedirects
		AddCanonicalHeader ErrorPageEnableCustomCode AWSSigningEnabled EnableSafeHop EnableRequestCoalescing
		RequestLimit LimitRatePerSecond ConnectionLimitPerIPCount MonthlyBandwidthLimit`) {
		value := string(z.Settings[name])
		if number, _ := strconv.ParseFloat(value, 64); value == "true" || number > 0 {
			names = append(names, name)
		}
	}
	return names
}

package cdn

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// zone is a Zone in service, with all that can be worked out before a visitor comes. A change makes a new one.
type zone struct {
	Zone
	*zoneState
	cdn     *CDN
	account *account
	route   *workload.Route
	origin  http.RoundTripper

	rules                              rules.Set
	allowedReferrers, blockedReferrers []rules.Pattern
	blockedIPs                         []rules.Pattern
	keyHeaders                         []string
	// mayNeedToken is set if the zone or one of its rules asks for tokens.
	mayNeedToken bool
	// id is the zone's ID, as the value of a header.
	id []string

	reported throttle
}

func (c *CDN) compile(route *workload.Route, spec Zone, pods http.RoundTripper) *zone {
	z := &zone{Zone: spec, cdn: c, route: route, rules: rules.Compile(spec.Rules), id: []string{strconv.FormatInt(spec.ID, 10)}}
	z.origin = z.originOf(pods)
	z.allowedReferrers = compileAll(spec.Settings.AllowedReferrers, rules.Wildcard)
	z.blockedReferrers = compileAll(spec.Settings.BlockedReferrers, rules.Wildcard)
	z.blockedIPs = compileAll(spec.Settings.BlockedIps, rules.Address)
	z.mayNeedToken = spec.Settings.ZoneSecurityEnabled || z.rules.Has(rules.EnableTokenAuthentication)
	z.keyHeaders = strings.Fields(strings.ReplaceAll(spec.Settings.CacheKeyHeaders, ",", " "))
	return z
}

func compileAll(texts []string, compile func(string) rules.Pattern) (patterns []rules.Pattern) {
	for _, text := range texts {
		patterns = append(patterns, compile(strings.TrimSpace(text)))
	}
	return patterns
}

// hostname returns the zone's entry for a visitor's host: that of the name, or else of the nearest wildcard.
func (z *zone) hostname(name string) (found Hostname, ok bool) {
	for _, h := range z.Hostnames {
		if h.Name == name {
			return h, true
		}
		if domain, wild := strings.CutPrefix(h.Name, "*"); wild && strings.HasSuffix(name, domain) && len(h.Name) > len(found.Name) {
			found, ok = h, true
		}
	}
	return found, ok
}

// warnings say what the zone is set to do, and does not do here.
func (z *zone) warnings() (all []string) {
	for _, name := range z.OnlyStored {
		all = append(all, fmt.Sprintf("The setting %s is only stored.", name))
	}
	return append(all, z.rules.Warnings...)
}

// seconds turns a setting into a duration. A hundred years stand for anything longer.
func seconds(n int64) time.Duration { return time.Duration(min(n, 100*365*24*3600)) * time.Second }

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

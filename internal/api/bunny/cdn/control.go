package cdn

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

// ZoneInfo is a pull zone as the inspector shows it.
type ZoneInfo struct {
	ID        int64      `json:"id"`
	Name      string     `json:"name"`
	Generated bool       `json:"generated"`
	Hostnames []Hostname `json:"hostnames"`
	Origin    Origin     `json:"origin"`
	// Settings are those that act. One that is false, zero or empty is left out.
	Settings Settings   `json:"settings"`
	Rules    []RuleInfo `json:"rules,omitempty"`
	// Warnings say what the zone is set to do, and does not do here.
	Warnings []string `json:"warnings,omitempty"`
	// PassThrough is set under --lenient cdn, where no setting or rule acts.
	PassThrough bool `json:"passThrough,omitzero"`
	// Entries and Bytes measure what the zone has cached.
	Entries int   `json:"entries"`
	Bytes   int64 `json:"bytes"`
}

// RuleInfo is an edge rule in words. A zone's rules are in the order in which they run.
type RuleInfo struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	// Match says how many of the triggers must match: any, all or none.
	Match    string   `json:"match"`
	Triggers []string `json:"triggers"`
	Actions  []string `json:"actions"`
}

// ZoneList is the answer of GET /_sim/cdn/zones.
type ZoneList struct {
	Items []ZoneInfo `json:"items"`
}

// VisitList is the answer of GET /_sim/cdn/visits.
type VisitList struct {
	Items []Visit `json:"items"`
}

// Purged is the answer of POST /_sim/cdn/purge.
type Purged struct {
	Entries int `json:"entries"`
}

// ControlRoutes returns the inspector's routes, for /_sim.
func (c *CDN) ControlRoutes() []api.ControlRoute {
	zone := api.Param{Name: "zone", Type: "string", Description: "Only the pull zone of this name or ID, or the zones of the app of this ID."}
	return []api.ControlRoute{{
		Route: "GET /cdn/zones", ID: "listPullZones", Summary: "List the pull zones, with what they do to visitors and have cached",
		Handler: c.listZones, Params: []api.Param{zone}, Answer: reflect.TypeFor[ZoneList](),
	}, {
		Route: "GET /cdn/visits", ID: "listPullZoneVisits", Summary: "List the latest visits to pull zones, oldest first",
		Handler: c.listVisits, Answer: reflect.TypeFor[VisitList](), Params: []api.Param{
			zone,
			{Name: "after", Type: "integer", Description: "Only the visits after the one of this number."},
			{Name: "limit", Type: "integer", Description: "Only this many of the latest."},
		},
	}, {
		Route: "POST /cdn/purge", ID: "purgePullZones", Summary: "Empty the cache of pull zones, under no rate limit",
		Handler: c.purgeAll, Params: []api.Param{zone}, Answer: reflect.TypeFor[Purged](),
	}}
}

// selectZones returns the zones that the request's parameter names, or all.
func (c *CDN) selectZones(ctx echo.Context) ([]*zone, error) {
	name := ctx.QueryParam("zone")
	zones := c.zonesOf(api.Account(ctx), func(z *zone) bool {
		return name == "" || strings.EqualFold(name, z.Name) || name == z.id[0] || name == z.Origin.App
	})
	if len(zones) == 0 && name != "" {
		return nil, api.Errorf(http.StatusNotFound, "There is no pull zone %.100q, nor an app of that ID with one.", name)
	}
	return zones, nil
}

func (c *CDN) listZones(ctx echo.Context) error {
	zones, err := c.selectZones(ctx)
	if err != nil {
		return err
	}
	list := ZoneList{Items: make([]ZoneInfo, len(zones))}
	for i, z := range zones {
		list.Items[i] = z.info()
	}
	return ctx.JSON(http.StatusOK, list)
}

func (c *CDN) listVisits(ctx echo.Context) error {
	var report api.Report
	number := func(name string, absent int64) int64 {
		n, err := strconv.ParseInt(cmp.Or(ctx.QueryParam(name), strconv.FormatInt(absent, 10)), 10, 64)
		report.Check(err == nil && n >= 0, name, "must be a whole number, and not negative")
		return n
	}
	after, limit := number("after", 0), min(number("limit", MaxVisits), MaxVisits)
	zones, err := c.selectZones(ctx)
	if err := cmp.Or(report.Err(), err); err != nil {
		return err
	}
	list, all := VisitList{Items: []Visit{}}, ctx.QueryParam("zone") == ""
	if len(zones) > 0 {
		list.Items = zones[0].account.visits.latest(after, int(limit), func(visit *Visit) bool {
			return all || slices.ContainsFunc(zones, func(z *zone) bool { return z.ID == visit.ZoneID })
		})
	}
	return ctx.JSON(http.StatusOK, list)
}

func (c *CDN) purgeAll(ctx echo.Context) error {
	zones, err := c.selectZones(ctx)
	if err != nil {
		return err
	}
	var purged Purged
	for _, z := range zones {
		purged.Entries += z.cache.Purge(func(*stored) bool { return true })
	}
	return ctx.JSON(http.StatusOK, purged)
}

func (z *zone) info() ZoneInfo {
	info := ZoneInfo{
		ID: z.ID, Name: z.Name, Generated: z.Generated, Hostnames: z.Hostnames, Origin: z.Origin, Settings: z.Settings,
		Warnings: z.warnings(), PassThrough: z.cdn.config.PassThrough,
	}
	info.Origin.URL = maskURL(z.Origin.URL)
	info.Entries, info.Bytes = z.cache.Size()
	for _, rule := range rules.InOrder(z.Rules) {
		info.Rules = append(info.Rules, describeRule(rule))
	}
	return info
}

func describeRule(rule rules.Rule) RuleInfo {
	info := RuleInfo{Name: rule.Name(), Enabled: rule.Enabled, Match: rule.TriggerMatchingType.String()}
	for _, t := range rule.Triggers {
		patterns := strings.Join(t.PatternMatches, ", ")
		if t.Type == rules.CookieValue || isSecret(t.Parameter1) {
			patterns = api.Masked
		}
		info.Triggers = append(info.Triggers, fmt.Sprintf("%s matches %v of: %s", strings.TrimSpace(t.Type.String()+" "+t.Parameter1), t.PatternMatchingType, patterns))
	}
	for _, a := range rule.Actions() {
		if a.ActionType == rules.SetRequestHeader || a.ActionType == rules.SetResponseHeader {
			a.ActionParameter2 = maskHeader(http.CanonicalHeaderKey(a.ActionParameter1), a.ActionParameter2)
		}
		info.Actions = append(info.Actions, strings.TrimSpace(strings.Join([]string{a.ActionType.String(), maskURL(a.ActionParameter1), a.ActionParameter2}, " ")))
	}
	return info
}

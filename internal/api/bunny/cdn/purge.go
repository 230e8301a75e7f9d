package cdn

import (
	"bytes"
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/edge"
)

// Mount adds the routes that purge to bunny.net's core API.
func (c *CDN) Mount(router api.Router) {
	router.POST("/pullzone/:id/purgeCache", c.purgeZone)
	router.POST("/purge", c.purgeURL)
}

// purgeZone drops all of a zone's copies, or those with a tag.
func (c *CDN) purgeZone(ctx echo.Context) error {
	id, err := core.PathID(ctx, "id")
	if err != nil {
		return err
	}
	tag, err := decodeTag(ctx)
	if err != nil {
		return err
	}
	zones := c.zonesOf(api.Account(ctx), func(z *zone) bool { return z.ID == id })
	if len(zones) == 0 {
		return api.Errorf(http.StatusNotFound, "There is no pull zone %d.", id)
	}
	if err := c.takePurge(ctx, zones[0].account, tag != ""); err != nil {
		return err
	}
	matches := rules.Wildcard(tag)
	zones[0].cache.Purge(func(s *stored) bool {
		return tag == "" || s.tags != "" && (matches(s.tags) ||
			slices.ContainsFunc(strings.Split(s.tags, ","), func(one string) bool { return matches(strings.TrimSpace(one)) }))
	})
	return ctx.NoContent(http.StatusNoContent)
}

func decodeTag(ctx echo.Context) (string, error) {
	body, err := api.Body(ctx)
	if body = bytes.TrimSpace(body); err != nil || len(body) == 0 || string(body) == "null" {
		return "", err
	}
	var request struct{ CacheTag string }
	report, err := api.Unmarshal(body, &request)
	if err != nil {
		return "", err
	}
	return request.CacheTag, report.Err()
}

// purgeURL drops the copies of a URL, or of all that start with it. It is done when it answers, whatever async says.
func (c *CDN) purgeURL(ctx echo.Context) error {
	text := ctx.QueryParam("url")
	if text == "" {
		return api.Invalid(api.Problem{Field: "url", Message: "is required, as a parameter of the query"})
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return api.Invalid(api.Problem{Field: "url", Message: "must be a URL such as https://shop.b-cdn.net/logo.png"})
	}
	path, _, wild := strings.Cut(cleanPath(address.Path), "*")
	query, _, wildQuery := strings.Cut(address.RawQuery, "*")
	prefix := wild || strings.HasSuffix(path, "/") && query == "" && !strings.EqualFold(ctx.QueryParam("exactPath"), "true")

	for _, z := range c.zonesOfHost(api.Account(ctx), edge.HostName(address.Host)) {
		if err := c.takePurge(ctx, z.account, !prefix && !wildQuery); err != nil {
			return err
		}
		keyQuery := z.keyQuery(query)
		z.cache.Purge(func(s *stored) bool {
			if prefix {
				return strings.HasPrefix(s.path, path)
			}
			return s.path == path && (s.ignoresQuery || s.keyQuery == keyQuery || wildQuery && strings.HasPrefix(s.keyQuery, query))
		})
	}
	return ctx.NoContent(http.StatusOK)
}

// zonesOfHost returns the account's zone that serves a host, or none.
func (c *CDN) zonesOfHost(account, host string) []*zone {
	rank := func(z *zone) int {
		h, _ := z.hostname(host)
		if h.Name == host {
			return math.MaxInt
		}
		return len(h.Name)
	}
	zones := c.zonesOf(account, func(z *zone) bool { return rank(z) > 0 })
	slices.SortFunc(zones, func(a, b *zone) int { return cmp.Compare(rank(b), rank(a)) })
	return zones[:min(len(zones), 1)]
}

// takePurge counts a purge against the account's limits. One of a tag is exact; one of a whole zone is not.
func (c *CDN) takePurge(ctx echo.Context, a *account, exact bool) error {
	if c.config.PassThrough {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	limit, kind, burst, gap := &a.prefixPurges, "a prefix or a whole zone", 20, 2*time.Second
	if exact {
		limit, kind, burst, gap = &a.exactPurges, "a URL or a tag", 120, 200*time.Millisecond
	}
	wait := limit.take(c.config.Now(), burst, gap)
	if wait <= 0 {
		return nil
	}
	ctx.Response().Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	return api.Errorf(http.StatusTooManyRequests, "Too many purges of %s: an account may make %d at once, and then one each %v.", kind, burst, gap)
}

// bucket is a token bucket, kept as the time at which it will be full again.
type bucket struct{ full time.Time }

// take takes a token, or returns how long it is until there is one.
func (b *bucket) take(now time.Time, burst int, gap time.Duration) (wait time.Duration) {
	if b.full.Before(now) {
		b.full = now
	}
	if wait = b.full.Sub(now) - time.Duration(burst-1)*gap; wait <= 0 {
		b.full = b.full.Add(gap)
	}
	return wait
}

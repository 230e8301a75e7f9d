package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
)

// ZoneVisits lists the kept visits after a number, oldest first. zone is a pull
// zone's name or ID, the ID of an app for all of its zones, or "" for the account's.
func (c *Client) ZoneVisits(ctx context.Context, zone string, after int64) ([]cdn.Visit, error) {
	query := url.Values{"zone": {zone}, "after": {strconv.FormatInt(after, 10)}}
	return list[cdn.Visit](ctx, c, http.MethodGet, "/_sim/cdn/visits?"+query.Encode(), none{})
}

// PurgeZones empties the cache of the zones that zone names, as in ZoneVisits, and returns the number of copies.
func (c *Client) PurgeZones(ctx context.Context, zone string) (int, error) {
	purged, err := call[cdn.Purged](ctx, c, http.MethodPost, "/_sim/cdn/purge?zone="+url.QueryEscape(zone), none{})
	return purged.Entries, err
}

package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/bunnysim/bunnysim/internal/api/gamelift"
)

// Fleet returns what is played on a GameLift fleet, or nil if there is no such fleet.
func (c *Client) Fleet(ctx context.Context, id string) (*gamelift.FleetSummary, error) {
	list, err := call[gamelift.FleetList](ctx, c, http.MethodGet, "/_sim/gamelift/fleets?fleet="+url.QueryEscape(id), none{})
	if err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return &list.Items[0], nil
}

package client

import (
	"context"
	"net/http"
	"net/url"
)

// DeletePullZone deletes a pull zone, such as one that a deleted app has left.
func (c *Client) DeletePullZone(ctx context.Context, id string) error {
	return do(ctx, c, http.MethodDelete, "/pullzone/"+url.PathEscape(id), none{})
}

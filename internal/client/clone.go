package client

import (
	"context"
	"encoding/json"
	"net/http"
)

// StoreClone stores a resource under its own ID, given another server's answer about it.
func (c *Client) StoreClone(ctx context.Context, kind string, answer map[string]any) error {
	return do(ctx, c, http.MethodPost, "/_sim/clone/"+kind, answer)
}

// Read returns the answer to any GET, as it is.
func (c *Client) Read(ctx context.Context, path string) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, http.MethodGet, path, none{})
}

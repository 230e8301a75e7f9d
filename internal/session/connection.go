package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/server"
)

const (
	// DefaultURL is where a server with no flags listens.
	DefaultURL = "http://" + server.DefaultAddr
	// DefaultKey is what clients send when any key will do.
	DefaultKey = "local"

	connectTimeout = 10 * time.Second
)

// Connection is where a command finds its server, and as whom it calls.
type Connection struct{ URL, AccessKey string }

// Key is the key to send.
func (c *Connection) Key() string { return cmp.Or(c.AccessKey, DefaultKey) }

// Check refuses a URL that is no server's, and drops its trailing slash.
func (c *Connection) Check() error {
	if u, err := url.Parse(c.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Trim(u.Path, "/") != "" {
		return fmt.Errorf("--url must be a server's URL, such as %s, not %q", DefaultURL, c.URL)
	}
	c.URL = strings.TrimRight(c.URL, "/")
	return nil
}

// Connect returns a client of a server that answers.
func (c *Connection) Connect(ctx context.Context) (*client.Client, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	sim := client.New(c.URL, c.Key())
	_, err := sim.Health(ctx)
	if errors.Is(err, client.ErrNoServer) {
		return nil, fmt.Errorf("no server listens at %s: start one with `bunnysim serve`, or name another with --url", c.URL)
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not answer as bunnysim does: %w", c.URL, err)
	}
	return sim, nil
}

package servertest

import (
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// Pushed returns the reference of an image such as "default/web:1" in the server's own registry, and the options that reach it.
func (c Client) Pushed(image string) (name.Reference, []remote.Option) {
	c.t.Helper()
	reference := testkit.Value(name.ParseReference(strings.TrimPrefix(c.BaseURL, "http://") + "/" + image))(c.t)
	return reference, []remote.Option{remote.WithAuth(&authn.Basic{Username: "token", Password: c.Key}), remote.WithTransport(c.HTTP.Transport)}
}

// Push stores an image or an index in the server's own registry, and returns its digest.
func (c Client) Push(image string, content remote.Taggable) string {
	c.t.Helper()
	reference, options := c.Pushed(image)
	testkit.Must(c.t, remote.Push(reference, content, options...))
	return testkit.Value(remote.Head(reference, options...))(c.t).Digest.String()
}

package cdn

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/edge"
)

// originFunc makes an origin of a function.
type originFunc func(*http.Request) (*http.Response, error)

func (f originFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func unreachable(hint, format string, args ...any) *edge.Error {
	return &edge.Error{Status: http.StatusBadGateway, Text: fmt.Sprintf(format, args...), Hint: hint}
}

// originOf returns the zone's own origin.
func (z *zone) originOf(pods http.RoundTripper) http.RoundTripper {
	switch origin := z.Origin; {
	case origin.App != "":
		return pods
	case origin.URL != "":
		return z.urlOrigin(origin.URL, true)
	case origin.StorageZoneID != 0 && z.cdn.config.Storage != nil:
		return edge.Local(z.cdn.config.Storage(z.route.Account, origin.StorageZoneID))
	}
	return originFunc(func(*http.Request) (*http.Response, error) {
		return nil, unreachable("It emulates a container endpoint, a storage zone and a URL.", "The pull zone %q has a kind of origin that bunnysim does not emulate.", z.Name)
	})
}

// origin returns the origin of this visit, which a rule may have changed.
func (v *visit) origin() http.RoundTripper {
	if _, step := v.matches.First(rules.OriginURL); step != nil {
		return v.zone.urlOrigin(step.Value.Expand(&v.request), !step.Value.HasPath)
	}
	return v.zone.origin
}

// urlOrigin fetches from an address, with the request's own path after it if that is asked for.
// Nothing leaves this machine unless the user has allowed the host.
func (z *zone) urlOrigin(address string, appendPath bool) http.RoundTripper {
	base, err := url.Parse(address)
	config := &z.cdn.config
	return originFunc(func(r *http.Request) (*http.Response, error) {
		if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
			return nil, unreachable("", "The origin of the pull zone %q is not a URL that starts with http:// or https://.", z.Name)
		}
		r.URL = joinURL(base, r.URL, appendPath)
		if r.Host == "" || config.PassThrough {
			r.Host = base.Host
		}
		switch {
		case config.Edge.Serves(base.Host):
			return z.fetchOwn(r)
		case isAllowed(config.AllowOrigins, base):
			return z.cdn.remote.fetch(r, &z.Settings)
		}
		return nil, unreachable(
			fmt.Sprintf("It fetches only from its own endpoints, unless the server is started with --allow-origin %s.", base.Host),
			"The pull zone %q has the origin %s://%s, which bunnysim does not call.", z.Name, base.Scheme, base.Host)
	})
}

func joinURL(base, request *url.URL, appendPath bool) *url.URL {
	joined := &url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path, RawPath: base.RawPath, RawQuery: cmp.Or(base.RawQuery, request.RawQuery)}
	if appendPath {
		joined.Path = strings.TrimSuffix(base.Path, "/") + request.Path
		joined.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + request.EscapedPath()
		joined.RawQuery = cmp.Or(request.RawQuery, base.RawQuery)
	}
	return joined
}

// isAllowed reports whether the user named the address's host, alone or with its port.
func isAllowed(allowed []string, address *url.URL) bool {
	port := address.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[address.Scheme]
	}
	return containsFold(allowed, address.Hostname()) || containsFold(allowed, net.JoinHostPort(address.Hostname(), port))
}

// fetchOwn enters the edge again, as a visitor of the URL's host.
func (z *zone) fetchOwn(r *http.Request) (*http.Response, error) {
	in := r.WithContext(r.Context())
	in.Host, in.TLS = r.URL.Host, nil
	if r.URL.Scheme == "https" {
		in.TLS = &tls.ConnectionState{HandshakeComplete: true}
	}
	// A rule can remove CDN-LoopCount, and a plain proxy does not count, so the context counts too.
	depth, _ := r.Context().Value(depthKey{}).(int)
	if depth >= maxHops {
		return nil, &edge.Error{Status: http.StatusLoopDetected, Text: fmt.Sprintf("The origin of the pull zone %q leads back to it.", z.Name)}
	}
	return edge.Local(z.cdn.config.Edge).RoundTrip(in.WithContext(context.WithValue(in.Context(), depthKey{}, depth+1)))
}

type depthKey struct{}

// remote fetches over the network. It never goes through a proxy that the environment names.
type remote struct{ verifying, trusting *http.Transport }

type connectTimeoutKey struct{}

func newRemote() remote {
	transport := func(verify bool) *http.Transport {
		return &http.Transport{
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				timeout, _ := ctx.Value(connectTimeoutKey{}).(time.Duration)
				return (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
			},
			TLSClientConfig:     &tls.Config{InsecureSkipVerify: !verify},
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     30 * time.Second,
			DisableCompression:  true,
		}
	}
	return remote{transport(true), transport(false)}
}

func (r remote) fetch(request *http.Request, settings *Settings) (*http.Response, error) {
	transport := r.trusting
	if settings.VerifyOriginSSL {
		transport = r.verifying
	}
	ctx := context.WithValue(request.Context(), connectTimeoutKey{}, seconds(max(settings.OriginConnectTimeout, 0)))
	answer, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, unreachable("", "The origin %s gave no answer: %v.", request.URL.Host, err)
	}
	return answer, nil
}

func (r remote) close() {
	r.verifying.CloseIdleConnections()
	r.trusting.CloseIdleConnections()
}

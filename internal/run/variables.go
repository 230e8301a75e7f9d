package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/vendors"
)

// destination is what the variables lead a client to. A variable whose part is empty is left alone.
type destination struct {
	url, key string
	// tls is the host and port of the server's TLS port.
	tls string
	// proxy is the URL of `bunnysim run`'s proxy.
	proxy string
	// bundle is a file of the trusted roots and our CAs.
	bundle string
	// extra is a file of our CAs and those that the user already adds for Node.
	extra string
}

// chooseVendors returns the vendor of this name, or all for no name.
func chooseVendors(name string) ([]api.Vendor, error) {
	all := vendors.All()
	if name == "" {
		return all, nil
	}
	if i := slices.IndexFunc(all, func(v api.Vendor) bool { return strings.EqualFold(v.Name, name) }); i >= 0 {
		return all[i : i+1], nil
	}
	return nil, fmt.Errorf("--vendor must be one of %s, not %q", strings.Join(VendorNames(), ", "), name)
}

// VendorNames lists what --vendor takes.
func VendorNames() (names []string) {
	for _, vendor := range vendors.All() {
		names = append(names, vendor.Name)
	}
	return names
}

// variables returns all that bunnysim sets: its own, the vendors', and those of the proxy and the CA.
func (d destination) variables(chosen []api.Vendor, inherited []string) []api.Variable {
	to := api.Destination{URL: d.url, Key: d.key, TLSAddr: d.tls, Environ: inherited}
	all := api.Set(d.url, "BUNNYSIM_URL")
	// A later `serve` would take the default for its only key, so that is set only in place of another.
	if d.key != session.DefaultKey || to.Inherited("BUNNYSIM_ACCESS_KEY") != "" {
		all = append(all, api.Set(d.key, "BUNNYSIM_ACCESS_KEY")...)
	}
	for _, vendor := range chosen {
		if vendor.Variables != nil {
			all = append(all, vendor.Variables(to)...)
		}
	}
	if d.proxy != "" {
		all = slices.Concat(all,
			api.Set(d.proxy, "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"),
			// The proxy honours the user's exceptions. A client that did would take production names past it.
			api.Set("", "NO_PROXY", "no_proxy"),
			api.Set("1", "NODE_USE_ENV_PROXY"))
		if d.bundle != "" && needsAWSBundle(to) {
			all = append(all, api.Set(d.bundle, "AWS_CA_BUNDLE")...) // for S3 at a production name
		}
	}
	if d.bundle != "" {
		all = append(all, api.Set(d.bundle, "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")...)
	}
	if d.extra != "" {
		all = append(all, api.Set(d.extra, "NODE_EXTRA_CA_CERTS", "DENO_CERT")...)
	}
	return all
}

// locate asks the server for its TLS port and CA. Even with an error, the destination leads to no real service.
func locate(ctx context.Context, c session.Connection) (to destination, serverCA []byte, err error) {
	to = destination{url: c.URL, key: c.Key()}
	sim, err := c.Connect(ctx)
	if err != nil {
		return to, nil, err
	}
	if serverCA, err = sim.CA(ctx); err != nil {
		return to, nil, fmt.Errorf("get the server's CA: %w", err)
	}
	info, err := sim.Info(ctx)
	to.tls = info.TLSAddr
	return to, serverCA, err
}

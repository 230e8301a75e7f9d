package run

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/azure"
	"github.com/bunnysim/bunnysim/internal/api/gamelift"
	"github.com/bunnysim/bunnysim/internal/session"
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

type variable struct {
	name, value string
	// unset removes the variable.
	unset bool
}

// variables is the one table of what bunnysim sets, given the inherited environment.
func (d destination) variables(inherited []string) []variable {
	table := []struct {
		set   bool
		value string
		names []string
	}{
		{true, d.url, []string{"BUNNYSIM_URL", "BUNNYNET_API_URL", "BUNNYNET_STREAM_API_URL"}},
		// A later `serve` would take the default for its only key, so that is set only in place of another.
		{d.key != session.DefaultKey || inheritedValue(inherited, "BUNNYSIM_ACCESS_KEY") != "", d.key, []string{"BUNNYSIM_ACCESS_KEY"}},
		{true, d.key, keyNames(inherited)},

		// Without a server, an address that leads nowhere still keeps azurerm from the real service.
		{true, cmp.Or(d.tls, "127.0.0.1:1"), []string{"ARM_METADATA_HOSTNAME"}},
		{true, azure.SubscriptionID, []string{"ARM_SUBSCRIPTION_ID"}},
		{true, azure.TenantID, []string{"ARM_TENANT_ID"}},
		{true, azure.ClientID, []string{"ARM_CLIENT_ID"}},
		{true, d.key, []string{"ARM_CLIENT_SECRET"}},
		{true, "public", []string{"ARM_ENVIRONMENT"}},
		{true, "false", []string{"ARM_USE_CLI", "ARM_USE_MSI", "ARM_USE_OIDC", "ARM_USE_AKS_WORKLOAD_IDENTITY"}},
		{true, "", otherAzureLogins(inherited)},

		{true, d.url, []string{"AWS_ENDPOINT_URL"}},
		{true, d.key, []string{"AWS_ACCESS_KEY_ID"}},
		{true, "made-up", []string{"AWS_SECRET_ACCESS_KEY"}},
		{true, awsRegion(inherited), []string{"AWS_REGION", "AWS_DEFAULT_REGION"}},
		{true, "true", []string{"AWS_EC2_METADATA_DISABLED"}},
		// A profile could otherwise tell a client to pass over AWS_ENDPOINT_URL.
		{true, "false", []string{"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"}},

		{d.proxy != "", d.proxy, []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"}},
		// The proxy honours the user's exceptions. A client that did would take bunny.net's names past it.
		{d.proxy != "", "", []string{"NO_PROXY", "no_proxy"}},
		{d.proxy != "", "1", []string{"NODE_USE_ENV_PROXY"}},

		{d.bundle != "", d.bundle, []string{"SSL_CERT_FILE"}},
		{d.bundle != "", d.bundle, otherBundleNames()},
		{d.extra != "", d.extra, []string{"NODE_EXTRA_CA_CERTS", "DENO_CERT"}},
	}
	var variables []variable
	for _, row := range table {
		for _, name := range row.names {
			if row.set {
				variables = append(variables, variable{name: name, value: row.value})
			}
		}
	}
	for _, name := range strayNames(inherited) {
		variables = append(variables, variable{name: name, unset: true})
	}
	return variables
}

// otherAzureLogins returns the inherited variables that azurerm would prefer to the client secret, or send with it.
func otherAzureLogins(inherited []string) (names []string) {
	prefixes := []string{
		"ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_ID_FILE_PATH", "ARM_CLIENT_SECRET_FILE_PATH",
		"ARM_OIDC_", "ARM_ADO_", "ARM_MSI_", "ARM_AUXILIARY_TENANT_IDS",
	}
	for _, entry := range inherited {
		name, _, _ := strings.Cut(entry, "=")
		if shellName.MatchString(name) && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			names = append(names, name)
		}
	}
	return names
}

var shellName = regexp.MustCompile(`^\w+$`)

// awsRegion keeps the region that the user has chosen.
func awsRegion(inherited []string) string {
	return cmp.Or(inheritedValue(inherited, "AWS_REGION"), inheritedValue(inherited, "AWS_DEFAULT_REGION"), gamelift.DefaultRegion)
}

func inheritedValue(inherited []string, name string) string {
	for _, entry := range inherited {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// strayName matches what would lead a client of AWS to other credentials or another endpoint.
var strayName = regexp.MustCompile(`^AWS_((DEFAULT_)?PROFILE|(SESSION|SECURITY)_TOKEN|(ACCESS|SECRET)_KEY|CREDENTIAL_EXPIRATION|ACCOUNT_ID|` +
	`ROLE_ARN|WEB_IDENTITY_TOKEN_FILE|CONTAINER_(CREDENTIALS|AUTHORIZATION)_\w+|ENDPOINT_URL_\w+|USE_(FIPS|DUALSTACK)_ENDPOINT)$`)

// strayNames returns the inherited variables to remove. Emptying them would not do: "" is taken for a profile's name.
func strayNames(inherited []string) (names []string) {
	for _, entry := range inherited {
		if name, _, _ := strings.Cut(entry, "="); strayName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

// otherBundleNames are the variables that, for some client, take the place of SSL_CERT_FILE.
func otherBundleNames() []string { return []string{"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"} }

// keyName matches what scripts call a bunny.net key: PROD_BUNNY_API_KEY, TF_VAR_bunnynet_api_key, BUNNY_TOKEN.
var keyName = regexp.MustCompile(`(?i)^\w*BUNNY(\w*(API_?KEY|ACCESS_?KEY|ACCOUNT_KEY|API_TOKEN)|_?(NET|CDN)?_(KEY|TOKEN))$`)

// keyNames returns the usual names of a key, and any other that the environment holds.
func keyNames(inherited []string) []string {
	names := []string{"BUNNYNET_API_KEY", "BUNNY_API_KEY", "BUNNY_ACCESS_KEY", "BUNNYCDN_API_KEY"}
	for _, entry := range inherited {
		name, _, _ := strings.Cut(entry, "=")
		if keyName.MatchString(name) && !strings.HasPrefix(name, "BUNNYSIM_") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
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

package gamelift

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// Vendor returns AWS, as far as GameLift needs it.
func Vendor() api.Vendor {
	return api.Vendor{
		Name: "aws",
		Mount: func(server *api.Server, p api.Platform) (api.Hooks, error) {
			return mountRoutes(server, config{
				Store: p.Store, Engine: p.Engine, Edge: p.Edge, Images: imageFetcher{p.Runtime, p.Pull}, Events: p.Telemetry.Event, Log: p.Log, Go: p.Go,
				Clock: p.Clock, Lenient: p.Lenient, Simulated: p.Simulated, Addr: p.Addr,
			}), nil
		},
		Migrations: []state.Migration{{Name: "gamelift.groups", Run: storeGroups}},
		Locate:     locate,
		Variables:  variables,
		Snapshot:   snapshot.Schema{Rules: slices.Concat(snapshotRules(), sessionSnapshotRules())},
	}
}

// otherLogin matches the variables that would lead a client to other credentials or another endpoint.
const otherLogin = `^AWS_((DEFAULT_)?PROFILE|(SESSION|SECURITY)_TOKEN|(ACCESS|SECRET)_KEY|CREDENTIAL_EXPIRATION|ACCOUNT_ID|` +
	`ROLE_ARN|WEB_IDENTITY_TOKEN_FILE|CONTAINER_(CREDENTIALS|AUTHORIZATION)_\w+|ENDPOINT_URL_\w+|USE_(FIPS|DUALSTACK)_ENDPOINT)$`

func variables(d api.Destination) []api.Variable {
	all := slices.Concat(
		api.Set(d.URL, "AWS_ENDPOINT_URL"),
		api.Set(d.Key, "AWS_ACCESS_KEY_ID"),
		api.Set("made-up", "AWS_SECRET_ACCESS_KEY"),
		api.Set(cmp.Or(d.Inherited("AWS_REGION"), d.Inherited("AWS_DEFAULT_REGION"), DefaultRegion), "AWS_REGION", "AWS_DEFAULT_REGION"),
		api.Set("true", "AWS_EC2_METADATA_DISABLED"),
		// A profile could otherwise tell a client to pass over AWS_ENDPOINT_URL.
		api.Set("false", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"),
	)
	// Emptying these would not do: "" is taken for a profile's name.
	for _, name := range d.InheritedNames(regexp.MustCompile(otherLogin).MatchString) {
		all = append(all, api.Variable{Name: name, Unset: true})
	}
	return all
}

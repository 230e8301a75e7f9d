package bunnynet

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage"
)

// keyName matches what scripts call a bunny.net key: PROD_BUNNY_API_KEY, TF_VAR_bunnynet_api_key, BUNNY_TOKEN.
const keyName = `(?i)^\w*BUNNY(\w*(API_?KEY|ACCESS_?KEY|ACCOUNT_KEY|API_TOKEN)|_?(NET|CDN)?_(KEY|TOKEN))$`

// variables sets the usual names of a key, and any other that the environment holds.
// A name such as BUNNY_STORAGE_ACCESS_KEY keeps the password of an emulated zone.
func variables(d api.Destination) []api.Variable {
	usual, isKey := []string{"BUNNYNET_API_KEY", "BUNNY_API_KEY", "BUNNY_ACCESS_KEY", "BUNNYCDN_API_KEY"}, regexp.MustCompile(keyName)
	others := d.InheritedNames(func(name string) bool {
		return isKey.MatchString(name) && !strings.HasPrefix(name, "BUNNYSIM_") && !slices.Contains(usual, name)
	})
	replaced := slices.DeleteFunc(append(usual, others...), func(name string) bool { return storage.IsLocalPassword(d.Inherited(name)) })
	return slices.Concat(
		api.Set(d.URL, "BUNNYNET_API_URL", "BUNNYNET_STREAM_API_URL", "BUNNYNET_REGISTRY_URL"),
		api.Set(d.Key, replaced...),
	)
}

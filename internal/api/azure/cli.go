package azure

import (
	"net/http"

	"github.com/bunnysim/bunnysim/internal/api"
)

// mountCLI adds the routes by which a client finds its way around.
func (s service) mountCLI(m mounting) (api.Hooks, error) {
	const get = http.MethodGet
	m.add([]route{
		{get, "", listSubscriptions},
		{get, "/:subscription", getSubscription},
		{get, "/:subscription/providers", listProviders},
		{get, inSubscription + appNamespace, getProvider(appNamespace)},
		{get, inSubscription + logsNamespace, getProvider(logsNamespace)},
	}...)
	return api.Hooks{}, nil
}

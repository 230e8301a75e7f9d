package azure

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// provider is a resource provider. Every one is registered, whether it is known here or not.
type provider struct {
	ID        string         `json:"id"`
	Namespace string         `json:"namespace"`
	State     string         `json:"registrationState"`
	Types     []providedType `json:"resourceTypes"`
}

// providedType tells az where a type may be created, and which version `az resource` should call it with.
type providedType struct {
	Type      string   `json:"resourceType"`
	Locations []string `json:"locations"`
	Versions  []string `json:"apiVersions"`
}

type knownProvider struct {
	namespace, version string
	types              []string
}

func knownProviders() []knownProvider {
	return []knownProvider{
		// Without jobs, az would blame the location for what is not emulated.
		{appNamespace, "2025-07-01", []string{"containerApps", "managedEnvironments", "managedEnvironments/certificates", "jobs"}},
		{logsNamespace, "2023-09-01", []string{"workspaces"}},
		{groupNamespace, "2023-07-01", []string{"resourceGroups"}},
		{"Microsoft.Authorization", "2022-04-01", []string{"roleAssignments", "roleDefinitions"}},
		{"Microsoft.Cache", "2024-11-01", []string{"redis"}},
		{"Microsoft.ContainerRegistry", "2023-07-01", []string{"registries"}},
		{"Microsoft.DBforPostgreSQL", "2025-08-01", []string{"flexibleServers"}},
		{"Microsoft.Insights", "2020-02-02", []string{"components"}},
		{"Microsoft.KeyVault", "2023-07-01", []string{"vaults"}},
		{"Microsoft.ManagedIdentity", "2023-01-31", []string{"userAssignedIdentities"}},
		{"Microsoft.Network", "2024-05-01", []string{"virtualNetworks"}},
		{"Microsoft.ServiceBus", "2024-01-01", []string{"namespaces"}},
		{"Microsoft.Storage", "2023-05-01", []string{"storageAccounts"}},
	}
}

func (known knownProvider) describe(c echo.Context) provider {
	p := provider{subscriptionID(c) + "/providers/" + known.namespace, known.namespace, "Registered", []providedType{}}
	for _, name := range known.types {
		p.Types = append(p.Types, providedType{name, locationTitles(), []string{known.version}})
	}
	return p
}

func listProviders(c echo.Context) error {
	var all []provider
	for _, known := range knownProviders() {
		all = append(all, known.describe(c))
	}
	return answerList(c, all)
}

func getProvider(c echo.Context) error {
	known, all := knownProvider{namespace: c.Param("namespace")}, knownProviders()
	if i := slices.IndexFunc(all, func(k knownProvider) bool { return strings.EqualFold(k.namespace, known.namespace) }); i >= 0 {
		known = all[i]
	}
	return c.JSON(http.StatusOK, known.describe(c))
}

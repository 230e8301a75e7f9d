package azure

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"
)

// origin is this server's URL, as the caller knows it.
func origin(c echo.Context) string {
	if c.Request().TLS == nil {
		return "http://" + c.Request().Host
	}
	return "https://" + c.Request().Host
}

// cloud describes a cloud to azurerm, which takes any other tenant or identity provider for Azure Stack.
type cloud struct {
	Name            string `json:"name"`
	ResourceManager string `json:"resourceManager"`
	Graph           string `json:"microsoftGraphResourceId"`
	Authentication  struct {
		Login     string   `json:"loginEndpoint"`
		Audiences []string `json:"audiences"`
		Tenant    string   `json:"tenant"`
		Provider  string   `json:"identityProvider"`
	} `json:"authentication"`
	Suffixes struct {
		Storage  string `json:"storage"`
		KeyVault string `json:"keyVaultDns"`
	} `json:"suffixes"`
}

func getEndpoints(c echo.Context) error {
	answer := cloud{Name: "bunnysim", ResourceManager: origin(c), Graph: origin(c)}
	login := &answer.Authentication
	login.Login, login.Audiences, login.Tenant, login.Provider = origin(c), []string{origin(c)}, "common", "AAD"
	answer.Suffixes.Storage, answer.Suffixes.KeyVault = "storage.localhost", "vault.localhost"
	return c.JSON(http.StatusOK, answer)
}

func getOpenIDConfiguration(c echo.Context) error {
	tenant := origin(c) + "/" + url.PathEscape(c.Param("tenant"))
	return c.JSON(http.StatusOK, struct {
		Issuer    string `json:"issuer"`
		Authorize string `json:"authorization_endpoint"`
		Token     string `json:"token_endpoint"`
	}{tenant + "/v2.0", tenant + "/oauth2/v2.0/authorize", tenant + "/oauth2/v2.0/token"})
}

type subscription struct {
	ID             string `json:"id"`
	SubscriptionID string `json:"subscriptionId"`
	TenantID       string `json:"tenantId"`
	DisplayName    string `json:"displayName"`
	State          string `json:"state"`
}

func subscriptionOf(c echo.Context, id string) subscription {
	return subscription{"/subscriptions/" + id, id, tenantOf(c), "bunnysim", "Enabled"}
}

func listSubscriptions(c echo.Context) error {
	return answerList(c, []subscription{subscriptionOf(c, SubscriptionID)})
}

func getSubscription(c echo.Context) error {
	return c.JSON(http.StatusOK, subscriptionOf(c, c.Param("subscription")))
}

type provider struct {
	ID        string         `json:"id"`
	Namespace string         `json:"namespace"`
	State     string         `json:"registrationState"`
	Types     []providedType `json:"resourceTypes"`
}

type providedType struct {
	Type      string   `json:"resourceType"`
	Locations []string `json:"locations"`
}

func providerOf(c echo.Context, namespace string) provider {
	p := provider{ID: subscriptionID(c) + "/providers/" + namespace, Namespace: namespace, State: "Registered"}
	for _, name := range map[string][]string{
		appNamespace:   {"containerApps", "managedEnvironments"},
		logsNamespace:  {"workspaces"},
		groupNamespace: {"resourceGroups"},
	}[namespace] {
		p.Types = append(p.Types, providedType{name, slices.Sorted(maps.Keys(locations()))})
	}
	return p
}

func listProviders(c echo.Context) error {
	return answerList(c, []provider{providerOf(c, appNamespace), providerOf(c, logsNamespace), providerOf(c, groupNamespace)})
}

func getProvider(namespace string) echo.HandlerFunc {
	return func(c echo.Context) error { return c.JSON(http.StatusOK, providerOf(c, namespace)) }
}

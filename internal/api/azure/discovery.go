package azure

import (
	"net"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api/azure/keyvault"
)

// origin is this server's URL, as the caller knows it.
func origin(c echo.Context) string {
	if c.Request().TLS == nil {
		return "http://" + c.Request().Host
	}
	return "https://" + c.Request().Host
}

// cloud describes a cloud to azurerm, which takes any other tenant or identity provider for Azure Stack, and to az.
type cloud struct {
	Name            string `json:"name"`
	ResourceManager string `json:"resourceManager"`
	Graph           string `json:"microsoftGraphResourceId"`
	GraphAudience   string `json:"graphAudience"`
	Authentication  struct {
		Login     string   `json:"loginEndpoint"`
		Audiences []string `json:"audiences"`
		Tenant    string   `json:"tenant"`
		Provider  string   `json:"identityProvider"`
	} `json:"authentication"`
	Suffixes struct {
		Storage  string `json:"storage"`
		KeyVault string `json:"keyVaultDns"`
		Registry string `json:"acrLoginServer,omitzero"`
	} `json:"suffixes"`
}

// What az is told of the server.
const (
	// CloudName must not be AzureCloud: az would give that one Microsoft's login host, whatever it is told.
	CloudName = "bunnysim"
	// CloudListPath answers with a list of clouds, as the older versions of the metadata do.
	CloudListPath = "/metadata/endpoints?api-version=" + cloudListVersion
	// RegistryDomain ends the hosts of registries.
	RegistryDomain = "azurecr.io"

	cloudListVersion = "2019-05-01"
)

func getEndpoints(c echo.Context) error {
	answer := cloud{Name: CloudName, ResourceManager: origin(c), Graph: origin(c), GraphAudience: origin(c)}
	login := &answer.Authentication
	login.Login, login.Audiences, login.Tenant, login.Provider = origin(c), []string{origin(c)}, "common", "AAD"
	_, port, err := net.SplitHostPort(c.Request().Host)
	if err == nil {
		port = ":" + port
	}
	// azurerm cuts the suffix off a storage account's endpoints, which have the port.
	answer.Suffixes.Storage, answer.Suffixes.KeyVault = storageDomain+port, keyvault.LocalDomain
	if c.QueryParam("api-version") != cloudListVersion {
		return c.JSON(http.StatusOK, answer)
	}
	// az joins some paths to these with no slash between, and makes a vault's URL from its name and the suffix.
	answer.ResourceManager, answer.Graph, answer.Suffixes.Registry = origin(c)+"/", origin(c)+"/", RegistryDomain
	answer.Suffixes.KeyVault += port
	return c.JSON(http.StatusOK, []cloud{answer})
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

package azure

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	readerPath = groupPath + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/reader"

	systemAssigned = `"type": "SystemAssigned"`
	userAssigned   = `"type": "UserAssigned", "userAssignedIdentities": {"` + readerPath + `": {}}`
	bothAssigned   = `"type": "SystemAssigned,UserAssigned", "userAssignedIdentities": {"` + readerPath + `": {}}`

	forVaults = "resource=https://vault.azure.net"
)

func withIdentity(identity, app string) string { return `{"identity": {` + identity + `}, ` + app[1:] }

// replica is a simulated container, and a client that calls from inside it.
type replica struct {
	cloud
	pod       string
	variables map[string]string
}

// inside returns a container of the one replica of the shop's latest revision.
func (c cloud) inside(container string) (r replica) {
	c.t.Helper()
	testkit.Eventually(c.t, "one replica with the container "+container, func() bool {
		replicas := c.get(c.latestRevision(appPath) + "/replicas")
		name := replicas.text("value.0.name")
		r.pod = name[strings.LastIndex(name, "-")+1:]
		r.variables = c.Simulator().Variables(r.pod, container)
		return replicas.count("value") == 1 && r.variables != nil
	})
	transport, server := c.HTTP.Transport.(*http.Transport).Clone(), *c.Server
	transport.DisableKeepAlives = true
	transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return c.Simulator().Call(ctx, r.pod, address)
	}
	server.HTTP = &http.Client{Transport: transport}
	r.cloud = cloud{Server: &server, t: c.t}
	return r
}

func (r replica) askToken(query string) answer {
	r.t.Helper()
	return r.send(http.MethodGet, r.variables["IDENTITY_ENDPOINT"]+"?api-version=2019-08-01&"+query, "", "X-IDENTITY-HEADER", r.variables["IDENTITY_HEADER"])
}

func (r replica) tokenFor(query string) string {
	r.t.Helper()
	return r.askToken(query).want(http.StatusOK).text("access_token")
}

func TestTokenEndpointGivesTheIdentityThatIsAskedFor(t *testing.T) {
	c := simulated(t)
	user := c.store(readerPath, `{"location": "westeurope"}`)
	userID := user.text("properties.principalId")
	systemID := c.provision(http.MethodPut, appPath, withIdentity(bothAssigned, appJSON("", c.version("v1")))).text("identity.principalId")
	pod := c.inside("web")
	for selector, want := range map[string]string{
		"": systemID, "principal_id=" + systemID: systemID,
		"client_id=" + user.text("properties.clientId"): userID, "object_id=" + userID: userID, "mi_res_id=" + strings.ToUpper(readerPath): userID,
	} {
		got := pod.askToken(forVaults+"&"+selector).want(http.StatusOK).has("resource", "https://vault.azure.net", "token_type", "Bearer")
		if token := got.text("access_token"); claimOf(t, token, "oid") != want || claimOf(t, token, "appid") != got.text("client_id") {
			t.Errorf("%q gets the token of %s, want %s", selector, claimOf(t, token, "oid"), want)
		}
	}
	for query, cause := range map[string]string{
		"":                                       "needs a resource",
		forVaults + "&client_id=" + userID:       "no identity with the client_id",
		forVaults + "&client_id=a&object_id=b":   "Only one of",
		"resource=" + strings.Repeat("x", 3_000): "needs a resource",
	} {
		pod.askToken(query).want(http.StatusBadRequest, cause)
	}
	c.provision(http.MethodPatch, appPath, `{"identity": {`+userAssigned+`}}`)
	pod.askToken(forVaults).want(http.StatusBadRequest, "Unable to load the proper Managed Identity", "AZURE_CLIENT_ID")
	pod.variables["IDENTITY_HEADER"] = ""
	pod.askToken(forVaults).want(http.StatusUnauthorized, "IDENTITY_HEADER")
}

func TestIdentityReplacesNoPodAndItsVariablesComeWithTheNextStart(t *testing.T) {
	c := fromFormat1(t)
	before := c.inside("web")
	c.provision(http.MethodPatch, appPath, `{"identity": {`+systemAssigned+`}}`).has("properties.latestRevisionName", "shop--v2")
	if now := c.inside("web"); now.pod != before.pod || now.variables["IDENTITY_ENDPOINT"] != "" {
		t.Errorf("the pod %s became %s, with %v", before.pod, now.pod, now.variables)
	}
	testkit.Must(t, c.Simulator().Crash(before.pod, "web", 1))
	testkit.Eventually(t, "the variables", func() bool { return c.inside("web").variables["IDENTITY_HEADER"] != "" })
	c.inside("web").tokenFor(forVaults)
}

func TestLifecycleSaysWhichContainersGetAToken(t *testing.T) {
	c := simulated(t)
	app := func(lifecycle string) string {
		settings := `"identitySettings": [{"identity": "system", "lifecycle": "` + lifecycle + `"}]`
		return withIdentity(systemAssigned, appJSON(settings, c.version("v1")+`, "initContainers": [{"name": "prepare", "image": "example/web:1"}]`))
	}
	c.provision(http.MethodPut, appPath, app("All"))
	first, main := c.inside("prepare"), c.inside("web")
	first.askToken(forVaults).want(http.StatusBadRequest, "only on the Consumption profile")
	c.provision(http.MethodPatch, environmentPath, `{"properties": {"workloadProfiles": [{"name": "Consumption", "workloadProfileType": "Consumption"}]}}`)
	const yes, no = http.StatusOK, http.StatusBadRequest
	for lifecycle, want := range map[string][2]int{"All": {yes, yes}, "init": {yes, no}, "Main": {no, yes}, "None": {no, no}} {
		c.provision(http.MethodPut, appPath, app(lifecycle))
		first.askToken(forVaults).want(want[0])
		main.askToken(forVaults).want(want[1])
	}
	c.call(http.MethodPut, appPath, app("Never")).want(http.StatusBadRequest, "identitySettings[0].lifecycle")
}

func TestPodOpensItsAccountsVaultsWithATokenForThemAndNothingElse(t *testing.T) {
	c := simulated(t)
	principal := c.provision(http.MethodPut, appPath, withIdentity(systemAssigned, appJSON("", c.version("v1")))).text("identity.principalId")
	c.grant(secretsUserGUID, principal, groupPath)
	local := c.newVault("keys", byRoles)
	local.set("db", "hunter2")
	other := c.as("test-other")
	other.Server = new(*c.Server)
	other.Key = "test-other"
	other.withEnvironment().newVault("theirs", byRoles)

	pod := c.inside("web")
	v, token := vault{pod.cloud, "https://keys.vault.azure.net/"}, pod.tokenFor(forVaults)
	v.with(token).read("db").want(http.StatusOK, v.uri+"secrets/db/").has("value", "hunter2")
	vault{pod.cloud, local.uri}.with(token).read("db").has("value", "hunter2")
	v.with(pod.tokenFor("resource=https://management.azure.com/")).read("db").want(http.StatusUnauthorized, "Invalid audience")
	v.with(c.Key).read("db").want(http.StatusUnauthorized)
	v.with(other.token).read("db").want(http.StatusUnauthorized)
	if _, err := c.Simulator().Call(t.Context(), pod.pod, "theirs.vault.azure.net:443"); err == nil {
		t.Error("the pod knows the name of another account's vault")
	}
	c.token = token
	c.call(http.MethodGet, appPath, "").want(http.StatusForbidden, "not Resource Manager")
}

func TestRegistryByIdentityNeedsAcrPull(t *testing.T) {
	c := simulated(t)
	const images = groupPath + "/providers/Microsoft.ContainerRegistry/registries/images"
	c.store(images, `{"location": "westeurope"}`)
	principal := c.store(readerPath, `{"location": "westeurope"}`).text("properties.principalId")
	deploy := func(identity, login, image string) answer {
		if login != "" {
			login = fmt.Sprintf(`"registries": [{"server": "Images.azurecr.io", "identity": %q}]`, login)
		}
		return c.await(c.call(http.MethodPut, appPath, withIdentity(identity, appJSON(login, `"containers": [{"name": "web", "image": "images.azurecr.io/`+image+`"}]`))))
	}
	deploy(userAssigned, "", "web:1").want(http.StatusOK, "UNAUTHORIZED", "configuration.registries").has("status", "Failed")
	deploy(userAssigned, "system", "web:1").want(http.StatusOK, "The app has no system-assigned identity")
	deploy(userAssigned, "system-environment", "web:1").want(http.StatusOK, "The environment has no system-assigned identity")
	deploy(userAssigned, readerPath, "web:1").want(http.StatusOK, "template.containers.web.image", "unable to pull image using Managed identity", principal+" the role AcrPull")
	c.get(appPath+"/revisions").has("value", "[]")

	c.grant(acrPullGUID, principal, images)
	deploy(userAssigned, readerPath, "web:1").has("status", "Succeeded")
	c.await(c.call(http.MethodPatch, appPath, `{"properties": {"template": {"containers": [{"name": "web", "image": "Images.azurecr.io/web:1"}]}}}`)).has("status", "Succeeded")
	environment := c.provision(http.MethodPatch, environmentPath, `{"identity": {`+systemAssigned+`}}`).text("identity.principalId")
	c.grant(acrPullGUID, environment, groupPath)
	deploy(`"type": "None"`, "system-environment", "web:2").has("status", "Succeeded")
}

func TestStoredRegistryRunsTheLocalImageAndIsNeverPulledFrom(t *testing.T) {
	c := simulated(t, func(c *server.Config) { c.Pull, c.Lenient = "policy", []string{"roles"} })
	c.store(groupPath+"/providers/Microsoft.ContainerRegistry/registries/images", `{"location": "westeurope"}`)
	deploy := func(image string) answer {
		return c.await(c.call(http.MethodPut, appPath, appJSON("", `"containers": [{"name": "web", "image": "images.azurecr.io/`+image+`"}]`)))
	}
	missing := func(image string) sim.Script { return sim.Script{Image: image, ImageMissing: true} }
	c.script(missing("images.azurecr.io/team/web"), missing("team/web:2"))
	deploy("team/web:1").has("status", "Succeeded")
	deploy("team/web:2").want(http.StatusOK, "build it under that name, or as docker.io/team/web:2").has("status", "Failed")

	c.script(missing("Images.AzureCR.io/team/web"))
	c.await(c.call(http.MethodPut, appPath, appJSON("", `"containers": [{"name": "web", "image": "Images.AzureCR.io/team/web:1"}]`))).has("status", "Succeeded")
}

func TestAppsCallEachOtherOverHTTPSWithTheirOwnImages(t *testing.T) {
	c := onDocker(t)
	shop := c.deploy(ingress, c.version("v1"))
	api := c.neighbour("api", `"ingress": {"targetPort": 8080}`)
	testkit.Eventually(t, "the name of the new app", func() bool { return strings.Contains(c.visit(shop, "/files/etc/hosts").body, "\tapi\t") })
	for _, url := range []string{"https://" + api, c.urlOf(api)} {
		c.visit(shop, "/fetch?url="+url).want(http.StatusOK).has("version", "api", "headers.X-Forwarded-Proto.0", "https")
	}
	if bare := c.visit(shop, "/fetch?url=https://api"); !strings.Contains(bare.body, "certificate") {
		t.Errorf("the certificate is good for the bare name: %d %s", bare.status, bare.body)
	}
}

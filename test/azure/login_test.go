package azure

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const key = "the-access-key-of-this-server"

func guarded(c *server.Config) { c.AccessKey = key }

func payloadOf(t *testing.T, token string) string {
	t.Helper()
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	testkit.Must(t, err)
	return string(payload)
}

func TestOnlyTheAccessKeyGivesAToken(t *testing.T) {
	c := simulated(t, guarded)
	c.login("wrong").want(http.StatusUnauthorized).has("error", "invalid_client")
	payload := payloadOf(t, c.token)
	if strings.Contains(payload, key) || !strings.Contains(payload, `"oid":"`) || !strings.Contains(payload, `"tid":"tenant"`) {
		t.Errorf("the token says %s", payload)
	}

	own := strings.Split(c.as("test-a-"+key).token, ".")
	own[1] = base64.RawURLEncoding.EncodeToString([]byte(payload))
	for name, token := range map[string]string{"none": "", "a stub": "stub", "an edited one": strings.Join(own, ".")} {
		stranger := c
		stranger.token = token
		if got := stranger.call(http.MethodGet, groupPath, ""); got.status != http.StatusUnauthorized || got.at("error.code") == nil {
			t.Errorf("with %s for a token: got %d %s", name, got.status, got.body)
		}
	}

	c.Stop()
	c.Start()
	c.get(groupPath)
}

func TestTokenFromBeforeAKeyWasSetIsRefused(t *testing.T) {
	var config *server.Config
	c := simulated(t, func(c *server.Config) { config = c })
	c.Stop()
	guarded(config)
	c.Start()
	c.call(http.MethodGet, groupPath, "").want(http.StatusUnauthorized, "Log in again")
}

func TestTestSecretIsAnAccountOfItsOwn(t *testing.T) {
	c := simulated(t)
	other := c.as("test-other")
	other.call(http.MethodGet, groupPath, "").want(http.StatusNotFound).has("error.code", "ResourceGroupNotFound")
	mine, theirs := c.deploy(ingress, c.version("v1")), other.withEnvironment().deploy(ingress, c.version("v1"))
	if c.visit(mine, "/").want(http.StatusOK).text("workload") == c.visit(theirs, "/").want(http.StatusOK).text("workload") {
		t.Errorf("%s and %s lead to one app", mine, theirs)
	}
	c.as("any other secret").get(appPath)
}

func TestJournalKeepsNoSecret(t *testing.T) {
	c := simulated(t).as("hush1")
	const workspace = groupPath + "/providers/Microsoft.OperationalInsights/workspaces/logs"
	c.provision(http.MethodPut, workspace, `{"location": "westeurope"}`)
	sharedKey := c.post(workspace + "/sharedKeys").text("primarySharedKey")
	c.provision(http.MethodPatch, environmentPath, `{"properties": {"daprAIConnectionString": "hush2",
		"appLogsConfiguration": {"logAnalyticsConfiguration": {"customerId": "1", "sharedKey": "`+sharedKey+`"}}}}`)
	c.call(http.MethodPut, environmentPath+"/storages/files", `{"properties": {"azureFile": {"accountName": "a", "shareName": "b", "accountKey": "hush3"}}}`).want(http.StatusOK)
	c.call(http.MethodPut, environmentPath+"/certificates/shop", `{"properties": {"value": "hush5"}}`).want(http.StatusOK)
	c.deploy(`"secrets": [{"name": "db", "value": "hush4"}]`, c.web())
	c.post(appPath+"/listSecrets").has("value.0.value", "hush4")

	journal := c.own(http.MethodGet, "/requests?secrets=true", "").want(http.StatusOK, "/oauth2/v2.0/token", "/listSecrets", "/sharedKeys")
	kept := journal.body + c.Log() + c.get(appPath).body + c.get(environmentPath).body + c.own(http.MethodGet, "/apps/shop?secrets=true", "").body
	for _, secret := range []string{"hush1", "hush2", "hush3", "hush4", "hush5", sharedKey, c.token} {
		if strings.Contains(kept, secret) {
			t.Errorf("%s is kept", secret)
		}
	}
}

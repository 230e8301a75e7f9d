package azure

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	vaultsPath = groupPath + "/providers/Microsoft.KeyVault/vaults/"
	keysPath   = vaultsPath + "keys"

	byRoles = `"enableRbacAuthorization": true`

	secretsUserGUID    = "4633458b-17de-408a-b874-0445c86b69e6"
	secretsOfficerGUID = "b86a8fe4-44ce-4948-aee5-eccb2c155cd7"
	vaultOwnerGUID     = "8e3af657-a8ff-443c-a75c-2fe8c4bcb635"
)

// vault is a client of one vault's own API.
type vault struct {
	cloud
	uri string
}

// newVault returns a client that has the access key for its token, and so may do everything.
func (c cloud) newVault(name, properties string) vault {
	c.t.Helper()
	uri := c.store(vaultsPath+name, `{"location": "westeurope", "properties": {`+properties+`}}`).text("properties.vaultUri")
	return vault{c, uri}.with(c.Key)
}

func (v vault) with(token string) vault {
	v.token = token
	return v
}

func (v vault) do(method, path, body string) answer {
	v.t.Helper()
	if !strings.Contains(path, "?") {
		path += "?api-version=7.5"
	}
	return v.send(method, v.uri+strings.TrimPrefix(path, v.uri), body, "Authorization", "Bearer "+v.token)
}

// set returns the URL of the new version.
func (v vault) set(name, value string) string {
	v.t.Helper()
	return v.do(http.MethodPut, "secrets/"+name, fmt.Sprintf(`{"value": %q}`, value)).want(http.StatusOK).text("id")
}

func (v vault) read(name string) answer {
	v.t.Helper()
	return v.do(http.MethodGet, "secrets/"+name, "")
}

// grant assigns a role, and returns the path of the assignment.
func (c cloud) grant(role, principal, scope string) string {
	c.t.Helper()
	return c.putAssignment(scope, uuid.NewString(), principal, role).want(http.StatusCreated).text("id")
}

func (c cloud) advance(by string) {
	c.t.Helper()
	c.own(http.MethodPost, "/clock/advance", `{"by": "`+by+`"}`).want(http.StatusNoContent)
}

// claimOf returns a member of a token's payload.
func claimOf(t *testing.T, token, name string) string {
	t.Helper()
	var claims map[string]any
	testkit.Must(t, json.Unmarshal(testkit.Value(base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1]))(t), &claims))
	return fmt.Sprint(claims[name])
}

func TestVaultChallengesACallerWithoutAGoodToken(t *testing.T) {
	c := simulated(t, func(c *server.Config) { c.AccessKey = "the-servers-key" })
	v := c.newVault("Keys", `"tenantId": "mine"`)
	if v.uri != c.urlOf("keys.vault.localhost")+"/" {
		t.Errorf("the vault is at %s", v.uri)
	}
	v.set("db", "hunter2")
	want := fmt.Sprintf(`Bearer authorization="%s/mine", resource="%s"`, c.origin(), c.urlOf("vault.localhost"))
	first := c.send(http.MethodGet, v.uri+"secrets/db", "").want(http.StatusUnauthorized).header.Get("WWW-Authenticate")
	if first != want || strings.Contains(c.Log(), "status=401") {
		t.Errorf("an SDK's first call gets the challenge %s, and this log: %s", first, c.Log())
	}
	for _, token := range []string{"", "another-key", c.token + "x"} {
		if got := v.with(token).read("db").want(http.StatusUnauthorized).has("error.code", "Unauthorized").header.Get("WWW-Authenticate"); got != want {
			t.Errorf("the token %q gets the challenge %s, want %s", token, got, want)
		}
	}
	v.with("test-other-"+c.Key).read("db").want(http.StatusNotFound, "no key vault")
	v.uri = strings.Replace(c.BaseURL, "127.0.0.1", "keys.vault.localhost", 1) + "/"
	v.read("db").want(http.StatusBadRequest, "only HTTPS")
}

func TestVaultGoesByRolesOrByPoliciesButNeverBoth(t *testing.T) {
	c := simulated(t)
	me := claimOf(t, c.token, "oid")
	policy := func(permissions string) string {
		return fmt.Sprintf(`"accessPolicies": [{"tenantId": "tenant", "objectId": %q, "permissions": {"secrets": [%s]}}]`, strings.ToUpper(me), permissions)
	}
	admin := c.newVault("keys", byRoles+","+policy(`"all"`))
	admin.set("db", "hunter2")
	admin.set("other", "hush")
	v := admin.with(c.token)
	c.grant(vaultOwnerGUID, me, groupPath)
	v.read("db").want(http.StatusForbidden, me, "Key Vault Secrets User").has("error.innererror.code", "ForbiddenByRbac")
	c.grant(secretsUserGUID, me, keysPath+"/secrets/db")
	v.read("DB").has("value", "hunter2")
	v.read("other").want(http.StatusForbidden)
	v.do(http.MethodGet, "secrets", "").want(http.StatusForbidden)
	v.do(http.MethodPut, "secrets/db", `{"value": "x"}`).want(http.StatusForbidden, "Key Vault Secrets Officer")
	c.grant(secretsOfficerGUID, me, groupPath)
	v.set("db", "mine")

	c.newVault("keys", `"enableRbacAuthorization": false, "accessPolicies": []`)
	v.read("db").want(http.StatusForbidden, "does not have secrets get permission").has("error.innererror.code", "AccessDenied")
	change := func(how, permissions string) answer {
		return c.call(http.MethodPut, keysPath+"/accessPolicies/"+how, `{"properties": {`+policy(permissions)+`}}`)
	}
	change("add", `"Get"`).want(http.StatusOK)
	change("add", `"List", "get"`).has("properties.accessPolicies.0.permissions.secrets", "[List get]")
	v.read("db").has("value", "mine")
	v.do(http.MethodDelete, "secrets/db", "").want(http.StatusForbidden)
	change("replace", `"all"`).want(http.StatusOK)
	v.do(http.MethodDelete, "secrets/db", "").want(http.StatusOK)
	v.do(http.MethodDelete, "deletedsecrets/db", "").want(http.StatusForbidden, "secrets purge permission")
	change("add", `"steal"`).want(http.StatusBadRequest, "steal")
	change("remove", `"all"`).want(http.StatusOK)
	c.get(keysPath).has("properties.accessPolicies", "[]")
}

func TestDeletedSecretIsKeptForTheVaultsDaysOnThePlatformsClock(t *testing.T) {
	c := simulated(t)
	v := c.newVault("keys", `"enablePurgeProtection": true, "softDeleteRetentionInDays": 7`)
	old := v.set("db", "one")
	v.do(http.MethodDelete, "secrets/db", "").has("attributes.recoveryLevel", "CustomizedRecoverable", "value", "<nil>")
	v.do(http.MethodDelete, "deletedsecrets/db", "").want(http.StatusForbidden, "purge protection")
	c.advance("160h")
	v.do(http.MethodGet, "deletedsecrets", "").has("value.0.recoveryId", v.uri+"deletedsecrets/db")
	c.advance("8h")
	v.do(http.MethodPost, "deletedsecrets/db/recover", "").want(http.StatusNotFound)
	v.set("db", "two")
	v.do(http.MethodGet, old, "").want(http.StatusNotFound)
}

func TestVaultRefusesBadInputAndKeepsWhatItHas(t *testing.T) {
	c := simulated(t)
	v := c.newVault("keys", `"enablePurgeProtection": true`)
	v.set("db", "hunter2")
	for _, bad := range []struct{ method, path, body, cause string }{
		{http.MethodPut, "secrets/db", `{}`, "value is required"},
		{http.MethodPut, "secrets/db", `{"value": []}`, "value must be"},
		{http.MethodPut, "secrets/db", `{"value": `, "JSON"},
		{http.MethodPut, "secrets/db", `{"value": "` + strings.Repeat("x", 25601) + `"}`, "at most 25600 bytes"},
		{http.MethodPatch, "secrets/db", `{"contentType": "` + strings.Repeat("x", 256) + `"}`, "contentType"},
		{http.MethodPut, "secrets/db_password", `{"value": "x"}`, "letters, digits and dashes"},
		{http.MethodGet, "secrets/db?", "", "api-version"},
		{http.MethodGet, "secrets?api-version=7.5&maxresults=26", "", "maxresults"},
		{http.MethodPost, "keys/signing/create", "{}", "only secrets"},
	} {
		v.do(bad.method, bad.path, bad.body).want(http.StatusBadRequest, bad.cause)
	}
	v.read("db/").has("value", "hunter2")
	v.do(http.MethodGet, "certificates/contacts", "").want(http.StatusNotFound, "ContactsNotFound")

	for _, name := range []string{"kv", "1keys", "a--b", "a.b.c", strings.Repeat("k", 25)} {
		c.call(http.MethodPut, vaultsPath+name, `{"location": "westeurope"}`).want(http.StatusBadRequest, "VaultNameNotValid")
	}
	c.call(http.MethodPatch, keysPath, `{"properties": {"enablePurgeProtection": false, "softDeleteRetentionInDays": 3, "enableRbacAuthorization": []}}`).
		want(http.StatusBadRequest, "cannot be turned off", "softDeleteRetentionInDays", "enableRbacAuthorization")
}

func TestResourceManagerWritesSecretsAndNeverShowsOrJournalsAValue(t *testing.T) {
	c := simulated(t)
	v := c.newVault("keys", byRoles)
	version := c.store(keysPath+"/secrets/db", `{"tags": {"a": "b"}, "properties": {"value": "hunter2"}}`).
		has("properties.secretUri", v.uri+"secrets/db").text("properties.secretUriWithVersion")
	c.call(http.MethodPatch, keysPath+"/secrets/db", `{"properties": {"contentType": "text"}}`).want(http.StatusOK)
	v.read("db").has("id", version, "value", "hunter2", "tags.a", "b", "contentType", "text")
	v.set("other", "hunter2")
	for _, shown := range []answer{
		c.get(keysPath+"/secrets").has("value.1.name", "other"), c.get(keysPath + "/secrets/db"),
		c.own(http.MethodGet, "/requests", "").want(http.StatusOK, "/secrets/other"), c.own(http.MethodGet, "/snapshot", "").want(http.StatusOK),
	} {
		if strings.Contains(shown.body+c.Log(), "hunter2") {
			t.Errorf("%s or the log shows the value: %s", shown.request, shown.body)
		}
	}
}

func TestSecretsGoWithTheirVaultAndComeBackFromASnapshot(t *testing.T) {
	c := simulated(t)
	v, neighbour := c.newVault("keys", byRoles), c.newVault("keys-2", byRoles)
	v.set("db", "hunter2")
	neighbour.set("db", "hush")
	whole, bare := c.own(http.MethodGet, "/snapshot?secrets=true", "").body, c.own(http.MethodGet, "/snapshot", "").body

	c.call(http.MethodDelete, keysPath, "").want(http.StatusOK)
	c.await(c.post("/subscriptions/sub/providers/Microsoft.KeyVault/locations/westeurope/deletedVaults/keys/purge")).has("status", "Succeeded")
	c.newVault("keys", byRoles).read("db").want(http.StatusNotFound)
	neighbour.read("db").has("value", "hush")
	c.call(http.MethodDelete, groupPath, "").want(http.StatusOK)
	if left := c.stored(); strings.Contains(fmt.Sprint(left), "vaults") {
		t.Errorf("the group leaves %v", left)
	}

	c.own(http.MethodPut, "/snapshot", bare).want(http.StatusOK)
	v.read("db").want(http.StatusNotFound, "left its value out")
	c.own(http.MethodPut, "/snapshot", whole).want(http.StatusOK).has("notes", "[]")
	c.own(http.MethodPut, "/snapshot", strings.ReplaceAll(whole, `"latest": "`, `"latest": "x`)).want(http.StatusBadRequest, "latest version")
	v.read("db").has("value", "hunter2")
}

package azure

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	definitionsPath = "/providers/Microsoft.Authorization/roleDefinitions"
	assignmentsPath = "/providers/Microsoft.Authorization/roleAssignments"
	acrPullGUID     = "7f951dda-4ed3-4680-a7ca-43fe172d538d"
)

func nthGUID(n int) string { return fmt.Sprintf("00000000-0000-0000-0000-%012d", n) }

func (c cloud) putAssignment(scope, name, principal, role string) answer {
	c.t.Helper()
	return c.call(http.MethodPut, scope+assignmentsPath+"/"+name,
		fmt.Sprintf(`{"properties": {"principalId": %q, "roleDefinitionId": %q}}`, principal, definitionsPath+"/"+role))
}

func TestUserAssignedIdentityHasTheIDsThatItsAppShows(t *testing.T) {
	c := simulated(t)
	const path = groupProviders + "Microsoft.ManagedIdentity/userAssignedIdentities/Shop"
	identity := c.store(path, inEurope).has("properties.tenantId", "tenant")
	c.store(busPath, `{"identity": {"type": "UserAssigned", "userAssignedIdentities": {"`+path+`": {}}}}`)
	c.deploy("", c.web())
	c.call(http.MethodPatch, appPath, `{"identity": {"type": "UserAssigned", "userAssignedIdentities": {"`+path+`": {}}}}`)
	for _, user := range []string{busPath, appPath} {
		c.get(user).want(http.StatusOK, fmt.Sprintf(`{"principalId":%q,"clientId":%q}`, identity.text("properties.principalId"), identity.text("properties.clientId")))
	}
}

func TestRoleAssignmentsAreListedAboveAndBelowAScope(t *testing.T) {
	c := simulated(t)
	c.store(acrPath, inEurope)
	c.store(acrPath+"2", inEurope)
	for i, scope := range []string{"/subscriptions/sub", groupPath, acrPath, acrPath + "2"} {
		c.putAssignment(scope, nthGUID(i), nthGUID(i%2), acrPullGUID).want(http.StatusCreated).has("properties.scope", scope)
	}
	c.wantListed(acrPath+assignmentsPath, "", nthGUID(0)+" "+nthGUID(1)+" "+nthGUID(2))
	c.wantListed(groupPath+assignmentsPath, "atScope()", nthGUID(0)+" "+nthGUID(1))
	c.wantListed(groupPath+assignmentsPath, "principalId eq '"+nthGUID(1)+"'", nthGUID(1)+" "+nthGUID(3))
	c.wantListed(groupPath+assignmentsPath, "atScope() and assignedTo('"+nthGUID(0)+"')", nthGUID(0))
	c.wantListed(groupPath+"/resources", "", "ShopImages ShopImages2 env")

	c.call(http.MethodDelete, groupPath, "").want(http.StatusOK)
	c.wantListed("/subscriptions/sub"+assignmentsPath, "", nthGUID(0))
}

func TestBadRoleAssignmentIsRefusedByAzuresCode(t *testing.T) {
	c := simulated(t)
	c.putAssignment(groupPath, nthGUID(1), nthGUID(9), acrPullGUID).want(http.StatusCreated)
	c.putAssignment(groupPath, nthGUID(1), nthGUID(9), acrPullGUID).want(http.StatusCreated)
	c.putAssignment(groupPath, nthGUID(2), nthGUID(9), acrPullGUID).want(http.StatusConflict, "RoleAssignmentExists")
	c.putAssignment(groupPath, nthGUID(1), nthGUID(8), acrPullGUID).want(http.StatusBadRequest, "RoleAssignmentUpdateNotPermitted")
	c.putAssignment(groupPath, "pull", nthGUID(8), acrPullGUID).want(http.StatusBadRequest, "InvalidRoleAssignmentId")
	c.putAssignment(groupPath, nthGUID(2), groupPath, acrPullGUID).want(http.StatusBadRequest, "InvalidPrincipalId")
	c.putAssignment(groupPath, nthGUID(2), nthGUID(8), "AcrPull").want(http.StatusBadRequest, "InvalidRoleDefinitionId")
	c.putAssignment(acrPath, nthGUID(2), nthGUID(8), acrPullGUID).want(http.StatusNotFound)

	c.call(http.MethodDelete, groupPath+assignmentsPath+"/"+nthGUID(1), "").want(http.StatusOK).has("name", nthGUID(1))
	c.putAssignment(groupPath, nthGUID(2), nthGUID(9), acrPullGUID).want(http.StatusCreated)
}

func TestRolesAreFoundByNameAndIDAtAnyScope(t *testing.T) {
	c := simulated(t)
	custom := groupPath + definitionsPath + "/" + nthGUID(1)
	c.call(http.MethodPut, custom, `{"properties": {"roleName": "Mine", "permissions": [{"actions": ["*/read"]}]}}`).want(http.StatusCreated)
	for _, scope := range []string{"", "/subscriptions/sub", environmentPath} {
		c.wantListed(scope+definitionsPath, "roleName eq 'acrpull'", acrPullGUID)
		c.wantListed(scope+definitionsPath, "roleName eq 'AcrPul'", "")
		c.wantListed(scope+definitionsPath, "type eq 'CustomRole'", nthGUID(1))
		c.get(scope+definitionsPath+"/"+nthGUID(1)).has("properties.roleName", "Mine", "properties.permissions.0.actions.0", "*/read")
	}
	c.call(http.MethodPut, groupPath+definitionsPath+"/"+nthGUID(2), `{"properties": {"roleName": "owner"}}`).want(http.StatusConflict)
	c.call(http.MethodPut, groupPath+definitionsPath+"/"+acrPullGUID, `{"properties": {"permissions": 1}}`).want(http.StatusBadRequest, "built-in", "roleName", "permissions")

	c.putAssignment(groupPath, nthGUID(3), nthGUID(9), nthGUID(1)).want(http.StatusCreated)
	c.call(http.MethodDelete, custom, "").want(http.StatusConflict, "RoleDefinitionHasAssignments")
	c.call(http.MethodDelete, groupPath, "").want(http.StatusOK)
	c.call(http.MethodDelete, custom, "").want(http.StatusOK)
	c.call(http.MethodGet, custom, "").want(http.StatusNotFound)
}

func TestRoleThatIsNotKnownHereCanBeAssignedByItsID(t *testing.T) {
	c := simulated(t)
	c.call(http.MethodGet, definitionsPath+"/"+nthGUID(7), "").want(http.StatusNotFound)
	c.putAssignment(groupPath, nthGUID(1), nthGUID(9), nthGUID(7)).want(http.StatusCreated)
	c.get(definitionsPath+"/"+nthGUID(7)).has("properties.permissions", "[]")
	answer{t: t, request: "the log", body: c.Log()}.want(0, "allows nothing here")
}

func TestCustomRoleHoldsBelowItsScopeAndNotBeside(t *testing.T) {
	c := simulated(t)
	const vault = groupProviders + "Microsoft.KeyVault/vaults/shop"
	secrets := func(path string) string {
		return c.store(path, `{"properties": {"enableRbacAuthorization": true}}`).text("properties.vaultUri") + "secrets/"
	}
	here, beside := secrets(vault), secrets(vault+"2")
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(c.token, ".")[1])
	testkit.Must(t, err)
	me := answer{body: string(payload)}.text("oid")
	call := func(method, secret string) answer {
		return c.send(method, secret+"?api-version=7.4", `{"value": "a"}`, "Authorization", "Bearer "+c.token)
	}

	c.call(http.MethodPut, groupPath+definitionsPath+"/"+nthGUID(1), `{"properties": {"roleName": "Writer",
		"permissions": [{"dataActions": ["microsoft.keyvault/*"], "notDataActions": ["*/getSecret/action"]}]}}`).want(http.StatusCreated)
	c.putAssignment(vault+"/secrets/a", nthGUID(2), me, nthGUID(1)).want(http.StatusCreated)
	call(http.MethodPut, here+"a").want(http.StatusOK)
	call(http.MethodGet, here+"a").want(http.StatusForbidden)
	call(http.MethodPut, here+"ab").want(http.StatusForbidden)

	c.putAssignment(vault, nthGUID(3), me, nthGUID(1)).want(http.StatusCreated)
	call(http.MethodPut, here+"ab").want(http.StatusOK)
	call(http.MethodPut, beside+"a").want(http.StatusForbidden)

	c.putAssignment("/subscriptions/sub", nthGUID(4), me, nthGUID(1)).want(http.StatusCreated)
	call(http.MethodPut, beside+"a").want(http.StatusOK)
	c.call(http.MethodDelete, "/subscriptions/sub"+assignmentsPath+"/"+nthGUID(4), "").want(http.StatusOK)
	call(http.MethodPut, beside+"a").want(http.StatusForbidden)
}

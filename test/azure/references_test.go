package azure

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func reference(name, url, identity string) string {
	return fmt.Sprintf(`{"name": %q, "keyVaultUrl": %q, "identity": %q}`, name, url, identity)
}

// referring is the shop with these secrets, and one called db in its variable DB.
func (c cloud) referring(secrets ...string) string {
	template := c.web(`"env": [{"name": "DB", "secretRef": "db"}]`) + "," + oneReplica
	return withIdentity(userAssigned, appJSON(`"secrets": [`+strings.Join(secrets, ",")+`]`, template))
}

// withReadableVault has the platform's clock run at the real pace, so that only the test brings on a sync.
func withReadableVault(t *testing.T) (c cloud, v vault, assignment string) {
	t.Parallel()
	c = connect(t, servertest.Sim(t)).withEnvironment()
	v = c.newVault("keys", byRoles)
	return c, v, c.grant(secretsUserGUID, c.store(readerPath, `{"location": "westeurope"}`).text("properties.principalId"), keysPath)
}

func (c cloud) awaitDB(want string) (r replica) {
	c.t.Helper()
	testkit.Eventually(c.t, "DB to be "+want, func() bool {
		r = c.inside("web")
		return r.variables["DB"] == want
	})
	return r
}

// A system-assigned identity is new with its app, so the first write cannot have the role yet.
func TestCaseKeyVaultReferenceIsFetchedOnceTheIdentityHasTheRole(t *testing.T) {
	c := simulated(t)
	c.newVault("example", byRoles).set("s", "hunter2")
	write, app := c.play("key-vault-reference")
	principal := write.want(http.StatusCreated).text("identity.principalId")
	c.await(write).has("status", "Failed").want(http.StatusOK, "Unable to get value using Managed identity system for secret s", principal)
	c.get(app).has("properties.provisioningState", "Failed")

	c.grant(secretsUserGUID, principal, vaultsPath+"example")
	write, _ = c.play("key-vault-reference")
	c.await(write).has("status", "Succeeded")
	c.post(app+"/listSecrets").has("value.0.value", "hunter2", "value.0.keyVaultUrl", "https://example.vault.localhost/secrets/s")
	c.get(app).has("properties.configuration.secrets.0.value", "<nil>")
}

func TestReferenceThatCannotBeFetchedFailsTheWriteAndLeavesTheAppRunning(t *testing.T) {
	c, v, _ := withReadableVault(t)
	v.set("db", "hunter2")
	v.do(http.MethodPut, "secrets/off", `{"value": "x", "attributes": {"enabled": false}}`).want(http.StatusOK)
	c.newVault("closed", "").set("db", "hush")
	c.provision(http.MethodPut, appPath, c.referring(reference("db", "https://keys.vault.azure.net/secrets/db", readerPath)))
	before := c.awaitDB("hunter2")

	for secret, cause := range map[string]string{
		reference("db", v.uri+"secrets/db", "system"):                            "no system-assigned identity",
		reference("db", v.uri+"secrets/db", readerPath+"2"):                      "does not have that identity",
		reference("db", v.uri+"secrets/missing", readerPath):                     "missing was not found",
		reference("db", v.uri+"secrets/db/0123", readerPath):                     "db/0123 was not found",
		reference("db", v.uri+"secrets/off", readerPath):                         "disabled secret",
		reference("db", "https://closed.vault.azure.net/secrets/db", readerPath): "does not have secrets get permission",
		reference("db", "https://other.vault.azure.net/secrets/db", readerPath):  "no key vault",
	} {
		c.await(c.call(http.MethodPut, appPath, c.referring(secret))).has("status", "Failed").want(http.StatusOK, "unable to fetch secret 'db'", cause)
		c.post(appPath+"/listSecrets").has("value.0.value", "hunter2")
	}
	for secret, code := range map[string]string{
		reference("db", v.uri+"secrets/db", ""):                      "ContainerAppSecretInvalid",
		reference("db", v.uri+"keys/db", readerPath):                 "ContainerAppSecretKeyVaultUrlInvalid",
		reference("db", "https://keys.example/secrets/db", "system"): "ContainerAppSecretKeyVaultUrlInvalid",
	} {
		c.call(http.MethodPut, appPath, c.referring(secret)).want(http.StatusBadRequest).has("error.code", code)
	}
	if now := c.inside("web"); now.pod != before.pod {
		t.Errorf("the pod %s was replaced", before.pod)
	}
}

func TestNewVersionArrivesWithinHalfAnHourAndRestartsWhatUsesIt(t *testing.T) {
	c, v, assignment := withReadableVault(t)
	pinned := v.set("db", "one")
	v.set("spare", "one")
	app := c.referring(reference("db", v.uri+"secrets/db", readerPath), reference("pinned", pinned, readerPath), reference("spare", v.uri+"secrets/spare", readerPath))
	c.provision(http.MethodPut, appPath, app)
	first := c.awaitDB("one")

	v.set("spare", "two")
	c.advance("30m")
	testkit.Eventually(t, "the unused secret's new value", func() bool { return c.post(appPath+"/listSecrets").text("value.2.value") == "two" })
	v.set("db", "two")
	c.advance("20m")
	c.post(appPath+"/listSecrets").has("value.0.value", "one")
	if c.inside("web").pod != first.pod {
		t.Error("a secret that no container uses restarted the revision")
	}
	c.advance("10m")
	c.awaitDB("two")
	c.post(appPath+"/listSecrets").has("value.1.value", "one")

	// A write that fetches the new version first must not take the restart away.
	v.set("db", "three")
	c.provision(http.MethodPut, appPath, app)
	c.advance("30m")
	c.awaitDB("three")

	c.call(http.MethodDelete, assignment, "").want(http.StatusOK)
	v.set("db", "four")
	c.advance("30m")
	testkit.Eventually(t, "a warning", func() bool {
		return strings.Contains(c.own(http.MethodGet, "/events?app=shop", "").body, "could not be brought up to date")
	})
	c.post(appPath+"/listSecrets").has("value.0.value", "three")

	c.own(http.MethodPut, "/snapshot", c.own(http.MethodGet, "/snapshot?secrets=true", "").body).want(http.StatusOK).has("notes", "[]")
	c.awaitDB("three")
}

func TestNewVersionRestartsNoRevisionThatIsGoneOrWasMadeAgain(t *testing.T) {
	for name, replace := range map[string]func(cloud){
		"by a new revision": func(c cloud) {
			c.provision(http.MethodPatch, appPath, `{"properties": {"template": {"revisionSuffix": "next"}}}`)
			testkit.Eventually(c.t, "the first revision to be inactive", func() bool {
				return c.get(appPath+"/revisions").text("value.0.properties.active") == "false"
			})
		},
		"from a snapshot": func(c cloud) {
			taken := c.own(http.MethodGet, "/snapshot?secrets=true", "").body
			c.own(http.MethodPost, "/reset", "")
			c.own(http.MethodGet, "/apps", "").has("items", "[]")
			c.own(http.MethodPut, "/snapshot", taken).want(http.StatusOK)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, v, _ := withReadableVault(t)
			v.set("db", "one")
			v.set("spare", "one")
			app := c.referring(reference("db", v.uri+"secrets/db", readerPath), reference("spare", v.uri+"secrets/spare", readerPath))
			c.provision(http.MethodPut, appPath, app)
			v.set("db", "two")
			c.provision(http.MethodPut, appPath, app)
			replace(c)
			c.awaitDB("two")

			// The second sync shows that the first has ended.
			for _, value := range []string{"two", "three"} {
				v.set("spare", value)
				c.advance("30m")
				testkit.Eventually(t, "a sync", func() bool { return c.post(appPath+"/listSecrets").text("value.1.value") == value })
			}
			if events := c.own(http.MethodGet, "/events?app=shop", "").body; strings.Contains(events, "restarts, because") {
				t.Errorf("a revision was restarted:\n%s", events)
			}
		})
	}
}

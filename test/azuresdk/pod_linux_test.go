package azuresdk

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/docker/docker/client"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// withReader returns a server whose pods have no way out, on an engine that has the image reader:1.
func withReader(t *testing.T) cloud {
	host := testimage.IsolatedDocker(t, "")
	docker := testkit.Value(client.NewClientWithOpts(client.WithHost(host), client.WithAPIVersionNegotiation()))(t)
	defer docker.Close()
	var archive bytes.Buffer
	testkit.Must(t, tarball.Write(testkit.Value(name.NewTag("reader:1"))(t), testimage.GoProgram(t, "reader"), &archive))
	loaded := testkit.Value(docker.ImageLoad(t.Context(), &archive))(t)
	defer loaded.Body.Close()
	testkit.Value(io.Copy(io.Discard, loaded.Body))(t)

	return connect(t, servertest.Docker(t, servertest.TimeScale(5), func(c *server.Config) {
		c.DockerHost, c.Dial, c.Pull, c.WarmPods = host, "relay", "policy", 0
	}))
}

func TestAppReadsASecretThroughItsIdentityAndIsRefusedWithoutTheRole(t *testing.T) {
	t.Parallel()
	const (
		environment = providers + "Microsoft.App/managedEnvironments/env"
		identity    = providers + "Microsoft.ManagedIdentity/userAssignedIdentities/shop"
		registry    = providers + "Microsoft.ContainerRegistry/registries/shopimages"
	)
	c := withReader(t)
	c.put(environment, `{"location": "westeurope"}`)
	c.put(registry, `{"location": "westeurope"}`)
	user := c.put(identity, `{"location": "westeurope"}`).Properties
	c.assign(acrPull, user.PrincipalID, registry)
	local := c.put(vaultID, `{"location": "westeurope", "properties": {"enableRbacAuthorization": true}}`).Properties.VaultURI
	c.put(vaultID+"/secrets/db", `{"properties": {"value": "hunter2"}}`)
	app := c.put(providers+"Microsoft.App/containerApps/shop", fmt.Sprintf(`{"location": "westeurope",
		"identity": {"type": "SystemAssigned,UserAssigned", "userAssignedIdentities": {%[1]q: {}}},
		"properties": {"environmentId": %[2]q,
			"configuration": {"ingress": {"external": true, "targetPort": 8080}, "registries": [{"server": "shopimages.azurecr.io", "identity": %[1]q}]},
			"template": {"containers": [{"name": "web", "image": "shopimages.azurecr.io/reader:1"}], "scale": {"minReplicas": 1}}}}`, identity, environment))

	const production = "https://shop-keys.vault.azure.net"
	expect := func(vault, client, secret string, wantStatus int, want string) {
		t.Helper()
		query := url.Values{"vault": {vault}, "client": {client}, "secret": {secret}}
		if status, body := c.visit(app.Properties.Configuration.Ingress.FQDN, "/?"+query.Encode()); status != wantStatus || !strings.Contains(body, want) {
			t.Errorf("%v: got %d %s, want %d %s", query, status, body, wantStatus, want)
		}
	}
	expect(production, "", "db", http.StatusFailedDependency, "ForbiddenByRbac")

	assignment := c.assign(secretsUser, app.Identity.PrincipalID, vaultID)
	expect(production, "", "db", http.StatusOK, "hunter2")
	expect(local, "", "db", http.StatusOK, "hunter2")
	expect(production, "", "other", http.StatusFailedDependency, "SecretNotFound")
	expect(production, user.ClientID, "db", http.StatusFailedDependency, "oid="+user.PrincipalID)
	expect(production, "11111111-1111-1111-1111-111111111111", "db", http.StatusFailedDependency, "The app has no identity with the client_id")

	c.assign(secretsUser, user.PrincipalID, group)
	expect(production, user.ClientID, "db", http.StatusOK, "hunter2")
	c.call(http.MethodDelete, assignment, "")
	expect(production, "", "db", http.StatusFailedDependency, "Key Vault Secrets User")
}

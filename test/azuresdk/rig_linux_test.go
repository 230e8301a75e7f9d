package azuresdk

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	group     = "/subscriptions/sub/resourceGroups/rg"
	providers = group + "/providers/"
	vaultID   = providers + "Microsoft.KeyVault/vaults/shop-keys"

	secretsUser = "4633458b-17de-408a-b874-0445c86b69e6"
	acrPull     = "7f951dda-4ed3-4680-a7ca-43fe172d538d"
)

// cloud calls Resource Manager with the access key. Its HTTP client trusts only the server's CA, and reaches only loopback.
type cloud struct {
	*servertest.Server
	t *testing.T
}

func connect(t *testing.T, s *servertest.Server) cloud {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(testkit.Value(s.CA.PEM())(t))
	s.HTTP.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	c := cloud{s, t}
	c.put(group, `{"location": "westeurope"}`)
	return c
}

// resource has the members that these tests read of any type.
type resource struct {
	Identity   struct{ PrincipalID string }
	Properties struct {
		PrincipalID, ClientID, VaultURI, ProvisioningState string
		Configuration                                      struct{ Ingress struct{ FQDN string } }
	}
}

func (c cloud) call(method, id, body string) resource {
	c.t.Helper()
	answer := c.Call(method, id+"?api-version=2025-07-01", body)
	if answer.Status >= http.StatusMultipleChoices {
		c.t.Fatalf("%s %s: %d %s", method, id, answer.Status, answer.Body)
	}
	if answer.Body == "" {
		return resource{}
	}
	return servertest.JSON[resource](answer)
}

func (c cloud) put(id, body string) resource {
	c.t.Helper()
	return c.call(http.MethodPut, id, body)
}

// assign returns the ID of the assignment.
func (c cloud) assign(role, principal, scope string) string {
	c.t.Helper()
	id := scope + "/providers/Microsoft.Authorization/roleAssignments/" + uuid.NewString()
	c.put(id, fmt.Sprintf(`{"properties": {"principalId": %q, "roleDefinitionId": "/providers/Microsoft.Authorization/roleDefinitions/%s"}}`, principal, role))
	return id
}

func (c cloud) visit(host, path string) (status int, body string) {
	c.t.Helper()
	response, err := c.HTTP.Get("https://" + strings.Replace(c.TLSAddr(), "127.0.0.1", host, 1) + path)
	testkit.Must(c.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(testkit.Value(io.ReadAll(response.Body))(c.t))
}

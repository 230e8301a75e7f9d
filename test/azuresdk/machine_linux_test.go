package azuresdk

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azcloud "github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestSDKOnThisMachineKeepsSecretsThroughTheirWholeLife(t *testing.T) {
	testkit.Isolated(t, func() {
		const tenant = "22222222-2222-2222-2222-222222222222"
		c, ctx := connect(t, servertest.Sim(t, func(c *server.Config) { c.Lenient = []string{"roles"} })), t.Context()
		uri := c.put(vaultID, `{"location": "westeurope", "properties": {"tenantId": "`+tenant+`"}}`).Properties.VaultURI
		options := azcore.ClientOptions{Transport: c.HTTP, Cloud: azcloud.Configuration{ActiveDirectoryAuthorityHost: "https://" + c.TLSAddr()}}
		credential := testkit.Value(azidentity.NewClientSecretCredential(tenant, "deployer", c.Key,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true}))(t)
		vault := testkit.Value(azsecrets.NewClient(uri, credential, &azsecrets.ClientOptions{ClientOptions: options}))(t)
		set := func(name, value string) (azsecrets.SetSecretResponse, error) {
			return vault.SetSecret(ctx, name, azsecrets.SetSecretParameters{Value: &value}, nil)
		}
		refused := func(err error, status int, code string) {
			t.Helper()
			if answer, ok := errors.AsType[*azcore.ResponseError](err); !ok || answer.StatusCode != status || answer.ErrorCode != code {
				t.Errorf("got %v, want %d %s", err, status, code)
			}
		}

		first := testkit.Value(set("db", "one"))(t)
		testkit.Value(set("db", "two"))(t)
		for version, want := range map[string]string{"": "two", first.ID.Version(): "one"} {
			if got := testkit.Value(vault.GetSecret(ctx, "db", version, nil))(t); *got.Value != want || got.ID.Name() != "db" {
				t.Errorf("the version %q is %s of %s", version, *got.Value, *got.ID)
			}
		}
		disable := azsecrets.UpdateSecretPropertiesParameters{SecretAttributes: &azsecrets.SecretAttributes{Enabled: new(false)}}
		testkit.Value(vault.UpdateSecretProperties(ctx, "db", first.ID.Version(), disable, nil))(t)
		_, err := vault.GetSecret(ctx, "db", first.ID.Version(), nil)
		refused(err, http.StatusForbidden, "Forbidden")

		testkit.Value(vault.DeleteSecret(ctx, "db", nil))(t)
		_, err = set("db", "three")
		refused(err, http.StatusConflict, "Conflict")
		testkit.Value(vault.RecoverDeletedSecret(ctx, "db", nil))(t)
		if versions := testkit.Value(vault.NewListSecretPropertiesVersionsPager("db", nil).NextPage(ctx))(t).Value; len(versions) != 2 {
			t.Errorf("%d versions were recovered", len(versions))
		}
		testkit.Value(vault.DeleteSecret(ctx, "db", nil))(t)
		testkit.Value(vault.PurgeDeletedSecret(ctx, "db", nil))(t)
		_, err = vault.GetDeletedSecret(ctx, "db", nil)
		refused(err, http.StatusNotFound, "SecretNotFound")

		const count = 30
		for i := range count {
			testkit.Value(set(fmt.Sprint("key-", i), "value"))(t)
		}
		names, pages := map[string]bool{}, 0
		for pager := vault.NewListSecretPropertiesPager(nil); pager.More(); pages++ {
			for _, item := range testkit.Value(pager.NextPage(ctx))(t).Value {
				names[item.ID.Name()] = true
			}
		}
		if len(names) != count || pages != 2 {
			t.Errorf("%d pages list %v", pages, names)
		}
	})
}

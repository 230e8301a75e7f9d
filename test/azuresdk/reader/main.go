// Reader is an app that knows nothing of bunnysim. It answers GET /?vault=URL&secret=NAME with that
// secret's value, which it reads as the identity in &client=, or else with the default credential.
package main

import (
	"fmt"
	"log"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
)

func main() {
	log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value, err := read(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusFailedDependency)
			return
		}
		fmt.Fprint(w, value)
	})))
}

func read(r *http.Request) (string, error) {
	credential, err := credentialOf(r.FormValue("client"))
	if err != nil {
		return "", err
	}
	vault, err := azsecrets.NewClient(r.FormValue("vault"), credential, nil)
	if err != nil {
		return "", err
	}
	secret, err := vault.GetSecret(r.Context(), r.FormValue("secret"), "", nil)
	if err != nil {
		return "", err
	}
	return *secret.Value, nil
}

func credentialOf(client string) (azcore.TokenCredential, error) {
	if client == "" {
		return azidentity.NewDefaultAzureCredential(nil)
	}
	return azidentity.NewManagedIdentityCredential(&azidentity.ManagedIdentityCredentialOptions{ID: azidentity.ClientID(client)})
}

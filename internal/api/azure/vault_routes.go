package azure

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/azure/keyvault"
	"github.com/bunnysim/bunnysim/internal/state"
)

// addVaultRoutes adds what Resource Manager has for vaults besides the resource itself.
func (s *service) addVaultRoutes(m mounting) {
	const (
		vault   = inGroup + vaultType + "/:name"
		secret  = vault + "/secrets/:secret"
		deleted = inSubscription + "Microsoft.KeyVault/locations/:location/deletedVaults/:name"
	)
	m.add([]route{
		{http.MethodPut, vault + "/accessPolicies/:change", s.changePolicies},
		{http.MethodGet, vault + "/secrets", s.listVaultSecrets},
		{http.MethodGet, secret, s.getVaultSecret},
		{http.MethodDelete, secret, func(echo.Context) error {
			return refuse(http.StatusMethodNotAllowed, "DeleteNotSupported", "Resource Manager cannot delete a secret. Use the vault's own API.")
		}},

		// A deleted vault is gone at once, so there is none to recover, and a purge has nothing to do.
		{http.MethodGet, inSubscription + "Microsoft.KeyVault/deletedVaults", func(c echo.Context) error { return answerList[opaque](c, nil) }},
		{http.MethodGet, deleted, func(c echo.Context) error {
			return refuse(http.StatusNotFound, "ResourceNotFound", "There is no deleted vault %s: bunnysim purges a vault as it deletes it.", c.Param("name"))
		}},
		{http.MethodPost, deleted + "/purge", func(c echo.Context) error {
			// Without an operation to poll, azurerm reads the deleted vault, and takes its 404 for a failure.
			setDoneHeaders(c, address{subscription: subscriptionID(c)})
			return c.NoContent(http.StatusOK)
		}},
	}...)

	// The journal would not take a member called "value" for a secret.
	m.dialect.Readable = func(*http.Request, []byte) []byte { return []byte(api.Masked) }
	m.arm = m.server.Mount(m.dialect, subscriptionsPath)
	m.add(route{http.MethodPut, secret, s.writeVaultSecret}, route{http.MethodPatch, secret, s.writeVaultSecret})
}

func (s *service) changePolicies(c echo.Context) error {
	var body struct {
		ID         string `json:"id"`
		Type       string `json:"type"`
		Properties struct {
			Policies []accessPolicy `json:"accessPolicies"`
		} `json:"properties"`
	}
	report, err := api.Decode(c, &body)
	if err != nil {
		return err
	}
	change, sent := strings.ToLower(c.Param("change")), body.Properties.Policies
	if !slices.Contains([]string{"add", "replace", "remove"}, change) {
		report.Add("name", "must be add, replace or remove, not %.70q", change)
	}
	if checkPolicies(report, sent); report.Err() != nil {
		return report.Err()
	}
	err = s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		vault, err := findStored(tx, resourceID(c, vaultType))
		if err != nil {
			return err
		}
		p, _ := vaultPropertiesOf(vault)
		for _, policy := range sent {
			p.Policies = changePolicy(p.Policies, change, policy)
		}
		if checkPolicies(report, p.Policies); report.Err() != nil {
			return report.Err()
		}
		body.ID, body.Type = vault.ID+"/accessPolicies/", vaultType+"/accessPolicies"
		body.Properties.Policies = append([]accessPolicy{}, p.Policies...)
		vault.Properties.set("accessPolicies", body.Properties.Policies)
		return vault.save(tx)
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, body)
}

// changePolicy adds to, replaces or takes from the permissions of one principal. A policy that is left with none goes.
func changePolicy(policies []accessPolicy, change string, sent accessPolicy) []accessPolicy {
	i := slices.IndexFunc(policies, func(p accessPolicy) bool {
		return strings.EqualFold(p.Object, sent.Object) && strings.EqualFold(p.Application, sent.Application)
	})
	switch {
	case i < 0 && change == "remove":
		return policies
	case i < 0:
		return append(policies, sent)
	case change == "replace":
		policies[i] = sent
		return policies
	}
	permissions, left := map[string][]string{}, 0
	for _, subject := range []string{"keys", "secrets", "certificates", "storage"} {
		names := sent.Permissions[subject]
		kept := slices.DeleteFunc(policies[i].Permissions[subject], func(has string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, has) })
		})
		if change == "add" {
			kept = append(kept, names...)
		}
		permissions[subject], left = append([]string{}, kept...), left+len(kept)
	}
	if policies[i].Permissions = permissions; change == "remove" && left == 0 {
		return slices.Delete(policies, i, i+1)
	}
	return policies
}

// vaultSecret is a secret as Resource Manager shows it, which is never with its value.
type vaultSecret struct {
	resource
	Properties struct {
		ContentType string              `json:"contentType,omitzero"`
		Attributes  keyvault.Attributes `json:"attributes"`
		URI         string              `json:"secretUri"`
		VersionURI  string              `json:"secretUriWithVersion"`
	} `json:"properties"`
}

// withSecrets runs use on the secrets of the request's vault, and returns the versions that it names.
func (s *service) withSecrets(c echo.Context, use func(keyvault.Secrets) ([]keyvault.Version, error)) (shown []vaultSecret, err error) {
	transact := s.Store.Update
	if c.Request().Method == http.MethodGet {
		transact = s.Store.View
	}
	err = transact(api.Account(c), func(tx *state.Tx) error {
		vault, err := findStored(tx, resourceID(c, vaultType))
		if err != nil {
			return err
		}
		versions, err := use(keyvault.Secrets{Tx: tx, Vault: vaultOf(vault), Now: s.platform.Clock.Now()})
		for _, v := range versions {
			item := vaultSecret{resource: resource{ID: vault.ID + "/secrets/" + v.Secret, Name: v.Secret, Type: vaultType + "/secrets", Location: vault.Location, Tags: v.Tags}}
			p, uri := &item.Properties, s.vaultURI(vault.Name)+"secrets/"+v.Secret
			p.ContentType, p.Attributes, p.URI, p.VersionURI = v.ContentType, v.Attributes, uri, uri+"/"+v.ID
			shown = append(shown, item)
		}
		return err
	})
	return shown, err
}

func (s *service) listVaultSecrets(c echo.Context) error {
	shown, err := s.withSecrets(c, keyvault.Secrets.All)
	if err != nil {
		return err
	}
	return answerList(c, shown)
}

func (s *service) answerVaultSecret(c echo.Context, use func(keyvault.Secrets) (keyvault.Version, error)) error {
	shown, err := s.withSecrets(c, func(secrets keyvault.Secrets) ([]keyvault.Version, error) {
		v, err := use(secrets)
		return []keyvault.Version{v}, err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, shown[0])
}

func (s *service) getVaultSecret(c echo.Context) error {
	return s.answerVaultSecret(c, func(secrets keyvault.Secrets) (keyvault.Version, error) {
		return secrets.Describe(c.Param("secret"), "")
	})
}

func (s *service) writeVaultSecret(c echo.Context) error {
	var body struct {
		Tags       map[string]string `json:"tags"`
		Properties keyvault.Change   `json:"properties"`
	}
	report, err := api.Decode(c, &body)
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return err
	}
	body.Properties.Tags = body.Tags
	return s.answerVaultSecret(c, func(secrets keyvault.Secrets) (keyvault.Version, error) {
		if c.Request().Method == http.MethodPatch && body.Properties.Value == nil {
			return secrets.Update(c.Param("secret"), "", body.Properties)
		}
		return secrets.Set(c.Param("secret"), body.Properties)
	})
}

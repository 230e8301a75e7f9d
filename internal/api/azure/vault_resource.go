package azure

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/azure/keyvault"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	maxPolicies = 1024

	policiesPath api.Path = "properties.accessPolicies"
)

// vaultProperties are those of a stored vault's properties that act.
type vaultProperties struct {
	Tenant          string         `json:"tenantId"`
	UsesRoles       bool           `json:"enableRbacAuthorization"`
	Policies        []accessPolicy `json:"accessPolicies"`
	PurgeProtection bool           `json:"enablePurgeProtection"`
	RetentionDays   int            `json:"softDeleteRetentionInDays"`
}

type accessPolicy struct {
	Tenant      string `json:"tenantId"`
	Object      string `json:"objectId"`
	Application string `json:"applicationId,omitzero"`
	// Permissions is keyed by "keys", "secrets", "certificates" or "storage".
	Permissions map[string][]string `json:"permissions"`
}

// vaultPropertiesOf also reports the members that have the wrong type.
func vaultPropertiesOf(vault stored) (vaultProperties, *api.Report) {
	var body struct {
		Properties vaultProperties `json:"properties"`
	}
	text, _ := json.Marshal(map[string]object{"properties": vault.Properties}) // what was parsed from JSON can be encoded
	report, err := api.Unmarshal(text, &body)
	if err != nil {
		report = new(api.Report)
	}
	body.Properties.RetentionDays = cmp.Or(body.Properties.RetentionDays, keyvault.MaxRetentionDays)
	return body.Properties, report
}

func vaultOf(vault stored) keyvault.Vault {
	p, _ := vaultPropertiesOf(vault)
	policies := map[string][]string{}
	for _, policy := range p.Policies {
		// A policy with an application is for a user who calls through it, which no caller here is.
		if policy.Application == "" {
			policies[keyOf(policy.Object)] = append(policies[keyOf(policy.Object)], policy.Permissions["secrets"]...)
		}
	}
	return keyvault.Vault{
		ID: vault.ID, Name: strings.ToLower(vault.Name), Tenant: p.Tenant,
		UsesRoles: p.UsesRoles, Policies: policies, PurgeProtection: p.PurgeProtection, RetentionDays: p.RetentionDays,
	}
}

func findVault(tx *state.Tx, name string) (keyvault.Vault, error) {
	vault, err := findByName(tx, vaultType, name)
	if isNotFound(err) {
		err = refuse(http.StatusNotFound, "VaultNotFound", "This account has no key vault %.70q, and bunnysim asks no real one. Create it here.", name)
	}
	if err != nil {
		return keyvault.Vault{}, err
	}
	return vaultOf(vault), nil
}

func checkPolicies(report *api.Report, policies []accessPolicy) {
	if len(policies) > maxPolicies {
		report.Add(string(policiesPath), "must be at most %d, not %d", maxPolicies, len(policies))
	}
	known := []string{"all", "get", "list", "set", "delete", "backup", "restore", "recover", "purge"}
	for i, policy := range policies {
		report.Text(policiesPath.Index(i).Field("objectId"), policy.Object, maxLabel)
		for _, name := range policy.Permissions["secrets"] {
			if !slices.Contains(known, strings.ToLower(name)) {
				report.Add(policiesPath.Index(i).Field("permissions.secrets"), "must hold only %s, not %.70q", strings.Join(known, ", "), name)
			}
		}
	}
}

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
	vaultType = "Microsoft.KeyVault/vaults"

	minVaultName = 3
	maxVaultName = 24
	maxPolicies  = 1024

	policiesPath api.Path = "properties.accessPolicies"
)

func vaultKind() kind {
	return kind{
		Type: vaultType, Unique: "VaultAlreadyExists", Acts: true, Write: writeVault,
		Show: func(s *service, _ *state.Tx, vault *stored) error {
			vault.Properties.set("vaultUri", s.vaultURI(vault.Name))
			return nil
		},
		Remove: func(tx *state.Tx, vault stored) error { return keyvault.RemoveVault(tx, vault.Name) },
	}
}

func writeVault(w *write) error {
	if name := keyOf(w.Name); len(name) < minVaultName || len(name) > maxVaultName || name[0] <= '9' || !hostPart.pattern().MatchString(name) {
		return refuse(http.StatusBadRequest, "VaultNameNotValid",
			"A vault's name must be %d to %d letters and digits, with single dashes between them and a letter first, not %.70q.", minVaultName, maxVaultName, w.Name)
	}
	var before vaultProperties
	if w.before.exists() {
		before, _ = vaultPropertiesOf(w.before)
	}
	all := w.Properties
	all.remove("vaultUri")
	all.remove("createMode")
	all.setDefault("tenantId", w.tenant)
	all.setDefault("accessPolicies", append([]accessPolicy{}, before.Policies...))
	all.setDefault("enableRbacAuthorization", before.UsesRoles)
	all.setDefault("enableSoftDelete", true)
	all.setDefault("softDeleteRetentionInDays", cmp.Or(before.RetentionDays, keyvault.MaxRetentionDays))
	all.setDefault("publicNetworkAccess", "Enabled")
	if before.PurgeProtection {
		all.setDefault("enablePurgeProtection", true)
	}

	p, found := vaultPropertiesOf(w.stored)
	w.report.List = append(w.report.List, found.List...)
	w.report.Range("properties.softDeleteRetentionInDays", p.RetentionDays, keyvault.MinRetentionDays, keyvault.MaxRetentionDays)
	if before.PurgeProtection && !p.PurgeProtection {
		w.report.Add("properties.enablePurgeProtection", "must stay true: it cannot be turned off")
	}
	checkPolicies(w.report, p.Policies)

	var firewall object
	all.get("networkAcls", &firewall)
	if strings.EqualFold(all.text("publicNetworkAccess"), "Disabled") || strings.EqualFold(firewall.text("defaultAction"), "Deny") {
		w.warnings = append(w.warnings, "The network rules of the key vault "+w.Name+" are only stored: this machine and all apps can call it.")
	}
	return nil
}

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

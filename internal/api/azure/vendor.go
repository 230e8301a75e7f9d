package azure

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/azure/keyvault"
	"github.com/bunnysim/bunnysim/internal/snapshot"
)

// Vendor returns Azure.
func Vendor() api.Vendor {
	return api.Vendor{
		Name:        "azure",
		Mount:       mountVendor,
		Locate:      locate,
		Domains:     api.Domains{Served: []string{keyvault.ProductionDomain}, Local: []string{domainSuffix[1:]}},
		Variables:   variables,
		SecretWords: []string{"connectionstring", "certificatevalue"},
		Snapshot:    snapshot.Schema{Rules: snapshotRules(), Recipients: recipients, Rename: rename},
		Migrations:  migrations(),
	}
}

// otherLogin matches the variables that azurerm would prefer to the client secret, or send with it.
const otherLogin = `^ARM_(CLIENT_CERTIFICATE|CLIENT_(ID|SECRET)_FILE_PATH|OIDC_|ADO_|MSI_|AUXILIARY_TENANT_IDS)\w*$`

func variables(d api.Destination) []api.Variable {
	return slices.Concat(
		// Without a server, an address that leads nowhere still keeps azurerm from the real service.
		api.Set(cmp.Or(d.TLSAddr, "127.0.0.1:1"), "ARM_METADATA_HOSTNAME"),
		api.Set(SubscriptionID, "ARM_SUBSCRIPTION_ID"),
		api.Set(TenantID, "ARM_TENANT_ID"),
		api.Set(ClientID, "ARM_CLIENT_ID"),
		api.Set(d.Key, "ARM_CLIENT_SECRET"),
		api.Set("public", "ARM_ENVIRONMENT"),
		api.Set("false", "ARM_USE_CLI", "ARM_USE_MSI", "ARM_USE_OIDC", "ARM_USE_AKS_WORKLOAD_IDENTITY"),
		api.Set("", d.InheritedNames(regexp.MustCompile(otherLogin).MatchString)...),
	)
}

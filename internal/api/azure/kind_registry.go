package azure

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const registryType = "Microsoft.ContainerRegistry/registries"

func registryKind() kind {
	return kind{
		Type: registryType, Unique: "AlreadyInUse", Write: writeRegistry,
		Consequence: "nothing can be pushed to it, and its images are the local ones of the same names",
		Actions:     map[string]storedAction{"listcredentials": listRegistryCredentials},
	}
}

func writeRegistry(w *write) error {
	// Azure asks for at least 5 characters, but nothing here depends on that.
	if len(w.Name) > 50 || strings.Trim(keyOf(w.Name), workload.LowerAlphanumeric) != "" {
		w.report.Add("name", "must be up to 50 letters and digits, not %.70q", w.Name)
	}
	if w.SKU != nil {
		w.SKU.set("tier", w.SKU.text("name"))
	}
	p := w.Properties
	p.set("loginServer", keyOf(w.Name)+"."+RegistryDomain)
	p.set("creationDate", w.SystemData.Created)
	p.setDefault("adminUserEnabled", false)
	p.setDefault("publicNetworkAccess", "Enabled")
	p.setDefault("zoneRedundancy", "Disabled")
	p.setDefault("networkRuleBypassOptions", "AzureServices")
	p.setDefault("roleAssignmentMode", "LegacyRegistryPermissions")
	return nil
}

func listRegistryCredentials(c echo.Context, r stored) error {
	var enabled bool
	if r.Properties.get("adminUserEnabled", &enabled); !enabled {
		return refuse(http.StatusBadRequest, "UnAuthorizedForCredentialOperations", "The registry %s has no credentials, since its admin user is not enabled.", r.Name)
	}
	return c.JSON(http.StatusOK, struct {
		User      string       `json:"username"`
		Passwords []namedValue `json:"passwords"`
	}{r.Name, []namedValue{{"password", r.madeUpKey("1")[:52]}, {"password2", r.madeUpKey("2")[:52]}}})
}

type namedValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

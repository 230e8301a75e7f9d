// Package keyvault stores the secrets of Azure's key vaults, and serves the API that a vault has
// under its own host name. The vault itself is a resource of Resource Manager: package azure
// stores it, and says who a caller is and which roles it has.
package keyvault

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
)

// The limits of the time for which a vault keeps a deleted secret. The longest is the default.
const (
	MinRetentionDays = 7
	MaxRetentionDays = 90
)

// Vault is what acts of a vault's resource.
type Vault struct {
	// ID is the resource's, and Name is in lower case.
	ID, Name string
	Tenant   string
	// UsesRoles says that role assignments decide who may do what, and Policies do not.
	UsesRoles bool
	// Policies holds the permissions on secrets, by the lower-case ID of each principal.
	Policies        map[string][]string
	PurgeProtection bool
	RetentionDays   int
}

func (v Vault) retention() time.Duration { return time.Duration(v.RetentionDays) * 24 * time.Hour }

// Caller is who makes a request.
type Caller struct {
	Account string
	// Principal is empty for the holder of the account's access key, who may do everything.
	Principal string
}

// Permission is one thing that a caller may do with secrets.
type Permission struct {
	// name is its word in an access policy, and action the end of its data action in a role.
	name, action string
}

// Get is the permission to read a secret's value.
func Get() Permission { return Permission{"get", "getSecret/action"} }

// Roles reports whether a principal's roles allow a data action at a scope.
type Roles func(principal, scope, action string) (bool, error)

// Authorize returns a 403 that says what is missing, unless the principal has the permission.
// The secret is empty for a request about the whole vault.
func (v Vault) Authorize(roles Roles, principal string, p Permission, secret string) error {
	if principal == "" {
		return nil
	}
	if !v.UsesRoles {
		// "all" leaves out the privileged permission.
		grants := func(name string) bool {
			return strings.EqualFold(name, p.name) || strings.EqualFold(name, "all") && p.name != "purge"
		}
		if slices.ContainsFunc(v.Policies[strings.ToLower(principal)], grants) {
			return nil
		}
		return refuse(http.StatusForbidden, "Forbidden/AccessDenied",
			"The user, group or application 'oid=%s' does not have secrets %s permission on key vault '%s'. "+
				"The vault goes by access policies, not by roles: add one for that object ID.", principal, p.name, v.Name)
	}

	scope, action := v.ID, "Microsoft.KeyVault/vaults/secrets/"+p.action
	if secret != "" {
		scope += "/secrets/" + secret
	}
	if allowed, err := roles(principal, scope, action); allowed || err != nil {
		return err
	}
	role := "Key Vault Secrets Officer"
	if p.name == "get" || p.name == "list" {
		role = "Key Vault Secrets User"
	}
	return refuse(http.StatusForbidden, "Forbidden/ForbiddenByRbac",
		"Caller is not authorized to perform action on resource. Caller: oid=%s. Action: '%s'. Resource: '%s'. "+
			"Assign that principal a role such as %s on the vault.", principal, action, scope, role)
}

// refuse takes a code such as "Forbidden", or "Forbidden/SecretDisabled" for one with an inner code.
func refuse(status int, code, format string, args ...any) error {
	return &api.Error{Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

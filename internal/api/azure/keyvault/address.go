package keyvault

import (
	"errors"
	"net/url"
	"strings"
)

// The domains below which a vault has its host: Azure's, and the one that leads to this machine.
const (
	ProductionDomain = "vault.azure.net"
	LocalDomain      = "vault.localhost"
)

const maxSecretName = 127

// Hosts returns the names of a vault.
func Hosts(vault string) []string {
	return []string{vault + "." + ProductionDomain, vault + "." + LocalDomain}
}

// vaultAt returns the name of the vault that a host is for, in lower case, or "". The host may have a port.
func vaultAt(host string) string {
	host, _, _ = strings.Cut(host, ":")
	name, domain, _ := strings.Cut(strings.TrimSuffix(host, "."), ".")
	if !strings.EqualFold(domain, ProductionDomain) && !strings.EqualFold(domain, LocalDomain) {
		return ""
	}
	return strings.ToLower(name)
}

// IsAudience reports whether a token that was issued for a resource opens vaults.
func IsAudience(resource string) bool {
	const applicationID = "cfa8b339-82a2-471a-a3c9-0fc0be7a4093"
	u, err := url.Parse(resource)
	return strings.EqualFold(resource, applicationID) ||
		err == nil && u.Scheme == "https" && strings.Trim(u.Path, "/") == "" && vaultAt("any."+u.Host) != ""
}

// Reference names a secret. Without a Version it means the latest.
type Reference struct{ Vault, Secret, Version string }

// ParseReference reads a secret's URL. The error completes a sentence about that URL.
func ParseReference(text string) (Reference, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" || !isName(vaultAt(u.Host)) {
		return Reference{}, errors.New("must start with https://VAULT." + ProductionDomain + ", or with a vault's vaultUri")
	}
	parts := strings.Split(strings.Trim(u.Path, "/"), "/")
	if len(parts) == 2 {
		parts = append(parts, "")
	}
	if len(parts) != 3 || !strings.EqualFold(parts[0], "secrets") || !isName(parts[1]) || parts[2] != "" && !isName(parts[2]) {
		return Reference{}, errors.New("must end in /secrets/NAME or /secrets/NAME/VERSION, with only letters, digits and dashes in each")
	}
	return Reference{vaultAt(u.Host), parts[1], parts[2]}, nil
}

func isName(name string) bool {
	return name != "" && len(name) <= maxSecretName && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

package azure

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/azure/keyvault"
	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// mountVaults adds Key Vault, and all that managed identities do.
func (s *service) mountVaults(m mounting) (api.Hooks, error) {
	s.addVaultRoutes(m)
	m.server.MountService(s.vaults().Service())
	m.server.MountService(s.identityService())
	s.platform.Go(s.syncReferences)
	return api.Hooks{
		Variables: s.identityVariables,
		Reset:     emptyAtReset(s.Store, staleRevisions),
		Images:    func(images runtime.Images) runtime.Images { return registryImages{images, s.Store} },
	}, nil
}

// vaultRules load the tables of Key Vault from a snapshot.
func vaultRules() []snapshot.Rule {
	return append(keyvault.SnapshotRules(findVault), snapshot.Optional(appsWithReferences))
}

func (s *service) vaults() keyvault.Config {
	return keyvault.Config{
		Store: s.Store, Now: s.platform.Clock.Now, Open: s.platform.Lenient.Has(workload.LenientRoles),
		Identify: s.vaultCaller, Authority: s.vaultAuthority, Find: findVault, Visible: s.visibleVaults,
		Roles: func(tx *state.Tx) keyvault.Roles {
			return func(principal, scope, action string) (bool, error) {
				return allowsDataAction(tx, principal, scope, action)
			}
		},
	}
}

// vaultURI leads here from this machine and from pods. Under the production name, a client would send its secrets to Azure.
func (s *service) vaultURI(name string) string {
	_, port, _ := net.SplitHostPort(s.platform.TLSAddr)
	return "https://" + net.JoinHostPort(strings.ToLower(name)+"."+keyvault.LocalDomain, port) + "/"
}

func (s *service) visibleVaults(caller workload.Key) (names []string) {
	_ = s.Store.View(caller.Account, func(tx *state.Tx) error { // a store that is closed has no vaults
		if isApp(tx, caller.ID) {
			names = namesOf(tx, vaultType)
		}
		return nil
	})
	return names
}

// vaultCaller takes a token of the login or of a managed identity and, unless a pod calls, an access key.
func (s *service) vaultCaller(r *http.Request) (keyvault.Caller, error) {
	payload, err := s.login.verify(bearer(r))
	caller := keyvault.Caller{Account: cmp.Or(payload.Account, payload.IdentityAccount), Principal: payload.Object}
	pod, fromPod := podnet.CallerOf(r.Context())
	switch {
	case err != nil:
		err = api.Errorf(http.StatusUnauthorized, "%v", err)
	case fromPod && (caller.Principal == "" || caller.Account != pod.Workload.Account):
		err = api.Errorf(http.StatusUnauthorized, "The token is not one of this pod's account. Get one from IDENTITY_ENDPOINT.")
	case payload.Identity != "" && !keyvault.IsAudience(payload.Audience):
		err = api.Errorf(http.StatusUnauthorized, "AKV10022: Invalid audience. Expected https://%s, found %.200q.", keyvault.ProductionDomain, payload.Audience)
	default:
		return caller, nil
	}
	return keyvault.Caller{}, err
}

// vaultAuthority names the vault's tenant, since an SDK refuses to log in to another than its
// own. A caller from this machine has shown no account yet, so the first vault of that name decides.
func (s *service) vaultAuthority(r *http.Request, name string) string {
	accounts, _ := s.Store.Accounts() // without any, the usual tenant will do
	if pod, fromPod := podnet.CallerOf(r.Context()); fromPod {
		accounts = []string{pod.Workload.Account}
	}
	var vault keyvault.Vault
	for _, account := range accounts {
		missing := s.Store.View(account, func(tx *state.Tx) (err error) {
			vault, err = findVault(tx, name)
			return err
		})
		if missing == nil {
			break
		}
	}
	return "https://" + s.platform.TLSAddr + "/" + url.QueryEscape(cmp.Or(vault.Tenant, TenantID))
}

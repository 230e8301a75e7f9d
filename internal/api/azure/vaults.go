package azure

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/snapshot"
)

// mountVaults adds the routes of Key Vault and managed identities.
func (s service) mountVaults(mounting) (api.Hooks, error) { return api.Hooks{}, nil }

// vaultRules load the tables of Key Vault and managed identities from a snapshot.
func vaultRules() []snapshot.Rule { return nil }

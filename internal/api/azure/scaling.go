package azure

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/snapshot"
)

// mountScaling adds the routes of scale rules.
func (s service) mountScaling(mounting) (api.Hooks, error) { return api.Hooks{}, nil }

// scalingRules load the tables of scale rules from a snapshot.
func scalingRules() []snapshot.Rule { return nil }

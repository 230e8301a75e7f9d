// Package vendors is the one list of the clouds that bunnysim emulates.
package vendors

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/azure"
	"github.com/bunnysim/bunnysim/internal/api/bunny/bunnynet"
	"github.com/bunnysim/bunnysim/internal/api/gamelift"
)

// All returns the vendors. To add one, add its line.
func All() []api.Vendor {
	return []api.Vendor{
		bunnynet.Vendor(),
		azure.Vendor(),
		gamelift.Vendor(),
	}
}

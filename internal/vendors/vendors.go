// Package vendors is the one list of the clouds that bunnysim emulates.
package vendors

import (
	"slices"
	"sync"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/azure"
	"github.com/bunnysim/bunnysim/internal/api/bunny/bunnynet"
	"github.com/bunnysim/bunnysim/internal/api/gamelift"
)

// To add a vendor, add its line.
var all = sync.OnceValue(func() []api.Vendor {
	return []api.Vendor{
		bunnynet.Vendor(),
		azure.Vendor(),
		gamelift.Vendor(),
	}
})

// All returns the vendors.
func All() []api.Vendor { return slices.Clone(all()) }

package vendors

import (
	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/intercept"
)

// Domains gathers the production names of these vendors.
func Domains(vendors []api.Vendor) (all intercept.Domains) {
	for _, vendor := range vendors {
		all.API = append(all.API, vendor.Domains.API...)
		all.Served = append(all.Served, vendor.Domains.Served...)
		all.Local = append(all.Local, vendor.Domains.Local...)
		all.Refused = append(all.Refused, vendor.Domains.Refused...)
	}
	return all
}

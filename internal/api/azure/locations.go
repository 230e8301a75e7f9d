package azure

import (
	"strings"
	"sync"
)

type coordinates struct{ lat, lon float64 }

// locations are the well-known locations, to the nearest degree. Any other is accepted too.
var locations = sync.OnceValue(func() map[string]coordinates {
	return map[string]coordinates{
		"australiaeast": {-34, 151}, "brazilsouth": {-24, -47}, "canadacentral": {44, -79}, "centralindia": {19, 74},
		"centralus": {42, -94}, "eastasia": {22, 114}, "eastus": {37, -80}, "eastus2": {37, -78}, "francecentral": {49, 2},
		"germanywestcentral": {50, 9}, "italynorth": {45, 9}, "japaneast": {36, 140}, "koreacentral": {38, 127},
		"northcentralus": {42, -88}, "northeurope": {53, -6}, "norwayeast": {60, 11}, "polandcentral": {52, 21},
		"southafricanorth": {-26, 28}, "southcentralus": {29, -98}, "southeastasia": {1, 104}, "spaincentral": {40, -4},
		"swedencentral": {61, 17}, "switzerlandnorth": {47, 9}, "uaenorth": {25, 55}, "uksouth": {51, -1},
		"westeurope": {52, 5}, "westus": {38, -122}, "westus2": {47, -120}, "westus3": {33, -112},
	}
})

// locate gives the place of a location such as westeurope, in degrees.
func locate(region string) (lat, lon float64, ok bool) {
	p, ok := locations()[region]
	return p.lat, p.lon, ok
}

// regionOf turns "West Europe" into "westeurope".
func regionOf(location string) string { return strings.ToLower(strings.ReplaceAll(location, " ", "")) }

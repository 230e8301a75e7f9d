package gamelift

import (
	"sync"

	"github.com/bunnysim/bunnysim/internal/api"
)

var (
	regionPattern = api.Pattern(`^[a-z]+(-[a-z]+)+-\d+$`)
	// locationPattern matches a region, or a Local Zone such as us-west-2-lax-1. Its first group is the region.
	locationPattern = api.Pattern(`^([a-z]+(?:-[a-z]+)+-\d+)(?:-[a-z]+-\d+)?$`)
)

const maxRegionName = 64

func isRegion(name string) bool {
	return len(name) <= maxRegionName && regionPattern().MatchString(name)
}

type coordinates struct{ lat, lon float64 }

// regions are AWS's, to the nearest degree. Requests may name others, which cannot be located.
var regions = sync.OnceValue(func() map[string]coordinates {
	return map[string]coordinates{
		"af-south-1": {-34, 18}, "ap-east-1": {22, 114}, "ap-east-2": {25, 122}, "ap-northeast-1": {36, 140},
		"ap-northeast-2": {38, 127}, "ap-northeast-3": {35, 136}, "ap-south-1": {19, 73}, "ap-south-2": {17, 78},
		"ap-southeast-1": {1, 104}, "ap-southeast-2": {-34, 151}, "ap-southeast-3": {-6, 107}, "ap-southeast-4": {-38, 145},
		"ap-southeast-5": {3, 102}, "ap-southeast-6": {-37, 175}, "ap-southeast-7": {14, 101}, "ca-central-1": {46, -74},
		"ca-west-1": {51, -114}, "cn-north-1": {40, 116}, "cn-northwest-1": {38, 105}, "eu-central-1": {50, 9},
		"eu-central-2": {47, 9}, "eu-north-1": {59, 18}, "eu-south-1": {45, 9}, "eu-south-2": {42, -1},
		"eu-west-1": {53, -6}, "eu-west-2": {52, 0}, "eu-west-3": {49, 2}, "il-central-1": {32, 35},
		"me-central-1": {25, 55}, "me-south-1": {26, 51}, "mx-central-1": {21, -100}, "sa-east-1": {-24, -47},
		"us-east-1": {39, -77}, "us-east-2": {40, -83}, "us-west-1": {37, -122}, "us-west-2": {46, -120},
	}
})

// locate gives the place of a region, in degrees. A Local Zone gets that of its region.
func locate(location string) (lat, lon float64, ok bool) {
	m := locationPattern().FindStringSubmatch(location)
	if m == nil {
		return 0, 0, false
	}
	at, ok := regions()[m[1]]
	return at.lat, at.lon, ok
}

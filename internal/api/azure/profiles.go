package azure

import (
	"slices"
	"strings"
)

// profileType is a kind of dedicated machine. No replica is larger than the machine that it runs on.
type profileType struct {
	Name            string
	Cores, MemoryGi int
}

func profileTypes() []profileType {
	return []profileType{
		{"D4", 4, 16},
		{"D8", 8, 32},
		{"D16", 16, 64},
		{"D32", 32, 128},
		{"E4", 4, 32},
		{"E8", 8, 64},
		{"E16", 16, 128},
		{"E32", 32, 256},
		{"NC24-A100", 24, 220},
		{"NC48-A100", 48, 440},
		{"NC96-A100", 96, 880},
	}
}

// dedicatedType returns the type of one of the environment's profiles, unless that is Consumption or unknown.
func (e environment) dedicatedType(profile string) (profileType, bool) {
	for _, kind := range profileTypes() {
		if slices.ContainsFunc(e.Body.Properties.Profiles, func(p workloadProfile) bool {
			return strings.EqualFold(p.Name, profile) && strings.EqualFold(p.Type, kind.Name)
		}) {
			return kind, true
		}
	}
	return profileType{}, false
}

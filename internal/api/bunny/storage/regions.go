package storage

import (
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Domain holds the production names of the file API and the S3 API.
const Domain = "storage.bunnycdn.com"

const defaultRegion = "DE"

type region struct {
	Code, Name, Continent string
	Latitude, Longitude   float64
}

// regions are those that a zone can be in.
func regions() []region {
	return []region{
		{"DE", "Frankfurt", "Europe", 50.11, 8.68},
		{"UK", "London", "Europe", 51.51, -0.13},
		{"NY", "New York", "North America", 40.71, -74.01},
		{"LA", "Los Angeles", "North America", 34.05, -118.24},
		{"SG", "Singapore", "Asia", 1.35, 103.82},
		{"SE", "Stockholm", "Europe", 59.33, 18.07},
		{"BR", "São Paulo", "South America", -23.55, -46.63},
		{"JH", "Johannesburg", "Africa", -26.2, 28.05},
		{"SYD", "Sydney", "Oceania", -33.87, 151.21},
	}
}

// edgeRegions are those of the edge tier. All but the default one only hold replicas.
func edgeRegions() []region {
	return append(regions(),
		region{"CZ", "Prague", "Europe", 50.08, 14.44},
		region{"ES", "Madrid", "Europe", 40.42, -3.7},
		region{"HK", "Hong Kong", "Asia", 22.32, 114.17},
		region{"JP", "Tokyo", "Asia", 35.68, 139.69},
		region{"MI", "Miami", "North America", 25.76, -80.19},
		region{"WA", "Seattle", "North America", 47.61, -122.33})
}

func mainRegions() []string { return codesOf(regions()) }

func edgeReplicaRegions() []string {
	return slices.DeleteFunc(codesOf(edgeRegions()), func(code string) bool { return code == defaultRegion })
}

func codesOf(all []region) (codes []string) {
	for _, r := range all {
		codes = append(codes, r.Code)
	}
	return codes
}

// fileHost is the production name of a region's file API.
func fileHost(region string) string {
	if region == defaultRegion {
		return Domain
	}
	return strings.ToLower(region) + "." + Domain
}

// S3Host is the production name of a region's S3 API, or "" if it has none.
func S3Host(region string) string {
	if region == "BR" {
		return ""
	}
	return strings.ToLower(region) + "-s3." + Domain
}

func isFileHost(host string) bool {
	name := edge.HostName(host)
	return strings.HasSuffix(name, Domain) && slices.ContainsFunc(regions(), func(r region) bool { return fileHost(r.Code) == name })
}

// podNames has the hosts of all regions, so that a call to the wrong one is
// refused here. The pods of an account without zones reach the real service.
func (s *Storage) podNames(caller workload.Key) (names []string) {
	if all, _ := s.zonesOf(caller.Account); len(all) > 0 {
		for _, region := range mainRegions() {
			names = append(names, fileHost(region))
		}
	}
	return names
}

// S3PodNames is podNames for the S3 API, where a bucket may be named in the host.
func (s *Storage) S3PodNames(caller workload.Key) (names []string) {
	all, _ := s.zonesOf(caller.Account)
	if len(all) == 0 {
		return nil
	}
	for _, region := range mainRegions() {
		if host := S3Host(region); host != "" {
			names = append(names, host)
		}
	}
	for _, z := range all {
		if host := S3Host(z.Region); host != "" {
			names = append(names, z.Name+"."+host)
		}
	}
	return names
}

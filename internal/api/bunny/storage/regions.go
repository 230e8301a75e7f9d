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
	ID   string `json:"Id"`
	Name string
	URL  string `json:"Url"`
}

func regions() []region {
	return []region{
		{ID: "DE", Name: "Frankfurt"},
		{ID: "UK", Name: "London"},
		{ID: "NY", Name: "New York"},
		{ID: "LA", Name: "Los Angeles"},
		{ID: "SG", Name: "Singapore"},
		{ID: "SE", Name: "Stockholm"},
		{ID: "BR", Name: "São Paulo"},
		{ID: "JH", Name: "Johannesburg"},
		{ID: "SYD", Name: "Sydney"},
	}
}

func mainRegions() (codes []string) {
	for _, r := range regions() {
		codes = append(codes, r.ID)
	}
	return codes
}

func edgeReplicaRegions() []string {
	return []string{"BR", "CZ", "ES", "HK", "JH", "JP", "LA", "MI", "NY", "SE", "SG", "SYD", "UK", "WA"}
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
	return strings.HasSuffix(name, Domain) && slices.ContainsFunc(regions(), func(r region) bool { return fileHost(r.ID) == name })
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

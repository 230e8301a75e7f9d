package azure

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"
)

type coordinates struct{ lat, lon float64 }

// locationsByTitle are the well-known locations, to the nearest degree. Any other is accepted too.
func locationsByTitle() map[string]coordinates {
	return map[string]coordinates{
		"Australia East": {-34, 151}, "Australia Southeast": {-38, 145}, "Brazil South": {-24, -47}, "Canada Central": {44, -79},
		"Canada East": {47, -71}, "Central India": {19, 74}, "Central US": {42, -94}, "East Asia": {22, 114}, "East US": {37, -80},
		"East US 2": {37, -78}, "France Central": {49, 2}, "Germany West Central": {50, 9}, "Italy North": {45, 9},
		"Japan East": {36, 140}, "Japan West": {35, 136}, "Korea Central": {38, 127}, "North Central US": {42, -88},
		"North Europe": {53, -6}, "Norway East": {60, 11}, "Poland Central": {52, 21}, "South Africa North": {-26, 28},
		"South Central US": {29, -98}, "South India": {13, 80}, "Southeast Asia": {1, 104}, "Spain Central": {40, -4},
		"Sweden Central": {61, 17}, "Switzerland North": {47, 9}, "UAE North": {25, 55}, "UK South": {51, -1}, "UK West": {53, -3},
		"West Central US": {41, -110}, "West Europe": {52, 5}, "West US": {38, -122}, "West US 2": {47, -120}, "West US 3": {33, -112},
	}
}

// locations has them by region.
var locations = sync.OnceValue(func() map[string]coordinates {
	all := map[string]coordinates{}
	for title, place := range locationsByTitle() {
		all[regionOf(title)] = place
	}
	return all
})

func locationTitles() []string { return slices.Sorted(maps.Keys(locationsByTitle())) }

// locate gives the place of a location such as westeurope, in degrees.
func locate(region string) (lat, lon float64, ok bool) {
	p, ok := locations()[region]
	return p.lat, p.lon, ok
}

// regionOf turns "West Europe" into "westeurope".
func regionOf(location string) string { return strings.ToLower(strings.ReplaceAll(location, " ", "")) }

func listLocations(c echo.Context) error {
	type metadata struct {
		RegionType string  `json:"regionType"`
		Latitude   float64 `json:"latitude,string"`
		Longitude  float64 `json:"longitude,string"`
	}
	type location struct {
		ID       string   `json:"id"`
		Name     string   `json:"name"`
		Type     string   `json:"type"`
		Title    string   `json:"displayName"`
		Regional string   `json:"regionalDisplayName"`
		Metadata metadata `json:"metadata"`
	}
	var all []location
	for _, title := range locationTitles() {
		name := regionOf(title)
		lat, lon, _ := locate(name)
		all = append(all, location{subscriptionID(c) + "/locations/" + name, name, "Region", title, title, metadata{"Physical", lat, lon}})
	}
	return answerList(c, all)
}

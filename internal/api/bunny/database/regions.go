package database

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
)

// nearest is the region that is suggested to every caller.
const nearest = "DE"

// regionCode is a region that can hold a primary or a replica.
type regionCode string

func (regionCode) Values() (codes []string) {
	for _, r := range regions() {
		codes = append(codes, r.ID)
	}
	return codes
}

type region struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
	Group     string  `json:"group"`
	Country   country `json:"country"`
}

type country struct {
	Alpha2 string `json:"alpha2"`
}

type storageRegion struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Group string `json:"group"`
}

func storageRegions() []storageRegion {
	return []storageRegion{{"eu-west-1", "Frankfurt", "EU"}, {"us-east-1", "Toronto", "NA"}}
}

func regions() (all []region) {
	for _, p := range core.Places() {
		if !p.CDNOnly {
			all = append(all, region{p.Code, p.City, p.Lat, p.Lon, p.Continent, country{p.Country}})
		}
	}
	return all
}

func nearestRegion() region {
	all := regions()
	return all[slices.IndexFunc(all, func(r region) bool { return r.ID == nearest })]
}

func listRegions(c echo.Context) error {
	return c.JSON(http.StatusOK, struct {
		Storage   []storageRegion `json:"storage_region_available"`
		Primaries []region        `json:"primary_regions"`
		Replicas  []region        `json:"replica_regions"`
	}{storageRegions(), regions(), regions()})
}

func optimal(c echo.Context) error {
	return c.JSON(http.StatusOK, struct {
		Storage   storageRegion `json:"storage_region"`
		Primaries []region      `json:"primary_regions"`
		Replicas  []region      `json:"replica_regions"`
	}{storageRegions()[0], []region{nearestRegion()}, []region{}})
}

func optimalSingle(c echo.Context) error {
	return c.JSON(http.StatusOK, struct {
		Storage storageRegion `json:"storage_region"`
		Region  region        `json:"region"`
	}{storageRegions()[0], nearestRegion()})
}

func (s *service) limits(c echo.Context) error {
	all, err := s.all(api.Account(c))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, struct {
		Current int `json:"current_databases"`
		Max     int `json:"max_databases"`
	}{len(all), maxDatabases})
}

type liveStatus struct {
	State    string `json:"state"`
	Metadata struct {
		Main     regionCode   `json:"main"`
		Replicas []regionCode `json:"replicas"`
	} `json:"metadata"`
}

// live leaves out the IDs that it does not know. A database is always live, in its first primary region.
func (s *service) live(c echo.Context) error {
	var req struct {
		IDs []string `json:"db_ids"`
	}
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return err
	}
	all, err := s.all(api.Account(c))
	if err != nil {
		return err
	}
	statuses := map[string]liveStatus{}
	for _, db := range all {
		if slices.Contains(req.IDs, db.ID) {
			status := liveStatus{State: "Live"}
			status.Metadata.Main, status.Metadata.Replicas = db.Primaries[0], db.Replicas
			statuses[db.ID] = status
		}
	}
	return c.JSON(http.StatusOK, struct {
		Statuses map[string]liveStatus `json:"live_metrics"`
	}{statuses})
}

package core

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// edgeAddress is where the one edge calls origins from.
const edgeAddress = "127.0.0.1"

// Place is a city in which bunny.net has servers.
type Place struct {
	Code, City, Country string
	// Continent is EU, NA, SA, AF, ASIA or OC.
	Continent string
	Lat, Lon  float64
	// CDNOnly says that neither apps nor databases run there.
	CDNOnly bool
}

// Places returns the places that bunnysim knows. New ones go last, since a place's ID is its position.
func Places() []Place {
	return []Place{
		{"AMS", "Amsterdam", "NL", "EU", 52.37, 4.90, false},
		{"ASB", "Ashburn", "US", "NA", 39.04, -77.49, false},
		{"AT", "Vienna", "AT", "EU", 48.21, 16.37, false},
		{"BO", "Boston", "US", "NA", 42.36, -71.06, false},
		{"BR", "Sao Paulo", "BR", "SA", -23.55, -46.63, false},
		{"BU", "Bucharest", "RO", "EU", 44.43, 26.10, false},
		{"CA", "Toronto", "CA", "NA", 43.65, -79.38, false},
		{"CO", "Bogota", "CO", "SA", 4.71, -74.07, false},
		{"CZ", "Prague", "CZ", "EU", 50.08, 14.44, false},
		{"DE", "Frankfurt", "DE", "EU", 50.11, 8.68, false},
		{"DEN", "Denver", "US", "NA", 39.74, -104.99, false},
		{"DK", "Copenhagen", "DK", "EU", 55.68, 12.57, false},
		{"ES", "Madrid", "ES", "EU", 40.42, -3.70, false},
		{"FR", "Paris", "FR", "EU", 48.86, 2.35, false},
		{"GA", "Atlanta", "US", "NA", 33.75, -84.39, false},
		{"GR", "Athens", "GR", "EU", 37.98, 23.73, false},
		{"HK", "Hong Kong", "HK", "ASIA", 22.32, 114.17, false},
		{"HR", "Zagreb", "HR", "EU", 45.81, 15.98, false},
		{"ID", "Jakarta", "ID", "ASIA", -6.21, 106.85, false},
		{"IL", "Chicago", "US", "NA", 41.88, -87.63, false},
		{"ISR", "Tel Aviv", "IL", "ASIA", 32.09, 34.78, false},
		{"IT", "Milan", "IT", "EU", 45.46, 9.19, false},
		{"JH", "Johannesburg", "ZA", "AF", -26.20, 28.05, false},
		{"JP", "Tokyo", "JP", "ASIA", 35.68, 139.69, false},
		{"LA", "Los Angeles", "US", "NA", 34.05, -118.24, false},
		{"MI", "Miami", "US", "NA", 25.76, -80.19, false},
		{"MX", "Mexico City", "MX", "SA", 19.43, -99.13, false},
		{"MY", "Kuala Lumpur", "MY", "ASIA", 3.14, 101.69, false},
		{"NG", "Lagos", "NG", "AF", 6.52, 3.38, false},
		{"NY", "New York", "US", "NA", 40.71, -74.01, false},
		{"PH", "Manila", "PH", "ASIA", 14.60, 120.98, false},
		{"PL", "Warsaw", "PL", "EU", 52.23, 21.01, false},
		{"SE", "Stockholm", "SE", "EU", 59.33, 18.07, false},
		{"SG", "Singapore", "SG", "ASIA", 1.35, 103.82, false},
		{"SIL", "San Jose", "US", "NA", 37.34, -121.89, false},
		{"SYD", "Sydney", "AU", "OC", -33.87, 151.21, false},
		{"TH", "Bangkok", "TH", "ASIA", 13.76, 100.50, false},
		{"TR", "Istanbul", "TR", "ASIA", 41.01, 28.98, false},
		{"TX", "Dallas", "US", "NA", 32.78, -96.80, false},
		{"UK", "London", "GB", "EU", 51.51, -0.13, false},
		{"WA", "Seattle", "US", "NA", 47.61, -122.33, false},
		{"BE", "Brussels", "BE", "EU", 50.85, 4.35, false},
		{"LJ", "Ljubljana", "SI", "EU", 46.06, 14.51, true},
	}
}

type region struct {
	ID                  int `json:"Id"`
	Name                string
	PricePerGigabyte    float64
	RegionCode          string
	ContinentCode       string
	CountryCode         string
	Latitude, Longitude float64
	AllowLatencyRouting bool
}

// MountRegions adds the lists of regions and of the edge's addresses, which need no key.
func MountRegions(router api.Router) {
	router = router.Keyless()
	router.GET("/region", listRegions)
	for path, address := range map[string]string{"": edgeAddress, "/ipv6": "::1", "/IPv6": "::1"} {
		router.GET("/system/edgeserverlist"+path, func(c echo.Context) error { return c.JSON(http.StatusOK, []string{address}) })
		router.GET("/system/edgeserverlist"+path+"/plain", func(c echo.Context) error { return c.String(http.StatusOK, address+"\n") })
	}
}

func listRegions(c echo.Context) error {
	prices := map[string]float64{"EU": 0.01, "NA": 0.01, "ASIA": 0.03, "OC": 0.03, "SA": 0.045, "AF": 0.06}
	var all []region
	for i, p := range Places() {
		all = append(all, region{
			ID: i + 1, Name: fmt.Sprintf("%s: %s, %s", p.Continent, p.City, p.Country), PricePerGigabyte: prices[p.Continent],
			RegionCode: p.Code, ContinentCode: p.Continent, CountryCode: p.Country,
			Latitude: p.Lat, Longitude: p.Lon, AllowLatencyRouting: true,
		})
	}
	return c.JSON(http.StatusOK, all)
}

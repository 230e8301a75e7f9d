package mc

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
)

const defaultRegion = "DE"

// node is the address of the one machine that all regions share.
const node = "127.0.0.1"

// Region is a place where apps can run.
type Region struct {
	ID                string `json:"id"`
	Name              string `json:"name"`
	Group             string `json:"group"`
	HasAnycastSupport bool   `json:"hasAnycastSupport"`
	HasCapacity       bool   `json:"hasCapacity"`
	// GPUTypes is empty: no pod gets a GPU here.
	GPUTypes []string `json:"gpuTypes"`
}

// OptimalRegion is the region that is suggested for a caller.
type OptimalRegion struct {
	Region Region `json:"region"`
}

type site struct {
	id, group string
	lat, lon  float64
}

// sites returns the regions in the order of their IDs.
var sites = sync.OnceValue(func() (all []site) {
	for _, place := range core.Places() {
		if place.CDNOnly || place.Code == "BE" { // which has databases, and no apps
			continue
		}
		group := place.Continent
		if group == "ASIA" || group == "OC" {
			group = "APAC"
		}
		all = append(all, site{place.Code, group, place.Lat, place.Lon})
	}
	slices.SortFunc(all, func(a, b site) int { return strings.Compare(a.id, b.id) })
	return all
})

func findRegion(id string) (site, bool) {
	all := sites()
	if i := slices.IndexFunc(all, func(s site) bool { return s.id == id }); i >= 0 {
		return all[i], true
	}
	return site{}, false
}

// Locate returns where on earth a region's city is, in degrees.
func Locate(region string) (lat, lon float64, ok bool) {
	s, ok := findRegion(region)
	return s.lat, s.lon, ok
}

func (s site) region() Region {
	return Region{ID: s.id, Name: s.id, Group: s.group, HasAnycastSupport: s.group == "EU" || s.group == "NA", HasCapacity: true, GPUTypes: []string{}}
}

func listRegions(c echo.Context) error {
	var ids []string
	if c.QueryParam("gpuType") == "" { // else no region has it
		for _, s := range sites() {
			ids = append(ids, s.id)
		}
	}
	page, err := bunny.Page(c, ids, func(id string) (Region, error) {
		s, _ := findRegion(id)
		return s.region(), nil
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, page)
}

// getOptimalRegion looks for a region's ID among the letters of a token such as "NY1-885".
func getOptimalRegion(c echo.Context) error {
	best, _ := findRegion(defaultRegion)
	for word := range strings.FieldsFuncSeq(c.QueryParam("cdnServerToken"), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if s, ok := findRegion(word); ok {
			best = s
		}
	}
	return c.JSON(http.StatusOK, OptimalRegion{Region: best.region()})
}

func listNodes(c echo.Context) error {
	page, err := bunny.Page(c, []string{node}, func(address string) (string, error) { return address, nil })
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, page)
}

func listNodesPlain(c echo.Context) error {
	if strings.Contains(c.Request().Header.Get(echo.HeaderAccept), "json") {
		return c.JSON(http.StatusOK, []string{node})
	}
	return c.String(http.StatusOK, node+"\n")
}

package edge

import (
	"fmt"
	"math"
	"net/http"
	"strings"
)

// RegionHeader says where a request comes from, and where its answer was made.
const RegionHeader = "X-Bunnysim-Region"

// checkRegion refuses a request that says it comes from an unknown region.
func (e *Edge) checkRegion(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, known := e.visitorOf(r); known {
			next.ServeHTTP(w, r)
			return
		}
		WritePage(w, r, http.StatusBadRequest, fmt.Sprintf("%s names %q, which is not a known region.", RegionHeader, r.Header.Get(RegionHeader)))
	})
}

// visitorOf looks up a request's region in any letter case. Platforms write theirs all in one.
func (e *Edge) visitorOf(r *http.Request) (v visitor, known bool) {
	region := r.Header[RegionHeader]
	if len(region) == 0 || region[0] == "" {
		return visitor{}, true
	}
	for _, name := range [...]string{strings.ToUpper(region[0]), strings.ToLower(region[0])} {
		if lat, lon, ok := e.config.Locate(name); ok {
			return visitor{region: name, from: place{lat, lon}}, true
		}
	}
	return visitor{}, false
}

func (e *Edge) nearestRegion(v visitor, pods []*pod) string {
	nearest, least := pods[0].Region, math.Inf(1)
	for _, p := range pods {
		if strings.EqualFold(p.Region, v.region) {
			return p.Region
		}
		if lat, lon, ok := e.config.Locate(p.Region); ok {
			// Breaking ties by name keeps the choice as pods come and go.
			if d := v.from.distance(place{lat, lon}); d < least || d == least && p.Region < nearest {
				nearest, least = p.Region, d
			}
		}
	}
	return nearest
}

// place is a point on the globe, in degrees.
type place struct{ lat, lon float64 }

// distance is the haversine of the angle between two places, which orders them as kilometres would.
func (a place) distance(b place) float64 {
	const radians = math.Pi / 180
	north, east := math.Sin((b.lat-a.lat)*radians/2), math.Sin((b.lon-a.lon)*radians/2)
	return north*north + math.Cos(a.lat*radians)*math.Cos(b.lat*radians)*east*east
}

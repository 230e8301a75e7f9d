package cdn

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// countryHeader says where a visitor is, since no local address does: "US", or "US-CA" with a state.
	countryHeader = "X-Bunnysim-Country"
	serverID      = "1234"
	proxyVersion  = "1.71"
)

// location is where a visitor is, and the region whose server it reaches.
type location struct {
	region, country, state string
	// server is the value of the Server header.
	server string
}

func locationAt(region, country, state string) *location {
	return &location{region: region, country: country, state: state, server: "BunnyCDN-" + region + "1-" + serverID}
}

// frankfurt is the location of a visitor who names none.
var frankfurt = location{region: "DE", country: "DE", server: "BunnyCDN-DE1-" + serverID}

func locate(header http.Header) (*location, error) {
	region, claimed := strings.ToUpper(get(header, edge.RegionHeader)), strings.ToUpper(get(header, countryHeader))
	if region == "" && claimed == "" {
		return &frankfurt, nil
	}
	place := placeOf(region)
	if place == "" {
		region, place = frankfurt.region, frankfurt.country
	}
	country, state, _ := strings.Cut(cmp.Or(claimed, place), "-")
	if len(country) != 2 || len(state) > 3 || strings.Trim(country+state, workload.Alphanumeric) != "" {
		return nil, &edge.Error{Status: http.StatusBadRequest, Text: fmt.Sprintf("%s must be a code such as DE or US-CA, not %.20q.", countryHeader, claimed)}
	}
	return locationAt(region, country, state), nil
}

// placeOf returns the country of one of bunny.net's regions, with its state if it has one, or "".
func placeOf(region string) string {
	const places = `AMS:NL ASB:US-VA AT:AT BO:US-MA BR:BR BU:RO CA:CA-ON CO:CO CZ:CZ DE:DE DEN:US-CO DK:DK ES:ES FR:FR GA:US-GA
		GR:GR HK:HK HR:HR ID:ID IL:US-IL ISR:IL IT:IT JH:ZA JP:JP LA:US-CA MI:US-FL MX:MX MY:MY NG:NG NY:US-NY PH:PH PL:PL
		SE:SE SG:SG SIL:US-CA SYD:AU TH:TH TR:TR TX:US-TX UK:GB WA:US-WA`
	for entry := range strings.FieldsSeq(places) {
		if id, place, _ := strings.Cut(entry, ":"); id == region {
			return place
		}
	}
	return ""
}

func isMobile(header http.Header) bool {
	agent := get(header, "User-Agent")
	return strings.Contains(agent, "Mobi") || strings.Contains(agent, "Android") || strings.Contains(agent, "iPhone")
}

package gamelift

import (
	"maps"
	"slices"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// customLocations are kept by "<region>/<name>". Anywhere fleets have their computes in them.
const customLocations state.Table[customLocation] = "gamelift.locations"

const locationKind = "location"

type customLocation struct {
	LocationName string `required:"yes" range:"8..64" form:"custom"`
	Tags         []tag  `json:",omitempty" range:"0..200"`
}

type locationModel struct {
	LocationName string
	LocationArn  string `json:",omitzero"`
}

func (s scope) locationModel(l customLocation) locationModel {
	return locationModel{l.LocationName, arn(s.region, locationKind, l.LocationName)}
}

func (s scope) customLocation(nameOrARN string) (customLocation, error) {
	l, found, err := lookUp(s.tx, customLocations, s.id(nameIn(s.region, locationKind, nameOrARN)))
	if err == nil && !found {
		err = refuse(notFound, "There is no custom location %q in %s. CreateLocation makes one.", nameOrARN, s.region)
	}
	return l, err
}

func (s scope) saveLocation(l customLocation) error {
	return customLocations.Put(s.tx, s.id(l.LocationName), l)
}

type locationAnswer struct{ Location locationModel }

func createLocation(s scope, in customLocation) (locationAnswer, error) {
	switch _, err := s.customLocation(in.LocationName); {
	case err == nil:
		return locationAnswer{}, refuse(conflict, "There is a location %q in %s already.", in.LocationName, s.region)
	case !isNotFound(err):
		return locationAnswer{}, err
	}
	in.Tags = withTags(nil, in.Tags)
	return locationAnswer{s.locationModel(in)}, s.saveLocation(in)
}

type deleteLocationInput struct {
	LocationName string `required:"yes" range:"1..128"`
}

func deleteLocation(s scope, in deleteLocationInput) (nothing, error) {
	l, err := s.customLocation(in.LocationName)
	if err != nil {
		return nothing{}, err
	}
	all, err := anywhereFleets.Prefixed(s.tx, s.id(""))
	if err != nil {
		return nothing{}, err
	}
	if i := slices.IndexFunc(all, func(f anywhereFleet) bool { return slices.Contains(f.Locations, l.LocationName) }); i >= 0 {
		return nothing{}, refuse(invalidRequest, "The fleet %s has the location %s. Delete the fleet first.", all[i].ID, l.LocationName)
	}
	return nothing{}, customLocations.Delete(s.tx, s.id(l.LocationName))
}

type listLocationsInput struct {
	Filters   []string `range:"1..2" oneof:"AWS CUSTOM"`
	Limit     *int     `range:"1..200"`
	NextToken *string  `range:"1..1024"`
}

type locationsAnswer struct {
	Locations []locationModel
	NextToken string `json:",omitzero"`
}

func listLocations(s scope, in listLocationsInput) (locationsAnswer, error) {
	var listed []locationModel
	if in.Filters == nil || slices.Contains(in.Filters, "AWS") {
		for region := range maps.Keys(regions()) {
			listed = append(listed, locationModel{LocationName: region})
		}
	}
	if in.Filters == nil || slices.Contains(in.Filters, "CUSTOM") {
		custom, err := customLocations.Prefixed(s.tx, s.id(""))
		if err != nil {
			return locationsAnswer{}, err
		}
		for _, l := range custom {
			listed = append(listed, s.locationModel(l))
		}
	}
	listed, next, err := page(listed, func(l locationModel) string { return l.LocationName }, in.Limit, in.NextToken)
	return locationsAnswer{listed, next}, err
}

func (s scope) restoreLocation(id string, l customLocation) error {
	if id != s.id(l.LocationName) {
		return snapshot.ErrWrongID
	}
	return checkMembers(l).err()
}

package gamelift

import (
	"fmt"
	"slices"
	"strings"
)

type locationName struct {
	Location string `required:"yes" range:"1..64" form:"name"`
}

func (p *checker) checkLocations(locations []locationName) {
	for i, l := range locations {
		if !locationPattern().MatchString(l.Location) {
			p.Add(fmt.Sprintf("Locations[%d].Location", i), "must be a region or a Local Zone, such as us-west-2 or us-west-2-lax-1, not %q", l.Location)
		}
	}
}

// addLocation reports whether the fleet did not have the location.
func (f *fleet) addLocation(name string) bool {
	if slices.ContainsFunc(f.Locations, func(l location) bool { return l.Name == name }) {
		return false
	}
	f.Locations = append(f.Locations, location{Name: name, Max: 1})
	return true
}

// deployLocations starts the deployment of locations that were added, unless the fleet is empty.
func (f *fleet) deployLocations(added []string) []notice {
	if len(added) == 0 || f.GameServer == nil {
		return nil
	}
	d := f.addDeployment(deploymentSettings{})
	return []notice{{code: "LOCATION_STATE_ACTIVATING", message: fmt.Sprintf("The deployment %s has started in %s.", d.ID, strings.Join(added, ", "))}}
}

type createLocationsInput struct {
	fleetRef
	Locations []locationName `required:"yes" range:"1..100"`
}

type locationStatesAnswer struct {
	fleetNames
	LocationStates []locationView
}

func createLocations(s *change, in createLocationsInput) (locationStatesAnswer, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return locationStatesAnswer{}, err
	}
	answer := locationStatesAnswer{f.names(), []locationView{}}
	var p checker
	if p.checkLocations(in.Locations); p.Err() != nil {
		return answer, p.err()
	}
	if d := f.latestDeployment(); d.running() {
		return answer, refuse("InvalidFleetStatusException", "No location can be added while the deployment %s is %s.", d.ID, d.Status)
	}
	var added []string
	for _, l := range in.Locations {
		if f.addLocation(l.Location) {
			added, answer.LocationStates = append(added, l.Location), append(answer.LocationStates, locationView{l.Location, "NEW"})
		}
	}
	if err := f.checkCapacity(); err != nil {
		return answer, err
	}
	return answer, s.applyFleet(&f, f.deployLocations(added))
}

type deleteLocationsInput struct {
	fleetRef
	Locations []string `required:"yes" range:"1..100" each:"1..64" form:"name"`
}

func deleteLocations(s *change, in deleteLocationsInput) (locationStatesAnswer, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return locationStatesAnswer{}, err
	}
	answer := locationStatesAnswer{fleetNames: f.names()}
	var notices []notice
	for _, name := range in.Locations {
		if _, err := f.location(&name); err != nil {
			return answer, err
		} else if name == f.Region {
			return answer, refuse(invalidRequest, "%s is the fleet's home region, which cannot be removed.", name)
		}
		notices = append(notices, f.removeLocation(name))
		answer.LocationStates = append(answer.LocationStates, locationView{name, "DELETING"})
	}
	return answer, s.applyFleet(&f, notices)
}

// removeLocation stops a location's groups, whatever game sessions they have.
func (f *fleet) removeLocation(name string) notice {
	f.Locations = slices.DeleteFunc(f.Locations, func(l location) bool { return l.Name == name })
	return notice{code: "LOCATION_STATE_DELETED", message: "The location " + name + " was removed."}
}

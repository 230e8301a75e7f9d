package azure

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// checkNameIsFree refuses an app if the environment has one of its name in another group.
func (e environment) checkNameIsFree(tx *state.Tx, r resource) error {
	other, err := firstOther(tx, appsByName, namePrefix(e.domain(), r.Name), r.ID)
	if err != nil || other == nil {
		return err
	}
	return refuse(http.StatusConflict, "ContainerAppNameConflictInCluster", "The environment already has an app of this name: %s.", other.Body.ID)
}

// checkPortsAreFree reports an external TCP port that another app has, as Azure
// does. Azure lets apps share an internal port, so that only gets a warning.
func (e environment) checkPortsAreFree(tx *state.Tx, id string, ports []portMapping, report *api.Report) (found warnings, err error) {
	for _, own := range ports {
		other, err := firstOther(tx, appsByPort, portPrefix(e.domain(), own.exposed()), id)
		switch {
		case err != nil:
			return nil, err
		case other == nil:
		case own.External && slices.ContainsFunc(other.tcpPorts(), func(p portMapping) bool { return p.External && p.exposed() == own.exposed() }):
			report.Add(configurationPath.Field("ingress"), "must not expose the external port %d: the app %s of this environment does", own.exposed(), other.Body.Name)
		default:
			found = append(found, fmt.Sprintf("The app %s exposes the TCP port %d too. bunnysim tells the apps of an environment apart by their ports, "+
				"so others reach neither there: give each an exposedPort of its own.", other.Body.Name, own.exposed()))
		}
	}
	return found, nil
}

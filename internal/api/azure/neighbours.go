package azure

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// neighbours are the apps of one environment, which call each other by name. They may be in any group.
type neighbours []app

func appsIn(tx *state.Tx, environmentID string) (neighbours, error) {
	all, err := apps.All(tx)
	return slices.DeleteFunc(all, func(a app) bool { return a.Body.Properties.EnvironmentID != environmentID }), err
}

func (n neighbours) workloads() (ids []string) {
	for _, a := range n {
		ids = append(ids, a.Workload)
	}
	return ids
}

// reacquaint brings the routes of an environment's apps up to date after one of them has come or gone.
func reacquaint(tx *state.Tx, environmentID string) error {
	members, err := appsIn(tx, environmentID)
	for _, a := range members {
		err = errors.Join(err, a.saveRoutes(tx, members))
	}
	return err
}

// checkPorts refuses an external TCP port that another app has, as Azure does. Internal ones
// may be shared there, and get a remark.
func (n neighbours) checkPorts(a app, report *api.Report) (r warnings) {
	for _, other := range n {
		for _, theirs := range other.tcpPorts() {
			for _, own := range a.tcpPorts() {
				switch {
				case other.Workload == a.Workload || own.exposed() != theirs.exposed():
				case own.External && theirs.External:
					report.Add(configurationPath.Field("ingress"), "must not expose the external port %d: the app %s of this environment does", own.exposed(), other.Body.Name)
				default:
					r = append(r, fmt.Sprintf("The app %s exposes the TCP port %d too. bunnysim tells the apps of an environment apart by their ports, "+
						"so others reach neither there: give each an exposedPort of its own.", other.Body.Name, own.exposed()))
				}
			}
		}
	}
	return r
}

package gamelift

import (
	"fmt"
	"slices"
)

type describeDeploymentInput struct {
	fleetRef
	DeploymentID *string `json:"DeploymentId" range:"1..1024" form:"name"`
}

type deploymentAnswer struct {
	FleetDeployment       deploymentView
	LocationalDeployments map[string]locationalDeployment
}

type locationalDeployment struct{ DeploymentStatus string }

// describeDeployment tells of the latest deployment, unless the request names one.
func (h *handlers) describeDeployment(s scope, in describeDeploymentInput) (deploymentAnswer, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return deploymentAnswer{}, err
	}
	d := f.latestDeployment()
	if d == nil {
		return deploymentAnswer{}, refuse(notFound, "The fleet %s has had no deployment, as it has no game server container group definition.", f.ID)
	}
	if in.DeploymentID != nil {
		i := slices.IndexFunc(f.Deployments, func(d deployment) bool { return d.ID == *in.DeploymentID })
		if i < 0 {
			return deploymentAnswer{}, refuse(notFound, "The fleet %s has no deployment %q.", f.ID, *in.DeploymentID)
		}
		d = &f.Deployments[i]
	}
	answer, live := deploymentAnswer{d.deploymentView, map[string]locationalDeployment{}}, h.config.live(s, f)
	for _, l := range f.Locations {
		status := d.Status
		if status == deploymentInProgress && live.deployedIn(l.Name) {
			status = deploymentComplete
		}
		answer.LocationalDeployments[l.Name] = locationalDeployment{status}
	}
	return answer, nil
}

type listDeploymentsInput struct {
	FleetID *string `json:"FleetId" range:"1..512" form:"fleet"`
	paging
}

type deploymentsAnswer struct {
	FleetDeployments []deploymentView
	NextToken        string `json:",omitzero"`
}

// listDeployments lists the newest first.
func listDeployments(s scope, in listDeploymentsInput) (answer deploymentsAnswer, err error) {
	chosen := make([]fleet, 1)
	if in.FleetID == nil {
		chosen, err = s.fleets()
	} else {
		chosen[0], err = s.fleet(*in.FleetID)
	}
	if err != nil {
		return answer, err
	}
	var all []deployment
	for _, f := range chosen {
		all = append(all, f.Deployments...)
	}
	all, answer.NextToken, err = page(all, func(d deployment) string {
		return newestFirst(fmt.Sprintf("%016.3f %010d %s", d.CreationTime, d.Number, d.FleetID))
	}, in.Limit, in.NextToken)
	answer.FleetDeployments = []deploymentView{}
	for _, d := range all {
		answer.FleetDeployments = append(answer.FleetDeployments, d.deploymentView)
	}
	return answer, err
}

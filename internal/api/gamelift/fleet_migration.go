package gamelift

import (
	"cmp"
	"slices"

	"github.com/bunnysim/bunnysim/internal/state"
)

// storeGroups is the migration that gives each fleet a record of its groups and
// of its deployment, which earlier versions worked out from its settings.
func storeGroups(tx *state.Tx) error {
	type earlierFleet struct {
		fleet
		DeploymentID string
	}
	const earlierFleets = state.Table[earlierFleet](fleets)
	for _, id := range fleets.IDs(tx, "") {
		earlier, err := earlierFleets.Get(tx, id)
		if err != nil {
			return err
		}
		f, s := earlier.fleet, earlier.Settings
		if f.Deployments != nil || s.ConnectionPorts == nil || f.checkSize(1) != nil {
			continue // It is new already, or a snapshot's rule will refuse it.
		}
		f.Calculated = calculated{
			Groups:      or(s.GroupsPerInstance, 0) == min(f.GroupsFit, defaultGroups),
			Ports:       *s.ConnectionPorts == portRange{firstConnectionPort, firstConnectionPort + f.portsPerInstance()},
			Permissions: slices.Equal(s.Permissions, defaultPermissions(*s.ConnectionPorts)),
		}
		for i := range f.Locations {
			l := &f.Locations[i]
			l.Desired = new(len(l.Instances))
			if len(f.versions()) == 0 {
				l.Instances = nil
			}
			for j := range l.Instances[:min(len(l.Instances), maxInstances)] {
				f.furnish(&l.Instances[j])
			}
		}
		if f.Activated = f.GameServer != nil; f.Activated {
			d := f.addDeployment(deploymentSettings{})
			d.ID, d.Number, d.Status, d.CreationTime = cmp.Or(earlier.DeploymentID, d.ID), 0, deploymentComplete, f.Created
		}
		if err := fleets.Put(tx, id, f); err != nil {
			return err
		}
	}
	return nil
}

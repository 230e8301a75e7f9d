package gamelift_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// fleetCase reads a file of testdata/cases, which holds requests by the names of their operations.
func fleetCase(t *testing.T, name string) doc {
	return parse(t, string(testkit.Value(os.ReadFile(filepath.Join("testdata", "cases", name+".json")))(t)))
}

func TestAGroupOf4000MiBFitsAC4Xlarge(t *testing.T) {
	r, c := newRig(t), fleetCase(t, "c4-xlarge")
	r.define(c.at("CreateContainerGroupDefinition").String())
	created := r.call("CreateContainerFleet", c.at("CreateContainerFleet").String()).at("ContainerFleet")
	r.want(created, "MaximumGameServerContainerGroupsPerInstance", "1", "GameServerContainerGroupsPerInstance", "1")
}

func TestAnInstanceHoldsSomeMemoryBack(t *testing.T) {
	r, steps := newRig(t), fleetCase(t, "groups-that-fit").at("steps")
	r.define(steps.at("0.CreateContainerGroupDefinition").String())
	for instanceType, fit := range map[string]string{"c6i.large": "1", "c6i.xlarge": "3"} {
		request := strings.Replace(steps.at("1.CreateContainerFleet").String(), "c6i.large", instanceType, 1)
		r.want(r.call("CreateContainerFleet", request), "ContainerFleet.MaximumGameServerContainerGroupsPerInstance", fit)
	}
}

func TestInstancesHaveTheirTrueSizes(t *testing.T) {
	r := newRig(t)
	r.define(group(`"TotalMemoryLimitMebibytes": 1024000`))
	// The memory is 15/16 of the type's.
	for instanceType, size := range map[string]string{
		"c3.large": "2 vCPU, 3600", "c4.8xlarge": "36 vCPU, 57600", "c5.9xlarge": "36 vCPU, 69120", "c5n.large": "2 vCPU, 5040",
		"m3.medium": "1 vCPU, 3600", "m7g.medium": "1 vCPU, 3840", "r4.xlarge": "4 vCPU, 29280", "t2.micro": "1 vCPU, 960",
	} {
		r.refused("InvalidRequest", size+" MiB for containers", "CreateContainerFleet", role, runArena, `"InstanceType": `+text(instanceType))
	}
}

func TestAnEmptyFleetHasNoInstanceUntilAnUpdateDeploysADefinition(t *testing.T) {
	r, steps := newRig(t), fleetCase(t, "empty-fleet").at("steps")
	id := r.call("CreateContainerFleet", steps.at("0.CreateContainerFleet").String()).at("ContainerFleet.FleetId").String()
	fleet, step := `"FleetId": `+text(id), func(path string) string { return strings.Replace(steps.at(path).String(), text("<id>"), text(id), 1) }
	r.want(r.call("DescribeFleetCapacity", step("1.DescribeFleetCapacity")).at("FleetCapacity.0.InstanceCounts"), "DESIRED", "0", "ACTIVE", "0", "PENDING", "0")
	r.refused("NotFound", "has had no deployment", "DescribeFleetDeployment", fleet)

	r.define(step("2.CreateContainerGroupDefinition"))
	r.want(r.call("UpdateContainerFleet", step("3.UpdateContainerFleet")), "ContainerFleet.Status", "ACTIVATING")
	r.want(r.until("ContainerFleet.Status", "ACTIVE", "DescribeContainerFleet", fleet).at("ContainerFleet"),
		"InstanceConnectionPortRange", `{"FromPort":4192,"ToPort":4196}`, "InstanceInboundPermissions.0.ToPort", "4196")
	r.want(r.deployed(fleet, "COMPLETE"), "GameServerBinaryArn", arenaARN+":1", "RollbackGameServerBinaryArn", "null")
	r.want(r.call("DescribeFleetCapacity"), "FleetCapacity.0.InstanceCounts.ACTIVE", "1", "FleetCapacity.0.GameServerContainerGroupCounts.ACTIVE", "4")
}

func TestCloudControlMakesAFleetOfARoleAlone(t *testing.T) {
	r := newRig(t)
	event := r.call("CreateResource", fleetCase(t, "cloud-control-fleet").at("steps.0.CreateResource").String()).at("ProgressEvent")
	r.want(event, "OperationStatus", "SUCCESS")
	r.want(r.call("DescribeContainerFleet", `"FleetId": `+text(event.at("Identifier").value)), "ContainerFleet.Status", "CREATED")
}

package gamelift_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	withDaemon = `"PerInstanceContainerGroupDefinitionName": "daemon"`
	oneGroup   = `"GameServerContainerGroupsPerInstance": 1`
)

func permit(from, to int) string {
	return fmt.Sprintf(`"InstanceInboundPermissions": [{"FromPort": %d, "ToPort": %d, "Protocol": "TCP", "IpRange": "0.0.0.0/0"}]`, from, to)
}

func TestAFleetRunsAsManyGroupsAsFitAndMapsEachPort(t *testing.T) {
	r := newRig(t)
	mounts := `"MountPoints": [{"InstancePath": "/maps/"}]`
	r.define(group(`"TotalVcpuLimit": 0.75`, game(mounts)))
	r.define(daemon(support(sidecar("agent", `"Essential": true`, udp, strings.Replace(mounts, "/maps/", "/maps", 1)))))
	fleet := r.launch(withDaemon)
	r.want(r.call("DescribeContainerFleet", fleet).at("ContainerFleet"),
		"GameServerContainerGroupDefinitionArn", arenaARN+":1", "GameServerContainerGroupsPerInstance", "2", "InstanceType", "c5.large",
		"InstanceConnectionPortRange", `{"FromPort":4192,"ToPort":4195}`, "LocationAttributes", `[{"Location":"us-west-2","Status":"ACTIVE"}]`)

	computes := r.call("ListCompute", fleet).at("ComputeList")
	const mapping = "ContainerGroupPortMappings.0.ContainerPortMappings.0"
	mapped := []doc{r.call("DescribeContainerGroupPortMappings", fleet, `"ContainerGroupType": "PER_INSTANCE", "InstanceId": `+text(computes.at("0.InstanceId").value))}
	for _, compute := range computes.items() {
		name := `"ComputeName": ` + text(compute.at("ComputeArn").value)
		r.want(r.call("DescribeCompute", fleet, name), "Compute", compute.String(), "Compute.ComputeStatus", "ACTIVE")
		mapped = append(mapped, r.call("DescribeContainerGroupPortMappings", fleet, name, `"ContainerGroupType": "GAME_SERVER"`))
		r.refused("NotFound", "no container", "DescribeContainerGroupPortMappings", fleet, name, `"ContainerGroupType": "GAME_SERVER", "ContainerName": "x"`)
		r.refused("InvalidRequest", "runs on", "DescribeContainerGroupPortMappings", fleet, name, `"ContainerGroupType": "GAME_SERVER", "InstanceId": "i-0"`)
	}
	var addresses []string
	for _, answer := range mapped {
		r.want(answer.at(mapping), "ContainerPort", "7777", "Protocol", "UDP")
		addresses = append(addresses, computes.at("0.IpAddress").String()+":"+answer.at(mapping+".ConnectionPort").String())
	}
	slices.Sort(addresses)
	app := r.sim("/apps/arena")
	if listening := slices.Sorted(strings.FieldsSeq(app.at("ports").each("address"))); len(slices.Compact(addresses)) != 3 || !slices.Equal(addresses, listening) {
		t.Errorf("the mappings are %q, and the edge listens on %q", addresses, listening)
	}
	r.want(r.sim("/apps"), "items.0.kind", "gamelift", "items.0.ready", "3")
	if volumes := app.at("status.volumes"); len(volumes.items()) != 1 || len(volumes.at("0.pods").items()) != 3 {
		t.Errorf("the instance's groups do not share one volume: %s", volumes)
	}
}

func TestCapacityAddsAndRemovesInstancesAndLeavesTheRestAlone(t *testing.T) {
	r := newRig(t)
	r.define(group(game(`"MountPoints": [{"InstancePath": "/maps"}]`)))
	fleet := r.launch(`"Locations": [{"Location": "eu-west-1"}]`)
	home := `"Location": "us-west-2"`
	before := r.call("ListCompute", fleet, home).at("ComputeList")

	r.refused("InvalidRequest", "to MaxSize, 1, not 2", "UpdateFleetCapacity", fleet, `"DesiredInstances": 2`)
	r.refused("InvalidRequest", "no location", "UpdateFleetCapacity", fleet, `"Location": "ap-south-1"`)
	r.refused("LimitExceeded", "9 instances, and bunnysim allows a fleet 8", "UpdateFleetCapacity", fleet, `"DesiredInstances": 8, "MaxSize": 8`)
	r.call("UpdateFleetCapacity", fleet, `"DesiredInstances": 3, "MaxSize": 5`)
	r.until("FleetCapacity.0.InstanceCounts", `{"ACTIVE":3,"DESIRED":3,"IDLE":3,"MAXIMUM":5,"MINIMUM":0,"PENDING":0,"TERMINATING":0}`, "DescribeFleetCapacity")
	r.want(r.call("DescribeFleetLocationCapacity", fleet, `"Location": "eu-west-1"`), "FleetCapacity.GameServerContainerGroupCounts.ACTIVE", "2")

	r.call("UpdateFleetCapacity", fleet, `"MaxSize": 1`)
	r.until("FleetCapacity.0.GameServerContainerGroupCounts", `{"ACTIVE":2,"IDLE":2,"PENDING":0,"TERMINATING":0}`, "DescribeFleetCapacity")
	r.want(r.call("ListCompute", fleet, home), "ComputeList", before.String())
	if app := r.sim("/apps/arena"); len(app.at("ports").items()) != 4 || len(app.at("status.volumes").items()) != 2 {
		t.Errorf("the instances that went left ports or volumes: %s", app)
	}

	r.call("UpdateFleetCapacity", fleet, `"DesiredInstances": 0`)
	r.call("UpdateFleetCapacity", fleet, `"DesiredInstances": 0, "Location": "eu-west-1"`)
	testkit.Eventually(t, "the pods to go", func() bool { return r.sim("/apps/arena").at("status.pods").value == nil })
	r.call("UpdateFleetCapacity", fleet, `"MinSize": 1`)
	r.until("ComputeList.1.ComputeStatus", "ACTIVE", "ListCompute", fleet)
}

func TestAFleetThatCannotRunIsRefused(t *testing.T) {
	r := newRig(t)
	r.define(group())
	r.define(daemon())
	r.define(group(`"Name": "old"`, game(`"ServerSdkVersion": "5.1.9"`)))
	r.define(group(`"Name": "big", "TotalVcpuLimit": 2`))
	r.define(group(`"Name": "wide"`, game(strings.Replace(udp, `"ToPort": 7777`, `"ToPort": 8033`, 1))))
	refused := func(code, cause, name string, members ...string) {
		t.Helper()
		r.refused(code, cause, "CreateContainerFleet", append(members, role, `"GameServerContainerGroupDefinitionName": `+text(name))...)
	}
	refused("InvalidRequest", `no container group definition "ghost"`, "ghost")
	refused("InvalidRequest", "is a PER_INSTANCE group", "daemon")
	refused("InvalidRequest", "5.2.0 or later", "old")
	refused("InvalidRequest", `does not fit on a c5.large (2 vCPU, 3840 MiB for containers) beside the group "daemon"`, "big", withDaemon)
	refused("InvalidRequest", "only 2 of", "arena", `"GameServerContainerGroupsPerInstance": 3`)
	refused("InvalidRequest", "must hold the 2 ports", "arena", `"InstanceConnectionPortRange": {"FromPort": 5000, "ToPort": 5000}`)
	refused("InvalidRequest", "reserved ports", "arena", `"InstanceConnectionPortRange": {"FromPort": 4191, "ToPort": 5000}`)
	refused("InvalidRequest", `or a Local Zone, such as us-west-2 or us-west-2-lax-1, not "Frankfurt"`, "arena", `"Locations": [{"Location": "Frankfurt"}]`)
	refused("InvalidRequest", "from 1026 up, not 22 to 443", "arena", permit(22, 443))
	refused("LimitExceeded", "257 mapped ports, and bunnysim allows a fleet 256", "wide")
	refused("LimitExceeded", "33 container groups", "arena", `"InstanceType": "c5.9xlarge", "GameServerContainerGroupsPerInstance": 33`)
	r.want(r.call("ListContainerFleets"), "ContainerFleets", "null")
	r.want(r.sim("/apps"), "items", "[]")
}

func TestAVersionInUseIsKeptUntilItsFleetGoes(t *testing.T) {
	r := newRig(t)
	r.define(group())
	r.call("UpdateContainerGroupDefinition", arena)
	r.settled("arena", "READY")
	fleet := r.launch()
	r.call("UpdateContainerGroupDefinition", arena)
	for _, members := range [][]string{{arena}, {arena, `"VersionNumber": 2`}, {arena, `"VersionCountToRetain": 1`}} {
		r.refused("InvalidRequest", `Version 2 of "arena" is in use by the fleet containerfleet-`, "DeleteContainerGroupDefinition", members...)
	}
	if got := r.versions(); got != "3 2 1" {
		t.Errorf("the versions are %s", got)
	}
	for name, want := range map[string]int{"arena": 1, arenaARN + ":2": 1, arenaARN + ":3": 0} {
		if got := r.call("ListContainerFleets", `"ContainerGroupDefinitionName": `+text(name)).at("ContainerFleets"); len(got.items()) != want {
			t.Errorf("the fleets of %s are %s", name, got)
		}
	}
	r.call("DeleteContainerFleet", fleet)
	r.refused("NotFound", "no container fleet", "DescribeContainerFleet", fleet)
	r.call("DeleteContainerGroupDefinition", arena)
	r.want(r.sim("/apps"), "items", "[]")
}

func TestAFleetWithoutGameServersStopsAtCreated(t *testing.T) {
	r := newRig(t)
	created := r.call("CreateContainerFleet", role, `"Tags": [{"Key": "a", "Value": "1"}]`).at("ContainerFleet")
	r.want(r.call("DescribeContainerFleet", `"FleetId": `+text(created.at("FleetArn").value)), "ContainerFleet.Status", "CREATED")
	r.want(r.call("ListTagsForResource", `"ResourceARN": `+text(created.at("FleetArn").value)), "Tags.0.Key", "a")
}

func TestTheCapacityOfNamedFleetsComesInOnePage(t *testing.T) {
	r := newRig(t)
	var ids []string
	for _, member := range []string{permit(22, 22), permit(1026, 1030), `"Locations": [{"Location": "us-west-2-lax-1"}]`} {
		ids = append(ids, r.call("CreateContainerFleet", role, member).at("ContainerFleet.FleetId").String())
	}
	for want, members := range map[int][]string{1: {`"Limit": 1`}, 2: {`"Limit": 1, "NextToken": "any", "FleetIds": ` + text(ids[1:])}} {
		if got := r.call("DescribeFleetCapacity", members...).at("FleetCapacity"); len(got.items()) != want {
			t.Errorf("%s gave %s, want %d fleets", members, got, want)
		}
	}
}

func TestEachContainerMayUseTheGroupsTotalsUpToItsHardLimit(t *testing.T) {
	r := newRig(t)
	sides := support(sidecar("capped", `"MemoryHardLimitMebibytes": 64, "Vcpu": 0.25`), sidecar("free"))
	r.define(group(sides))
	r.define(group(sides, `"Name": "uncapped", "TotalVcpuLimit": null`, game(`"Vcpu": 0.25`)))
	r.launch(oneGroup)
	r.want(r.call("DescribeContainerFleet", r.launch(oneGroup, `"GameServerContainerGroupDefinitionName": "uncapped"`)),
		"ContainerFleet.MaximumGameServerContainerGroupsPerInstance", "3")
	for app, cpus := range map[string]string{"arena": "1 1 1", "uncapped": "null null null"} {
		containers := r.sim("/apps/" + app).at("spec.revisions.0.template.containers")
		if got, want := containers.each("limits.cpus")+", "+containers.each("limits.memoryBytes"), cpus+", 1073741824 67108864 1073741824"; got != want {
			t.Errorf("the limits in %s are %s, want %s", app, got, want)
		}
	}
}

func TestTheGameServerWaitsForItsDependenciesAndAnUnhealthyGroupIsImpaired(t *testing.T) {
	r := newRig(t, servertest.TimeScale(6000))
	r.script(sim.Script{Container: "setup", StartError: "not yet"})
	r.define(group(
		game(`"DependsOn": [{"ContainerName": "setup", "Condition": "SUCCESS"}, {"ContainerName": "side", "Condition": "HEALTHY"}]`),
		support(sidecar("setup"), sidecar("side", `"Essential": true`,
			`"HealthCheck": {"Command": ["CMD-SHELL", "check || exit 1"], "StartPeriod": 130}`))))
	fleet := `"FleetId": ` + text(r.call("CreateContainerFleet", role, oneGroup, `"GameServerContainerGroupDefinitionName": "arena"`).at("ContainerFleet.FleetId").value)
	testkit.Eventually(t, "side to be healthy", func() bool { return r.sim("/apps/arena").at("status.pods.0.containers.2.phase").String() == "ready" })
	app := r.sim("/apps/arena")
	r.want(app, "status.pods.0.containers.0.message", "waiting until setup has succeeded")
	r.want(app.at("spec.revisions.0.template.containers"),
		"2.probes.startup.failureThreshold", "8", "2.probes.liveness.failureThreshold", "6", "2.probes.liveness.command.args", `["/bin/sh","-c","check || exit 1"]`)
	r.want(r.call("DescribeContainerFleet", fleet), "ContainerFleet.Status", "ACTIVATING")
	r.want(r.call("ListCompute", fleet), "ComputeList.0.ComputeStatus", "PENDING")

	r.script()
	r.until("ContainerFleet.Status", "ACTIVE", "DescribeContainerFleet", fleet)
	r.script(sim.Script{Container: "side", FailProbes: []workload.ProbeRole{workload.Startup, workload.Liveness}})
	r.until("ComputeList.0.ComputeStatus", "IMPAIRED", "ListCompute", fleet)
	r.want(r.call("DescribeContainerFleet", fleet), "ContainerFleet.Status", "ACTIVE")
}

func TestWhatWouldDifferOnTheServiceIsRemarkedOn(t *testing.T) {
	r := newRig(t)
	r.define(group(game(strings.ReplaceAll(udp, "UDP", "TCP"), `"LinuxCapabilities": {"Include": ["SYS_ADMIN"]}`)))
	r.launch()
	events := r.Call(http.MethodGet, "/_sim/events?app=arena", "").Want(http.StatusOK).Body
	for _, remark := range []string{"[SYS_ADMIN], and is granted none", "do not open TCP port 4192"} {
		if !strings.Contains(events, remark) {
			t.Errorf("no event says %q: %s", remark, events)
		}
	}
}

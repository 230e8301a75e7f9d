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
)

const (
	runArena = `"GameServerContainerGroupDefinitionName": "arena"`
	// quarter makes a group of which four fit.
	quarter  = `"TotalVcpuLimit": 0.5, "TotalMemoryLimitMebibytes": 256`
	rollBack = `"DeploymentConfiguration": {"ImpairmentStrategy": "ROLLBACK"}`
)

// broken keeps the containers of the image "broken" from starting.
var broken = sim.Script{Image: "broken", StartError: "exec format error"}

// redefine makes a version of arena with another image.
func (r rig) redefine(image string) {
	r.t.Helper()
	r.call("UpdateContainerGroupDefinition", arena, game(`"ImageUri": `+text(image)))
	r.settled("arena", "READY")
}

// deployed returns the fleet's latest deployment once it has a status.
func (r rig) deployed(fleet, status string) doc {
	r.t.Helper()
	return r.until("FleetDeployment.DeploymentStatus", status, "DescribeFleetDeployment", fleet).at("FleetDeployment")
}

// running lists the fleet's computes as "<version>:<status>", in order.
func (r rig) running(fleet string) string {
	r.t.Helper()
	var computes []string
	for _, c := range r.call("ListCompute", fleet).at("ComputeList").items() {
		computes = append(computes, strings.TrimPrefix(c.at("GameServerContainerGroupDefinitionArn").String(), arenaARN+":")+":"+c.at("ComputeStatus").String())
	}
	slices.Sort(computes)
	return strings.Join(computes, " ")
}

func (r rig) wantRunning(fleet, want string) {
	r.t.Helper()
	if !testkit.Poll(func() bool { return r.running(fleet) == want }) {
		r.t.Fatalf("the fleet runs %s, want %s", r.running(fleet), want)
	}
}

// wantEvent looks into the fleet's own event log.
func (r rig) wantEvent(fleet, code, says string) {
	r.t.Helper()
	events := r.call("DescribeFleetEvents", fleet).at("Events")
	if !slices.ContainsFunc(events.items(), func(e doc) bool {
		return e.at("EventCode").String() == code && strings.Contains(e.at("Message").String(), says)
	}) {
		r.t.Errorf("no %s says %q in %s", code, says, events)
	}
}

// wantRemark looks into bunnysim's events.
func (r rig) wantRemark(says string) {
	r.t.Helper()
	if events := r.sim("/events").at("items").each("message"); !strings.Contains(events, says) {
		r.t.Errorf("no event says %q: %s", says, events)
	}
}

// advanceUntil moves the clock on, step by step, until the fleet's deployment has a status.
func (r rig) advanceUntil(fleet, status, step string) {
	r.t.Helper()
	testkit.Eventually(r.t, "the deployment to be "+status, func() bool {
		r.Call(http.MethodPost, "/_sim/clock/advance", `{"by": `+text(step)+`}`).Want(http.StatusNoContent)
		return r.call("DescribeFleetDeployment", fleet).at("FleetDeployment.DeploymentStatus").String() == status
	})
}

func TestADeploymentReplacesEachGroupAndThenLetsGoOfTheOldVersion(t *testing.T) {
	r := newRig(t)
	r.define(group(quarter))
	r.define(daemon())
	fleet := r.launch(withDaemon, `"Locations": [{"Location": "eu-west-1"}]`)
	first := r.deployed(fleet, "COMPLETE")
	r.redefine("game:2")
	r.wantRunning(fleet, strings.TrimSpace(strings.Repeat("1:ACTIVE ", 6)))

	updated := r.call("UpdateContainerFleet", fleet, runArena).at("ContainerFleet")
	r.want(updated, "Status", "UPDATING", "GameServerContainerGroupDefinitionArn", arenaARN+":2")
	r.want(r.deployed(fleet, "COMPLETE"), "DeploymentId", updated.at("DeploymentDetails.LatestDeploymentId").String(),
		"GameServerBinaryArn", arenaARN+":2", "RollbackGameServerBinaryArn", arenaARN+":1",
		"DeploymentConfiguration", `{"ImpairmentStrategy":"MAINTAIN","MinimumHealthyPercentage":75,"ProtectionStrategy":"WITH_PROTECTION"}`)
	r.want(r.call("DescribeContainerFleet", fleet), "ContainerFleet.Status", "ACTIVE")
	r.want(r.call("DescribeFleetDeployment", fleet), "LocationalDeployments.eu-west-1.DeploymentStatus", "COMPLETE")
	if got := r.running(fleet); got != strings.TrimSpace(strings.Repeat("2:ACTIVE ", 6)) {
		t.Errorf("the deployment is complete with %s", got)
	}
	r.call("DeleteContainerGroupDefinition", arena, `"VersionNumber": 1`)

	page := r.call("ListFleetDeployments", `"Limit": 1`)
	r.want(page, "FleetDeployments.0.GameServerBinaryArn", arenaARN+":2")
	r.want(r.call("ListFleetDeployments", fleet, `"NextToken": `+text(page.at("NextToken").value)), "FleetDeployments", "["+first.String()+"]")
	r.want(r.call("DescribeFleetDeployment", fleet, `"DeploymentId": `+text(first.at("DeploymentId").value)), "FleetDeployment", first.String())
	if got := r.call("DescribeFleetEvents", fleet).at("Events").each("EventCode"); got != "FLEET_STATE_ACTIVE FLEET_STATE_UPDATING FLEET_STATE_ACTIVE FLEET_STATE_ACTIVATING FLEET_CREATED" {
		t.Errorf("the events are %s", got)
	}
	r.want(r.call("DescribeFleetEvents", fleet, `"EndTime": 1`), "Events", "[]")
}

func TestOnlyAChangeOfWhatGroupsRunWithStartsADeployment(t *testing.T) {
	r := newRig(t)
	r.define(group(quarter))
	r.define(daemon())
	fleet := r.launch()
	open := strings.Replace(permit(22, 22), "Permissions", "PermissionAuthorizations", 1)
	for _, update := range []struct {
		member, path, want string
		deploys            bool
	}{
		{`"Description": "blue"`, "Description", "blue", false},
		{`"NewGameSessionProtectionPolicy": "FullProtection"`, "NewGameSessionProtectionPolicy", "FullProtection", false},
		{runArena, "GameServerContainerGroupsPerInstance", "4", false},
		{withDaemon, "GameServerContainerGroupsPerInstance", "3", true},
		{oneGroup, "InstanceInboundPermissions.0.ToPort", "4194", true},
		{`"RemoveAttributes": ["PER_INSTANCE_CONTAINER_GROUP_DEFINITION"]`, "PerInstanceContainerGroupDefinitionArn", "null", true},
		{`"LogConfiguration": {"LogDestination": "NONE"}`, "LogConfiguration.LogDestination", "NONE", true},
		{open, "InstanceInboundPermissions.1.ToPort", "22", true},
		{open, "InstanceInboundPermissions.2", "null", false},
		{strings.Replace(open, "Authorizations", "Revocations", 1), "InstanceInboundPermissions.1", "null", true},
		{`"InstanceConnectionPortRange": {"FromPort": 5000, "ToPort": 5009}`, "InstanceInboundPermissions.0.FromPort", "4192", true},
	} {
		before := r.deployed(fleet, "COMPLETE").at("DeploymentId").String()
		updated := r.call("UpdateContainerFleet", fleet, update.member).at("ContainerFleet")
		if r.want(updated, update.path, update.want); (updated.at("DeploymentDetails.LatestDeploymentId").String() != before) != update.deploys {
			t.Errorf("whether %s deploys is not %v", update.member, update.deploys)
		}
	}
	r.deployed(fleet, "COMPLETE")
	r.wantRunning(fleet, "1:ACTIVE")
	r.wantRemark("do not open UDP port 5000")
	testkit.Eventually(t, "the other pods to go", func() bool { return len(r.sim("/apps/arena").at("status.pods").items()) == 1 })
}

func TestARefusedUpdateChangesNothing(t *testing.T) {
	r := newRig(t)
	r.define(group())
	r.define(daemon())
	fleet := r.launch()
	before := r.stored()
	for cause, members := range map[string][]string{
		"only 2 of":                  {`"GameServerContainerGroupsPerInstance": 3`},
		"is a PER_INSTANCE group":    {`"GameServerContainerGroupDefinitionName": "daemon"`},
		"must hold the 2 ports":      {`"InstanceConnectionPortRange": {"FromPort": 5000, "ToPort": 5000}`},
		"must be one of the fleet's": {strings.Replace(permit(22, 22), "Permissions", "PermissionRevocations", 1)},
		"from 1026 up":               {strings.Replace(permit(80, 80), "Permissions", "PermissionAuthorizations", 1)},
		"from 30 to 75, not 100":     {`"DeploymentConfiguration": {"MinimumHealthyPercentage": 100}`},
		"RemoveAttributes removes":   {withDaemon, `"RemoveAttributes": ["PER_INSTANCE_CONTAINER_GROUP_DEFINITION"]`},
	} {
		r.refused("InvalidRequest", cause, "UpdateContainerFleet", append(members, fleet, `"Description": "new"`)...)
	}
	r.refused("NotFound", "no deployment", "DescribeFleetDeployment", fleet, `"DeploymentId": "other"`)
	if fmt.Sprint(r.stored()) != fmt.Sprint(before) {
		t.Error("something was stored")
	}
}

func TestABrokenVersionIsTriedOnOneGroupAndThenGivenUp(t *testing.T) {
	for _, test := range []struct{ name, groups, strategy, status, tried, left string }{
		{"rolled back", "4", "ROLLBACK", "ROLLBACK_COMPLETE", "1:ACTIVE 1:ACTIVE 1:ACTIVE 2:PENDING", "1:ACTIVE 1:ACTIVE 1:ACTIVE 1:ACTIVE"},
		{"kept", "4", "MAINTAIN", "IMPAIRED", "1:ACTIVE 1:ACTIVE 1:ACTIVE 2:PENDING", "1:ACTIVE 1:ACTIVE 1:ACTIVE 2:PENDING"},
		{"beside the only group", "1", "ROLLBACK", "ROLLBACK_COMPLETE", "1:ACTIVE 2:PENDING", "1:ACTIVE"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t)
			r.script(broken)
			r.define(group(quarter))
			fleet := r.launch(`"GameServerContainerGroupsPerInstance": ` + test.groups)
			r.redefine("broken:1")
			r.call("UpdateContainerFleet", fleet, runArena, `"Description": "stays", "DeploymentConfiguration": {"ImpairmentStrategy": `+text(test.strategy)+`}`)
			r.wantRunning(fleet, test.tried)
			r.refused("InvalidRequest", "is in use", "DeleteContainerGroupDefinition", arena, `"VersionNumber": 1`)

			r.advanceUntil(fleet, test.status, "5s")
			r.wantRunning(fleet, test.left)
			r.want(r.call("DescribeContainerFleet", fleet).at("ContainerFleet"), "Status", "ACTIVE", "GameServerContainerGroupDefinitionArn", arenaARN+":1", "Description", "stays")
			r.wantEvent(fleet, "GAME_SERVER_CONTAINER_GROUP_CRASHED", "exec format error")
			r.wantRemark("return to version 1 of arena")

			r.redefine("game:3")
			r.call("UpdateContainerFleet", fleet, runArena)
			r.deployed(fleet, "COMPLETE")
			if got := r.running(fleet); strings.Trim(strings.ReplaceAll(got, "3:ACTIVE", ""), " ") != "" {
				t.Errorf("the next deployment left %s", got)
			}
		})
	}
}

func TestABrokenPerInstanceGroupTakesTheGameServersBackToo(t *testing.T) {
	r := newRig(t, servertest.TimeScale(1000))
	r.script(broken)
	r.define(group())
	r.define(daemon())
	fleet := r.launch(withDaemon)
	r.redefine("game:2")
	r.call("UpdateContainerGroupDefinition", `"Name": "daemon"`, support(sidecar("agent", `"Essential": true, "ImageUri": "broken:1"`)))
	r.settled("daemon", "READY")
	r.call("UpdateContainerFleet", fleet, runArena, withDaemon, rollBack)
	r.deployed(fleet, "ROLLBACK_COMPLETE")
	r.wantRunning(fleet, "1:ACTIVE")
	r.wantEvent(fleet, "PER_INSTANCE_CONTAINER_GROUP_CRASHED", "version 2 of daemon")
}

func TestANewDeploymentCancelsTheRunningOneEvenAfterARestartOrASnapshot(t *testing.T) {
	r := newRig(t)
	r.script(sim.Script{Container: "setup", StartError: "not yet"})
	r.define(group(quarter))
	fleet := r.launch()
	r.call("UpdateContainerGroupDefinition", arena, game(after("setup", "SUCCESS")), support(sidecar("setup")))
	r.settled("arena", "READY")
	r.call("UpdateContainerFleet", fleet, runArena)
	r.refused("InvalidFleetStatus", "IN_PROGRESS", "CreateFleetLocations", fleet, `"Locations": [{"Location": "eu-west-1"}]`)
	taken := r.sim("/snapshot").String()

	r.Stop()
	r.Start()
	r.call("UpdateContainerFleet", fleet, `"GameServerContainerGroupDefinitionName": `+text(arenaARN+":1"))
	r.want(r.deployed(fleet, "COMPLETE"), "RollbackGameServerBinaryArn", arenaARN+":1")
	r.want(r.call("ListFleetDeployments", fleet), "FleetDeployments.1.DeploymentStatus", "CANCELLED")
	r.wantRunning(fleet, "1:ACTIVE 1:ACTIVE 1:ACTIVE 1:ACTIVE")

	r.Key = "test-other"
	r.want(parse(t, r.Call(http.MethodPut, "/_sim/snapshot", taken).Want(http.StatusOK).Body), "notes", "[]")
	r.deployed(fleet, "COMPLETE")
	r.wantRunning(fleet, "2:ACTIVE 2:ACTIVE 2:ACTIVE 2:ACTIVE")
}

func TestAFleetWhoseServerIsNeverReadyFallsBackToCreatedAndSaysWhy(t *testing.T) {
	r := newRig(t)
	r.script(sim.Script{Container: "setup", StartError: "not yet"})
	r.define(group(game(after("setup", "SUCCESS")), support(sidecar("setup"))))
	fleet := `"FleetId": ` + text(r.call("CreateContainerFleet", role, runArena, oneGroup).at("ContainerFleet.FleetId").value)
	r.advanceUntil(fleet, "IMPAIRED", "1m")
	r.want(r.call("DescribeContainerFleet", fleet), "ContainerFleet.Status", "CREATED", "ContainerFleet.LocationAttributes.0.Status", "CREATED")
	r.wantEvent(fleet, "FLEET_VALIDATION_TIMED_OUT", "was not ready within 10m0s")
	r.wantEvent(fleet, "FLEET_ACTIVATION_FAILED", "not yet")

	r.script()
	r.want(r.call("UpdateContainerFleet", fleet, runArena), "ContainerFleet.Status", "ACTIVATING")
	r.until("ContainerFleet.Status", "ACTIVE", "DescribeContainerFleet", fleet)
}

func TestAProtectedSessionHoldsItsGroupUntilItsProtectionIsLifted(t *testing.T) {
	r := newRig(t)
	r.define(group(quarter))
	fleet := r.launch(`"NewGameSessionProtectionPolicy": "FullProtection"`)
	var session string
	testkit.Eventually(t, "a game session to be placed", func() bool {
		status, answer := r.try("CreateGameSession", object(fleet, `"MaximumPlayerSessionCount": 2`))
		session = `"GameSessionId": ` + text(answer.at("GameSession.GameSessionId").value)
		return status == http.StatusOK
	})
	r.until("GameSessions.0.Status", "ACTIVE", "DescribeGameSessions", session)
	r.want(r.call("DescribeFleetCapacity").at("FleetCapacity.0"), "GameServerContainerGroupCounts.IDLE", "3", "InstanceCounts.IDLE", "0")
	r.redefine("game:2")
	r.call("UpdateContainerFleet", fleet, runArena)
	r.wantRunning(fleet, "1:ACTIVE 2:ACTIVE 2:ACTIVE 2:ACTIVE")
	r.want(r.call("DescribeContainerFleet", fleet), "ContainerFleet.Status", "UPDATING")
	r.call("UpdateGameSession", session, `"ProtectionPolicy": "NoProtection"`)
	r.deployed(fleet, "COMPLETE")
	r.until("GameSessions.0.Status", "TERMINATED", "DescribeGameSessions", session)
}

func TestLocationsComeAndGoAndLeaveTheOthersAlone(t *testing.T) {
	r := newRig(t)
	r.define(group())
	fleet := r.launch(oneGroup)
	before := r.call("ListCompute", fleet).at("ComputeList").String()
	r.want(r.call("CreateFleetLocations", fleet, `"Locations": [{"Location": "eu-west-1"}, {"Location": "us-west-2"}]`), "LocationStates", `[{"Location":"eu-west-1","Status":"NEW"}]`)
	r.deployed(fleet, "COMPLETE")
	r.wantRunning(fleet, "1:ACTIVE 1:ACTIVE")
	r.refused("InvalidRequest", "home region", "DeleteFleetLocations", fleet, `"Locations": ["eu-west-1", "us-west-2"]`)
	r.call("DeleteFleetLocations", fleet, `"Locations": ["eu-west-1"]`)
	r.want(r.call("ListCompute", fleet), "ComputeList", before)
}

func TestAGroupThatFailedAndWasKeptDoesNotHoldUpANewLocation(t *testing.T) {
	r := newRig(t)
	r.script(broken)
	r.define(group())
	fleet := r.launch(oneGroup)
	r.redefine("broken:1")
	r.call("UpdateContainerFleet", fleet, runArena)
	r.advanceUntil(fleet, "IMPAIRED", "5s")
	r.call("CreateFleetLocations", fleet, `"Locations": [{"Location": "eu-west-1"}]`)
	r.deployed(fleet, "COMPLETE")
	r.want(r.call("DescribeContainerFleet", fleet), "ContainerFleet.Status", "ACTIVE")
}

func TestScalingIsStoredWithAWarning(t *testing.T) {
	r := newRig(t)
	r.define(group())
	fleet := r.launch(oneGroup)
	r.call("UpdateFleetCapacity", fleet, `"ManagedCapacityConfiguration": {"ZeroCapacityStrategy": "SCALE_TO_AND_FROM_ZERO"}`)
	r.wantRemark("SCALE_TO_AND_FROM_ZERO is stored, and does nothing")
	for _, target := range []string{"10", "20"} {
		r.call("PutScalingPolicy", fleet, `"Name": "spare", "MetricName": "PercentAvailableGameSessions", "TargetConfiguration": {"TargetValue": `+target+`}`)
	}
	r.wantRemark(`the scaling policy "spare" is stored, and does nothing`)
	r.want(r.call("DescribeScalingPolicies", fleet), "ScalingPolicies.0.TargetConfiguration.TargetValue", "20", "ScalingPolicies.1", "null")
	r.call("DeleteScalingPolicy", fleet, `"Name": "spare"`)
	r.refused("NotFound", "no scaling policy", "DeleteScalingPolicy", fleet, `"Name": "spare"`)
}

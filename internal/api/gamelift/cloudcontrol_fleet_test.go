package gamelift_test

import (
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

const fleetType = `"TypeName": "AWS::GameLift::ContainerFleet"`

func (r rig) propertiesOf(typeName, identifier string) doc {
	r.t.Helper()
	return parse(r.t, r.call("GetResource", typeName, identifier).at("ResourceDescription.Properties").String())
}

// created makes a resource, and returns its Identifier as a member.
func (r rig) created(typeName string, properties ...string) string {
	r.t.Helper()
	event := r.outcome("CreateResource", typeName, desired(object(properties...)))
	r.want(event, "OperationStatus", "SUCCESS")
	return `"Identifier": ` + text(event.at("Identifier").value)
}

func (r rig) patches(typeName, identifier string, steps ...string) doc {
	r.t.Helper()
	r.want(r.outcome("UpdateResource", typeName, identifier, patch(steps...)), "OperationStatus", "SUCCESS")
	return r.propertiesOf(typeName, identifier)
}

func TestAFleetReadsBackAsSentAndIsPatched(t *testing.T) {
	r := newRig(t)
	r.define(group())
	r.define(daemon())
	sent := []string{
		role, permit(4192, 4200), `"Description": "blue", "InstanceType": "c6i.large", "MetricGroups": ["games"], "Tags": [{"Key": "k", "Value": ""}]`,
		`"ScalingPolicies": [{"Name": "spare", "MetricName": "IdleInstances", "Threshold": 0}]`,
		`"Locations": [{"Location": "eu-west-1", "LocationCapacity": {"DesiredEC2Instances": 2, "MinSize": 1, "MaxSize": 3}, "StoppedActions": ["AUTO_SCALING"]},
			{"Location": "us-west-2", "LocationCapacity": {"DesiredEC2Instances": 0, "MinSize": 0, "MaxSize": 1}}]`,
	}
	id := r.created(fleetType, append(sent, runArena, withDaemon)...)
	got := r.propertiesOf(fleetType, id)
	for name, value := range parse(t, object(sent...)).value.(map[string]any) {
		r.want(got, name, doc{value}.String())
	}
	r.want(got, "Status", "ACTIVE", "GameServerContainerGroupDefinitionArn", arenaARN+":1", "GameServerContainerGroupDefinitionName", "null")
	fleet := `"FleetId": ` + text(got.at("FleetId").value)
	r.wantRunning(fleet, "1:ACTIVE 1:ACTIVE")
	r.wantRemark(`the scaling policy "spare" is stored`)

	// With a scaling policy, the desired number is only held to the limits.
	r.want(r.patches(fleetType, id, `{"op": "replace", "path": "/Locations/0/LocationCapacity", "value": {"DesiredEC2Instances": 0, "MaxSize": 1}}`,
		`{"op": "remove", "path": "/Status"}`, `{"op": "remove", "path": "/ScalingPolicies"}`, `{"op": "remove", "path": "/Description"}`),
		"Locations.0.LocationCapacity.DesiredEC2Instances", "1", "Description", "null", "DeploymentDetails", got.at("DeploymentDetails").String(),
		"PerInstanceContainerGroupDefinitionArn", got.at("PerInstanceContainerGroupDefinitionArn").String())
	r.want(r.patches(fleetType, id, `{"op": "remove", "path": "/PerInstanceContainerGroupDefinitionName"}`, `{"op": "remove", "path": "/Locations/0"}`,
		`{"op": "replace", "path": "/Locations/0/LocationCapacity", "value": {"MinSize": 1, "MaxSize": 1}}`),
		"PerInstanceContainerGroupDefinitionArn", "null", "GameServerContainerGroupsPerInstance", "2", "Locations.1", "null")
	r.wantRunning(fleet, "1:ACTIVE 1:ACTIVE")

	r.refused("NotUpdatable", "InstanceType", "UpdateResource", fleetType, id, patch(`{"op": "replace", "path": "/InstanceType", "value": "c5.large"}`))
	r.want(r.call("ListResources", fleetType), "ResourceDescriptions.0.Identifier", got.at("FleetId").String())
	r.want(r.outcome("DeleteResource", fleetType, id), "OperationStatus", "SUCCESS")
	r.refused("ResourceNotFound", "no container fleet", "GetResource", fleetType, id)
}

func TestAFleetThatBreaksARuleIsNotMade(t *testing.T) {
	r := newRig(t)
	const home = `{"Location": "us-west-2"}`
	for cause, property := range map[string]string{
		"must include the fleet's home region": `"Locations": [{"Location": "eu-west-1"}]`,
		"must not repeat":                      `"Locations": [` + home + `,` + home + `]`,
		"MaxSize is required":                  `"Locations": [{"Location": "us-west-2", "LocationCapacity": {"MinSize": 1}}]`,
		"to MaxSize, 1, not 2":                 `"Locations": [{"Location": "us-west-2", "LocationCapacity": {"DesiredEC2Instances": 2, "MaxSize": 1}}]`,
		"no container group definition":        runArena,
		"unknown field":                        `"Name": "blue"`,
	} {
		r.fails("InvalidRequest", cause, "CreateResource", fleetType, desired(object(role, property)))
	}
	r.fails("ServiceLimitExceeded", "9 instances", "CreateResource", fleetType,
		desired(object(role, `"Locations": [{"Location": "us-west-2", "LocationCapacity": {"MinSize": 9, "MaxSize": 9}}]`)))
	r.want(r.call("ListContainerFleets"), "ContainerFleets", "null")
}

func TestARequestFailsWithItsDeployment(t *testing.T) {
	r := newRig(t, servertest.TimeScale(1000))
	r.script(broken)
	r.define(group())
	id := r.created(fleetType, role, runArena)
	r.redefine("broken:1")
	r.fails("NotStabilized", "exec format error", "UpdateResource", fleetType, id, patch(
		`{"op": "replace", "path": "/GameServerContainerGroupDefinitionName", "value": "arena"}`,
		`{"op": "add", "path": "/DeploymentConfiguration", "value": {"ImpairmentStrategy": "ROLLBACK"}}`))
	r.want(r.propertiesOf(fleetType, id), "Status", "ACTIVE", "GameServerContainerGroupDefinitionArn", arenaARN+":1")
	r.fails("NotStabilized", "is IMPAIRED", "CreateResource", fleetType, desired(object(role, runArena)))
}

func TestARequestHoldsOffOthersAndEndsWhenItsFleetIsDeleted(t *testing.T) {
	r := newRig(t)
	r.script(sim.Script{Container: "setup", StartError: "not yet"})
	r.define(group(game(after("setup", "SUCCESS")), support(sidecar("setup"))))
	event := r.call("CreateResource", fleetType, desired(object(role, runArena))).at("ProgressEvent")
	id := `"Identifier": ` + text(event.at("Identifier").value)
	r.refused("ConcurrentOperation", "IN_PROGRESS", "UpdateResource", fleetType, id, patch(addTag))
	r.call("DeleteResource", fleetType, id)
	r.want(r.call("GetResourceRequestStatus", `"RequestToken": `+text(event.at("RequestToken").value)), "ProgressEvent.OperationStatus", "FAILED")
}

func TestARoleIsStoredForAllRegionsAndAFleetWarnsOfOneThatDoesNotTrustIt(t *testing.T) {
	r := newRig(t)
	const (
		roleType = `"TypeName": "AWS::IAM::Role"`
		trust    = `{"Statement":[{"Action":["a","a"],"Principal":{"Service":"ec2.amazonaws.com"}}]}`
	)
	id := r.created(roleType, `"RoleName": "fleet", "AssumeRolePolicyDocument": `+trust)
	r.fails("AlreadyExists", "FLEET", "CreateResource", roleType, desired(`{"RoleName": "FLEET", "AssumeRolePolicyDocument": `+trust+`}`))
	r.fails("InvalidRequest", "with a Statement", "CreateResource", roleType, desired(`{"AssumeRolePolicyDocument": "file://trust.json"}`))
	r.refused("NotUpdatable", "Path", "UpdateResource", roleType, id, patch(`{"op": "replace", "path": "/Path", "value": "/games/"}`))
	r.region = "eu-west-1"
	r.want(r.patches(roleType, id, `{"op": "add", "path": "/Policies/-", "value": {"PolicyName": "p", "PolicyDocument": `+text(trust)+`}}`),
		"Arn", "arn:aws:iam::123456789012:role/fleet", "AssumeRolePolicyDocument.Statement.0.Action.1", "a", "Policies.0.PolicyDocument", trust)
	r.call("CreateContainerFleet", role)
	r.wantRemark("does not name gamelift.amazonaws.com")

	before, taken := r.propertiesOf(roleType, id).String(), r.sim("/snapshot").String()
	r.Call(http.MethodPost, "/_sim/reset", "").Want(http.StatusNoContent)
	r.fails("NotFound", "cannot be found", "DeleteResource", roleType, id)
	r.Call(http.MethodPut, "/_sim/snapshot", taken).Want(http.StatusOK)
	if got := r.propertiesOf(roleType, id).String(); got != before {
		t.Errorf("the role came back as %s, from %s", got, before)
	}
}

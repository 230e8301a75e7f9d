package gamelift_test

import (
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	typeName   = `"TypeName": "AWS::GameLift::ContainerGroupDefinition"`
	identifier = `"Identifier": "arena"`
	addTag     = `{"op": "add", "path": "/Tags", "value": [{"Key": "k", "Value": "v"}]}`
)

func desired(state string) string { return `"DesiredState": ` + text(state) }

func patch(steps ...string) string {
	return `"PatchDocument": ` + text("["+strings.Join(steps, ",")+"]")
}

// outcome makes a request of Cloud Control, and returns its last event.
func (r rig) outcome(operation string, members ...string) doc {
	r.t.Helper()
	return r.outcomeOf(r.call(operation, append([]string{typeName}, members...)...))
}

func (r rig) outcomeOf(accepted doc) (event doc) {
	r.t.Helper()
	token := `"RequestToken": ` + text(accepted.at("ProgressEvent.RequestToken").value)
	testkit.Eventually(r.t, "the request to end", func() bool {
		event = r.call("GetResourceRequestStatus", token).at("ProgressEvent")
		return event.at("OperationStatus").String() != "IN_PROGRESS"
	})
	return event
}

func (r rig) succeeds(operation string, members ...string) {
	r.t.Helper()
	r.want(r.outcome(operation, members...), "OperationStatus", "SUCCESS", "Identifier", "arena")
}

func (r rig) fails(code, cause, operation string, members ...string) {
	r.t.Helper()
	event := r.outcome(operation, members...)
	if r.want(event, "OperationStatus", "FAILED", "ErrorCode", code); !strings.Contains(event.at("StatusMessage").String(), cause) {
		r.t.Errorf("%s does not say %q", event, cause)
	}
}

func (r rig) properties() doc {
	r.t.Helper()
	return parse(r.t, r.call("GetResource", typeName, identifier).at("ResourceDescription.Properties").String())
}

func TestAResourceReadsBackAsSentWithWhatIsComputed(t *testing.T) {
	r := newRig(t)
	r.succeeds("CreateResource", desired(everyMember()))
	got := r.properties()
	r.want(got, "Status", "READY", "VersionNumber", "1", "ContainerGroupDefinitionArn", arenaARN+":1")
	if _, isText := got.at("CreationTime").value.(string); !isText {
		t.Errorf("CreationTime is no string in %s", got)
	}
	r.want(r.call("ListResources", typeName), "ResourceDescriptions.0.Identifier", "arena")
	for _, container := range append(got.at("SupportContainerDefinitions").items(), got.at("GameServerContainerDefinition")) {
		delete(container.value.(map[string]any), "ResolvedImageDigest")
	}
	for name, sent := range parse(t, everyMember()).value.(map[string]any) {
		r.want(got, name, doc{sent}.String())
	}
}

func TestPatchesOfBothProvidersApply(t *testing.T) {
	r := newRig(t)
	r.succeeds("CreateResource", desired(group(game(`"PortConfiguration": null`), support(sidecar("a"), sidecar("b")))))

	r.succeeds("UpdateResource", identifier, patch(`{"op": "add", "path": "/Tags/0", "value": {"Key": "k", "Value": "v"}}`,
		`{"op": "remove", "path": "/GameServerContainerDefinition/ResolvedImageDigest"}`, `{"op": "replace", "path": "/StatusReason", "value": 1}`))
	r.want(r.properties(), "VersionNumber", "1", "Tags.0.Key", "k")

	r.succeeds("UpdateResource", identifier, patch(`{"op": "replace", "path": "/SupportContainerDefinitions/1/ImageUri", "value": "side:2"}`))
	r.want(r.properties(), "VersionNumber", "2", "SupportContainerDefinitions.1.ImageUri", "side:2", "Tags.0.Key", "k")

	r.succeeds("UpdateResource", identifier, patch(`{"op": "remove", "path": "/SupportContainerDefinitions"}`, `{"op": "remove", "path": "/Tags"}`,
		`{"op": "add", "path": "/SourceVersionNumber", "value": 1}`))
	r.want(r.properties(), "VersionNumber", "3", "SupportContainerDefinitions", "null", "Tags", "null", "SourceVersionNumber", "null")
}

func TestARefusedRequestFailsWithItsCauseAndChangesNothing(t *testing.T) {
	r := newRig(t)
	r.refused("ResourceNotFound", "arena", "GetResource", typeName, identifier)
	r.refused("ResourceNotFound", "arena", "UpdateResource", typeName, identifier, patch())
	r.fails("NotFound", "arena", "DeleteResource", identifier)
	r.fails("InvalidRequest", "cycle", "CreateResource", desired(group(game(after("game", "START")))))
	r.fails("InvalidRequest", `unknown field "Colour"`, "CreateResource", desired(group(`"Colour": "red"`)))
	r.refused("InvalidRequest", "must be JSON", "CreateResource", typeName, desired("{"))
	r.refused("TypeNotFound", "AWS::S3::Bucket", "CreateResource", `"TypeName": "AWS::S3::Bucket"`, desired("{}"))
	r.refused("RequestTokenNotFound", "none", "GetResourceRequestStatus", `"RequestToken": "none"`)

	r.succeeds("CreateResource", desired(group()))
	before := r.properties()
	r.launch()
	r.fails("AlreadyExists", "arena", "CreateResource", desired(group()))
	r.fails("InvalidRequest", "in use", "DeleteResource", identifier)
	r.fails("InvalidRequest", "ghost", "UpdateResource", identifier, patch(addTag, `{"op": "add", "path": "/GameServerContainerDefinition/DependsOn", "value": [{"ContainerName": "ghost", "Condition": "START"}]}`))
	r.fails("InvalidRequest", "does not apply", "UpdateResource", identifier, patch(addTag, `{"op": "test", "path": "/VersionNumber", "value": 2}`))
	r.refused("InvalidRequest", "JSON Patch", "UpdateResource", typeName, identifier, patch(`{"op": "swap", "path": "/Tags"}`))
	r.refused("NotUpdatable", "Name", "UpdateResource", typeName, identifier, patch(`{"op": "replace", "path": "/Name", "value": "other"}`))
	if after := r.properties(); after.String() != before.String() {
		t.Errorf("the resource became %s, from %s", after, before)
	}
}

func TestAChangeWhoseImageIsMissingIsStillToMake(t *testing.T) {
	r := newRig(t)
	r.script(sim.Script{Image: "game:2", ImageMissing: true})
	r.fails("NotStabilized", "game:2", "CreateResource", desired(group(game(`"ImageUri": "game:2"`))))
	r.refused("ResourceNotFound", "FAILED", "GetResource", typeName, identifier)
	r.succeeds("CreateResource", desired(group()))

	before := r.properties()
	change := patch(`{"op": "replace", "path": "/GameServerContainerDefinition/ImageUri", "value": "game:2"}`, addTag)
	r.fails("NotStabilized", "game:2", "UpdateResource", identifier, change)
	if after := r.properties(); after.String() != before.String() {
		t.Errorf("the resource became %s, from %s", after, before)
	}
	r.script()
	r.succeeds("UpdateResource", identifier, change)
	r.want(r.properties(), "GameServerContainerDefinition.ImageUri", "game:2", "VersionNumber", "3", "Tags.0.Key", "k")
}

func TestAnUpdateWaitsForTheOneBeforeIt(t *testing.T) {
	r := newRig(t)
	r.succeeds("CreateResource", desired(group()))
	r.Simulator().SetAway(true)
	first := r.call("UpdateResource", typeName, identifier, patch(`{"op": "replace", "path": "/TotalVcpuLimit", "value": 2}`, addTag))
	r.refused("ConcurrentOperation", "Version 2", "UpdateResource", typeName, identifier, patch())
	r.Simulator().SetAway(false)
	r.until("ProgressEvent.OperationStatus", "SUCCESS", "GetResourceRequestStatus", `"RequestToken": `+text(first.at("ProgressEvent.RequestToken").value))
	r.want(r.properties(), "TotalVcpuLimit", "2", "Tags.0.Key", "k")
}

func TestACreationThatMeetsANamesakeDoesNotClaimIt(t *testing.T) {
	r := newRig(t)
	r.define(group())
	r.want(r.outcome("CreateResource", desired(group())), "ErrorCode", "AlreadyExists", "Identifier", "null")
}

func TestAnIdentifierMayBeJSON(t *testing.T) {
	r := newRig(t)
	r.define(group())
	asJSON := `"Identifier": ` + text(`{"Name": "arena"}`)
	r.want(r.call("GetResource", typeName, asJSON), "ResourceDescription.Identifier", "arena")
	r.refused("ResourceNotFound", "Status", "GetResource", typeName, `"Identifier": `+text(`{"Status": "arena"}`))
	r.succeeds("UpdateResource", asJSON, patch(addTag))
	r.succeeds("DeleteResource", asJSON)
}

func TestPropertiesAreHeldToWhatOnlyTheSchemaAsks(t *testing.T) {
	r := newRig(t)
	const variable = `{"Name": "A", "Value": "1"}`
	for cause, member := range map[string]string{
		`VersionDescription must be spelled so, not "versionDescription"`: `"versionDescription": "first"`,
		`[0].ImageUri must be spelled so, not "ImageURI"`:                 support(`{"ContainerName": "a", "ImageURI": "side:1"}`),
		"EnvironmentOverride[1] must not repeat":                          game(`"EnvironmentOverride": [` + variable + `,` + variable + `]`),
		"EnvironmentOverride[0].Value must be one line":                   game(`"EnvironmentOverride": [{"Name": "A", "Value": "1\n2"}]`),
		"HealthCheck.Command[1] must be one line":                         support(sidecar("a", `"HealthCheck": {"Command": ["CMD-SHELL", "a\nb"]}`)),
		"SupportContainerDefinitions must have an item":                   support(),
		"TotalVcpuLimit is required":                                      `"TotalVcpuLimit": null, ` + game(`"Vcpu": 1`),
	} {
		r.fails("InvalidRequest", cause, "CreateResource", desired(group(member)))
	}
	r.succeeds("CreateResource", desired(group(`"VersionDescription": "two\nlines"`, support(sidecar("a", `"HealthCheck": {"Command": ["check", "-v", "-v"]}`)))))
}

func TestAClientTokenMakesARequestSafeToRepeat(t *testing.T) {
	r := newRig(t)
	const token = `"ClientToken": "once"`
	first := r.outcome("CreateResource", token, desired(group()))
	r.Stop()
	r.Start()
	r.want(r.call("CreateResource", typeName, token, desired(group())), "ProgressEvent", first.String())
	r.refused("ClientTokenConflict", "another request", "DeleteResource", typeName, token, identifier)
	r.want(r.properties(), "VersionNumber", "1")
}

func TestDeletingAVersionEndsTheRequestThatWaitsForIt(t *testing.T) {
	r := newRig(t)
	r.Simulator().SetAway(true)
	defer r.Simulator().SetAway(false)
	created := r.call("CreateResource", typeName, desired(group())).at("ProgressEvent")
	r.succeeds("DeleteResource", identifier)
	r.want(r.call("GetResourceRequestStatus", `"RequestToken": `+text(created.at("RequestToken").value)), "ProgressEvent.ErrorCode", "NotStabilized")
}

func TestAPatchWithNullInAnOddPlaceFailsAsAnyBadOneDoes(t *testing.T) {
	r := newRig(t)
	r.succeeds("CreateResource", desired(group()))
	for _, steps := range []string{
		`{"op": "test", "path": ""}`,
		`{"op": "add", "path": "/Tags", "value": [null]}, {"op": "test", "path": "/Tags", "value": [null]}`,
		`{"op": "replace", "path": "", "value": null}, {"op": "add", "path": "/0", "value": 1}`,
	} {
		r.fails("InvalidRequest", "does not apply", "UpdateResource", identifier, patch(steps))
	}
}

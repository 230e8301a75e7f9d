package gamelift_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestAnEmptyEnumIsRefusedAndGetsNoDefault(t *testing.T) {
	r := newRig(t)
	r.define(group())
	mount := game(`"MountPoints": [{"InstancePath": "/data", "AccessLevel": ""}]`)
	for member, request := range map[string][]string{
		"ContainerGroupType":              {"CreateContainerGroupDefinition", group(`"Name": "other", "ContainerGroupType": ""`)},
		"MountPoints[0].AccessLevel":      {"CreateContainerGroupDefinition", group(`"Name": "other"`, mount)},
		"OperatingSystem":                 {"UpdateContainerGroupDefinition", `"Name": "arena", "OperatingSystem": ""`},
		"BillingType":                     {"CreateContainerFleet", role, `"BillingType": ""`},
		"NewGameSessionProtectionPolicy":  {"CreateContainerFleet", role, `"NewGameSessionProtectionPolicy": ""`},
		"LogConfiguration.LogDestination": {"CreateContainerFleet", role, `"LogConfiguration": {"LogDestination": ""}`},
	} {
		r.refused("InvalidRequest", member+" must be one of", request[0], request[1:]...)
	}

	event := r.call("CreateResource", typeName, desired(group(`"Name": "other", "ContainerGroupType": ""`)))
	r.want(event, "ProgressEvent.OperationStatus", "FAILED", "ProgressEvent.ErrorCode", "InvalidRequest")

	sent := testkit.Value(cbor.Marshal(map[string]string{"ContainerGroupType": ""}))(t)
	status, answer := r.post(string(sent), "Smithy-Protocol", "rpc-v2-cbor", "X-Amz-Target", "GameLift.ListContainerGroupDefinitions")
	if status != http.StatusBadRequest || !strings.Contains(answer, "ContainerGroupType must be one of") {
		t.Errorf("over CBOR: got %d %q", status, answer)
	}
}

func TestZeroFalseAndEmptyValuesReadBack(t *testing.T) {
	r := newRig(t)
	r.want(r.define(group(support(sidecar("side", `"Essential": false, "HealthCheck": {"Command": ["true"], "StartPeriod": 0}`)))),
		"SupportContainerDefinitions.0.Essential", "false", "SupportContainerDefinitions.0.HealthCheck.StartPeriod", "0")
	fleet := r.launch(`"InstanceInboundPermissions": [], "GameSessionCreationLimitPolicy": {"NewGameSessionsPerCreator": 0}`)
	r.want(r.call("DescribeContainerFleet", fleet).at("ContainerFleet"),
		"InstanceInboundPermissions", "[]", "GameSessionCreationLimitPolicy.NewGameSessionsPerCreator", "0")
}

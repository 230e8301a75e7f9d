package gamelift_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
)

func TestTheAccessKeyIDIsTheKeyAndIsKeptNowhere(t *testing.T) {
	const key = "AKIAMADEUP/WITH,SIGNS"
	r := newRig(t, func(c *server.Config) { c.AccessKey = key })
	r.define(group())
	journal := r.sim("/requests").String()

	r.Key = key + "-wrong"
	status, answer := r.try("ListContainerGroupDefinitions", "{}")
	if r.want(answer, "__type", "UnauthorizedException"); status != http.StatusUnauthorized {
		t.Errorf("a wrong key got %d", status)
	}
	if shown := journal + r.Log() + answer.String(); strings.Contains(shown, "AKIA") {
		t.Errorf("the key is in %s", shown)
	}
}

func TestAFaultHitsOneOperationInTheServicesShape(t *testing.T) {
	r := newRig(t)
	r.Call(http.MethodPost, "/_sim/faults", `{"path": "*/ListContainerFleets", "status": 500, "count": 1}`).Want(http.StatusCreated)
	r.call("ListContainerGroupDefinitions")
	status, answer := r.try("ListContainerFleets", "{}")
	if r.want(answer, "__type", "InternalServiceException"); status != http.StatusInternalServerError {
		t.Errorf("the fault gave %d", status)
	}
	r.call("ListContainerFleets")
	if got := r.sim("/requests?path=/service/GameLift/operation/ListContainerFleets").at("items").each("status"); got != "500 200" {
		t.Errorf("the journal has %s", got)
	}
}

func TestTheJournalMasksVariablesInsideCloudControlsDocuments(t *testing.T) {
	r := newRig(t)
	r.succeeds("CreateResource", desired(group(game(`"EnvironmentOverride": [{"Name": "MODE", "Value": "hush-1"}]`))))
	r.succeeds("UpdateResource", identifier, patch(`{"op": "replace", "path": "/GameServerContainerDefinition/EnvironmentOverride/0/Value", "value": "hush-2"}`))
	r.properties()
	r.call("ListResources", typeName)
	if journal := r.sim("/requests").String(); strings.Contains(journal, "hush") || strings.Count(journal, "MODE") != 3 {
		t.Errorf("the journal is %s", journal)
	}
}

func TestWhatIsNotEmulatedSaysSo(t *testing.T) {
	r := newRig(t)
	for _, operation := range []string{"CreateBuild", "StartGameSessionPlacement", "StartMatchmaking"} {
		r.refused("InvalidRequest", "does not emulate "+operation, operation)
	}
	for _, operation := range []string{"CreateGameSessionQueue", "StartGameSessionPlacement", "CreateMatchmakingRuleSet", "StartMatchBackfill"} {
		r.refused("InvalidRequest", "no queues or matchmaking. Call CreateGameSession", operation)
	}
	for want, request := range map[string][]string{
		"does not emulate ListTables of DynamoDB_20120810": {"{}", "X-Amz-Target", "DynamoDB_20120810.ListTables"},
		"<Code>InvalidAction</Code>":                       {"Action=AssumeRole"},
		"names no operation":                               {"{}"},
	} {
		if status, answer := r.post(request[0], request[1:]...); status != http.StatusBadRequest || !strings.Contains(answer, want) {
			t.Errorf("got %d %s, want %q", status, answer, want)
		}
	}
}

func TestTheJournalKeepsNoBodyWhoseSecretsItCannotFind(t *testing.T) {
	r := newRig(t)
	const parameter, otherType = `{"Name": "db", "Value": "hush"}`, `"TypeName": "AWS::SSM::Parameter"`
	long := patch(`{"op": "add", "value": "hush", "path": "/GameServerContainerDefinition/EnvironmentOverride/0/Value"}` + strings.Repeat(" ", 1<<16))
	for _, request := range [][2]string{
		{"AmazonSSM.PutParameter", parameter},
		{"CloudApiService.CreateResource", body([]string{otherType, desired(parameter)})},
		{"CloudApiService.UpdateResource", body([]string{otherType, identifier, patch(`{"op": "add", "path": "/Value", "value": "hush"}`)})},
		{"CloudApiService.UpdateResource", "{" + long + "}"},
	} {
		r.post(request[1], "X-Amz-Target", request[0])
	}
	if journal := r.sim("/requests").String(); strings.Contains(journal, "hush") || !strings.Contains(journal, "does not emulate PutParameter") {
		t.Errorf("the journal is %.4000s", journal)
	}
}

package gamelift_test

import (
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

// FuzzNoDocumentPatchOrFormBreaksTheServer also holds whatever was accepted to the rules of snapshots.
func FuzzNoDocumentPatchOrFormBreaksTheServer(f *testing.F) {
	const trust = `"AssumeRolePolicyDocument": {"Statement": []}`
	f.Add(object(role, runArena), `[{"op": "add", "path": "/Locations/-", "value": {"Location": "eu-west-1", "LocationCapacity": {"MaxSize": 2}}}]`, "")
	f.Add(object(role, oneGroup, permit(22, 22)), `[{"op": "remove", "path": "/InstanceConnectionPortRange"}, {"op": "replace", "path": "/Locations", "value": null}]`, "")
	f.Add(object(role, runArena), `[{"op": "replace", "path": "", "value": {`+role+`}}]`, "")
	f.Add(object(`"RoleName": "r"`, trust), `[{"op": "add", "path": "/Policies/0", "value": null}]`, "Action=TagRole&RoleName=r&Tags.member.1.Key=%ff")
	f.Add(object(`"RoleName": "r"`, trust), `[{"op": "remove", "path": "/MaxSessionDuration"}]`, "Action=ListRoles&MaxItems=1&Marker=;")
	f.Fuzz(func(t *testing.T, document, steps, form string) {
		r := rig{servertest.Sim(t), t, "us-west-2"}
		r.define(group())
		send := func(body string, headers ...string) string {
			status, answer := r.post(body, headers...)
			if status >= http.StatusInternalServerError {
				t.Fatalf("got %d %s", status, answer)
			}
			return answer
		}
		for _, typeName := range []string{fleetType, `"TypeName": "AWS::IAM::Role"`} {
			created := parse(t, send(object(typeName, desired(document)), "X-Amz-Target", "CloudApiService.CreateResource"))
			if id := created.at("ProgressEvent.Identifier").value; id != nil {
				r.outcomeOf(created)
				send(object(typeName, `"Identifier": `+text(id), `"PatchDocument": `+text(steps)), "X-Amz-Target", "CloudApiService.UpdateResource")
			}
		}
		send(form, "Authorization", "AWS4-HMAC-SHA256 Credential="+r.Key+"/20260101/us-east-1/iam/aws4_request")
		r.Call(http.MethodPut, "/_sim/snapshot", r.Call(http.MethodGet, "/_sim/snapshot", "").Body).Want(http.StatusOK)
	})
}

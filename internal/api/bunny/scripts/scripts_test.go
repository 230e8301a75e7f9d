package scripts_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

type answer struct {
	ID              int64
	UUID            string
	DeploymentKey   string
	LinkedPullZones []struct{ ID int64 }
}

// call wants a status, and texts in the answer.
func call(t *testing.T, s *servertest.Server, request, body string, status int, texts ...string) answer {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	got := s.Call(method, path, body).Want(status)
	for _, text := range texts {
		if !strings.Contains(got.Body, text) {
			t.Errorf("%s: %s lacks %s", request, got.Body, text)
		}
	}
	if status == http.StatusNoContent {
		return answer{}
	}
	return servertest.JSON[answer](got)
}

func start(t *testing.T) (*servertest.Server, string) {
	s := servertest.Sim(t)
	made := call(t, s, "POST /compute/script", `{"Name": "hello", "ScriptType": 1, "Code": "one"}`, http.StatusCreated)
	return s, fmt.Sprintf("/compute/script/%d", made.ID)
}

func TestScriptIsStoredWithAWarning(t *testing.T) {
	s, path := start(t)
	s.WaitLog("never runs")
	before := call(t, s, "POST "+path, `{"Name": "renamed"}`, http.StatusOK, `"Name":"renamed","ScriptType":1`)
	call(t, s, "POST "+path, `{"Name": "", "ScriptType": 3}`, http.StatusBadRequest, "Name is required", "ScriptType must be")
	call(t, s, "POST "+path+"/deploymentKey/rotate", "", http.StatusNoContent)
	if after := call(t, s, "GET "+path, "", http.StatusOK, "renamed"); after.DeploymentKey == before.DeploymentKey {
		t.Error("the deployment key is the same")
	}
	call(t, s, "GET /compute/script?type=0&type=1&search=NAMED", "", http.StatusOK, `"TotalItems":1`)
	call(t, s, "GET /compute/script?type=2", "", http.StatusOK, `"TotalItems":0`)
	call(t, s, "POST "+path+"/code", `{"Code": "`+strings.Repeat("x", 2<<20)+`"}`, http.StatusNoContent)
	call(t, s, "POST "+path+"/code", `{"Code": ""}`, http.StatusNoContent)
	call(t, s, "GET "+path+"/code", "", http.StatusOK, `"Code":""`)
}

func TestEarlierReleaseCanBePublishedAgain(t *testing.T) {
	s, path := start(t)
	call(t, s, "GET "+path+"/releases/active", "", http.StatusNotFound)
	call(t, s, "POST "+path+"/publish", `{"Note": "first"}`, http.StatusNoContent)
	first := call(t, s, "GET "+path+"/releases/active", "", http.StatusOK, `"Code":"one"`)
	call(t, s, "POST "+path+"/code", `{"Code": "two"}`, http.StatusNoContent)
	call(t, s, "POST "+path+"/publish", "", http.StatusNoContent)
	call(t, s, "GET "+path+"/releases/active", "", http.StatusOK, `"Code":"two"`)
	call(t, s, "POST "+path+"/publish/"+first.UUID, "{}", http.StatusNoContent)
	call(t, s, "GET "+path+"/releases/active", "", http.StatusOK, `"Code":"one","Note":"first"`, `"Status":1`)
	for range 10 {
		call(t, s, "POST "+path+"/publish", "", http.StatusNoContent)
	}
	call(t, s, "GET "+path+"/releases", "", http.StatusOK, `"TotalItems":10`)
	call(t, s, "POST "+path+"/publish/"+first.UUID, "{}", http.StatusNotFound, "last 10")
}

func TestVariablesAndSecretsShareTheirNames(t *testing.T) {
	s, path := start(t)
	mode := call(t, s, "POST "+path+"/variables/add", `{"Name": "MODE", "Required": true, "DefaultValue": "test"}`, http.StatusOK)
	variable := fmt.Sprintf("%s/variables/%d", path, mode.ID)
	call(t, s, "POST "+variable, `{"Required": false}`, http.StatusOK, `"Required":false,"DefaultValue":"test"`)
	call(t, s, "PUT "+path+"/variables", `{"Name": "MODE", "DefaultValue": ""}`, http.StatusOK, fmt.Sprint(mode.ID))
	call(t, s, "GET "+variable, "", http.StatusOK, `"DefaultValue":""`)
	call(t, s, "POST "+path+"/secrets", `{"Name": "MODE"}`, http.StatusBadRequest, "is taken")

	token := call(t, s, "PUT "+path+"/secrets", `{"Name": "TOKEN", "Secret": "hush-1"}`, http.StatusOK)
	call(t, s, "PUT "+path+"/secrets", `{"Name": "TOKEN", "Secret": "hush-2"}`, http.StatusNoContent)
	call(t, s, "GET /_sim/snapshot?secrets=true", "", http.StatusOK, "hush-2")
	for _, shown := range []string{path, path + "/secrets", "/_sim/snapshot", "/_sim/requests"} {
		if body := s.Call("GET", shown, "").Want(http.StatusOK).Body; strings.Contains(body, "hush") {
			t.Errorf("%s shows the secret: %s", shown, body)
		}
	}
	for _, status := range []int{http.StatusNoContent, http.StatusNotFound} {
		call(t, s, "DELETE "+variable, "", status)
		call(t, s, fmt.Sprintf("DELETE %s/secrets/%d", path, token.ID), "", status)
	}
}

func TestScriptLoadsFromASnapshotAndLeavesNothingBehind(t *testing.T) {
	s := servertest.Sim(t)
	empty := s.Call("GET", "/_sim/snapshot?secrets=true", "").Body
	call(t, s, "POST /compute/script", `{"Name": "a", "CreateLinkedPullZone": true, "LinkedPullZoneName": "a b"}`, http.StatusBadRequest, "LinkedPullZoneName")
	made := call(t, s, "POST /compute/script", `{"Name": "a", "CreateLinkedPullZone": true, "LinkedPullZoneName": "front"}`, http.StatusCreated, "front.b-cdn.net")
	path := fmt.Sprintf("/compute/script/%d", made.ID)
	call(t, s, "POST "+path+"/publish", "", http.StatusNoContent)
	call(t, s, "POST "+path+"/secrets", `{"Name": "TOKEN", "Secret": "hush"}`, http.StatusOK)
	snapshot := s.Call("GET", "/_sim/snapshot", "").Body

	call(t, s, "DELETE "+path+"?deleteLinkedPullZones=true", "", http.StatusNoContent)
	if left := s.Call("GET", "/_sim/snapshot?secrets=true", "").Body; left != empty {
		t.Errorf("the account still holds %s", left)
	}
	call(t, s, "PUT /_sim/snapshot", snapshot, http.StatusOK)
	call(t, s, "GET "+path, "", http.StatusOK, fmt.Sprint(made.LinkedPullZones[0].ID))
	call(t, s, "GET "+path+"/releases/active", "", http.StatusOK)
}

package shield_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

var firstID = regexp.MustCompile(`"(?:Id|id|shieldZoneId)":(\d+)`)

// call wants a status and texts in the answer, and returns the first ID in it.
func call(t *testing.T, s *servertest.Server, request, body string, status int, texts ...string) string {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	got := s.Call(method, path, body).Want(status).Body
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%s: %s lacks %s", request, got, text)
		}
	}
	if match := firstID.FindStringSubmatch(got); match != nil {
		return match[1]
	}
	return ""
}

func protect(t *testing.T, s *servertest.Server, name string) (pullZone, zone string) {
	made := s.Call("POST", "/pullzone", `{"Name": "`+name+`", "OriginUrl": "https://origin.test"}`).Want(http.StatusCreated)
	pullZone = fmt.Sprint(servertest.JSON[struct{ ID int64 }](made).ID)
	call(t, s, "GET /shield/shield-zone/get-by-pullzone/"+pullZone, "", http.StatusNotFound)
	return pullZone, call(t, s, "POST /shield/shield-zone", `{"pullZoneId": `+pullZone+`, "shieldZone": {"planType": 1, "wafEnabled": true}}`, http.StatusOK)
}

func TestSettingsAreStoredWithAWarning(t *testing.T) {
	s := servertest.Sim(t)
	pullZone, zone := protect(t, s, "front")
	s.WaitLog("stops no visitor")
	call(t, s, "POST /shield/shield-zone", `{"pullZoneId": `+pullZone+`}`, http.StatusBadRequest, "has a Shield zone already")
	call(t, s, "POST /shield/shield-zone", `{"pullZoneId": 1, "shieldZone": {"planType": 9}}`, http.StatusBadRequest, "must be the ID of a pull zone", "planType must be")
	call(t, s, "PATCH /shield/shield-zone", `{"shieldZoneId": `+zone+`, "shieldZone": {"wafEnabled": false, "dDoSChallengeWindow": 0}}`, http.StatusOK)
	call(t, s, "GET /shield/shield-zone/get-by-pullzone/"+pullZone, "", http.StatusOK, zone, `"planType":1`, `"wafEnabled":false`, `"dDoSChallengeWindow":0`)

	bots := "/shield/shield-zone/" + zone + "/bot-detection"
	call(t, s, "PATCH "+bots, `{"executionMode": 1, "browserFingerprint": {"sensitivity": 2}}`, http.StatusOK)
	call(t, s, "GET "+bots, "", http.StatusOK, `"executionMode":1`, `"browserFingerprint":{"sensitivity":2`)
	call(t, s, "GET /shield/waf/engine-config", "", http.StatusOK, "allowed_methods")
}

func TestRuleConfigurationIsReplacedWhole(t *testing.T) {
	s := servertest.Sim(t)
	_, zone := protect(t, s, "front")
	for _, kind := range []string{"/shield/waf/custom-rule", "/shield/rate-limit"} {
		call(t, s, "POST "+kind, `{"shieldZoneId": `+zone+`}`, http.StatusBadRequest, "ruleName is required", "variableTypes")
		rule := kind + "/" + call(t, s, "POST "+kind, `{"shieldZoneId": `+zone+`, "ruleName": "a", "ruleConfiguration": {"variableTypes": {"ARGS": "q"}}}`, http.StatusOK)
		call(t, s, "PATCH "+rule, `{"ruleConfiguration": {"variableTypes": {"REQUEST_URI": ""}, "value": "/admin"}}`, http.StatusOK)
		call(t, s, "PATCH "+rule, `{"ruleName": "b"}`, http.StatusOK)
		call(t, s, "GET "+kind+"s/"+zone, "", http.StatusOK, `"ruleName":"b"`, `{"variableTypes":{"REQUEST_URI":""},"operatorType":0,"value":"/admin"`)
		call(t, s, "DELETE "+rule, "", http.StatusOK)
		call(t, s, "GET "+rule, "", http.StatusNotFound)
	}
}

func TestAccessListsAreConfiguredApartFromTheirEntries(t *testing.T) {
	s := servertest.Sim(t)
	_, zone := protect(t, s, "front")
	lists := "/shield/shield-zone/" + zone + "/access-lists"
	id := call(t, s, "POST "+lists, `{"name": "Office", "type": 1, "content": "192.0.2.0/24"}`, http.StatusOK)
	call(t, s, "PATCH "+lists+"/configurations/"+id, `{"action": 9}`, http.StatusBadRequest, `"errorKey":"action must be`)
	call(t, s, "PATCH "+lists+"/configurations/"+id, `{"action": 1, "isEnabled": true}`, http.StatusOK)
	call(t, s, "PATCH "+lists+"/configurations/3", `{"action": 2, "isEnabled": true}`, http.StatusOK)
	call(t, s, "PATCH "+lists+"/"+id, `{"content": "192.0.2.0/25"}`, http.StatusOK)
	call(t, s, "PUT /_sim/snapshot", s.Call("GET", "/_sim/snapshot", "").Body, http.StatusOK)
	call(t, s, "GET "+lists, "", http.StatusOK, `"Office","type":1,"action":1,"isEnabled":true`, `"TOR Exit Nodes","type":0,"action":2,"isEnabled":true`)
	call(t, s, "GET "+lists+"/"+id, "", http.StatusOK, "192.0.2.0/25")
	call(t, s, "DELETE "+lists+"/"+id, "", http.StatusOK)
	call(t, s, "GET "+lists+"/"+id, "", http.StatusNotFound)
}

func TestShieldEndsWithItsPullZone(t *testing.T) {
	s := servertest.Sim(t)
	pullZone, zone := protect(t, s, "front")
	rule := call(t, s, "POST /shield/rate-limit", `{"shieldZoneId": `+zone+`, "ruleName": "a", "ruleConfiguration": {"variableTypes": {"ARGS": ""}}}`, http.StatusOK)
	call(t, s, "DELETE /pullzone/"+pullZone, "", http.StatusNoContent)
	call(t, s, "GET /shield/shield-zone/"+zone, "", http.StatusNotFound)
	call(t, s, "GET /shield/rate-limit/"+rule, "", http.StatusNotFound)
	call(t, s, "GET /shield/shield-zones", "", http.StatusOK, `{"data":[]}`)
	call(t, s, "PUT /_sim/snapshot", s.Call("GET", "/_sim/snapshot", "").Body, http.StatusOK)
	protect(t, s, "other")
	if snapshot := s.Call("GET", "/_sim/snapshot", "").Body; strings.Contains(snapshot, zone) {
		t.Errorf("the account still holds %s", snapshot)
	}
}

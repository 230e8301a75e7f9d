package cli

import (
	"net/http"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// sparse has zeros that mean something, zeros that are only spelt out, and members that say nothing.
const sparse = `name: shop
terminationGracePeriodSeconds: 5
repositorySettings: {owner: ""}
regionSettings: {requiredRegionIds: [de]}
volumes: []
containerTemplates:
  - name: web
    image: acme/shop:1
    entryPoint: {command: "a && b", argumentsArray: [""], commandArray: []}
    environmentVariables: [{name: A, value: ""}]
    probes:
      startup: null
      liveness: {httpGet: {request: {portNumber: 80}, response: {expectedStatusCode: 204}}}
      readiness: {periodSeconds: 2, tcpSocket: {request: {portNumber: 80}}}
    endpoints: [{displayName: www, cdn: {isSslEnabled: false, portMappings: [{containerPort: 80}]}}]
`

func TestADryRunPrintsOnlyWhatIsSet(t *testing.T) {
	t.Parallel()
	u := newUser(t, servertest.Client{})
	u.write("bunny.yaml", sparse)
	u.write("more.env", "B=\n")
	printed := u.run("up", "--dry-run", "--env-file", "more.env")
	holds(t, printed, "{\n  \"name\": \"shop\",\n", "a && b")
	want := `{"name": "shop", "runtimeType": "shared", "terminationGracePeriodSeconds": 5, "repositorySettings": {"owner": ""},
		"autoScaling": {"min": 1, "max": 1}, "regionSettings": {"allowedRegionIds": ["DE"], "requiredRegionIds": ["DE"]},
		"containerTemplates": [{"name": "web", "imageRegistryId": "1155", "imageNamespace": "acme", "imageName": "shop", "imageTag": "1",
			"entryPoint": {"command": "a && b", "argumentsArray": [""]},
			"environmentVariables": [{"name": "A", "value": ""}, {"name": "B", "value": ""}],
			"probes": {
				"liveness": {"httpGet": {"request": {"portNumber": 80}, "response": {"expectedStatusCode": "204"}}},
				"readiness": {"periodSeconds": 2, "tcpSocket": {"request": {"portNumber": 80}}}},
			"endpoints": [{"displayName": "www", "cdn": {"isSslEnabled": false, "portMappings": [{"containerPort": 80}]}}]}]}`
	if diff := cmp.Diff(decode[any](t, want), decode[any](t, printed)); diff != "" {
		t.Error(diff)
	}
}

func TestWhatADryRunPrintsMeansTheSameAsUp(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t, servertest.TimeScale(100))
	u := newUser(t, s.Client)
	u.write("bunny.yaml", sparse)
	folder, err := filepath.Abs(examples)
	testkit.Must(t, err)
	// A container that is sent without its ID gets a new one.
	ids := regexp.MustCompile(`"(id|templateId)":"[^"]*"`)
	for _, path := range []string{".", folder + "/hello", folder + "/redis-sidecar", folder + "/three-regions"} {
		app := s.App(decode[struct{ ID string }](t, u.run("up", path, "--json")).ID)
		stored := func() string { return ids.ReplaceAllString(app.Call(http.MethodGet, "", "").Body, "") }
		before, printed := stored(), u.run("up", path, "--dry-run")
		lacks(t, printed, "null", "[]", "{}")
		app.Call(http.MethodPut, "", printed).Want(http.StatusOK)
		if after := stored(); after != before {
			t.Errorf("%s changed from\n%s\nto\n%s", path, before, after)
		}
	}
}

func TestADryRunKeepsWhatTheAPIWouldRefuse(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t)
	u := newUser(t, s.Client)
	u.write("bunny.yaml", shop+"    probes: {startup: {}, liveness: {periodSeconds: 0, tcpSocket: {request: {portNumber: 80}}}}\n")
	refusal := s.Call(http.MethodPost, "/mc/apps", u.run("up", "--dry-run")).Want(http.StatusBadRequest)
	holds(t, refusal.Body, "probes.startup", "probes.liveness.periodSeconds")
}

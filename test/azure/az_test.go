package azure

import (
	"bytes"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// workstation is a user's machine, with a login of their own in ~/.azure, and an az on PATH.
type workstation struct {
	t         *testing.T
	home, bin string
}

const usersProfile = `{"subscriptions": [{"id": "the-users-own"}]}`

func newWorkstation(t *testing.T, azScript string) workstation {
	testkit.Slow(t)
	testkit.Program(t, "sh")
	w := workstation{t, filepath.Join(t.TempDir(), "it's home"), t.TempDir()}
	own := filepath.Join(w.home, ".azure")
	testkit.Must(t, os.MkdirAll(own, 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(own, "azureProfile.json"), []byte(usersProfile), 0o600))
	testkit.Must(t, os.WriteFile(filepath.Join(w.bin, "az"), []byte("#!/bin/sh\n"+azScript), 0o700))
	t.Cleanup(func() {
		if files, _ := os.ReadDir(own); len(files) != 1 || string(testkit.Value(os.ReadFile(filepath.Join(own, files[0].Name())))(t)) != usersProfile {
			t.Errorf("~/.azure was changed: %v", files)
		}
	})
	return w
}

// run runs a shell's line, in which bunnysim is $BUNNYSIM.
func (w workstation) run(line string, variables ...string) (stdout, stderr string, err error) {
	var out, log bytes.Buffer
	shell := exec.CommandContext(w.t.Context(), "sh", "-c", line)
	shell.Dir, shell.Stdout, shell.Stderr = w.t.TempDir(), &out, &log
	shell.Env = variables
	shell.Env = append(shell.Env, "HOME="+w.home, "PATH="+w.bin+":"+os.Getenv("PATH"), "BUNNYSIM="+servertest.Binary(w.t),
		"AZURE_CONFIG_DIR="+filepath.Join(w.home, ".azure"), "AZURE_CLOUD_NAME=AzureCloud")
	err = shell.Run()
	return out.String(), log.String(), err
}

func TestRealAzCreatesAnAppReadsItsLogsRunsACommandAndSwitchesByLabels(t *testing.T) {
	az := servertest.ToolPath(t, "BUNNYSIM_AZ")
	testkit.Isolated(t, func() {
		testkit.Program(t, "curl")
		testkit.Program(t, "script")
		c := connect(t, servertest.Docker(t, guarded, func(c *server.Config) { c.Dial = "relay" }))
		want := "created: blue\nlog: listening\nevent: web--blue ContainerStarted\nexec: ran-inside\n" +
			"staged: blue blue green\nswitched: green green blue\nclouds: bunnysim\n"
		wantScriptPrints(t, "testdata/blue-green.sh", want, "AZ="+az, "BUNNYSIM_URL="+c.BaseURL, "IMAGE="+c.image())
		c.own(http.MethodGet, "/requests", "").want(http.StatusOK, "AZURECLI/", "/logstream", "/exec")
	})
}

func TestRealAzGivesAnAppItsNeighboursAndPrintsWhatIsLeftOut(t *testing.T) {
	az := servertest.ToolPath(t, "BUNNYSIM_AZ")
	testkit.Isolated(t, func() {
		s := servertest.Sim(t, guarded)
		want := "provider: Registered\napp: Succeeded\nsecret: hunter2\nresources: env images keys puller web\n" +
			"does not emulate ARM deployments\ndoes not emulate Container Apps jobs\nDapr is only stored\n"
		wantScriptPrints(t, "testdata/neighbours.sh", want, "AZ="+az, "BUNNYSIM_URL="+s.BaseURL)
	})
}

// wantScriptPrints runs a script under `bunnysim run`, with the az that the variable AZ names.
func wantScriptPrints(t *testing.T, script, want string, variables ...string) {
	t.Helper()
	variables = append(variables, "BUNNYSIM_ACCESS_KEY="+key, "SCRIPT="+testkit.Value(filepath.Abs(script))(t))
	out, log, err := newWorkstation(t, `exec "$AZ" "$@"`).run(`"$BUNNYSIM" run -- sh "$SCRIPT"`, variables...)
	if err != nil || out != want {
		t.Errorf("the script ended with %v, and printed:\n%s\nwant:\n%s\nIts errors:\n%s", err, out, want, log)
	}
	if strings.Contains(log, "the proxy got no answer") {
		t.Errorf("az called another host:\n%s", log)
	}
}

// reportingAz stands in for az: it prints its arguments, its login, and the clouds that it would know.
const reportingAz = `echo "args: $*"
cat "$AZURE_CONFIG_DIR/service_principal_entries.json" "$AZURE_CONFIG_DIR/azureProfile.json"
echo "cloud: $AZURE_CLOUD_NAME, telemetry: $AZURE_CORE_COLLECT_TELEMETRY"
curl -fsS "$ARM_CLOUD_METADATA_URL"
exit 7`

func TestEveryWayToRunAzLogsItInToTheServerAlone(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "curl")
	w, s := newWorkstation(t, reportingAz), servertest.Sim(t)
	const login = `az login --service-principal -u pipeline -p the-real-secret -t example.com -o none`
	for _, line := range []string{
		`"$BUNNYSIM" ` + login,
		`"$BUNNYSIM" run -- ` + login,
		`"$BUNNYSIM" run -- sh -c 'cd / && ` + login + `'`,
		`eval "$("$BUNNYSIM" env --shell sh)" && eval "$("$BUNNYSIM" env --shell sh)" && ` + login,
		`eval "$("$BUNNYSIM" env --shell sh)" && rm -rf "$AZURE_CONFIG_DIR" && "$BUNNYSIM" run -- ` + login,
	} {
		out, log, err := w.run(line+`; echo "exit: $?"`, "BUNNYSIM_URL="+s.BaseURL, "BUNNYSIM_ACCESS_KEY=test-mine")
		for _, want := range []string{
			"args: account list -o=none\n", `"client_secret":"test-mine"`, `"environmentName":"bunnysim"`, "cloud: bunnysim, telemetry: false",
			`[{"name":"bunnysim"`, `"loginEndpoint":"https://` + s.TLSAddr() + `"`, "exit: 7\n",
		} {
			if err != nil || !strings.Contains(out, want) {
				t.Fatalf("%s: %v: %q is not in\n%s\n%s", line, err, want, out, log)
			}
		}
		if strings.Contains(out, "the-real-secret") || strings.Contains(out, "the-users-own") {
			t.Errorf("%s: az got a real login:\n%s", line, out)
		}
	}
}

func TestAzFollowsTheServerToANewPortAndDoesNotStartWithoutIt(t *testing.T) {
	t.Parallel()
	w, first, second := newWorkstation(t, `echo "$AZURE_CONFIG_DIR $ARM_CLOUD_METADATA_URL"`), servertest.Sim(t), servertest.Sim(t)
	out, log, err := w.run(`eval "$("$BUNNYSIM" env --shell sh)" && az && BUNNYSIM_URL=$SECOND az`, "BUNNYSIM_URL="+first.BaseURL, "SECOND="+second.BaseURL)
	before, after, _ := strings.Cut(out, "\n")
	folder, _, _ := strings.Cut(before, " https:")
	if err != nil || !strings.Contains(before, first.TLSAddr()) || !strings.Contains(after, second.TLSAddr()) || strings.Contains(after, folder) {
		t.Errorf("want a folder for each of %s and %s, got %v\n%s\n%s", first.TLSAddr(), second.TLSAddr(), err, out, log)
	}

	first.Stop()
	out, log, err = w.run(`eval "$("$BUNNYSIM" env --shell sh 2>/dev/null)"; "$REAL"; az group list`, "BUNNYSIM_URL="+first.BaseURL, "REAL="+filepath.Join(w.bin, "az"))
	if err == nil || !strings.Contains(log, "no server listens") || strings.Count(out, "\n") != 1 || !strings.Contains(out, " https://127.0.0.1:1/") || strings.Contains(out, ".azure") {
		t.Errorf("without a server: %v\n%s\n%s", err, out, log)
	}
}

func TestWarningAboutWhatAzWroteIsPrintedOnce(t *testing.T) {
	testkit.Program(t, "curl")
	c := simulated(t)
	w := newWorkstation(t, `curl -fsS -X PUT -H "Authorization: Bearer any" -H "Content-Type: application/json" -d "$BODY" "$BUNNYSIM_URL$1?api-version=2025-01-01"`)
	for name, command := range map[string]string{"alone": "az", "scripted": "run -- az"} {
		_, log, err := w.run(`"$BUNNYSIM" `+command+" "+appsPath+"/"+name, "BUNNYSIM_URL="+c.BaseURL, "BODY="+appJSON(`"dapr": {"enabled": true}`, c.web()))
		if err != nil || strings.Count(log, "Dapr is only stored") != 1 {
			t.Errorf("bunnysim %s ended with %v:\n%s", command, err, log)
		}
	}
}

func TestAzIsLeftAloneForAnotherVendor(t *testing.T) {
	t.Parallel()
	w, s := newWorkstation(t, `echo "$* $AZURE_CONFIG_DIR"`), servertest.Sim(t)
	if out, log, _ := w.run(`"$BUNNYSIM" run --vendor bunny -- az login`, "BUNNYSIM_URL="+s.BaseURL); out != "login "+filepath.Join(w.home, ".azure")+"\n" {
		t.Errorf("got %q\n%s", out, log)
	}
}

func TestRunServesAnAppAtItsHostWithoutAPort(t *testing.T) {
	testkit.Program(t, "curl")
	c := simulated(t)
	host := c.deploy(ingress, c.version("v1"))
	out, log, err := newWorkstation(t, "").run(`"$BUNNYSIM" run -- curl -sS -o /dev/null -o /dev/null -w '%{http_code} ' "https://$APP/" "http://$APP/"`, "BUNNYSIM_URL="+c.BaseURL, "APP="+host)
	if err != nil || out != "200 301 " {
		t.Errorf("got %v, %q\n%s", err, out, log)
	}
}

func TestProvidersAreRegisteredAndKnowTheirLocations(t *testing.T) {
	c := simulated(t)
	const providers = "/subscriptions/sub/providers/"
	c.post(providers+"Microsoft.Unheard/register").want(http.StatusOK).has("namespace", "Microsoft.Unheard", "registrationState", "Registered")
	c.post(providers+"Microsoft.App/unregister").want(http.StatusBadRequest, "stays so")
	c.get(providers+"microsoft.app").has("namespace", "Microsoft.App", "resourceTypes.0.apiVersions.0", "2025-07-01").want(http.StatusOK, `"jobs"`, `"West Europe"`)
	c.get("/subscriptions/sub/locations").want(http.StatusOK, `"name":"eastus2","type":"Region","displayName":"East US 2"`)
	c.post(providers+"Microsoft.App/getCustomDomainVerificationId").
		want(http.StatusOK, c.get(environmentPath).text("properties.customDomainConfiguration.customDomainVerificationId"))

	c.provision(http.MethodPatch, environmentPath, `{"properties": {"workloadProfiles": [{"name": "big", "workloadProfileType": "D4", "minimumCount": 1, "maximumCount": 3}]}}`)
	c.get(environmentPath+"/workloadProfileStates").has("value.0.name", "big", "value.0.properties.maximumCount", "3")
	c.get(providers+"Microsoft.App/locations/westeurope/availableManagedEnvironmentsWorkloadProfileTypes").has("value.0.name", "D4", "value.0.properties.memoryGiB", "16")

	const certificate = `{"name": "shop", "type": "Microsoft.App/managedEnvironments/certificates"}`
	c.call(http.MethodPost, environmentPath+"/checkNameAvailability", certificate).has("nameAvailable", "true")
	c.call(http.MethodPut, environmentPath+"/certificates/shop", `{"location": "westeurope"}`)
	c.call(http.MethodPost, environmentPath+"/checkNameAvailability", certificate).has("nameAvailable", "false", "reason", "AlreadyExists")
}

func TestWhatIsLeftOutSaysSo(t *testing.T) {
	c := simulated(t)
	c.call(http.MethodGet, appPath+"/sourcecontrols", "").want(http.StatusNotFound)
	c.deploy(ingress, c.version("v1"))
	c.get(appPath+"/sourcecontrols").has("value", "[]")
	c.call(http.MethodGet, appPath+"/sourcecontrols/current", "").want(http.StatusNotFound, "source control")
	c.call(http.MethodPut, appPath+"/sourcecontrols/current", "{}").want(http.StatusBadRequest, "NotEmulated", "source control")
	c.post(appPath+"/listCustomHostNameAnalysis").want(http.StatusBadRequest, "NotEmulated", "custom host names")
	c.call(http.MethodPut, groupPath+"/providers/Microsoft.App/jobs/nightly", "{}").want(http.StatusBadRequest, "Container Apps jobs")
	c.call(http.MethodPut, environmentPath+"/daprComponents/state", `{"properties": {"metadata": [{"name": "url", "value": "hush"}]}}`).want(http.StatusBadRequest, "Dapr")
	if strings.Contains(c.own(http.MethodGet, "/requests?secrets=true", "").body, "hush") {
		t.Error("a component's settings are in the journal")
	}

	validate := c.origin() + groupPath + "/providers/Microsoft.Resources/deployments/main/validate?api-version=2024-11-01"
	for agent, status := range map[string]int{"AZURECLI/2.74.0": http.StatusOK, "other": http.StatusBadRequest} {
		c.send(http.MethodPost, validate, "{}", "Authorization", "Bearer "+c.token, "User-Agent", agent).want(status, "Bicep").has("error.code", "NotEmulated")
	}
}

func TestGraphTurnsAnIdentitysClientIntoItsPrincipalAndBack(t *testing.T) {
	c := simulated(t)
	identity := c.call(http.MethodPut, groupPath+"/providers/Microsoft.ManagedIdentity/userAssignedIdentities/puller", `{"location": "westeurope"}`)
	client, principal := identity.text("properties.clientId"), identity.text("properties.principalId")
	find := func(name string) answer {
		return c.get("/v1.0/servicePrincipals?$filter=" + url.QueryEscape("servicePrincipalNames/any(c:c eq '"+name+"')"))
	}
	find(client).has("value.0.id", principal, "value.1", "<nil>")
	find(principal).has("value", "[]")
	c.call(http.MethodPost, "/v1.0/directoryObjects/getByIds", `{"ids": ["`+principal+`", "other"]}`).
		has("value.0.displayName", "puller", "value.0.servicePrincipalNames.0", client, "value.1.id", "other")
	c.call(http.MethodGet, "/v1.0/servicePrincipals", "").want(http.StatusBadRequest, "$filter")
	find(c.get("/v1.0/me").text("appId")).has("value.0.id", c.get("/v1.0/me").text("id"))
	c.call(http.MethodGet, "/v1.0/groups", "").want(http.StatusBadRequest, "Microsoft Graph").has("error.code", "NotEmulated")
}

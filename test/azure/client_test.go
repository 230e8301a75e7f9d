package azure

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// debianPython is the interpreter that finds Debian's python3-azure.
const debianPython = "/usr/bin/python3"

func TestAzureSDKForPythonCreatesUpdatesAndDeletesAnApp(t *testing.T) {
	testkit.Isolated(t, func() { runPythonLifecycle(t) })
}

func runPythonLifecycle(t *testing.T) {
	if err := exec.Command(debianPython, "-c", "import importlib.util as u; assert u.find_spec('azure.mgmt.appcontainers')").Run(); err != nil {
		testkit.Missing(t, "python3-azure: %v", err)
	}
	c := connect(t, servertest.Sim(t, guarded, servertest.TimeScale(100)))
	c.script(sim.Script{Image: "example/missing", ImageMissing: true})

	// The script sees only what `bunnysim env` sets, so it has no other login or proxy to find.
	env, err := servertest.Command(t, "env", "--shell=sh", "--url", c.BaseURL, "--access-key", key).Output()
	testkit.Must(t, err)
	client := exec.CommandContext(t.Context(), "sh", "-c", string(env)+"exec "+debianPython+" testdata/lifecycle.py")
	client.Env = []string{"PATH=" + os.Getenv("PATH")}
	out, err := client.CombinedOutput()
	want := "created Succeeded web--v1\nupdated Succeeded web--v2\npatched Succeeded {'team': 'a'}\nsecret db hush\n" +
		"revision web--v1 False\nrevision web--v2 True\nfailed ContainerAppOperationError\nrefused InvalidRequestContent\ndeleted 0\n"
	if err != nil || !strings.HasSuffix(string(out), want) {
		t.Fatalf("the client ended with %v, and printed:\n%s\nwant:\n%s", err, out, want)
	}
	c.own(http.MethodGet, "/requests", "").want(http.StatusOK, "azsdk-python", "/containerappOperationStatuses/")
}

func TestRunLeavesNoOtherWayToLogIn(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	if _, err := exec.LookPath("env"); err != nil {
		t.Skip("there is no env command")
	}
	s := servertest.Sim(t)
	run := servertest.Command(t, "run", "--url", s.BaseURL, "--", "env")
	for _, name := range []string{"ARM_CLIENT_SECRET", "ARM_SUBSCRIPTION_ID", "ARM_OIDC_TOKEN", "ARM_CLIENT_CERTIFICATE_PATH", "ARM_USE_MSI", "ARM_METADATA_HOSTNAME"} {
		run.Env = append(run.Env, name+"=the-users-own")
	}
	out, err := run.Output()
	testkit.Must(t, err)
	if env := string(out); strings.Contains(env, "the-users-own") || !strings.Contains(env, "ARM_METADATA_HOSTNAME="+s.TLSAddr()+"\n") || !strings.Contains(env, "ARM_USE_CLI=false") {
		for line := range strings.Lines(env) {
			if strings.HasPrefix(line, "ARM_") {
				t.Log(line)
			}
		}
		t.Error("the command was not led to the server alone")
	}
}

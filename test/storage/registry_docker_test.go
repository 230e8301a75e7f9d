package storage_test

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// pushedApp is an app that runs default/web of the platform's registry.
func pushedApp(tag string, members ...string) string {
	return servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "default/web", Tag: tag}, append(members,
		`"imageRegistryId": "1157", "imagePullPolicy": "Always"`,
		`"endpoints": [{"displayName": "www", "cdn": {"portMappings": [{"containerPort": 8080}]}}]`)...)})
}

func waitForVersion(t *testing.T, app servertest.App, version string) {
	t.Helper()
	testkit.Eventually(t, "version "+version, func() bool {
		return strings.Contains(app.Visit("GET", "/", "Cache-Control", "no-cache").Body, `"version":"`+version+`"`)
	})
}

func versioned(version string) testimage.Config {
	return testimage.Config{Env: []string{"TESTAPP_VERSION=" + version}}
}

func TestDockerLogsInPushesAndPulls(t *testing.T) {
	testimage.Require(t)
	r := registry{servertest.Sim(t).Client, t}
	program, config := testkit.Program(t, "docker"), t.TempDir()
	docker := func(input string, args ...string) (string, error) {
		command := exec.Command(program, args...)
		command.Env, command.Stdin = append(os.Environ(), "DOCKER_CONFIG="+config), strings.NewReader(input)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	run := func(input string, args ...string) string {
		t.Helper()
		output, err := docker(input, args...)
		if err != nil {
			t.Fatalf("docker %v: %v\n%s", args, err, output)
		}
		return output
	}
	image := r.host() + "/default/web:1"
	run(string(testimage.Tarball(t, image, versioned(r.host()))), "load")
	t.Cleanup(func() { run("", "rmi", image) })
	id := run("", "inspect", "--format={{.Id}}", image)

	if output, err := docker("", "push", image); err == nil {
		t.Fatalf("a push without a login was taken:\n%s", output)
	}
	run(r.Key, "login", r.host(), "--username=token", "--password-stdin")
	run("", "push", image)
	run("", "rmi", image)
	run("", "pull", image)
	equal(t, "the image's ID", id, run("", "inspect", "--format={{.Id}}", image))
}

func TestAppRunsWhatWasPushedWithoutCredentials(t *testing.T) {
	s := servertest.Docker(t, servertest.TimeScale(10))
	first := s.Push("default/web:1", testimage.Image(t, versioned("first")))
	app := s.Create(pushedApp("1"))
	waitForVersion(t, app, "first")

	s.Push("default/web:1", testimage.Image(t, versioned("second")))
	s.Call("POST", "/_sim/apps/"+app.ID+"/redeploy", "")
	waitForVersion(t, app, "second")

	app.Call("PUT", "", pushedApp("1", `"imageDigest": "`+first+`"`)).Want(http.StatusOK)
	waitForVersion(t, app, "first")
}

// On the simulated runtime, a pull that went on to the real registry would succeed.
func TestImageThatWasNotPushedIsAskedOfNoOtherRegistry(t *testing.T) {
	s := servertest.Sim(t, servertest.TimeScale(100), func(c *server.Config) { c.Pull = "policy" })
	app := s.Create(pushedApp("1"))
	s.WaitLog("registry.bunny.net/default/web:1 was not pushed to bunnysim")
	s.Push("default/web:1", someImage(t))
	app.WaitStatus("active")
}

package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// appFile has one container, web, with these members and an endpoint.
func appFile(name, members string) string {
	return fmt.Sprintf(`{"app": {"name": %q, "regions": ["DE"], "containers": {"web": {%s,
		"endpoints": [{"type": "cdn", "ssl": false, "ports": [{"public": 80, "container": 8080}]}]}}}}`, name, members)
}

func uniqueName() string { return "cli-" + workload.RandomID(workload.LowerAlphanumeric, 8) }

func dockerfile(base workload.Image, version string) string {
	return fmt.Sprintf("FROM %s\nENV TESTAPP_VERSION=%s\n", base, version)
}

func (u user) version(url string) string {
	u.t.Helper()
	return servertest.JSON[struct{ Version string }](u.visit(url).Want(http.StatusOK)).Version
}

func TestUpRollsOutExactlyWhenTheBuildHasChanged(t *testing.T) {
	t.Parallel()
	base, name := testimage.App(t), uniqueName()
	removeImages(t, "bunnysim-local/"+name+"-web")
	u := newUser(t, servertest.Docker(t).Client)
	u.write("bunny.jsonc", appFile(name, `"dockerfile": "Dockerfile"`))
	u.write("Dockerfile", dockerfile(base, name+"-1"))
	url := u.run("up")
	holds(t, u.version(url), name+"-1")

	pods := u.pods(name)
	if u.run("up"); !slices.Equal(u.pods(name), pods) {
		t.Error("an unchanged build replaced the pod")
	}

	u.write("Dockerfile", dockerfile(base, name+"-2"))
	holds(t, u.start("", "up").ends(0), "Building web", "Stopping", "RolledOut", url)
	holds(t, u.version(url), name+"-2")

	u.write("Dockerfile", "FROM scratch\nCOPY missing.txt /\n")
	holds(t, u.fails("up"), "missing.txt", "build Dockerfile")
	holds(t, u.version(url), name+"-2")
}

func TestARebuiltTagIsRolledOut(t *testing.T) {
	t.Parallel()
	for _, follow := range []bool{false, true} {
		t.Run(map[bool]string{false: "by redeploy", true: "by follow-images"}[follow], func(t *testing.T) {
			t.Parallel()
			base, name := testimage.App(t), uniqueName()
			removeImages(t, "bunnysim/"+name)
			u := newUser(t, servertest.Docker(t, func(c *server.Config) { c.FollowImages = follow }).Client)
			build := func(version string) {
				u.write("Dockerfile", dockerfile(base, name+version))
				docker(t, "build", "--tag", "bunnysim/"+name+":dev", "--tag", "bunnysim/"+name+":"+version, u.dir)
			}
			u.write("bunny.jsonc", appFile(name, `"image": "bunnysim/`+name+`:dev"`))
			holds(t, u.fails("up"), "did not come up", "is not on this machine")
			build("one")
			url := u.run("up")

			build("two")
			if follow {
				testkit.Eventually(t, "the new build to serve", func() bool { return u.version(url) == name+"two" })
				return
			}
			holds(t, u.version(u.run("up")), name+"one")
			holds(t, u.version(u.run("redeploy", name)), name+"two")
		})
	}
}

func TestUpEndsWithTheCause(t *testing.T) {
	t.Parallel()
	image := fmt.Sprintf(`"image": %q`, testimage.App(t))
	u := newUser(t, servertest.Docker(t).Client)
	u.write("bunny.jsonc", appFile("shop", image+`, "env": {"TESTAPP_LOG": "no database", "TESTAPP_EXIT": 3}`))
	holds(t, u.fails("up"), "did not come up", "exited with code 3", "web | no database")
	holds(t, u.run("logs", "--previous"), "no database")
	holds(t, u.run("ps"), "exited with code 3")

	u.write("bunny.jsonc", appFile("shop", image+`, "command": ["/nowhere"]`))
	holds(t, u.fails("up"), "did not come up", "/nowhere")

	u.write("bunny.jsonc", appFile("shop", image+`, "probes": {"readiness": {"type": "tcp", "port": 1}}`))
	holds(t, u.fails("up", "--timeout", "1s"), "not ready after 1s")
}

func TestARunningAppCanBeLookedInto(t *testing.T) {
	t.Parallel()
	image, s := testimage.App(t), servertest.Docker(t)
	u := newUser(t, s.Client)
	u.write("bunny.jsonc", fmt.Sprintf(`{"app": {"name": "shop", "containers": {
		"web": {"image": %q, "env": {"TESTAPP_LOG": "\u001b]0;title\u0007"}},
		"side": {"image": %[1]q, "env": {"TESTAPP_HTTP": 8081, "TESTAPP_TCP": 7000, "TESTAPP_WRITE": "/note=beside"},
			"volumes": [{"name": "data", "mount": "/data", "size": 1}]}}}}`, image))
	u.run("up")
	pod := u.pods("shop")[0][:6]

	logs := u.start("", "logs", "-f")
	logs.prints("DE  " + pod + " side | listening")
	logs.prints("DE  " + pod + " web  | listening")
	holds(t, logs.stdout.String(), `\x1b]0;title\a`)
	lacks(t, u.run("logs", "-c", "side"), "web")

	holds(t, u.start("piped in", "exec", "shop", "--", "/testapp", "-read", "-", "-exit", "7").ends(7), "piped in")
	holds(t, u.run("exec", "--pod", pod, "-c", "side", "--", "/testapp", "-read", "/note", "-exit", "0"), "beside")

	if echo := u.exchange("shop", 7000, "ping"); echo != "ping" {
		t.Errorf("the forwarded port answered %q", echo)
	}

	u.run("down", "shop")
	holds(t, logs.ends(0), "The app was deleted.")
	if left := servertest.DockerObjects(t, s.Store.Instance()); len(left.Volumes) > 0 {
		t.Errorf("down left the volume %s", left.Volumes[0].Name)
	}
}

func TestTheDemoTakesTheUsersKeyAndKeepsNoVolume(t *testing.T) {
	t.Parallel()
	image := testimage.App(t)
	command := servertest.Command(t, "demo")
	command.Env = append(command.Env, "BUNNYSIM_ADDR=127.0.0.1:0", "BUNNYSIM_ACCESS_KEY=sesame", "BUNNYSIM_PULL=never")
	demo := servertest.Launch(t, command)
	testkit.Eventually(t, "the demo to serve", func() bool { return strings.Contains(demo.Log(), "It asks for the key") })

	u := newUser(t, demo.Client)
	holds(t, u.run("check", "--app", "demo", "--yes", "--access-key", "sesame"), "demo passed")
	u.write("bunny.jsonc", appFile("shop", fmt.Sprintf(`"image": %q, "volumes": [{"mount": "/data"}]`, image)))
	holds(t, u.fails("up"), "access key")
	app := decode[struct{ ID string }](t, u.run("up", "--json", "--access-key", "sesame"))
	volumes := func() string { return docker(t, "volume", "ls", "--quiet", "--filter", "label=bunnysim.app="+app.ID) }
	if volumes() == "" {
		t.Fatal("the app has no volume")
	}
	testkit.Must(t, demo.Stop(syscall.SIGTERM))
	if left := volumes(); left != "" {
		t.Errorf("the demo left the volume %s", left)
	}
}

func TestPlatformIsPassedToTheBuild(t *testing.T) {
	testimage.Require(t)
	t.Parallel()
	name := uniqueName()
	removeImages(t, "bunnysim-local/"+name+"-web")
	u := newUser(t, servertest.Docker(t).Client)
	u.write("bunny.jsonc", appFile(name, `"dockerfile": "Dockerfile"`))
	u.write("Dockerfile", "FROM scratch\nCOPY Dockerfile /"+name+"\n")
	u.fails("up", "--platform", "linux/s390x") // the image has nothing to run
	holds(t, docker(t, "image", "inspect", "--format", "{{.Architecture}}", "bunnysim-local/"+name+"-web"), "s390x")
}

package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const shop = `name: shop
regionSettings: {requiredRegionIds: [de, ny]}
containerTemplates:
  - name: web
    image: acme/shop:1.10
    environmentVariables: [{name: PASSWORD, value: hunter2}]
    endpoints: [{displayName: www, cdn: {portMappings: [{containerPort: 8080}]}}]
`

func withShop(t *testing.T) (user, *servertest.Server) {
	t.Helper()
	t.Parallel()
	s := servertest.Sim(t, servertest.TimeScale(100))
	u := newUser(t, s.Client)
	u.write("bunny.yaml", shop)
	u.run("up")
	return u, s
}

func shopID(u user) string {
	return decode[struct{ ID string }](u.t, u.run("describe", "shop", "--json")).ID
}

func TestWithNoServerEachCommandSaysHowToStartOne(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t)
	s.Stop()
	u := newUser(t, s.Client)
	_, section, _ := strings.Cut(u.run("--help"), "App Commands:\n")
	section, _, _ = strings.Cut(section, "\n\n")
	holds(t, section, "up", "down")
	for line := range strings.Lines(section) {
		command := strings.Fields(line)[0]
		args := map[string][]string{"exec": {"shop", "sh"}, "port-forward": {"shop", "80"}}[command]
		holds(t, u.fails(append([]string{command}, args...)...), s.BaseURL, "bunnysim serve")
		holds(t, u.run(command, "--help"), "Examples:", "bunnysim "+command)
	}
}

func TestAnUnchangedFileReplacesNoPodAndIsNotRewritten(t *testing.T) {
	u, s := withShop(t)
	app := s.App(shopID(u))
	pods, stored := u.pods("shop"), app.Call(http.MethodGet, "", "").Body
	holds(t, stored, `"imageTag":"1.10"`)

	u.visit(u.run("up")).Want(http.StatusOK)
	if now := app.Call(http.MethodGet, "", "").Body; len(pods) != 2 || !slices.Equal(u.pods("shop"), pods) || now != stored {
		t.Errorf("the app changed from\n%s\nto\n%s", stored, now)
	}
	if text, _ := os.ReadFile(filepath.Join(u.dir, "bunny.yaml")); string(text) != shop {
		t.Errorf("the file became %s", text)
	}

	u.write("prod.env", "PASSWORD=changed\n")
	u.run("up", "--env-file", "prod.env")
	lacks(t, u.run("ps", "shop"), pods...)
	lacks(t, u.run("describe"), "changed")
	holds(t, u.run("describe", "--secrets"), "PASSWORD=changed")
}

func TestUpTellsOfTheVariablesThatItRemoves(t *testing.T) {
	u, _ := withShop(t)
	u.write("prod.env", "TOKEN=t0ken\n")
	lacks(t, u.start("", "up", "--env-file", "prod.env").ends(0), "Removed")
	printed := u.start("", "up").ends(0)
	holds(t, printed, "--env-file sets: TOKEN of web\n")
	lacks(t, printed, "t0ken")
}

func TestAMistakeOnTheCommandLineIsToldWithItsCure(t *testing.T) {
	t.Parallel()
	u := newUser(t, servertest.Sim(t, func(c *server.Config) { c.AccessKey = "sesame" }).Client)
	for line, want := range map[string]string{
		"status --json":         "did you mean `ps`?",
		"lgos":                  "did you mean `logs`?",
		"frobnicate":            "`bunnysim --help` lists them",
		"logs shop web":         `"web" is one too many: the usage is ` + "`bunnysim logs [APP]",
		"exec shop":             "name a command",
		"exec shop ls -l":       "put -- before",
		"ps":                    "--access-key, or in BUNNYSIM_ACCESS_KEY",
		"demo --addr 0.0.0.0:0": "set --access-key too",
	} {
		holds(t, u.fails(strings.Fields(line)...), want)
	}
	holds(t, u.run("--version"), strings.TrimPrefix(u.run("version"), "bunnysim"))
}

func TestUpMatchesByIDAndElseByName(t *testing.T) {
	u, s := withShop(t)
	id := shopID(u)
	u.write("bunny.yaml", "id: IdOnThePlatform\n"+shop)
	holds(t, u.run("up", "--json"), id)

	s.Create(servertest.AppJSON(nil, `"name": "shop"`, `"containerTemplates": null`))
	holds(t, u.fails("up"), "2 apps are named", id)

	u.write("bunny.yaml", "id: "+id+"\n"+strings.Replace(shop, "name: shop", "name: store", 1))
	holds(t, u.run("up", "--json"), id, `"store"`)
}

func TestTheAPIsOwnAnswerIsAnAppFile(t *testing.T) {
	u, s := withShop(t)
	pods := u.pods("shop")
	u.write("saved.json", s.App(shopID(u)).Call(http.MethodGet, "", "").Body)
	lacks(t, u.start("", "up", "saved.json").ends(0), "not a known key")
	holds(t, u.run("ps", "shop"), pods...)
}

func TestUpDeletesAVolumeOnlyWhenTold(t *testing.T) {
	t.Parallel()
	u := newUser(t, servertest.Sim(t).Client)
	const app = `{"app": {"name": "shop", "regions": ["DE"], "containers": {"web": {"image": "nginx", "volumes": [{"name": "pantry", "mount": "/data"}]}}}}`
	u.write("bunny.jsonc", app)
	u.run("up")
	u.write("bunny.jsonc", strings.Replace(app, "volumes", "volumse", 1))
	holds(t, u.fails("up"), `"pantry"`, "--delete-volumes")
	holds(t, u.run("describe", "--json"), `"name": "pantry"`)
	u.run("up", "--delete-volumes")
	lacks(t, u.run("describe", "--json"), `"name": "pantry"`)
}

func TestRefusalsPointIntoTheFile(t *testing.T) {
	t.Parallel()
	u := newUser(t, servertest.Sim(t).Client)
	u.write("bunny.jsonc", `{"app": {"name": "shop",
		"scaling": {"min": 3, "max": 1},
		"regions": ["DE",
			"mars"],
		"containers": {"web": {"image": "nginx",
			"volumes": [{"name": "data", "size": 1, "mount": "data"}]}}}}`)
	holds(t, u.fails("up"),
		"bunny.jsonc:2: app.scaling.min must not be more than max",
		"bunny.jsonc:4: app.regions[1] must be a region",
		"bunny.jsonc:6: app.containers.web.volumes[0].mount must be a path")
}

func TestAnImagesHostBeatsARegistryIDFromThePlatform(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t)
	u := newUser(t, s.Client)
	u.write("bunny.jsonc", `{"app": {"name": "shop", "containers": {
		"a": {"image": "ghcr.io/acme/a", "registry": 987654}, "b": {"image": "localhost:5000/acme/b:2"}}}}`)
	holds(t, u.start("", "up").ends(0), "Added the registry localhost:5000")
	lacks(t, u.start("", "up").ends(0), "Added")
	holds(t, u.run("describe"), "ghcr.io/acme/a:latest", "localhost:5000/acme/b:2")
}

func TestAppsAreListedAndCompleted(t *testing.T) {
	u, _ := withShop(t)
	holds(t, u.run("ps"), "shop", "active", "2/2", "DE,NY", ".localhost:")
	holds(t, u.run("describe", shopID(u)), append(u.pods("shop"), "1 pod in each of DE, NY")...)
	holds(t, u.run("__complete", "logs", "sh"), "shop\tactive")
	lacks(t, u.run("__complete", "logs", "x"), "shop")
	holds(t, u.fails("logs", "shpo"), `"shpo"`, "bunnysim ps")
	holds(t, u.fails("logs", "shop", "-c", "db"), "it has web")
	holds(t, u.fails("port-forward", "shop", "70000"), "from 1 to 65535")
}

func TestEventsAreFilteredAndFollowedUntilTheAppGoes(t *testing.T) {
	u, _ := withShop(t)
	pods := u.pods("shop")
	one := u.run("events", "--pod", pods[0][:6])
	holds(t, one, "shop", "Ready")
	lacks(t, one, pods[1][:6])
	decode[struct{ Reason string }](t, u.run("events", "shop", "--json", "-n", "1"))

	following := u.start("", "events", "shop", "-f")
	following.prints("RolledOut")
	u.run("redeploy")
	following.prints("Stopping")
	u.run("down")
	holds(t, following.ends(0), "The app was deleted.")
	holds(t, u.run("ps", "--json"), "[]")
}

func TestDownKeepOnlyStops(t *testing.T) {
	u, _ := withShop(t)
	id := shopID(u)
	u.run("down", "--keep")
	if pods := u.pods("shop"); len(pods) > 0 {
		t.Errorf("the pods %v are left", pods)
	}
	holds(t, u.fails("redeploy"), "is stopped")
	holds(t, u.run("up", "--json"), id, `"active"`)
}

func TestAnotherAPIsAppIsShownButNotDeleted(t *testing.T) {
	u, s := withShop(t)
	testkit.Must(t, s.Store.Update(state.DefaultAccount, func(tx *state.Tx) error {
		return state.Workloads.Put(tx, "fleet-1", workload.Spec{
			Key: workload.Key{Account: state.DefaultAccount, ID: "fleet-1"}, Name: "arena\x1b[2J", Kind: "gamelift", Stopped: true,
		})
	}))
	printed := u.run("ps") + u.run("describe", "fleet-1") + u.fails("down", "fleet-1")
	holds(t, printed, "magic-containers", `arena\x1b[2J`, "DeleteContainerFleet")
	lacks(t, printed, "\x1b")
}

func TestNoVariableChangesWhatACommandDoes(t *testing.T) {
	u, _ := withShop(t)
	run := func(args ...string) string {
		cmd := servertest.Command(t, append(args, "--url", u.server.BaseURL)...)
		cmd.Dir, cmd.Env = u.dir, append(cmd.Env, "BUNNYSIM_DRY_RUN=true", "BUNNYSIM_SECRETS=true", "BUNNYSIM_CONTAINER=other")
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("%v: %v\n%s", args, err, printed)
		}
		return string(printed)
	}
	holds(t, run("up"), "Updating shop")
	lacks(t, run("describe", "shop"), "hunter2")
	run("logs", "shop")
}

func TestAPathIsNoAppsName(t *testing.T) {
	u, _ := withShop(t)
	for _, name := range []string{".", "..", "./", "shop/metrics", "other/../shop"} {
		holds(t, u.fails("down", name), "no app has the name")
	}
	holds(t, u.run("ps"), "shop")
}

func TestAnImageThatNoRegistryCouldHaveFailsWithoutDockerToo(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t, func(c *server.Config) { c.Pull = "missing" })
	s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", workload.Image{Repository: "docker.io/acme/Shop", Tag: "1"})}))
	newUser(t, s.Client).start("", "events", "-f").prints(`"docker.io/acme/Shop:1" cannot be the name of an image`)
}

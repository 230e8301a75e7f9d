package run_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const callAPI = `api() { path=$1; shift; curl -sS -H "AccessKey: $BUNNYNET_API_KEY" -H 'Content-Type: application/json' "$BUNNYNET_API_URL$path" "$@"; }
`

func TestTheExitCodeIsTheCommands(t *testing.T) {
	t.Parallel()
	script(t, nil, "echo out; echo err >&2; exit 42").want(42, "out").said("err")
	script(t, nil, "kill -KILL $$").want(128 + 9)
	bunnysim(t, nil, "run", "no-such-command").want(127).said("no-such-command")
	bunnysim(t, nil, "run", "./app.json").want(126).said("permission denied")
	bunnysim(t, nil, "run", "sh", "-c", `echo "$0"`, "--url").want(0, "--url")
}

func TestABadRunStartsNoCommand(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t, func(c *server.Config) { c.AccessKey = "sesame" })
	bunnysim(t, nil, "run").want(1).said("name a command")
	script(t, nil, "echo ran", "--plan", "gold").want(1).said("--plan must be one of")
	script(t, nil, "echo ran", "--url", "localhost:1").want(1).said("--url must be")
	script(t, nil, "echo ran", "--url", s.BaseURL, "--time-scale", "2").want(1).said("--time-scale is for a throwaway server")
	script(t, nil, "echo ran", "--url", s.BaseURL).want(1).said("access key")
	s.Stop()
	script(t, nil, "echo ran", "--url", s.BaseURL).want(1).said("bunnysim serve")
}

func TestRealKeysAreReplaced(t *testing.T) {
	t.Parallel()
	env := []string{"BUNNYNET_API_KEY=real", "PROD_BUNNY_ACCESS_KEY=real", "TF_VAR_bunnynet_api_key=real", "BUNNY_TOKEN=real", "BUNNY_APP_ID=kept"}
	script(t, env, `echo $BUNNYNET_API_KEY $PROD_BUNNY_ACCESS_KEY $TF_VAR_bunnynet_api_key $BUNNY_TOKEN $BUNNY_APP_ID $NODE_USE_ENV_PROXY`).
		want(0, "local local local local kept 1")
}

func TestThePasswordOfAnEmulatedZoneIsKeptAndChecksForFilesAreNotPrinted(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t)
	zone := servertest.JSON[struct{ Password string }](s.Call(http.MethodPost, "/storagezone", `{"Name": "files", "Region": "DE"}`))
	env := []string{"BUNNY_STORAGE_ACCESS_KEY=" + zone.Password, "BUNNY_STORAGE_API_KEY=01234567-89ab-cdef-0123456789ab-cdef-0123"}
	r := script(t, env, `echo $BUNNY_STORAGE_API_KEY
		for how in -I -XDESCRIBE; do
			curl -s $how -o /dev/null -w '%{http_code}\n' -H "AccessKey: $BUNNY_STORAGE_ACCESS_KEY" "$BUNNYSIM_URL/files/missing"
		done`, "--url", s.BaseURL).want(0, "local", "404", "404")
	if r.stderr != "" {
		t.Errorf("run printed %s", r.stderr)
	}
}

func TestRefusedRequestsArePrintedWithAllReasons(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t)
	s.Call(http.MethodGet, "/mc/apps/earlier", "").Want(http.StatusNotFound)
	for _, flags := range [][]string{nil, {"--url", s.BaseURL}} {
		r := script(t, nil, callAPI+`api /mc/regions -o /dev/null; api /mc/apps -o /dev/null -d '{"autoScaling": {"min": 3, "max": 1}}'`, flags...)
		r.want(0).said("refused", "path=/mc/apps ", "status=400", "name is required", "autoScaling.m")
	}
}

func TestAThrowawayServerLeavesNoFileButTheCA(t *testing.T) {
	t.Parallel()
	temp, home := t.TempDir(), t.TempDir()
	env := []string{"TMPDIR=" + temp, "XDG_STATE_HOME=" + home}
	for range 2 {
		script(t, env, callAPI+`
			api /mc/apps | grep -c shop || true
			api /mc/apps -f -o /dev/null -d @app.json
			grep -cF "$(sed -n 2p "$XDG_STATE_HOME/bunnysim/ca.pem")" "$SSL_CERT_FILE" >/dev/null
		`).want(0, "0")
	}
	left, _ := filepath.Glob(filepath.Join(temp, "*"))
	kept, _ := filepath.Glob(filepath.Join(home, "bunnysim", "*"))
	if len(left) != 0 || len(kept) != 2 {
		t.Errorf("%q and %q are left, want only the CA's two files", left, kept)
	}
}

func TestARunNeedsNoDataFolder(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "file")
	testkit.Must(t, os.WriteFile(file, nil, 0o600))
	script(t, []string{"XDG_STATE_HOME=" + file}, callAPI+`curl -fsS "https://$(api /_sim | grep -o '"tlsAddr":"[^"]*' | cut -d '"' -f 4)/_sim/health" | grep -o '"sim"'`).
		want(0, `"sim"`)
}

func TestAThrowawayServerLeavesNothingInDocker(t *testing.T) {
	t.Parallel()
	need(t, "docker")
	image := testimage.App(t)
	app := servertest.AppJSON([]string{servertest.ContainerJSON("web", image, `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`)},
		`"volumes": [{"name": "data", "size": 1}]`)
	r := script(t, []string{"APP=" + app}, callAPI+`
		id=$(api /mc/apps -f -d "$APP" | cut -d '"' -f 4)
		api "/_sim/apps/$id/wait?status=active" -f -o /dev/null
		docker volume ls --filter "label=bunnysim.app=$id" --format '{{.Label "bunnysim.instance"}}'
	`, "--runtime", "docker")
	instance := strings.TrimSpace(r.stdout)
	if r.code != 0 || instance == "" {
		t.Fatalf("the app had no volume: exit code %d, %s", r.code, r.stderr)
	}
	objects := servertest.DockerObjects(t, instance)
	if left := slices.Concat(objects.Volumes, objects.Claims); len(left) > 0 {
		t.Errorf("the volume %s was left behind", left[0].Name)
	}
	servertest.CheckAndClear(t, instance)
}

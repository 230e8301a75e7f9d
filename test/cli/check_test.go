package cli

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// brokenShop names its sidecar as a host, which is an error, and has no readiness probe, which is a warning.
const brokenShop = `{"app": {"name": "shop", "regions": ["DE"], "containers": {
	"web": {"image": "acme/web", "env": {"CACHE_URL": "redis://cache:6379"}, "endpoints": [{"type": "cdn", "ssl": false, "ports": [{"container": 80}]}]},
	"cache": {"image": "redis"}}}}`

const readiness = `"probes": {"readiness": {"type": "http", "path": "/healthz/ready", "port": 8080}}`

type report struct {
	Passed   bool
	Steps    []struct{ Name, Outcome, Detail string }
	Findings []struct{ Code, Severity, Container, Message, Fix string }
}

func (r report) String() string {
	var parts []string
	for _, step := range r.Steps {
		parts = append(parts, step.Name+":"+step.Outcome)
	}
	for _, f := range r.Findings {
		parts = append(parts, f.Code)
	}
	return strings.Join(parts, " ")
}

// check runs one with no server named, and makes sure that it leaves no file.
func (u user) check(code int, args ...string) *process {
	u.t.Helper()
	temporary := u.t.TempDir()
	p := u.launch(func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "BUNNYSIM_URL=", "BUNNYSIM_PULL=never", "TMPDIR="+temporary)
	}, append([]string{"check"}, args...)...)
	p.ends(code)
	if left := testkit.Value(os.ReadDir(temporary))(u.t); len(left) > 0 {
		u.t.Errorf("the check left %v", left)
	}
	return p
}

func (u user) checkJSON(code int, args ...string) report {
	u.t.Helper()
	return decode[report](u.t, u.check(code, append(args, "--json")...).stdout.String())
}

func alone(t *testing.T, file string) user {
	t.Helper()
	t.Parallel()
	u := newUser(t, servertest.Client{})
	u.write("bunny.jsonc", file)
	return u
}

func TestCheckFailsOnAnErrorUnlessItIsIgnored(t *testing.T) {
	u := alone(t, brokenShop)
	printed := u.check(1, "--runtime", "sim").stdout.String()
	holds(t, printed, "✗ configure", "error sibling-hostname in web", "Fix: ", "warning no-readiness-probe",
		"only simulates", "shop would break in production: 1 error, 1 warning\n")

	got := u.checkJSON(0, "--runtime", "sim", "--ignore", "sibling-hostname")
	if want := "configure:warned start:passed visit:passed roll out:passed stop:passed no-readiness-probe"; got.String() != want || !got.Passed {
		t.Errorf("got %s, want %s", got, want)
	}
	holds(t, u.check(0, "--runtime", "sim", "--json", "--ignore", "sibling-hostname,no-readiness-probe").stdout.String(), `"findings": []`)
}

func TestCheckWritesJUnit(t *testing.T) {
	u := alone(t, strings.Replace(brokenShop, `"web"`, `"w<e>b&"`, 1))
	u.check(1, "--runtime", "sim", "--junit", "reports/check.xml")
	var junit struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	testkit.Must(t, xml.Unmarshal(testkit.Value(os.ReadFile(filepath.Join(u.dir, "reports", "check.xml")))(t), &junit))
	if s := junit.Suite; s.Tests != 7 || len(s.Cases) != 7 || s.Failures != 1 || s.Cases[5].Name != "sibling-hostname w<e>b&" || !strings.Contains(s.Cases[5].Failure, "Fix: ") {
		t.Errorf("got %+v", s)
	}
}

func TestCheckRefusesWhatItCannotDo(t *testing.T) {
	u := alone(t, brokenShop)
	for line, want := range map[string]string{
		"--ignore sibling-host":    "the codes are blocked-port,",
		"--path login":             "--path must start with /",
		"--app shop bunny.jsonc":   "takes no file",
		"--app shop --runtime sim": "--runtime is for a throwaway server",
		"missing.json":             "missing.json",
	} {
		holds(t, u.check(1, strings.Fields(line)...).stderr.String(), want)
	}
	away := u.launch(func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "BUNNYSIM_URL=", "DOCKER_HOST=unix://"+filepath.Join(u.dir, "none.sock"))
	}, "check").ends(1)
	holds(t, away, "bunnysim doctor")
	lacks(t, away, "production")
}

func TestCheckOnARunningServerLeavesItAsItWas(t *testing.T) {
	u, s := withShop(t)
	pods, zones := u.pods("shop"), s.Call(http.MethodGet, "/pullzone", "").Body
	holds(t, u.run("check"), "✓ stop", "shop passed")
	if apps := decode[[]struct{ Name string }](t, u.run("ps", "--json")); len(apps) != 1 || s.Call(http.MethodGet, "/pullzone", "").Body != zones {
		t.Errorf("the check left the apps %v, or a pull zone", apps)
	}

	holds(t, u.run("check", "--app", "shop"), "- roll out", "--yes")
	if !slices.Equal(u.pods("shop"), pods) {
		t.Error("pods were replaced without asking")
	}
	holds(t, u.run("check", "--app", "shop", "--yes"), "✓ roll out")
	lacks(t, u.run("ps", "shop"), pods...)
	holds(t, u.run("ps"), "active")
}

func TestStrictFailsOnAnErrorAndFindingsAreShownOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t, servertest.Sim(t).Client)
	u.write("bunny.jsonc", brokenShop)
	for range 2 {
		if printed := u.start("", "up").ends(0); strings.Count(printed, "error sibling-hostname") != 1 {
			t.Errorf("want the finding once in\n%s", printed)
		}
	}
	holds(t, u.run("describe"), "Findings\n  error sibling-hostname in web")
	holds(t, u.fails("up", "--strict"), "--ignore sibling-hostname")
	lacks(t, u.start("", "up", "--strict", "--ignore", "sibling-hostname").ends(0), "sibling-hostname")

	// The app is gone by the time that the command ends.
	script := fmt.Sprintf("'%s' up 2>/dev/null && '%[1]s' down 2>/dev/null", servertest.Binary(t))
	u.run("down")
	for _, flags := range [][]string{nil, {"--url=", "--runtime=sim", "--pull=never"}} {
		run := func(more ...string) *process {
			return u.start("", slices.Concat([]string{"run"}, flags, more, []string{"--", "sh", "-c", script})...)
		}
		holds(t, run().ends(0), "error sibling-hostname")
		holds(t, run("--strict").ends(1), "--ignore sibling-hostname")
		run("--strict", "--ignore", "sibling-hostname").ends(0)
	}
}

func TestASoundAppPassesAndLeavesNothingInDocker(t *testing.T) {
	name := uniqueName()
	u := alone(t, appFile(name, fmt.Sprintf(`"image": %q, %s, "env": {"NAME": %q}`, testimage.App(t), readiness, name)))
	printed := u.check(0, "--verbose", "--path", "/slow?for=300ms", "--path", "/status/302?location=/status/500")
	holds(t, printed.stdout.String(), "GET /slow?for=300ms answered 200", "answered 302", "requests were answered", name+" passed, with no findings")

	// Events show the start of each pod's ID.
	containers := docker(t, "ps", "--all", "--format", `{{.Label "bunnysim.pod"}}`)
	pods := regexp.MustCompile(`DE  (\w{6}) +Started`).FindAllStringSubmatch(printed.stderr.String(), -1)
	if len(pods) < 2 {
		t.Fatalf("want two pods in\n%s", &printed.stderr)
	}
	for _, pod := range pods {
		lacks(t, containers, pod[1])
	}
}

func TestCheckSaysWhatWouldBreak(t *testing.T) {
	t.Parallel()
	image := testimage.App(t)
	for name, c := range map[string]struct{ members, path, want string }{
		"an app that exits at once on SIGTERM": {readiness + `, "env": {"TESTAPP_SIGTERM": "abrupt"}`, "/slow?for=5s", "roll out:failed stop:passed requests-dropped"},
		"a page that fails":                    {readiness, "/status/500", "visit:failed roll out:passed"},
		"a crash":                              {readiness + `, "env": {"TESTAPP_EXIT": 3}`, "/", "start:failed visit:skipped"},
		"an endpoint on the wrong port":        {`"env": {"TESTAPP_HTTP": 3000}`, "/", "nothing-listening"},
		"a slow start with no probe":           {`"env": {"TESTAPP_LISTEN_AFTER": "8s"}`, "/", "visit:passed roll out:failed stop:passed requests-dropped no-readiness-probe"},
	} {
		t.Run(name, func(t *testing.T) {
			u := alone(t, appFile("shop", fmt.Sprintf(`"image": %q, %s`, image, c.members)))
			holds(t, u.checkJSON(1, "--path", c.path).String(), c.want)
		})
	}
}

func TestUpSaysWhereTheAppListensInstead(t *testing.T) {
	t.Parallel()
	image := fmt.Sprintf(`"image": %q`, testimage.App(t))
	u := newUser(t, servertest.Docker(t).Client)
	u.write("bunny.jsonc", appFile("loopback", image+`, "env": {"TESTAPP_BIND": "127.0.0.1"}, `+readiness))
	u.start("", "up").prints("127.0.0.1:8080")
	u.write("wrong.jsonc", appFile("wrong", image+`, "env": {"TESTAPP_HTTP": 3000}`))
	holds(t, u.fails("up", "wrong.jsonc", "--strict"), "error nothing-listening", ":3000")
}

func TestThePageOfFindingsListsEveryCodeWithItsSeverityAndFix(t *testing.T) {
	page := string(testkit.Value(os.ReadFile("../../docs/reference/findings.md"))(t))
	listed := map[workload.FindingCode]workload.Severity{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| (error|warning) \\| [^|]{20,} \\| [^|]{10,} \\|$").FindAllStringSubmatch(page, -1) {
		listed[workload.FindingCode(row[1])] = workload.Severity(row[2])
	}
	want := map[workload.FindingCode]workload.Severity{}
	for _, code := range workload.FindingCodes() {
		want[code] = code.Severity()
	}
	if diff := cmp.Diff(want, listed); diff != "" {
		t.Error(diff)
	}
}

package run_test

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

var deployed = regexp.MustCompile(`^renamed https://mc-[a-z0-9]{10}\.bunny\.run 200\n$`)

func wantDeployed(r result) {
	r.t.Helper()
	if r.code != 0 || !deployed.MatchString(r.stdout) || r.stderr != "" {
		r.t.Errorf("got exit code %d, output %q and errors %q", r.code, r.stdout, r.stderr)
	}
}

func TestUneditedProgramsDeployAndFetchTheirApp(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		need(t, "curl", "python3")
		built := filepath.Join(t.TempDir(), "deploy")
		if out, err := exec.Command("go", "build", "-o", built, "testdata/deploy.go").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		theirs := newUsersProxy(t, "")
		inherited := []string{"https_proxy=" + theirs.URL, "HTTPS_PROXY=" + theirs.URL, "NO_PROXY=*", "no_proxy=*"}
		for name, program := range map[string][]string{"curl": {"sh", "deploy.sh"}, "Python": {"python3", "deploy.py"}, "Go": {built}} {
			args := append([]string{"run", "--"}, program...)
			t.Run(name, func(t *testing.T) { wantDeployed(bunnysim(t, nil, args...)) })
			t.Run(name+" with a proxy inherited", func(t *testing.T) { wantDeployed(bunnysim(t, inherited, args...)) })
		}
		theirs.wantAsked()
	})
}

func TestRealNamesReachTheServerAtURL(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		s := servertest.Sim(t, func(c *server.Config) { c.AccessKey = "sesame" })
		flags := []string{"--url", s.BaseURL, "--access-key", "sesame"}
		r := script(t, nil, "sh deploy.sh", flags...)
		wantDeployed(r)

		apps := servertest.JSON[struct{ Items []struct{ ID string } }](s.Call(http.MethodGet, "/mc/apps", "")).Items
		if len(apps) != 1 {
			t.Fatalf("the server keeps %d apps after the run, want 1", len(apps))
		}
		zone, _, local := strings.Cut(s.App(apps[0].ID).Endpoints()[0].PublicHost, ".localhost:")
		if !local || !strings.Contains(r.stdout, zone) {
			t.Errorf("a direct caller is told of %s, and the script of %s", zone, r.stdout)
		}
		script(t, nil, statuses(
			"https://"+zone+".b-cdn.net", "http://"+zone+".bunny.run", "https://"+strings.ToUpper(zone)+".Bunny.Run.:8443", "https://nobody.bunny.run",
		), flags...).want(0, "200", "200", "200", "404")
	})
}

func TestNoBunnyNameIsPassedOn(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		theirs := newUsersProxy(t, "")
		env := []string{"https_proxy=" + theirs.URL, "http_proxy=" + theirs.URL}
		script(t, env, statuses(
			"https://api.bunny.net/mc/apps", "https://API.Bunny.NET./mc/apps", "https://api.bunny.net:8443/mc/apps",
			"http://api.bunny.net/mc/apps", "--proxytunnel http://api.bunny.net/mc/apps", "--http1.1 https://api.bunny.net/pullzone",
		)).want(0, slices.Repeat([]string{"200"}, 6)...)

		script(t, env, statuses(
			"https://bunny.net", "https://dash.bunny.net:444", "http://Logging.BunnyCDN.com./zone", "https://video.bunnycdn.com/library",
			"https://iframe.mediadelivery.net", "https://www.bunnyinfra.net", "-H Host:files.example https://api.bunny.net",
		)).want(0, slices.Repeat([]string{"501"}, 7)...).said("does not emulate video.bunnycdn.com")
		theirs.wantAsked()
	})
}

// statuses is a script that prints the status of each of curl's requests.
func statuses(requests ...string) (text string) {
	for _, request := range requests {
		text += `curl -sS -o /dev/null -w '%{http_code}\n' -H "AccessKey: $BUNNYNET_API_KEY" ` + request + "\n"
	}
	return text
}

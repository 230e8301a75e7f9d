//go:build unix

package cli

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const root = "../.."

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	testkit.Must(t, err)
	return string(text)
}

// It is not parallel, because it stands in for an image that the examples' test does too.
func TestEachCommandOfTheREADMEWorks(t *testing.T) {
	testimage.Require(t)
	hello, err := appfile.Load(filepath.Join(examples, "hello"))
	testkit.Must(t, err)
	provideImages(t, hello)

	bin := t.TempDir()
	env := servertest.Command(t).Env
	env = append(env, "GOFLAGS=-buildvcs=false", "GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"),
		"BUNNYSIM_ADDR=127.0.0.1:0", "BUNNYSIM_PULL=never")
	shell := func(script string) *exec.Cmd {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = root, env, &syscall.SysProcAttr{Setpgid: true}
		return cmd
	}

	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(read(t, root+"/README.md"), -1) {
		switch script := block[1]; {
		case strings.HasPrefix(script, "go test"):
			holds(t, read(t, root+"/.ci/run"), script) // which is what runs this test
		case strings.HasSuffix(script, " demo"):
			demo := launch(t, shell(script))
			url := regexp.MustCompile(`http://(mc-\S+)`)
			testkit.Eventually(t, "the demo's URL", func() bool { return url.MatchString(demo.Log()) })
			holds(t, demo.Visit("GET", url.FindStringSubmatch(demo.Log())[1], "/whoami").Want(http.StatusOK).Body, "region")
		case strings.HasSuffix(script, " serve"):
			env = append(env, "BUNNYSIM_URL="+launch(t, shell(script)).BaseURL)
		default:
			if printed, err := shell(script).CombinedOutput(); err != nil {
				t.Errorf("%s\nfailed: %v\n%s", script, err, printed)
			}
		}
	}
}

// launch starts a script that serves, and ends it with the test as Ctrl-C would.
func launch(t *testing.T, script *exec.Cmd) *servertest.Process {
	t.Helper()
	script.WaitDelay = testkit.Timeout // If it never listens, its children must not hold up the test's end.
	p := servertest.Launch(t, script)
	t.Cleanup(func() { testkit.Must(t, syscall.Kill(-script.Process.Pid, syscall.SIGINT)) })
	return p
}

func TestLinksInTheDocsLeadToFiles(t *testing.T) {
	pages, err := filepath.Glob(root + "/docs/*.md")
	testkit.Must(t, err)
	grouped, err := filepath.Glob(root + "/docs/*/*.md")
	testkit.Must(t, err)
	pages = append(pages, grouped...)
	readme := read(t, root+"/README.md")
	for _, page := range pages {
		holds(t, readme, filepath.ToSlash(page)[len(root)+1:])
	}
	for _, page := range append(pages, root+"/README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

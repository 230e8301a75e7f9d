package cli

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// intoHead runs a command as `2>&1 | head` would: its output is closed after the line that holds last.
// It returns the exit code, after next has been called with all the lines before.
func intoHead(u user, last string, next func(printed string), args ...string) int {
	u.t.Helper()
	reader, writer, err := os.Pipe()
	testkit.Must(u.t, err)
	p := u.launch(func(cmd *exec.Cmd) {
		cmd.Stdout, cmd.Stderr, cmd.Env = writer, writer, append(cmd.Env, "BUNNYSIM_URL=", "BUNNYSIM_PULL=never")
	}, args...)
	testkit.Must(u.t, writer.Close())
	defer time.AfterFunc(testkit.Timeout, func() { _ = p.cmd.Process.Kill() }).Stop()
	var printed string
	for lines := bufio.NewScanner(reader); !strings.Contains(printed, last) && lines.Scan(); {
		printed += lines.Text() + "\n"
	}
	testkit.Must(u.t, reader.Close())
	holds(u.t, printed, last)
	next(printed)
	_ = p.cmd.Wait() // the code says it
	return p.cmd.ProcessState.ExitCode()
}

func TestServeStopsCleanlyWhenItsOutputCloses(t *testing.T) {
	u := alone(t, "")
	code := intoHead(u, "BUNNYNET_API_KEY", func(printed string) {
		// A refusal is logged.
		servertest.NewClient(t, regexp.MustCompile(`http://\S+`).FindString(printed)).Call(http.MethodPost, "/mc/apps", "{}")
	}, "serve", "--runtime=sim", "--addr=127.0.0.1:0", "--data-dir", u.dir)
	if code != 0 {
		t.Errorf("the exit code is %d", code)
	}
}

func TestTheDemoAndACheckLeaveNoContainerWhenTheirOutputCloses(t *testing.T) {
	t.Parallel()
	image := testimage.App(t)
	for want, args := range map[int][]string{0: {"demo", "--addr=127.0.0.1:0"}, 130: {"check", "--verbose"}} {
		t.Run(args[0], func(t *testing.T) {
			u := alone(t, appFile("shop", fmt.Sprintf(`"image": %q, %s`, image, readiness)))
			var instance string
			code := intoHead(u, "Started", func(printed string) {
				pod := regexp.MustCompile(`\b(?:DE|NY|SG)\W+(\w{6})\b.*Started`).FindStringSubmatch(printed)[1]
				for line := range strings.Lines(docker(t, "ps", "--all", "--format", `{{.Label "bunnysim.pod"}} {{.Label "bunnysim.instance"}}`)) {
					if strings.HasPrefix(line, pod) {
						instance = strings.Fields(line)[1]
					}
				}
			}, args...)
			if code != want {
				t.Errorf("the exit code is %d, want %d", code, want)
			}
			if instance != "" { // or its containers were gone already
				servertest.CheckAndClear(t, instance)
			}
		})
	}
}

func TestAQuestionInATerminalIsAnsweredBeforeAnythingIsLost(t *testing.T) {
	u, _ := withShop(t)
	answer := func(word string, args ...string) *process {
		keyboard, terminal := servertest.OpenTerminal(t)
		p := u.launch(func(cmd *exec.Cmd) { cmd.Stdin = terminal }, args...)
		p.prints("[y/N]")
		testkit.Value(keyboard.WriteString(word + "\n"))(t)
		return p
	}
	pods := u.pods("shop")
	holds(t, answer("", "reset").ends(1), "nothing was deleted")
	holds(t, answer("n", "check", "--app", "shop").ends(0), "you declined")
	holds(t, u.run("ps", "shop"), pods...)
	holds(t, answer("Y", "check", "--app", "shop").ends(0), "✓ roll out")
	answer("yes", "reset").ends(0)
	holds(t, u.run("ps", "--json"), "[]")
}

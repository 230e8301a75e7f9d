//go:build unix

package dev

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// project is a user's folder. Its commands call a port on which no server runs at first.
type project struct {
	*testing.T
	dir, url string
	env      []string
}

func newProject(t *testing.T) *project {
	t.Helper()
	testkit.Slow(t)
	p := &project{T: t, dir: t.TempDir(), url: "http://127.0.0.1:" + freePort(t)}
	p.env = servertest.Command(t).Env
	p.env = append(p.env, "BUNNYSIM_URL="+p.url, "BUNNYSIM_PULL=never",
		"PATH="+filepath.Dir(servertest.Binary(t))+":"+os.Getenv("PATH"), "no_proxy=*")
	return p
}

func freePort(t *testing.T) string {
	listener := testkit.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, content string) {
	p.Helper()
	testkit.Must(p, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	testkit.Must(p, os.WriteFile(p.path(name), []byte(content), 0o600))
}

func (p *project) read(name string) string {
	return string(testkit.Value(os.ReadFile(p.path(name)))(p))
}

// replace takes old and new texts in turn.
func (p *project) replace(name string, pairs ...string) {
	p.Helper()
	holds(p, p.read(name), pairs[0])
	p.write(name, strings.NewReplacer(pairs...).Replace(p.read(name)))
}

func (p *project) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*testkit.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, p.env, testkit.Timeout
	printed, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(printed)), err
}

func (p *project) sh(script string) string {
	p.Helper()
	printed, err := p.try(script)
	if err != nil {
		p.Fatalf("%s\nfailed: %v\n%s", script, err, printed)
	}
	return printed
}

func (p *project) refuses(script, cause string) {
	p.Helper()
	if printed, err := p.try(script); err == nil || !strings.Contains(printed, cause) {
		p.Errorf("%s\ngave %v, want a failure with %q:\n%s", script, err, cause, printed)
	}
}

// await repeats a script until it succeeds.
func (p *project) await(script string) {
	p.Helper()
	testkit.Eventually(p, script, func() bool { _, err := p.try(script); return err == nil })
}

func (p *project) serves(url, want string) {
	p.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: testkit.Timeout}
	var got []byte
	if !testkit.Poll(func() bool {
		if response, err := client.Get(url); err == nil {
			defer response.Body.Close()
			got, _ = io.ReadAll(response.Body)
		}
		return strings.TrimSpace(string(got)) == want
	}) {
		p.Fatalf("%s answers %.200q, want %q", url, got, want)
	}
}

// watching is a `bunnysim dev` that runs.
type watching struct {
	*project
	cmd *exec.Cmd
	log string
	// instance is that of the server that dev has started, if it has.
	instance string
}

func (p *project) dev(flags ...string) *watching {
	p.Helper()
	log := testkit.Value(os.CreateTemp(p.TempDir(), ""))(p)
	defer log.Close()
	w := &watching{p, exec.Command(servertest.Binary(p), append([]string{"dev"}, flags...)...), log.Name(), ""}
	w.cmd.Dir, w.cmd.Env, w.cmd.Stdout, w.cmd.Stderr, w.cmd.SysProcAttr = p.dir, p.env, log, log, &syscall.SysProcAttr{Setpgid: true}
	testkit.Must(p, w.cmd.Start())
	p.Cleanup(func() {
		if w.cmd.ProcessState == nil {
			w.interrupt()
		}
		if w.instance != "" {
			servertest.CheckAndClear(p, w.instance)
		}
		if p.Failed() || testing.Verbose() {
			p.Logf("dev printed:\n%s", w.printed())
		}
	})
	w.prints(".localhost:", 2) // the second is the stable address
	if strings.Contains(w.printed(), "Started a server") {
		run := regexp.MustCompile(`"runId": ?"(\w+)"`).FindStringSubmatch(p.sh(`bunnysim describe --json`))
		w.instance = p.sh(`docker inspect --format '{{index .Config.Labels "bunnysim.instance"}}' ` + run[1])
	}
	return w
}

func (w *watching) printed() string { return string(testkit.Value(os.ReadFile(w.log))(w)) }

func (w *watching) prints(text string, times int) {
	w.Helper()
	testkit.Eventually(w, fmt.Sprintf("dev to print %q %d times", text, times), func() bool {
		if printed := w.printed(); strings.Contains(printed, "\nbunnysim: ") || strings.HasPrefix(printed, "bunnysim: ") {
			w.Fatal("dev has ended")
		}
		return strings.Count(w.printed(), text) >= times
	})
}

// interrupt is Ctrl-C.
func (w *watching) interrupt() {
	w.Helper()
	testkit.Must(w, syscall.Kill(-w.cmd.Process.Pid, syscall.SIGINT))
	if err := w.cmd.Wait(); err != nil {
		w.Errorf("dev ended with %v", err)
	}
	if syscall.Kill(-w.cmd.Process.Pid, 0) == nil {
		w.Error("dev left a process behind")
	}
}

// removeImages removes a repository's tags once the test's containers are gone.
func (p *project) removeImages(repository string) {
	p.Cleanup(func() {
		_, _ = p.try(`docker image rm $(docker image ls --format '{{.Repository}}:{{.Tag}}' ` + repository + `)`) // there may be none
	})
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func same(t testing.TB, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %q, want %q", what, got, want)
	}
}

package cli

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// user runs commands in a folder, against a server.
type user struct {
	t      *testing.T
	server servertest.Client
	dir    string
}

func newUser(t *testing.T, server servertest.Client) user { return user{t, server, t.TempDir()} }

func (u user) write(name, content string) {
	u.t.Helper()
	testkit.Must(u.t, os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600))
}

// process is a command that was started. It is killed if it takes too long, or outlives its test.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (u user) start(stdin string, args ...string) *process {
	u.t.Helper()
	return u.launch(func(cmd *exec.Cmd) { cmd.Stdin = strings.NewReader(stdin) }, args...)
}

func (u user) launch(adjust func(*exec.Cmd), args ...string) *process {
	u.t.Helper()
	p := &process{t: u.t, cmd: servertest.Command(u.t, args...)}
	p.cmd.Env = append(p.cmd.Env, "BUNNYSIM_URL="+u.server.BaseURL)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = u.dir, &p.stdout, &p.stderr
	adjust(p.cmd)
	testkit.Must(u.t, p.cmd.Start())
	u.t.Cleanup(func() { _, _ = p.cmd.Process.Kill(), p.cmd.Wait() })
	return p
}

// ends waits for an exit code, and returns all that was printed.
func (p *process) ends(code int) string {
	p.t.Helper()
	defer time.AfterFunc(2*testkit.Timeout, func() { _ = p.cmd.Process.Kill() }).Stop()
	_ = p.cmd.Wait() // the code says it
	printed := p.stderr.String() + p.stdout.String()
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%v: exit code %d, want %d\n%s", p.cmd.Args[1:], got, code, printed)
	}
	return printed
}

func (p *process) prints(text string) {
	p.t.Helper()
	testkit.Eventually(p.t, "the output to hold "+text, func() bool { return strings.Contains(p.stdout.String()+p.stderr.String(), text) })
}

// run returns the standard output of a command that succeeds.
func (u user) run(args ...string) string {
	u.t.Helper()
	p := u.start("", args...)
	p.ends(0)
	return p.stdout.String()
}

// fails returns all the output of a command that exits with 1.
func (u user) fails(args ...string) string {
	u.t.Helper()
	return u.start("", args...).ends(1)
}

func (u user) pods(app string) (ids []string) {
	u.t.Helper()
	for _, pod := range decode[[]struct{ ID string }](u.t, u.run("ps", app, "--json")) {
		ids = append(ids, pod.ID)
	}
	return ids
}

// visit gets the URL that a command printed.
func (u user) visit(printed string) servertest.Answer {
	u.t.Helper()
	return u.server.Visit(http.MethodGet, strings.TrimPrefix(strings.TrimSpace(printed), "http://"), "/")
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%s", part, text)
		}
	}
}

func docker(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("docker", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("docker %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// removeImages removes, when the test ends, the tags of a repository that it added.
// Call it before starting the server, whose containers must go first.
func removeImages(t *testing.T, repository string) {
	t.Helper()
	list := func() string { return docker(t, "image", "ls", "--format", "{{.Repository}}:{{.Tag}}", repository) }
	before := list()
	t.Cleanup(func() {
		for name := range strings.Lines(list()) {
			if !strings.Contains(before, name) && !strings.Contains(name, "<none>") {
				docker(t, "image", "rm", "--force", strings.TrimSpace(name))
			}
		}
	})
}

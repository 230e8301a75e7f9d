package servertest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	module         = "github.com/bunnysim/bunnysim"
	commandPackage = module + "/cmd/bunnysim"
)

// Binary returns the path of the bunnysim command, built from this source.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	testkit.Must(t, err)
	return path
}

// binary is kept in the user's cache under its build ID, which covers its
// dependencies and saves each test process a link.
var binary = sync.OnceValues(func() (string, error) {
	buildID, err := goTool("list", "-export", "-f", "{{.BuildID}}")
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	builds := filepath.Join(cache, "bunnysim-tests", "builds")
	path := filepath.Join(builds, fmt.Sprintf("%.8x", sha256.Sum256(buildID)), "bunnysim")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if os.Chtimes(filepath.Dir(path), time.Now(), time.Now()) == nil && exists(path) {
		return path, nil
	}
	removeUnused(builds)
	// Processes that race each rename a whole file with the same content into place.
	fresh := fmt.Sprintf("%s.%d", path, os.Getpid())
	if _, err := goTool("build", "-ldflags=-s -w", "-o", fresh); err != nil {
		return "", err
	}
	return path, os.Rename(fresh, path)
})

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func removeUnused(builds string) {
	entries, _ := os.ReadDir(builds)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 2*time.Hour {
			_ = os.RemoveAll(filepath.Join(builds, entry.Name()))
		}
	}
}

func goTool(verb string, flags ...string) ([]byte, error) {
	// It is built in its own module: a test's module need not have its dependencies.
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return nil, fmt.Errorf("find the module %s: %w", module, err)
	}
	command := exec.Command("go", slices.Concat([]string{verb, "-buildvcs=false", "-trimpath"}, flags, []string{commandPackage})...)
	command.Dir, command.Env = string(bytes.TrimSpace(root)), append(os.Environ(), "GOFLAGS=")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s %s: %w\n%s", verb, commandPackage, err, &stderr)
	}
	return out, nil
}

// Command returns bunnysim with these arguments, not yet started. It sees
// neither the developer's BUNNYSIM_* variables nor their data folder.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(Binary(t), args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BUNNYSIM_") })
	command.Env = append(command.Env, "XDG_STATE_HOME="+t.TempDir())
	return command
}

// Process is `bunnysim serve` in a process of its own, and a client of it.
type Process struct {
	Client
	Cmd *exec.Cmd

	output *logBuffer
	ended  chan struct{}
	err    error
}

var listening = regexp.MustCompile(`listening on (http://\S+)\n`)

// Serve starts a server that stops with its test: on sim, on a free port, with
// a new data folder and pulling nothing, unless the flags say otherwise.
func Serve(t testing.TB, flags ...string) *Process {
	t.Helper()
	args := append([]string{"serve", "--addr=127.0.0.1:0", "--runtime=sim", "--pull=never"}, flags...)
	return Launch(t, Command(t, args...))
}

// Launch is Serve for any command that says where it listens.
func Launch(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: command, output: &logBuffer{}, ended: make(chan struct{})}
	p.Cmd.Stdout, p.Cmd.Stderr = p.output, p.output
	testkit.Must(t, p.Cmd.Start())
	go func() {
		p.err = p.Cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		_ = p.Stop(syscall.SIGTERM) // The test may have killed it.
		if t.Failed() {
			t.Logf("the server's output:\n%s", p.Log())
		}
	})
	testkit.Eventually(t, "the server to listen", func() bool {
		select {
		case <-p.ended:
			t.Fatalf("the server ended: %v", p.err)
		default:
		}
		return listening.MatchString(p.Log())
	})
	p.Client = NewClient(t, listening.FindStringSubmatch(p.Log())[1])
	return p
}

// Stop sends a signal, and returns how the process ended. One that takes too long is killed.
func (p *Process) Stop(signal os.Signal) error {
	if p.Cmd.Process.Signal(signal) != nil {
		_ = p.Cmd.Process.Kill() // Windows has no other signal.
	}
	defer time.AfterFunc(testkit.Timeout, func() { _ = p.Cmd.Process.Kill() }).Stop()
	<-p.ended
	return p.err
}

// Log returns what the server has printed.
func (p *Process) Log() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.text.String()
}

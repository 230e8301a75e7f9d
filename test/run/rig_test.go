package run_test

import (
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// result is how a command ended.
type result struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

// command returns bunnysim in the folder testdata, with these variables and none of this machine's proxy.
func command(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := servertest.Command(t, args...)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.Contains(strings.ToLower(v), "_proxy=") })
	cmd.Env = append(append(cmd.Env, "BUNNYSIM_RUNTIME=sim", "BUNNYSIM_PULL=never"), env...)
	cmd.Dir = "testdata"
	return cmd
}

func bunnysim(t *testing.T, env []string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := command(t, env, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start(t, cmd)
	_ = cmd.Wait()
	return result{t, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// start starts a command that is stopped if it outlasts its test, or our patience.
func start(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	testkit.Must(t, cmd.Start())
	stop := func() { _ = cmd.Process.Signal(syscall.SIGTERM) }
	timer := time.AfterFunc(testkit.Timeout, stop)
	t.Cleanup(func() {
		timer.Stop()
		stop()
	})
}

// script runs a shell script under `bunnysim run`.
func script(t *testing.T, env []string, text string, flags ...string) result {
	t.Helper()
	need(t, "sh", "curl")
	return bunnysim(t, env, slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-ec", text})...)
}

// want checks the exit code, and that standard output is exactly these lines.
func (r result) want(code int, lines ...string) result {
	r.t.Helper()
	if want := strings.Join(lines, "\n"); r.code != code || strings.TrimSpace(r.stdout) != want {
		r.t.Errorf("got exit code %d and\n%s\nwant %d and\n%s\nstandard error:\n%s", r.code, r.stdout, code, want, r.stderr)
	}
	return r
}

// said checks that standard error holds each text once.
func (r result) said(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if n := strings.Count(r.stderr, text); n != 1 {
			r.t.Errorf("%q is %d times in standard error:\n%s", text, n, r.stderr)
		}
	}
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		testkit.Program(t, program)
	}
}

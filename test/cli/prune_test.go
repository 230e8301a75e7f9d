package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// prune names an engine that is not there, so that it can touch only the test's own folders.
func (u user) prune(args ...string) string {
	u.t.Helper()
	return u.launch(func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "TMPDIR="+u.dir, "DOCKER_HOST=unix://"+filepath.Join(u.dir, "none.sock"))
	}, append([]string{"prune"}, args...)...).ends(1)
}

func TestPruneRemovesTheFolderOfAKilledThrowawayServer(t *testing.T) {
	u := alone(t, "")
	input, typing, err := os.Pipe()
	testkit.Must(t, err)
	run := u.launch(func(cmd *exec.Cmd) {
		cmd.Stdin, cmd.Env = input, append(cmd.Env, "TMPDIR="+u.dir, "BUNNYSIM_URL=")
	}, "run", "--runtime=sim", "--", "sh", "-c", "echo started; read line")
	run.prints("started")
	folders := func() []string { return testkit.Value(filepath.Glob(filepath.Join(u.dir, "bunnysim-throwaway-*")))(t) }
	lacks(t, u.prune(), "remove")

	testkit.Must(t, errors.Join(run.cmd.Process.Kill(), input.Close(), typing.Close()))
	run.ends(-1)
	lacks(t, u.prune("--instance", "another"), "remove")
	holds(t, u.prune("--dry-run"), "would remove: "+folders()[0])
	holds(t, u.prune(), "removed: ")
	if left := folders(); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestPruneDeletesFilesOnlyWhenToldAndTheServerIsStopped(t *testing.T) {
	u := alone(t, "")
	data := filepath.Join(u.dir, "data")
	server := servertest.Serve(t, "--runtime=sim", "--data-dir", data)
	var files []string
	for _, folder := range []string{"storage", "databases", "registry", "mine"} {
		testkit.Must(t, os.MkdirAll(filepath.Join(data, folder), 0o700))
		files = append(files, filepath.Join("data", folder, "file"))
		u.write(files[len(files)-1], "content")
	}
	wantLeft := func(want ...string) {
		t.Helper()
		left := slices.DeleteFunc(slices.Clone(files), func(name string) bool { _, err := os.Stat(filepath.Join(u.dir, name)); return err != nil })
		if !slices.Equal(left, want) {
			t.Errorf("%v are left, want %v", left, want)
		}
	}
	holds(t, u.prune("--files", "--data-dir", data), "is locked")
	testkit.Must(t, server.Stop(syscall.SIGTERM))
	u.prune("--volumes", "--data-dir", data)
	u.prune("--files", "--data-dir", data, "--instance", "another")
	holds(t, u.prune("--files", "--data-dir", data, "--dry-run"), "would remove: "+filepath.Join(data, "databases"))
	wantLeft(files...)
	u.prune("--files", "--data-dir", data)
	wantLeft(files[3])
	testkit.Value(state.Check(filepath.Join(data, state.FileName)))(t)
}

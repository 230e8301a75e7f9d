package testimage

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// GameServer puts fixtures/gameserver into the engine until the test ends. Call it before starting a server.
func GameServer(t testing.TB) workload.Image {
	t.Helper()
	reach(t)
	root := testkit.Value(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output())(t)
	name := "bunnysim/gameserver:" + workload.RandomID(workload.LowerAlphanumeric, 8)
	return lend(t, name, Config{}, func(t testing.TB, config Config) v1.Image {
		layers := testkit.Value(GoProgram(t, filepath.Join(string(bytes.TrimSpace(root)), "fixtures", "gameserver")).Layers())(t)
		return assemble(t, layers[0], []string{"/program"}, config)
	})
}

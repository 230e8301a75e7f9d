package agent_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/agent"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// emptyCache gives the test a cache folder of its own, and leaves Go's where it is.
func emptyCache(t *testing.T) string {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
	dir := t.TempDir()
	t.Setenv(map[string]string{"linux": "XDG_CACHE_HOME", "darwin": "HOME", "windows": "LocalAppData"}[runtime.GOOS], dir)
	return dir
}

func TestTheAgentIsBuiltOnceFromEmbeddedSourceWithoutANetwork(t *testing.T) {
	testkit.Slow(t)
	cache := emptyCache(t)
	t.Setenv("GOPROXY", "off")
	t.Chdir(t.TempDir())
	var builders sync.WaitGroup
	for range 2 {
		builders.Go(func() {
			if _, err := agent.Binary(t.Context(), runtime.GOARCH); err != nil {
				t.Error(err)
			}
		})
	}
	builders.Wait()

	t.Setenv("PATH", "")
	path, err := agent.Binary(t.Context(), runtime.GOARCH)
	if err != nil || !strings.HasPrefix(path, cache) {
		t.Fatalf("without Go, Binary now returns %q, %v", path, err)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the builds left %v", files)
	}
	program, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	if program.Section(".interp") != nil {
		t.Error("the agent needs a dynamic linker, which its image lacks")
	}
}

func TestTheAgentBesideTheExecutableNeedsNoGo(t *testing.T) {
	emptyCache(t)
	t.Setenv("PATH", "")
	const arch = "s390x"
	_, err := agent.Binary(t.Context(), arch)
	if err == nil || !strings.Contains(err.Error(), "bunnysim-agent-linux-s390x is not beside the executable, and Go is not on the PATH") {
		t.Errorf("with neither, Binary returned %v", err)
	}

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	shipped := filepath.Join(filepath.Dir(self), "bunnysim-agent-linux-"+arch)
	if err := os.WriteFile(shipped, []byte("shipped"), 0o600); err != nil {
		t.Fatal(err)
	}
	defer os.Remove(shipped)
	path, err := agent.Binary(t.Context(), arch)
	if content, _ := os.ReadFile(path); err != nil || string(content) != "shipped" {
		t.Errorf("Binary returned %q, %v", path, err)
	}
}

package bunnysimtest_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

const module = "github.com/bunnysim/bunnysim"

// goOffline runs the go command with no network and no Docker.
func goOffline(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOSUMDB=off", "GOWORK=off", "DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "none.sock"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestModuleOutsideTheRepoPassesWithoutDocker(t *testing.T) {
	testkit.Slow(t)
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	test := read(t, "testdata/outside/deploy_test.go")
	if _, shown, ok := bytes.Cut(test, []byte("func Test")); !ok || !bytes.Contains(read(t, "../docs/guides/testing.md"), shown) {
		t.Error("docs/guides/testing.md does not show this test")
	}
	// Offline, the requirements that `go mod tidy` would find come from our own.
	_, requirements, _ := strings.Cut(string(read(t, "../go.mod")), "\n")
	dir := t.TempDir()
	for name, data := range map[string][]byte{
		"go.mod":         fmt.Appendf(nil, "module example.test/outside\n%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, module, root),
		"go.sum":         read(t, "../go.sum"),
		"deploy_test.go": test,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if out := goOffline(t, dir, "test", "-v", "-count=1", "."); !strings.Contains(out, "--- PASS: TestDeploySurvivesAnOutage") {
		t.Errorf("the test did not run:\n%s", out)
	}
}

func TestImportBringsNoToolsOrSDKs(t *testing.T) {
	testkit.Slow(t)
	for dependency := range strings.FieldsSeq(goOffline(t, ".", "list", "-deps", ".")) {
		for _, heavy := range []string{"kin-openapi", "chromedp", "spf13/", "pgregory.net", "go-cmp", "aws-sdk", "azure-sdk", "opentofu", "testimage"} {
			if strings.Contains(dependency, heavy) {
				t.Errorf("importing bunnysimtest builds %s", dependency)
			}
		}
	}
}

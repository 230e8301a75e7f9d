package servertest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// ToolPath returns the path in a variable. Without it the test is skipped, in CI
// too: the tools take many minutes to build, and replays stand in for them.
func ToolPath(t testing.TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Skipf("%s is not set", variable)
	}
	if !filepath.IsAbs(path) {
		t.Fatalf("%s must be an absolute path, not %s", variable, path)
	}
	return path
}

// TofuFolder copies a configuration for OpenTofu to run in. With env it takes the
// provider of that source from the given binary, and neither looks it up nor downloads it.
func TofuFolder(t testing.TB, configuration, source, provider string) (dir string, env []string) {
	t.Helper()
	dir = t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS(configuration)))
	settings := filepath.Join(dir, "tofurc")
	text := fmt.Appendf(nil, "provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", source, filepath.Dir(provider))
	testkit.Must(t, os.WriteFile(settings, text, 0o600))
	return dir, []string{"TF_CLI_CONFIG_FILE=" + settings, "TF_INPUT=0", "TF_CLI_ARGS=-no-color"}
}

package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Slow skips a test under -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test is too slow for -short")
	}
}

// Missing ends a test that lacks something which CI has: "Docker: no such
// socket". The test is skipped, or under CI=true it fails.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	what := fmt.Sprintf(format, args...)
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI=true forbids skipping this test, which needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Program returns the path of the first of the commands that is installed. Without any, it is Missing.
func Program(t testing.TB, commands ...string) string {
	t.Helper()
	for _, command := range commands {
		if path, err := exec.LookPath(command); err == nil {
			return path
		}
	}
	Missing(t, "the program %s", commands[0])
	return ""
}

// Spec returns the path of a vendor's specification, such as "bunny/core.json".
//
// The specifications are not ours to ship, so without BUNNYSIM_SPEC_DIR the test
// is skipped, in CI too, and noted in the file that BUNNYSIM_SKIP_LOG names.
// With that variable, a missing file is a failure.
func Spec(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("BUNNYSIM_SPEC_DIR")
	if dir == "" {
		if log := os.Getenv("BUNNYSIM_SKIP_LOG"); log != "" {
			file := Value(os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))(t)
			defer file.Close()
			Value(fmt.Fprintf(file, "%s (%s)\n", t.Name(), name))(t)
		}
		t.Skipf("BUNNYSIM_SPEC_DIR does not name a folder with %s", name)
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	Value(os.Stat(path))(t)
	return path
}

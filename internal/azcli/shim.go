package azcli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
)

// shimFolder is the name by which a folder of ours is known on PATH, whichever data folder it is in.
const shimFolder = "bunnysim-az"

// usersPath returns PATH without our shims.
func usersPath() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return filepath.Base(dir) == shimFolder })
}

// Find returns the path of the real az.
func Find() (string, error) {
	for _, dir := range usersPath() {
		if path, err := exec.LookPath(filepath.Join(dir, "az")); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", errors.New("az is not on PATH: install the Azure CLI")
}

// Shim writes an az that calls this program's `az` command with these flags, and returns a PATH that begins with it.
// Where az is not installed, a script should find none, so it returns nothing.
func (c Client) Shim(flags ...string) ([]api.Variable, error) {
	if _, err := Find(); err != nil {
		return nil, nil //nolint:nilerr // There is nothing to stand in for.
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	command := strings.Join(append([]string{"az"}, flags...), " ")
	scripts := map[string]string{"az": fmt.Sprintf("#!/bin/sh\nexec %s %s --data-dir %s -- \"$@\"\n", quote(self), command, quote(c.DataDir))}
	if runtime.GOOS == "windows" {
		escape := strings.NewReplacer("%", "%%").Replace
		scripts["az.cmd"] = `@"` + escape(self) + `" ` + command + ` --data-dir "` + escape(c.DataDir) + "\" -- %*\r\n"
	}
	dir := filepath.Join(c.DataDir, "az", shimFolder)
	err = os.MkdirAll(dir, 0o700)
	for name, script := range scripts {
		err = errors.Join(err, replaceFile(filepath.Join(dir, name), []byte(script), 0o700))
	}
	if err != nil {
		return nil, fmt.Errorf("put bunnysim's az on PATH: %w", err)
	}
	return api.Set(strings.Join(append([]string{dir}, usersPath()...), string(os.PathListSeparator)), "PATH"), nil
}

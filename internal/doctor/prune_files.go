package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/state"
)

// pruneThrowaways removes the data folders of throwaway servers that were killed, and returns their number.
func (p pruner) pruneThrowaways() (found int, err error) {
	entries, err := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), session.ThrowawayPrefix) {
			continue
		}
		dir := filepath.Join(os.TempDir(), entry.Name())
		// A running server holds the lock, and one that is starting has no state yet.
		path := filepath.Join(dir, state.FileName)
		if state.Locked(path) {
			continue
		}
		if id, unreadable := state.Check(path); unreadable == nil && cmp.Or(p.Instance, id) == id {
			found++
			fmt.Fprintf(p.out, "%s  %s: a throwaway server left its folder\n", id, server.Dead)
			err = errors.Join(err, p.removeFolder(dir))
		}
	}
	return found, err
}

// pruneFiles deletes what apps stored with a stopped server. The state file stays, so zones and databases come back empty.
func (p pruner) pruneFiles() (found int, err error) {
	id, err := state.Check(filepath.Join(p.DataDir, state.FileName))
	if errors.Is(err, fs.ErrNotExist) || err == nil && cmp.Or(p.Instance, id) != id {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("--files: %w", err)
	}
	for _, name := range []string{"storage", "databases", "registry"} {
		dir := filepath.Join(p.DataDir, name)
		if _, missing := os.Stat(dir); missing != nil {
			continue
		}
		if found++; found == 1 {
			fmt.Fprintf(p.out, "%s  stopped: its files are in %s\n", id, p.DataDir)
		}
		err = errors.Join(err, p.removeFolder(dir))
	}
	return found, err
}

func (p pruner) removeFolder(dir string) error {
	var bytes int64
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // the size is only for show
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	done := "would remove"
	if !p.DryRun {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		done = "removed"
	}
	fmt.Fprintf(p.out, "  %s: %s, %s\n", done, dir, display.Size(bytes))
	return nil
}

package filesync

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestARootThatBecomesALinkIsNotFollowed(t *testing.T) {
	rule := Rule{Action: Sync, Root: filepath.Join(Resolve(t.TempDir()), "web")}
	testkit.Must(t, os.Symlink(t.TempDir(), rule.Root))
	if _, err := rule.openRoot(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening the link gave %v", err)
	}
}

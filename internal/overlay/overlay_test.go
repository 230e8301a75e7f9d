package overlay_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/overlay"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// archiveOf takes -NAME for a removal. Each file holds its name.
func archiveOf(names ...string) *bytes.Buffer {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range names {
		if gone, ok := strings.CutPrefix(name, "-"); ok {
			_ = archive.WriteHeader(overlay.Removal(gone))
		} else {
			_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))})
			_, _ = io.WriteString(archive, name)
		}
	}
	_ = archive.Close()
	return &packed
}

func TestAnOverlayKeepsOnlyTheLatestOfEachPath(t *testing.T) {
	dir := t.TempDir()
	o := overlay.New(dir)
	expect := func(since int, want overlay.Delta, copies int) {
		t.Helper()
		if diff := cmp.Diff(want, o.Since(since)); diff != "" {
			t.Error(diff)
		}
		if kept, _ := os.ReadDir(dir); len(kept) != copies {
			t.Errorf("%d copies are kept, want %d", len(kept), copies)
		}
	}
	testkit.Must(t, o.Apply(archiveOf("a", "../../b", "-c"), false))
	testkit.Must(t, o.Apply(archiveOf("-a", "c/d"), false))
	expect(0, overlay.Delta{Removed: []string{"/a"}, Put: []string{"/b", "/c/d"}, Version: 2}, 2)
	expect(1, overlay.Delta{Removed: []string{"/a"}, Put: []string{"/c/d"}, Version: 2}, 2)

	for _, bad := range []io.Reader{io.LimitReader(archiveOf("x", "longer"), 1024+512+2), archiveOf("x", "-/."), strings.NewReader("text")} {
		if err := o.Apply(bad, true); !errors.Is(err, overlay.ErrBadArchive) {
			t.Errorf("a bad archive gave %v", err)
		}
	}
	expect(2, overlay.Delta{Version: 2}, 2)
	testkit.Must(t, o.Apply(archiveOf("e"), true))
	expect(0, overlay.Delta{Put: []string{"/e"}, Version: 3}, 1)
}

package filesync_test

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/filesync"
	"github.com/bunnysim/bunnysim/internal/overlay"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// mirror is a watched folder, and the overlay that its changes go to.
type mirror struct {
	*testing.T
	dir     string
	watcher *filesync.Watcher
	files   *overlay.Overlay
}

func newMirror(t *testing.T) *mirror {
	watcher, err := filesync.NewWatcher()
	testkit.Must(t, err)
	t.Cleanup(func() { _ = watcher.Close() })
	return &mirror{t, filesync.Resolve(t.TempDir()), watcher, overlay.New(t.TempDir())}
}

func (m *mirror) path(name string) string { return filepath.Join(m.dir, name) }

func (m *mirror) write(names ...string) {
	for _, name := range names {
		name, content, _ := strings.Cut(name, "=")
		testkit.Must(m, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
		testkit.Must(m, os.WriteFile(m.path(name), []byte(content), 0o600))
	}
}

func (m *mirror) watch(rules ...filesync.Rule) {
	for i := range rules {
		rules[i].Root = m.dir
	}
	changes, err := m.watcher.Set("", rules)
	testkit.Must(m, err)
	m.apply(changes)
}

func (m *mirror) apply(changes []filesync.Change) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, change := range changes {
		_, err := change.Pack(archive, filesync.Owner{})
		testkit.Must(m, err)
	}
	testkit.Must(m, archive.Close())
	testkit.Must(m, m.files.Apply(&packed, false))
}

// synced has "/" for a folder, and "-> TARGET" for a link.
func (m *mirror) synced() map[string]string {
	var packed bytes.Buffer
	testkit.Must(m, m.files.Write(&packed, m.files.Since(0).Put))
	found := map[string]string{}
	for archive := tar.NewReader(&packed); ; {
		header, err := archive.Next()
		if err != nil {
			return found
		}
		content, _ := io.ReadAll(archive)
		found[header.Name] = map[byte]string{tar.TypeDir: "/", tar.TypeSymlink: "-> " + header.Linkname, tar.TypeReg: string(content)}[header.Typeflag]
	}
}

func (m *mirror) next() ([]filesync.Change, error) {
	ctx, cancel := context.WithTimeout(m.Context(), 30*time.Second)
	defer cancel()
	return m.watcher.Next(ctx)
}

func (m *mirror) expect(want map[string]string) {
	m.Helper()
	for !maps.Equal(m.synced(), want) {
		changes, err := m.next()
		if err != nil {
			m.Fatalf("%v (-want +got):\n%s", err, cmp.Diff(want, m.synced()))
		}
		m.apply(changes)
	}
}

func syncRule(path, target string) filesync.Rule {
	return filesync.Rule{Action: filesync.Sync, Path: path, Target: target}
}

func TestIgnoredMaskedAndScratchFilesStayBehind(t *testing.T) {
	m := newMirror(t)
	m.write("a.js=a", "a.js~", ".a.js.swp", ".git/HEAD", "x.log", "logs/keep=k", "logs/drop", "node_modules/p/i.js")
	rule := syncRule(".", "/app")
	rule.Ignore = []string{"*.log", "logs", "!logs/keep"}
	rule.Mask("/app/node_modules")
	m.watch(rule)
	m.expect(map[string]string{"app/a.js": "a", "app/logs/keep": "k"})
}

func TestASaveByRenamingIsOneChangeOfThatFile(t *testing.T) {
	m := newMirror(t)
	m.write("conf/app.ini=1", "conf/other=x")
	m.watch(syncRule("conf/app.ini", "/etc/renamed.ini"))
	for _, content := range []string{"2", "3"} {
		m.write("conf/app.ini.tmp=" + content)
		testkit.Must(t, os.Rename(m.path("conf/app.ini.tmp"), m.path("conf/app.ini")))
		m.expect(map[string]string{"etc/renamed.ini": content})
	}
}

func TestLinksAreCopiedAndNeverFollowed(t *testing.T) {
	m := newMirror(t)
	m.write("secret/key=hidden", "src/dir/key=mine")
	m.watch(syncRule("src", "/app"))
	testkit.Must(t, os.Symlink("../secret/key", m.path("src/file")))
	testkit.Must(t, os.RemoveAll(m.path("src/dir")))
	testkit.Must(t, os.Symlink("../secret", m.path("src/dir")))
	m.expect(map[string]string{"app/file": "-> ../secret/key", "app/dir": "-> ../secret"})
	if removed := m.files.Since(0).Removed; len(removed) > 0 {
		t.Errorf("%v would be removed through the link", removed)
	}
	testkit.Must(t, os.RemoveAll(m.path("src")))
	testkit.Must(t, os.Symlink("secret", m.path("src")))
	m.expect(map[string]string{"app": "-> secret"})
}

func TestAFolderAboveAVolumeIsNeverRemoved(t *testing.T) {
	m := newMirror(t)
	m.write("storage/readme=r", "storage/db/local=x")
	rule := syncRule(".", "/app")
	rule.Mask("/app/storage/db")
	m.watch(rule)
	testkit.Must(t, os.RemoveAll(m.path("storage")))
	m.expect(map[string]string{"app/storage": "/"})
	if removed := m.files.Since(0).Removed; !slices.Equal(removed, []string{"/app/storage/readme"}) {
		t.Errorf("removed %v", removed)
	}
}

func TestAFallbackYieldsToAnotherRule(t *testing.T) {
	m := newMirror(t)
	m.write("src/a", "b")
	m.watch(syncRule("src", "/app"), filesync.Rule{Action: filesync.Rebuild, Path: ".", Fallback: true})
	for name, want := range map[string]filesync.Action{"src/a": filesync.Sync, "b": filesync.Rebuild} {
		for m.write(name + "=new"); ; {
			changes, err := m.next()
			testkit.Must(t, err)
			if !slices.Contains(changes[0].Put, name) {
				continue // the rest of the save before
			}
			if len(changes) != 1 || changes[0].Action != want {
				t.Errorf("%s gave %+v, want only %s", name, changes, want)
			}
			break
		}
	}
}

func TestAnyHistoryOfChangesEndsInTheSameFiles(t *testing.T) {
	m, random := newMirror(t), rand.New(rand.NewPCG(1, 2))
	m.watch(syncRule(".", "/"))
	name := func() (path string) {
		for range 1 + random.IntN(3) {
			path = filepath.Join(path, string(rune('a'+random.IntN(3))))
		}
		return m.path(path)
	}
	for round := range 25 {
		for step := range 1 + random.IntN(8) {
			switch at := name(); random.IntN(6) { // many are refused, such as a file below a file
			case 0:
				_ = os.RemoveAll(at)
			case 1:
				_ = os.Rename(at, name())
			case 2, 3:
				_ = os.MkdirAll(at, 0o755)
			default:
				_ = os.WriteFile(at, fmt.Append(nil, round, step), 0o600)
			}
		}
		want := map[string]string{}
		testkit.Must(t, fs.WalkDir(os.DirFS(m.dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(m.path(name)); !entry.IsDir() {
				want[name] = string(content)
			} else if name != "." {
				want[name] = "/"
			}
			return err
		}))
		m.expect(want)
	}
}

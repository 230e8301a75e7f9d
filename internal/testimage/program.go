package testimage

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Program makes an image of a dynamically linked command of this machine, such
// as "redis-server", and its libraries. It stays in the engine until the test
// ends. Without the command the test is skipped; under CI=true it fails.
func Program(t testing.TB, command string, config Config) workload.Image {
	t.Helper()
	reachNative(t, command)
	path, files := testkit.Program(t, command), fileSystem{}
	files.copyPrograms(t, path)
	name := "bunnysim/" + command + ":" + workload.RandomID(workload.LowerAlphanumeric, 8)
	return lend(t, name, config, func(t testing.TB, config Config) v1.Image { return assemble(t, files.layer(t), []string{path}, config) })
}

// reachNative returns the engine if it can run this machine's programs.
func reachNative(t testing.TB, program string) engine {
	t.Helper()
	docker := reach(t)
	if runtime.GOOS != "linux" || runtime.GOARCH != docker.arch {
		t.Skipf("this test runs this machine's %s in a container, which needs linux/%s", program, docker.arch)
	}
	return docker
}

// fileSystem holds an image's files by their absolute paths. A folder's ends in a slash.
type fileSystem map[string]file

// file is a link, a text, or a copy of this machine's file of the same path.
type file struct {
	mode       int64
	link, text string
	// modified is set for a copy, so that an upgraded package makes a new image.
	modified int64
}

// copy adds a file, or a folder but for the names that match a pattern. Links are replaced by what they lead to.
func (f fileSystem) copy(t testing.TB, path string, except ...string) {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		testkit.Missing(t, "a file of Debian's: %v", err)
	}
	if !info.IsDir() {
		f[path] = file{mode: int64(info.Mode().Perm()), modified: info.ModTime().UnixNano() | 1}
		return
	}
	for _, entry := range testkit.Value(os.ReadDir(path))(t) {
		excepted := slices.ContainsFunc(except, func(pattern string) bool { return testkit.Value(filepath.Match(pattern, entry.Name()))(t) })
		if _, dangling := os.Stat(filepath.Join(path, entry.Name())); !excepted && dangling == nil {
			f.copy(t, filepath.Join(path, entry.Name()), except...)
		}
	}
}

// copyPrograms adds programs and what they load, the loader included.
func (f fileSystem) copyPrograms(t testing.TB, paths ...string) {
	t.Helper()
	for _, path := range paths {
		f.copy(t, path)
	}
	for word := range strings.FieldsSeq(string(testkit.Value(exec.Command("ldd", paths...).Output())(t))) {
		// A colon ends the heading of each program's list.
		if strings.HasPrefix(word, "/") && !strings.HasSuffix(word, ":") {
			f.copy(t, word)
		}
	}
}

func (f fileSystem) layer(t testing.TB) v1.Layer {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, path := range slices.Sorted(maps.Keys(f)) {
		header, content := tar.Header{Name: path[1:], Mode: f[path].mode, Linkname: f[path].link}, []byte(f[path].text)
		if header.Linkname != "" {
			header.Typeflag = tar.TypeSymlink
		} else if f[path].modified != 0 {
			content = testkit.Value(os.ReadFile(path))(t)
			header.ModTime = time.Unix(0, f[path].modified).Truncate(time.Second) // Python checks its compiled files by it.
		}
		header.Size = int64(len(content))
		testkit.Must(t, archive.WriteHeader(&header))
		testkit.Value(archive.Write(content))(t)
	}
	testkit.Must(t, archive.Close())
	return testkit.Value(tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(packed.Bytes())), nil
	}, tarball.WithCompressedCaching, tarball.WithCompressionLevel(gzip.NoCompression)))(t)
}

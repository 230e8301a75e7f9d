package testimage

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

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
	if arch := reach(t).arch; runtime.GOOS != "linux" || runtime.GOARCH != arch {
		t.Skipf("this test runs this machine's %s in a container, which needs linux/%s", command, arch)
	}
	path := testkit.Program(t, command)

	files := pack(t, append(libraries(t, path), path))
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(files)), nil
	}, tarball.WithCompressedCaching, tarball.WithCompressionLevel(gzip.NoCompression))
	testkit.Must(t, err)
	name := "bunnysim/" + command + ":" + workload.RandomID(workload.LowerAlphanumeric, 8)
	return lend(t, name, config, func(t testing.TB, config Config) v1.Image { return assemble(t, layer, path, config) })
}

// libraries lists what a program loads, the loader included.
func libraries(t testing.TB, program string) (paths []string) {
	t.Helper()
	listing, err := exec.Command("ldd", program).Output()
	testkit.Must(t, err)
	for word := range strings.FieldsSeq(string(listing)) {
		if strings.HasPrefix(word, "/") {
			paths = append(paths, word)
		}
	}
	return paths
}

// pack returns a tar archive of files, with each link replaced by what it leads to.
func pack(t testing.TB, paths []string) []byte {
	t.Helper()
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		testkit.Must(t, err)
		testkit.Must(t, archive.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(content))}))
		_, err = archive.Write(content)
		testkit.Must(t, err)
	}
	testkit.Must(t, archive.Close())
	return files.Bytes()
}

package testimage

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// GoProgram returns an image to push that holds nothing but the Go program in a folder.
func GoProgram(t testing.TB, dir string) v1.Image {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", program, ".")
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture(), "GOFLAGS=")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", dir, err, output)
	}
	var files bytes.Buffer
	archive, content := tar.NewWriter(&files), testkit.Value(os.ReadFile(program))(t)
	testkit.Must(t, archive.WriteHeader(&tar.Header{Name: "program", Mode: 0o755, Size: int64(len(content))}))
	testkit.Value(archive.Write(content))(t)
	testkit.Must(t, archive.Close())
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(files.Bytes())), nil
	}, tarball.WithCompressedCaching, tarball.WithCompressionLevel(gzip.NoCompression))
	testkit.Must(t, err)
	return assemble(t, layer, []string{"/program"}, Config{})
}

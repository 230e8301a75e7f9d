package testimage

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// Entrypoint is where the program lies in the image.
const Entrypoint = "/testapp"

const (
	module     = "github.com/bunnysim/bunnysim"
	appPackage = module + "/fixtures/testapp"
)

// Config is what an image adds to the bare program, as a Dockerfile would.
type Config struct {
	Env     []string // "TESTAPP_VERSION=v2"
	User    string   // "1000:1000"
	Expose  []string // "80/tcp"
	Volumes []string
	Cmd     []string
	Labels  map[string]string
}

// Image returns the app as an image to push to a test's own registry. It needs no Docker.
func Image(t testing.TB, config Config) v1.Image {
	t.Helper()
	layer, err := appLayer()
	testkit.Must(t, err)
	return assemble(t, layer, []string{Entrypoint}, config)
}

func assemble(t testing.TB, layer v1.Layer, entrypoint []string, config Config) v1.Image {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: architecture(),
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint:   entrypoint,
			Cmd:          config.Cmd,
			Env:          config.Env,
			User:         config.User,
			ExposedPorts: set(config.Expose),
			Volumes:      set(config.Volumes),
			Labels:       config.Labels,
		},
	})
	testkit.Must(t, err)
	image, err = mutate.AppendLayers(image, layer)
	testkit.Must(t, err)
	return image
}

// Tarball returns the app as an archive that "docker load" takes, named by reference.
func Tarball(t testing.TB, reference string, config Config) []byte {
	t.Helper()
	return archiveOf(t, reference, Image(t, config))
}

func archiveOf(t testing.TB, reference string, image v1.Image) []byte {
	t.Helper()
	tag, err := name.NewTag(reference)
	testkit.Must(t, err)
	var archive bytes.Buffer
	testkit.Must(t, tarball.Write(tag, image, &archive))
	return archive.Bytes()
}

func architecture() string {
	if docker, err := connect(); err == nil {
		return docker.arch
	}
	return runtime.GOARCH
}

// appFiles is the image's file system, as a tar archive: the program and /tmp.
var appFiles = sync.OnceValues(func() ([]byte, error) {
	program, err := compile()
	if err != nil {
		return nil, err
	}
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	if err := archive.WriteHeader(&tar.Header{Name: "tmp/", Mode: 0o1777}); err != nil {
		return nil, err
	}
	if err := archive.WriteHeader(&tar.Header{Name: Entrypoint[1:], Mode: 0o755, Size: int64(len(program))}); err != nil {
		return nil, err
	}
	if _, err := archive.Write(program); err != nil {
		return nil, err
	}
	err = archive.Close()
	return files.Bytes(), err
})

var appLayer = sync.OnceValues(func() (v1.Layer, error) {
	files, err := appFiles()
	if err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(files)), nil
	}, tarball.WithCompressedCaching)
})

// compile returns the program. It is kept in the user's cache under its build
// ID, which covers its dependencies and saves each test process a link.
func compile() ([]byte, error) {
	buildID, err := goTool("list", "-export", "-f", "{{.BuildID}}")
	if err != nil {
		return nil, err
	}
	dir, err := cacheDir()
	if err != nil {
		return nil, err
	}
	cached := filepath.Join(dir, fmt.Sprintf("testapp-%x", sha256.Sum256(buildID)))
	if program, err := os.ReadFile(cached); err == nil {
		return program, nil
	}
	// Processes that race each rename a whole file with the same content into place.
	fresh := fmt.Sprintf("%s.%d", cached, os.Getpid())
	if _, err := goTool("build", "-ldflags=-s -w", "-o", fresh); err != nil {
		return nil, err
	}
	defer os.Remove(fresh)
	program, err := os.ReadFile(fresh)
	if err == nil {
		_ = os.Rename(fresh, cached)
	}
	return program, err
}

func goTool(verb string, flags ...string) ([]byte, error) {
	// The app is built in its own module: one that imports this need not have its dependencies.
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return nil, fmt.Errorf("find the module %s: %w", module, err)
	}
	args := append([]string{verb, "-trimpath", "-buildvcs=false"}, flags...)
	command := exec.Command("go", append(args, appPackage)...)
	command.Dir = string(bytes.TrimSpace(root))
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture(), "GOFLAGS=", "GOWORK=off")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s %s: %w\n%s", verb, appPackage, err, &stderr)
	}
	return out, nil
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	dir = filepath.Join(dir, "bunnysim-tests")
	return dir, os.MkdirAll(dir, 0o755)
}

func set(keys []string) map[string]struct{} {
	members := map[string]struct{}{}
	for _, key := range keys {
		members[key] = struct{}{}
	}
	return members
}

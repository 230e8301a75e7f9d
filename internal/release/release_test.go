package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestArchiveForThisSystemRunsTheDemo(t *testing.T) {
	testkit.Slow(t)
	if runtime.GOOS == "windows" {
		t.Skip("this test stops the demo with a signal")
	}
	t.Chdir("../..")
	out, name := t.TempDir(), "bunnysim-v9.8.7-"+runtime.GOOS+"-"+runtime.GOARCH
	testkit.Must(t, release(t.Context(), "v9.8.7", out, []string{runtime.GOOS + "/" + runtime.GOARCH}))
	archive, err := os.ReadFile(filepath.Join(out, name+".tar.gz"))
	testkit.Must(t, err)
	if sums, _ := os.ReadFile(filepath.Join(out, "SHA256SUMS")); string(sums) != fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name) {
		t.Errorf("the checksums are %q", sums)
	}
	folder := filepath.Join(t.TempDir(), name)
	if got := unpack(t, archive, folder); !slices.Equal(got, []string{"bunnysim", "LICENSE", "README.md", "bunnysim-agent-linux-amd64", "bunnysim-agent-linux-arm64"}) {
		t.Errorf("the archive holds %v", got)
	}
	program := filepath.Join(folder, "bunnysim")
	if version, _ := exec.Command(program, "version").Output(); !strings.HasPrefix(string(version), "bunnysim v9.8.7 (go") {
		t.Errorf("its version is %q", version)
	}

	t.Run("with no Go", func(t *testing.T) { runDemo(t, program, "PATH=") })
	t.Run("with Go and no agent", func(t *testing.T) {
		bare := filepath.Join(t.TempDir(), "bunnysim")
		testkit.Must(t, os.Rename(program, bare))
		// Go keeps its cache, or it would compile its whole library. It gets no module.
		cache, err := exec.Command("go", "env", "GOCACHE").Output()
		testkit.Must(t, err)
		runDemo(t, bare, "PATH="+os.Getenv("PATH"), "GOCACHE="+strings.TrimSpace(string(cache)), "GOPROXY=off")
	})
}

// unpack returns the names of the archive's files, which must all be in a folder of this name.
func unpack(t *testing.T, archive []byte, folder string) (names []string) {
	testkit.Must(t, os.Mkdir(folder, 0o755))
	compressed, err := gzip.NewReader(bytes.NewReader(archive))
	testkit.Must(t, err)
	for members := tar.NewReader(compressed); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return names
		}
		testkit.Must(t, err)
		data, err := io.ReadAll(members)
		testkit.Must(t, err)
		name := strings.TrimPrefix(header.Name, filepath.Base(folder)+"/")
		testkit.Must(t, os.WriteFile(filepath.Join(filepath.Dir(folder), header.Name), data, header.FileInfo().Mode()))
		names = append(names, name)
	}
}

// runDemo runs a program far from the checkout, with a new home and so with an empty cache.
func runDemo(t *testing.T, program string, env ...string) {
	command := exec.Command(program, "demo", "--addr=127.0.0.1:0", "--pull=never")
	command.Dir = t.TempDir()
	command.Env = append([]string{"HOME=" + command.Dir, "DOCKER_HOST=" + testimage.Docker(t).DaemonHost()}, env...)
	demo, url := servertest.Launch(t, command), regexp.MustCompile(`demo app is at http://(\S+)\n`)
	testkit.Eventually(t, "the demo's URL", func() bool { return url.MatchString(demo.Log()) })
	if page := demo.Visit("GET", url.FindStringSubmatch(demo.Log())[1], "/").Want(http.StatusOK).Body; !strings.Contains(page, "<html") {
		t.Errorf("the demo's page is %s", page)
	}
	testkit.Must(t, demo.Stop(syscall.SIGTERM))
}

func TestZipHoldsItsFilesInOneFolder(t *testing.T) {
	data, err := packZip("folder", []file{{"bunnysim.exe", 0o755, []byte("program")}})
	testkit.Must(t, err)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	testkit.Must(t, err)
	if got, err := fs.ReadFile(archive, "folder/bunnysim.exe"); string(got) != "program" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadVersionOrTargetIsRefused(t *testing.T) {
	for flag, args := range map[string][2]string{"-version": {"v1 beta", "linux/amd64"}, "-targets": {"v1", "plan9/386"}} {
		if err := release(t.Context(), args[0], t.TempDir(), args[1:]); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%v: got %v", args, err)
		}
	}
}

package docker_test

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// tarOf packs files that are private to the user 1000. A text that starts with "-> " is a link.
func tarOf(t testing.TB, files map[string]string) *bytes.Buffer {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header, text := tar.Header{Name: name, Mode: 0o600, Uid: 1000, Size: int64(len(files[name]))}, files[name]
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			header.Typeflag, header.Linkname, header.Size, text = tar.TypeSymlink, target, 0, ""
		}
		testkit.Must(t, archive.WriteHeader(&header))
		testkit.Value(io.WriteString(archive, text))(t)
	}
	testkit.Must(t, archive.Close())
	return &packed
}

// wantFiles checks the archive that write makes, as tarOf would have been given it.
func wantFiles(t *testing.T, want map[string]string, write func(io.Writer) error) {
	t.Helper()
	var packed bytes.Buffer
	testkit.Must(t, write(&packed))
	got := map[string]string{}
	for archive := tar.NewReader(&packed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		testkit.Must(t, err)
		switch name := path.Clean(header.Name); {
		case header.Typeflag == tar.TypeSymlink:
			got[name] = "-> " + header.Linkname
		case header.Typeflag == tar.TypeReg && header.Uid == 1000:
			got[name] = string(testkit.Value(io.ReadAll(archive))(t))
		case header.Typeflag == tar.TypeReg || strings.Contains(name, "bunnysim"):
			t.Errorf("the archive has %s, of the user %d", name, header.Uid)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the archive holds %q, want %q", got, want)
	}
}

func TestFilesGoInAndOutOfAContainerWithoutTools(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	run := r.startWith(t, runtime.ContainerConfig{
		Container: workload.Container{Image: variant(t, testimage.Config{User: "1000"}), Args: []string{"-read", "/app/first"}},
		Archive: func(w io.Writer) error {
			_, err := tarOf(t, map[string]string{"app/first": "there at the start"}).WriteTo(w)
			return err
		},
	})
	r.await(t, "/files/app/first", "there at the start")
	remove := func(paths []string) error { return r.SyncFiles(t.Context(), run.ID, paths, nil) }
	inApp := func(w io.Writer) error { return r.CopyOut(t.Context(), run.ID, "/app", w) }

	// The link means the container's own folder of that name, which is missing.
	onHost := filepath.Join(t.TempDir(), "precious")
	testkit.Must(t, os.WriteFile(onHost, nil, 0o600))
	files := map[string]string{"first": "changed", "lib/a\nb": "a", "lib/deep/c": "c", "link": "-> " + filepath.Dir(onHost)}
	testkit.Must(t, r.CopyIn(t.Context(), run.ID, "/app", tarOf(t, files)))
	r.await(t, "/files/app/first", "changed")
	testkit.Must(t, remove([]string{"/app/link/precious", "/app/link", "/app/lib/a\nb", "/app/missing"}))
	wantFiles(t, map[string]string{"app/first": "changed", "app/lib/deep/c": "c"}, inApp)
	testkit.Value(os.Stat(onHost))(t)
	testkit.Must(t, remove([]string{"/app/lib"}))

	for what, err := range map[string]error{
		"removing /":                remove([]string{"/app/.."}),
		"removing a relative path":  remove([]string{"app"}),
		"copying in no archive":     r.CopyIn(t.Context(), run.ID, "/app", strings.NewReader(strings.Repeat("text", 500))),
		"a reader that fails":       r.CopyIn(t.Context(), run.ID, "/app", iotest.ErrReader(io.ErrUnexpectedEOF)),
		"syncing no archive":        r.SyncFiles(t.Context(), run.ID, nil, strings.NewReader(strings.Repeat("text", 500))),
		"a sync whose reader fails": r.SyncFiles(t.Context(), run.ID, nil, iotest.ErrReader(io.ErrUnexpectedEOF)),
		"copying out nothing":       r.CopyOut(t.Context(), run.ID, "/missing", io.Discard),
	} {
		if err == nil || errors.Is(err, workload.ErrRuntimeAway) {
			t.Errorf("%s gives %v", what, err)
		}
	}

	testkit.Must(t, r.SyncFiles(t.Context(), run.ID, nil, tarOf(t, map[string]string{"app/first": "synced", "app/new/file": "new"})))
	r.await(t, "/files/app/new/file", "new")

	testkit.Must(t, r.Stop(t.Context(), r.pod.ID, "app", 0))
	wantFiles(t, map[string]string{"app/first": "synced", "app/new/file": "new"}, inApp)
	if err := remove([]string{"/app"}); !errors.Is(err, runtime.ErrNotFound) {
		t.Errorf("removing from a container that has ended gives %v", err)
	}
}

func TestAVolumeIsExportedAndImportedWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	data := r.mount(t, "/data")
	export := func(w io.Writer) error { return r.ExportVolume(t.Context(), data.Volume, w) }
	if err := export(io.Discard); !errors.Is(err, runtime.ErrNotFound) {
		t.Errorf("exporting a missing volume gives %v", err)
	}

	testkit.Must(t, r.ImportVolume(t.Context(), data.Volume, tarOf(t, map[string]string{"old": "old", "db/rows": "1"})))
	files := map[string]string{"db/rows": "2", ".hidden": "h", "link": "-> db"}
	testkit.Must(t, r.ImportVolume(t.Context(), data.Volume, tarOf(t, files)))
	wantFiles(t, files, export)

	long := tarOf(t, map[string]string{"a": "a", "db/rows": strings.Repeat("3", 5000)}).Bytes()
	for what, archive := range map[string]io.Reader{
		"nothing":             strings.NewReader(""),
		"a short text":        strings.NewReader("text"),
		"half an archive":     bytes.NewReader(long[:3000]),
		"a reader that fails": io.MultiReader(bytes.NewReader(long[:1024]), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		if err := r.ImportVolume(t.Context(), data.Volume, archive); err == nil || errors.Is(err, workload.ErrRuntimeAway) {
			t.Errorf("importing %s gives %v", what, err)
		}
	}

	r.serve(t, workload.Container{Mounts: []workload.Mount{data}})
	r.await(t, "/files/data/link/rows", "2")
	if err := r.ImportVolume(t.Context(), data.Volume, bytes.NewReader(long)); err == nil || !strings.Contains(err.Error(), "in use by pod pod1") {
		t.Errorf("importing into a mounted volume gives %v", err)
	}
	wantFiles(t, files, export)
	if tasks := r.containers(t, docker.RoleTask); len(tasks) > 0 {
		t.Errorf("%s is left", tasks[0].Names)
	}
}

func TestAOneOffCommandHasTheAppsSettingsAndDisturbsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	app := workload.Container{Name: "app", Mounts: []workload.Mount{r.mount(t, "/data")}, Args: []string{"-write", "/data/note=shared"}}
	app.Image, app.Env = testimage.App(t), []workload.EnvVar{{Name: "TESTAPP_LOG", Value: "from a variable"}}
	run := r.serve(t, app)
	config := runtime.ContainerConfig{Container: app, ImageID: testkit.Value(r.Image(t.Context(), app.Image))(t).ID}

	var stdout, stderr strings.Builder
	command := runtime.Command{Stdout: &stdout, Stderr: &stderr}
	for file, want := range map[string]string{"/data/note": "shared", "-": "typed"} {
		stdout.Reset()
		command.Args, command.Stdin = []string{testimage.Entrypoint, "-read", file, "-exit", "7"}, strings.NewReader("typed")
		code := testkit.Value(r.RunOnce(t.Context(), r.pod, config, command))(t)
		if code != 7 || stdout.String() != "from a variable\n"+want || !strings.Contains(stderr.String(), "code 7") {
			t.Errorf("it ended with %d, and printed %q and %q", code, &stdout, &stderr)
		}
	}
	if _, err := r.RunOnce(t.Context(), r.pod, config, runtime.Command{Args: []string{"/missing"}}); err == nil || !strings.Contains(err.Error(), "/missing") {
		t.Errorf("a missing program gives %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	screen, terminal := io.Pipe()
	go func() {
		command := runtime.Command{Args: []string{testimage.Entrypoint, "-http=0", "-window"}, TTY: true, Stdout: terminal, Window: runtime.Window{Rows: 30, Columns: 100}}
		_, err := r.RunOnce(ctx, r.pod, config, command)
		terminal.CloseWithError(err)
	}()
	for lines := bufio.NewScanner(screen); !strings.Contains(lines.Text(), "30 rows of 100"); {
		if !lines.Scan() {
			t.Fatal("the terminal never had its size: ", lines.Err())
		}
	}
	if pod := testkit.Value(r.Pod(t.Context(), r.pod.ID))(t); len(pod.Containers) != 1 || pod.Containers["app"] != run {
		t.Errorf("meanwhile the pod is %+v", pod)
	}
	cancel()
	_, _ = io.Copy(io.Discard, screen)
	if left := r.containers(t, docker.RoleOneOff); len(left) > 0 {
		t.Errorf("%s is left", left[0].Names)
	}
}

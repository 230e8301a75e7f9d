package docker_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// rig is a runtime and one pod of it, which need not exist yet.
type rig struct {
	*docker.Runtime
	instance string
	pod      runtime.PodConfig
}

// newRig makes a new instance unless config names one, and closes it after the test.
func newRig(t testing.TB, config docker.Config) rig {
	t.Helper()
	testimage.Require(t)
	if config.Instance == "" {
		config.Instance = uuid.NewString()
	}
	rt, err := docker.New(config)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, rt.Close(context.Background())) })
	pod := runtime.PodConfig{ID: "pod1", Workload: workload.Key{Account: "tests", ID: "app1"}, Name: "My $hop\n", Region: "DE", Hash: "abc"}
	return rig{rt, config.Instance, pod}
}

// start runs a container in the pod, which it makes if need be. The defaults are "app" and the test app.
func (r rig) start(t testing.TB, c workload.Container) runtime.Run {
	t.Helper()
	return r.startWith(t, runtime.ContainerConfig{Container: c})
}

func (r rig) startWith(t testing.TB, c runtime.ContainerConfig) runtime.Run {
	t.Helper()
	if c.Name == "" {
		c.Name = "app"
	}
	if c.Image == (workload.Image{}) {
		c.Image = testimage.App(t)
	}
	_, err := r.CreatePod(t.Context(), r.pod)
	testkit.Must(t, err)
	image, err := r.Image(t.Context(), c.Image)
	testkit.Must(t, err)
	c.ImageID = image.ID
	run, err := r.Start(t.Context(), r.pod, c)
	testkit.Must(t, err)
	return run
}

// serve is start, and waits for an answer on port 8080.
func (r rig) serve(t testing.TB, c workload.Container) runtime.Run {
	t.Helper()
	run := r.start(t, c)
	r.await(t, "/", "version")
	return run
}

// output runs a command in a container, and returns all that it printed.
func (r rig) output(t testing.TB, run runtime.Run, args ...string) string {
	t.Helper()
	var output strings.Builder
	testkit.Value(r.Exec(t.Context(), run.ID, runtime.Command{Args: args, Stdout: &output, Stderr: &output}))(t)
	return strings.TrimSpace(output.String())
}

// idle returns a container of Debian's that only waits for commands.
func idle(t testing.TB, name string, software testimage.Software) workload.Container {
	return workload.Container{Name: name, Image: testimage.Debian(t, software, testimage.Config{}), Command: []string{"sleep", "1h"}}
}

// request returns the body of a successful answer from the pod's port 8080.
func (r rig) request(ctx context.Context, method, path, body string) (string, error) {
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return r.Dial(ctx, r.pod.ID, network, 8080)
	}}
	request, err := http.NewRequestWithContext(ctx, method, "http://pod"+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Transport: transport, Timeout: testkit.Timeout}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return "", fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return string(answer), err
}

func (r rig) get(t testing.TB, path string) string {
	t.Helper()
	answer, err := r.request(t.Context(), http.MethodGet, path, "")
	testkit.Must(t, err)
	return answer
}

func (r rig) await(t testing.TB, path, part string) {
	t.Helper()
	testkit.Eventually(t, path+" holds "+part, func() bool {
		answer, _ := r.request(t.Context(), http.MethodGet, path, "")
		return strings.Contains(answer, part)
	})
}

// report is what the test app says of itself.
type report struct {
	Hostname, WorkDir string
	Args              []string
	UID               int
	Env               map[string]string
}

func (r rig) report(t testing.TB) (got report) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(r.get(t, "/")), &got))
	return got
}

func (r rig) filter() filters.Args {
	return filters.NewArgs(filters.Arg("label", docker.LabelInstance+"="+r.instance))
}

// containers looks behind the runtime's back. An empty role means all.
func (r rig) containers(t testing.TB, role string) []container.Summary {
	t.Helper()
	filter := r.filter()
	if role != "" {
		filter.Add("label", docker.LabelRole+"="+role)
	}
	found, err := testimage.Docker(t).ContainerList(t.Context(), container.ListOptions{All: true, Filters: filter})
	testkit.Must(t, err)
	return found
}

// mount returns a new volume instance, which goes after the test along with the pod.
func (r rig) mount(t testing.TB, path string) workload.Mount {
	id := uuid.NewString()
	t.Cleanup(func() {
		testkit.Must(t, r.RemovePod(context.Background(), r.pod.ID))
		testkit.Must(t, r.RemoveVolume(context.Background(), id))
	})
	return workload.Mount{Volume: id, Path: path}
}

func variant(t testing.TB, config testimage.Config) workload.Image {
	return testimage.Variant(t, "bunnysim/docker-test:"+uuid.NewString(), config)
}

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// The app has no probe. On SIGTERM it finishes its requests, as the platform asks.
func TestChangesUnderLoadFailNoRequest(t *testing.T) {
	t.Parallel()
	name := unusedName()
	build := func(tag string) testimage.Config {
		return testimage.Config{Env: []string{"TESTAPP_VERSION=" + tag}}
	}
	v1 := testimage.Variant(t, name+":v1", build("v1"))
	testimage.Variant(t, name+":v2", build("v2"))
	s := servertest.Docker(t)
	shared := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", v1, servertest.CDN)}, podCount(3)))
	wantAnswersFrom(t, shared, shared.WaitStatus("active"), "v1")
	step := func(name string, change func(*testing.T, servertest.App)) {
		if !t.Run(name, func(t *testing.T) {
			app := within(t, s, shared)
			defer startLoad(t, s, app, func(err error) { t.Error(err) })()
			change(t, app)
		}) {
			t.FailNow()
		}
	}

	step("only the new tag answers once the app is active", func(t *testing.T, app servertest.App) {
		patchContainer(app, `"imageTag": "v2"`)
		testkit.Eventually(t, "the app to be active", func() bool {
			return servertest.JSON[struct{ Status string }](app.Call("GET", "", "")).Status == "active"
		})
		for range 12 {
			if got := servertest.JSON[report](app.Visit("GET", "/")); got.Version != "v2" {
				t.Errorf("the app is active, and %s answers with %s", got.Hostname, got.Version)
			}
		}
		wantAnswersFrom(t, app, settledAt(app, 3), "v2")
	})

	step("scaling down", func(t *testing.T, app servertest.App) {
		wantAnswersFrom(t, app, scaleTo(app, 2), "v2")
	})

	step("a rollout that misses its deadline leaves the old pods", func(t *testing.T, app servertest.App) {
		old := app.Overview()
		patchContainer(app, `"imageTag": "never-built"`)
		waitForCause(app, "ImagePullBackOff", "never-built")
		s.Clock.Advance(10 * time.Minute)
		app.WaitStatus("failing")
		wantAnswersFrom(t, app, old, "v2")
	})

	step("a good rollout replaces a crashing one at once", func(t *testing.T, app servertest.App) {
		old := app.Wait("the failed pod to go", func(o servertest.Overview) bool { return len(o.Pods()) == 2 })
		patchContainer(app, `"imageTag": "v2"`, servertest.Args("-exit", "1"))
		staysDown(t, app, 1)
		waitForCause(app, "CrashLoopBackOff", "exited with code 1")
		wantAnswersFrom(t, app, old, "v2")

		// The deadline is much further off than a wait may last.
		patchContainer(app, servertest.Args("-version", "v3"))
		wantAnswersFrom(t, app, settledAt(app, 2), "v3")
	})
	wantNoFinding(t, s, shared, workload.FindingRequestsDropped, workload.FindingSigtermIgnored)
}

func TestAppThatExitsAtOnceLosesRequestsUnlessDrainIsLenient(t *testing.T) {
	t.Parallel()
	for _, lenient := range []workload.Lenient{nil, {"drain"}} {
		t.Run(fmt.Sprint("lenient ", lenient), func(t *testing.T) {
			t.Parallel()
			s := servertest.Docker(t, func(c *server.Config) { c.Lenient = lenient })
			app := deploy(s, web(t, s, listening(8080), servertest.Args("-sigterm", "abrupt")))
			old := podNames(app.WaitStatus("active"))[0]

			var lost atomic.Int64
			stop := startLoad(t, s, app, func(error) { lost.Add(1) })
			// One upload is in flight however long a busy Docker takes to send the signal.
			body, upload := io.Pipe()
			request := testkit.Value(http.NewRequest(http.MethodPost, "http://"+app.Endpoints()[0].PublicHost+"/upload", body))(t)
			var uploading sync.WaitGroup
			uploading.Go(func() {
				response, err := (&http.Client{Transport: s.HTTP.Transport}).Do(request)
				if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
					lost.Add(1)
				}
			})
			testkit.Value(upload.Write(make([]byte, 1<<20)))(t)

			app.Call("POST", "/restart", "").Want(http.StatusOK)
			app.Wait("the old pod to be gone, or to wait for the upload", func(o servertest.Overview) bool {
				return !slices.Contains(podNames(o), old) || strings.Contains(s.Log(), "waiting for its visitors' requests")
			})
			upload.Close()
			uploading.Wait()
			settledAt(app, 1)
			stop()

			if dropped := lost.Load() > 0; dropped != (lenient == nil) {
				t.Fatalf("%d requests were lost", lost.Load())
			} else if dropped {
				waitForFinding(t, s, app, workload.FindingRequestsDropped, "The pod "+old+" failed")
			} else {
				wantNoFinding(t, s, app, workload.FindingRequestsDropped)
			}
		})
	}
}

// wantAnswersFrom visits until each pod of an overview has answered. No other pod or version may.
func wantAnswersFrom(t *testing.T, app servertest.App, o servertest.Overview, version string) {
	t.Helper()
	pods, answered := podNames(o), map[string]bool{}
	testkit.Eventually(t, fmt.Sprint("answers from each of ", pods), func() bool {
		got := servertest.JSON[report](app.Visit("GET", "/").Want(http.StatusOK))
		if got.Version != version || !slices.Contains(pods, got.Hostname) {
			t.Fatalf("%s answers with %s, want one of %v with %s", got.Hostname, got.Version, pods, version)
		}
		answered[got.Hostname] = true
		return len(answered) == len(pods)
	})
}

// visitor repeats one request, whose answer must hold want.
type visitor struct{ method, path, body, want string }

// startLoad keeps requests in flight until stop is called. A visitor gives up at its first failure.
func startLoad(t *testing.T, s *servertest.Server, app servertest.App, failed func(error)) (stop func()) {
	host := app.Endpoints()[0].PublicHost
	ctx, cancel := context.WithCancel(t.Context())
	var visiting sync.WaitGroup
	upload := visitor{"POST", "/upload", strings.Repeat("x", 100_000), `{"bytes": 100000}`}
	slow := visitor{"POST", "/slow?for=700ms", "an order", `"method":"POST"`}
	for _, v := range []visitor{{"GET", "/", "", `"method":"GET"`}, upload, slow, slow, slow, slow} {
		visiting.Go(func() {
			for pace := time.Tick(25 * time.Millisecond); ; <-pace {
				if err := v.visit(s, host); err != nil {
					failed(fmt.Errorf("%s %s: %w", v.method, v.path, err))
					return
				}
				if ctx.Err() != nil {
					return
				}
			}
		})
	}
	return func() {
		cancel()
		visiting.Wait()
	}
}

func (v visitor) visit(s *servertest.Server, host string) error {
	request, err := http.NewRequest(v.method, "http://"+host+v.path, strings.NewReader(v.body))
	if err != nil {
		return err
	}
	client := http.Client{Transport: s.HTTP.Transport, Timeout: testkit.Timeout}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || !strings.Contains(string(body), v.want)) {
		err = fmt.Errorf("got %s: %s", response.Status, body)
	}
	return err
}

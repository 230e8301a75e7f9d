package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/image"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

type finding struct {
	Code                              workload.FindingCode
	Severity, Container, Message, Fix string
}

func findingsOf(t *testing.T, s *servertest.Server, app servertest.App) []finding {
	t.Helper()
	answer := servertest.NewClient(t, s.BaseURL).Call("GET", "/_sim/apps/"+app.ID, "").Want(http.StatusOK)
	return servertest.JSON[struct{ Findings []finding }](answer).Findings
}

// waitForFinding waits for one of a code whose message holds text.
func waitForFinding(t *testing.T, s *servertest.Server, app servertest.App, code workload.FindingCode, text string) {
	t.Helper()
	if !testkit.Poll(func() bool {
		return slices.ContainsFunc(findingsOf(t, s, app), func(f finding) bool { return f.Code == code && strings.Contains(f.Message, text) && f.Fix != "" })
	}) {
		t.Fatalf("waited for %s with %q; the findings are %+v, and the overview is %+v", code, text, findingsOf(t, s, app), app.Overview())
	}
}

func wantNoFinding(t *testing.T, s *servertest.Server, app servertest.App, codes ...workload.FindingCode) {
	t.Helper()
	for _, f := range findingsOf(t, s, app) {
		if slices.Contains(codes, f.Code) {
			t.Errorf("got the finding %+v", f)
		}
	}
}

// example is a broken app and its mended twin, which run side by side. The twin
// is deployed and acted on first, so that it has had as long to raise the finding.
type example struct {
	code           workload.FindingCode
	says           string
	broken, mended string
	// act, if set, is done to each app once it is active.
	act func(t *testing.T, app servertest.App, pod string, broken bool)
}

func TestEachFindingOfTheEngineHasABrokenAndAMendedExample(t *testing.T) {
	t.Parallel()
	// Each group has a server, since the last advances the clock.
	for _, examples := range []func(*testing.T, *servertest.Server) []example{startExamples, stopExamples, useExamples} {
		s := servertest.Docker(t)
		runExamples(t, s, examples(t, s))
	}
}

func runExamples(t *testing.T, s *servertest.Server, examples []example) {
	for _, e := range examples {
		t.Run(string(e.code), func(t *testing.T) {
			t.Parallel()
			client := servertest.NewClient(t, s.BaseURL)
			mended := client.Create(e.mended)
			pod := podNames(mended.WaitStatus("active"))[0]
			broken := client.Create(e.broken)
			if e.act != nil {
				e.act(t, mended, pod, false)
				e.act(t, broken, podNames(broken.WaitStatus("active"))[0], true)
			}
			waitForFinding(t, s, broken, e.code, e.says)
			wantNoFinding(t, s, mended, e.code)
			for _, app := range []servertest.App{mended, broken} {
				app.Call("DELETE", "", "").Want(http.StatusOK)
			}
		})
	}
}

func appOf(container string, members ...string) string {
	return servertest.AppJSON([]string{container}, members...)
}

func startExamples(t *testing.T, s *servertest.Server) []example {
	sound := appOf(web(t, s, listening(8080)))
	startupAllowing := func(seconds int) string { return `"probes": {"startup": ` + probeJSON(tcpCheck(8080), seconds) + `}` }
	slow := servertest.Args("-listen-after", "7500ms")
	return []example{{
		code: workload.FindingWrongArchitecture, says: "is only for linux/s390x",
		broken: appOf(servertest.ContainerJSON("web", imageFor(t, "s390x"))), mended: appOf(servertest.ContainerJSON("web", imageFor(t, "amd64"))),
	}, {
		code: workload.FindingNothingListening, says: "The pod listens on [::]:3000",
		broken: appOf(web(t, s, listening(3000), servertest.Args("-http", "3000"))), mended: sound,
	}, {
		code: workload.FindingLoopbackOnly, says: "listens on 127.0.0.1:8080",
		broken: appOf(web(t, s, listening(8080), servertest.Args("-bind", "127.0.0.1"))), mended: sound,
	}, {
		code: workload.FindingSlowStart, says: "its startup probe restarts it at 10s",
		broken: appOf(web(t, s, slow, startupAllowing(10))), mended: appOf(web(t, s, slow, startupAllowing(60))),
	}}
}

func stopExamples(t *testing.T, s *servertest.Server) []example {
	return []example{{
		code: workload.FindingUnpromisedRestart, says: "with code 0",
		broken: appOf(web(t, s)), mended: appOf(web(t, s)),
		act: func(t *testing.T, app servertest.App, pod string, broken bool) {
			control(t, s, pod, 8080, map[bool]string{true: "exit=0", false: "exit=1"}[broken])
			waitForCause(app, "CrashLoopBackOff", "exited with code")
		},
	}, {
		code: workload.FindingSigtermIgnored, says: "still running 1s after SIGTERM",
		broken: appOf(web(t, s, listening(8080), servertest.Args("-sigterm", "ignore")), `"terminationGracePeriodSeconds": 1`),
		mended: appOf(web(t, s, listening(8080))),
		act: func(_ *testing.T, app servertest.App, _ string, _ bool) {
			app.Call("POST", "/undeploy", "").Want(http.StatusOK)
			app.Wait("its pod to go", func(o servertest.Overview) bool { return len(o.Pods()) == 0 })
		},
	}}
}

func useExamples(t *testing.T, s *servertest.Server) []example {
	plain, withVolume := appOf(web(t, s, listening(8080))), appOf(web(t, s, listening(8080), dataMount), dataVolume)
	writesDatabase := servertest.Args("-write", "/data/app.sqlite=rows")
	// measured waits until a pod's volume is seen to hold so many megabytes.
	measured := func(t *testing.T, app servertest.App, pod string, megabytes float64) {
		testkit.Eventually(t, "the volume to be measured", func() bool {
			s.Clock.Advance(time.Second)
			return instanceOf(t, app, pod).Usage*(1<<30) >= 0.99e6*megabytes
		})
	}
	return []example{{
		code: workload.FindingTooManyConnections, says: "501 outbound connections",
		broken: plain, mended: plain,
		act: func(t *testing.T, _ servertest.App, pod string, broken bool) {
			peer := servertest.NewClient(t, s.BaseURL).Create(plain)
			peer.WaitStatus("active")
			control(t, s, pod, 8080, fmt.Sprintf("connect=%s:8080=%d", s.Engine.Status(keyOf(peer)).Pods[0].IP, map[bool]int{true: 501, false: 500}[broken]))
		},
	}, {
		code: workload.FindingDataOutsideVolume, says: "/app.sqlite",
		broken: appOf(web(t, s, servertest.Args("-write", "/app.sqlite=rows"))), mended: appOf(web(t, s, writesDatabase, dataMount), dataVolume),
	}, {
		code: workload.FindingVolumeFull, says: "holds 1.10 GB",
		broken: withVolume, mended: appOf(web(t, s, listening(8080), dataMount), `"volumes": [{"name": "data", "size": 2}]`),
		act: func(t *testing.T, app servertest.App, pod string, _ bool) {
			control(t, s, pod, 8080, "grow=/data/file=1100")
			measured(t, app, pod, 1100)
		},
	}, {
		code: workload.FindingVolumeTooSlow, says: "it can be written at 10 MB a second",
		broken: withVolume, mended: withVolume,
		act: func(t *testing.T, app servertest.App, pod string, broken bool) {
			// Measurements are five seconds apart, so four of them span more than ten.
			step := map[bool]int{true: 400, false: 10}[broken]
			for round := 1; round <= 4; round++ {
				control(t, s, pod, 8080, fmt.Sprint("grow=/data/file=", step))
				measured(t, app, pod, float64(round*step))
			}
		},
	}}
}

// imageFor loads the test app as an image that claims an architecture.
func imageFor(t *testing.T, architecture string) workload.Image {
	content := testimage.Image(t, testimage.Config{})
	config := testkit.Value(content.ConfigFile())(t)
	config.Architecture, config.Author = architecture, unusedName()
	named := workload.Image{Repository: "docker.io/" + config.Author, Tag: "1"}

	var archive bytes.Buffer
	testkit.Must(t, tarball.Write(testkit.Value(name.NewTag(config.Author+":1"))(t), testkit.Value(mutate.ConfigFile(content, config))(t), &archive))
	docker := testimage.Docker(t)
	loaded := testkit.Value(docker.ImageLoad(t.Context(), &archive))(t)
	defer loaded.Body.Close()
	testkit.Value(io.Copy(io.Discard, loaded.Body))(t)
	t.Cleanup(func() {
		testkit.Eventually(t, "the image to be out of use", func() bool {
			_, err := docker.ImageRemove(context.WithoutCancel(t.Context()), named.String(), image.RemoveOptions{})
			return err == nil
		})
	})
	return named
}

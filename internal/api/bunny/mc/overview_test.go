package mc_test

import (
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30

	twoRegions = `"regionSettings": {"allowedRegionIds": ["DE", "NY"], "requiredRegionIds": ["DE", "NY"]}`
	dataVolume = `"volumes": [{"name": "data", "size": 2}]`
	dataMount  = `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`
	cdnAndEcho = `"endpoints": [
		{"displayName": "www", "cdn": {"portMappings": [{"containerPort": 8080}]}},
		{"displayName": "echo", "anycast": {"type": "IPv4", "portMappings": [{"containerPort": 7000, "exposedPort": 27000}]}}]`
)

// simulatedApp returns an app for the simulated runtime, with one container that has these members.
func simulatedApp(containerMembers string, members ...string) string {
	image := workload.Image{Repository: "docker.io/library/httpd", Tag: "2"}
	return servertest.AppJSON([]string{servertest.ContainerJSON("web", image, containerMembers)}, members...)
}

func setScript(t *testing.T, s *servertest.Server, script sim.Script) {
	t.Helper()
	if err := s.Simulator().SetScripts("default", []sim.Script{script}); err != nil {
		t.Fatal(err)
	}
}

type graded struct {
	Indicator   float64
	StatusGrade string
}

// numbers is the measured part of an overview.
type numbers struct {
	CurrentLatency, ActiveRegions, ActiveInstances, AverageCPU, AverageRAM, AverageVolumesUsage graded

	DesiredInstances, AverageLatency, TotalVolumeSizeInGb, MonthlyCost float64

	LatencyChart map[string]float64
	Regions      []struct {
		Region                                                      string
		Instances, AverageCPU, AverageRAM, Requests, AnycastTraffic float64
		Pods                                                        []struct {
			CPUUsage, RAMUsage                                 float64
			LastHeartBeat                                      time.Time
			OutboundTrafficChart, VolumesUtilizationPercentage map[string]float64
		}
	}
}

func readNumbers(app servertest.App) numbers {
	return servertest.JSON[numbers](app.Call(http.MethodGet, "/overview", "").Want(http.StatusOK))
}

func waitForNumbers(t *testing.T, app servertest.App, what string, condition func(numbers) bool) (last numbers) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the last overview: %+v", last)
		}
	}()
	testkit.Eventually(t, what, func() bool { last = readNumbers(app); return condition(last) })
	return last
}

func sumAndPeak(chart map[string]float64) (sum, peak float64) {
	for _, value := range chart {
		sum, peak = sum+value, max(peak, value)
	}
	return sum, peak
}

func wantBetween(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s is %v, want %v to %v", what, got, low, high)
	}
}

func TestOverviewNamesContainersAsThePlatformDoes(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	s := servertest.Sim(t)
	app := s.Create(simulatedApp(servertest.CDN + `, "imageDigest": "` + digest + `"`))
	app.WaitStatus("active")

	type container struct {
		ID, Name, Status, Image, ImageDisplay string
		Reason, Message                       *string
	}
	answer := servertest.JSON[struct {
		Regions []struct {
			Pods []struct{ Containers []container }
		}
	}](app.Call(http.MethodGet, "/overview", ""))
	want := []container{{
		ID: app.Endpoints()[0].ContainerID, Name: "web", Status: "ready",
		Image: "docker.io/library/httpd:2@" + digest, ImageDisplay: "httpd:2", Reason: new(""), Message: new(""),
	}}
	if diff := cmp.Diff(want, answer.Regions[0].Pods[0].Containers); diff != "" {
		t.Error(diff)
	}
}

func TestOverviewGivesTheCause(t *testing.T) {
	const probe = `"probes": {"readiness": {"initialDelaySeconds": 1, "httpGet": {"request": {"path": "/ready", "portNumber": 8080}}}}`
	for _, c := range []struct {
		script                sim.Script
		status, reason, cause string
	}{
		{sim.Script{ImageMissing: true}, "notStarted", "ImagePullBackOff", "httpd:2"},
		{sim.Script{StartError: "no such file"}, "notStarted", "StartError", "no such file"},
		{sim.Script{Crash: &sim.Crash{ExitCode: 3}}, "notStarted", "CrashLoopBackOff", "code 3"},
		{sim.Script{FailProbes: []workload.ProbeRole{workload.Readiness}}, "started", "NotReady", "/ready"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			s := servertest.Sim(t, servertest.TimeScale(10))
			setScript(t, s, c.script)
			app := s.Create(simulatedApp(probe))
			o := app.Wait("the cause", func(o servertest.Overview) bool {
				pods := o.Pods()
				return len(pods) == 1 && pods[0].Containers[0].Reason == c.reason && strings.Contains(pods[0].Containers[0].Message, c.cause)
			})
			if pod := o.Pods()[0]; o.Status != "progressing" || pod.Status != "scheduled" || pod.Containers[0].Status != c.status || !strings.Contains(pod.Message, c.cause) {
				t.Errorf("got %+v", o)
			}
			if n := readNumbers(app); n.ActiveInstances != (graded{0, "couldBeBetter"}) || n.DesiredInstances != 1 {
				t.Errorf("got %+v", n)
			}
		})
	}
}

func TestOverviewGivesTheCauseOfARolloutThatTimedOut(t *testing.T) {
	s := servertest.Sim(t, servertest.TimeScale(1000))
	setScript(t, s, sim.Script{Image: "httpd:broken", ImageMissing: true})
	app := s.Create(simulatedApp(servertest.CDN))
	old := app.WaitStatus("active").Pods()[0]
	app.Call(http.MethodPatch, "/containers/"+old.Containers[0].ID, `{"imageTag": "broken"}`).Want(http.StatusOK)
	pod := app.WaitStatus("failing").Pods()[0]
	if pod.Name != old.Name || pod.Containers[0].ImageDisplay != "httpd:2" || !strings.Contains(pod.Message, "httpd:broken") {
		t.Errorf("got %+v", pod)
	}
}

func TestOverviewCountsByRegionAndAveragesOverPods(t *testing.T) {
	s := servertest.Sim(t, servertest.TimeScale(50))
	setScript(t, s, sim.Script{CPUs: 0.9, MemoryBytes: 100 * mebibyte})
	app := s.Create(simulatedApp(servertest.CDN, twoRegions, `"autoScaling": {"min": 2, "max": 2}`))
	app.WaitStatus("active")
	for _, region := range []string{"NY", "NY", "DE"} {
		app.Visit(http.MethodGet, "/", "X-Bunnysim-Region", region).Want(http.StatusOK)
	}
	n := waitForNumbers(t, app, "the load and the visits", func(n numbers) bool {
		return math.Abs(n.AverageCPU.Indicator-90) < 1 && n.Regions[0].Requests+n.Regions[1].Requests == 3
	})

	got := fmt.Sprintf("%v %v of %v, CPU %s, %v MiB", n.ActiveRegions, n.ActiveInstances, n.DesiredInstances, n.AverageCPU.StatusGrade, n.AverageRAM.Indicator/mebibyte)
	for _, r := range n.Regions {
		got += fmt.Sprintf(", %s: %v pods, %v MiB, %v requests", r.Region, r.Instances, r.AverageRAM/mebibyte, r.Requests)
	}
	if want := "{2 doingGreat} {4 doingGreat} of 4, CPU couldBeBetter, 100 MiB, DE: 2 pods, 100 MiB, 1 requests, NY: 2 pods, 100 MiB, 2 requests"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnUndeployedAppHasAnEmptyOverview(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(simulatedApp(servertest.CDN))
	app.WaitStatus("active")
	app.Call(http.MethodPost, "/undeploy", "").Want(http.StatusOK)
	app.Wait("no pods", func(o servertest.Overview) bool { return o.Status == "inactive" && len(o.Pods()) == 0 })
	if n := readNumbers(app); n.Regions == nil || n.ActiveInstances.Indicator+n.DesiredInstances+n.AverageRAM.Indicator != 0 || len(n.LatencyChart) != 31 {
		t.Errorf("got %+v", n)
	}
}

func TestAnotherAccountSeesNoNumbers(t *testing.T) {
	s := servertest.Sim(t)
	app, stranger := s.Create(simulatedApp(servertest.CDN)), s.Client
	stranger.Key = "test-stranger"
	for _, path := range []string{"/overview", "/summary", "/statistics?granularity=Daily&fromDate=2026-01-01&toDate=2026-01-02"} {
		app.Call(http.MethodGet, path, "").Want(http.StatusOK)
		stranger.App(app.ID).Call(http.MethodGet, path, "").Want(http.StatusNotFound)
	}
}

func TestNumbersFollowWhatARealAppDoes(t *testing.T) {
	s := servertest.Docker(t, servertest.TimeScale(30))
	web := servertest.ContainerJSON("web", testimage.App(t), cdnAndEcho, dataMount, servertest.Args("-tcp", "7000"),
		`"probes": {"readiness": {"tcpSocket": {"request": {"portNumber": 7000}}}}`)
	app := s.Create(servertest.AppJSON([]string{web}, dataVolume))
	app.WaitStatus("active")
	idle := waitForNumbers(t, app, "an idle sample", func(n numbers) bool { return n.AverageRAM.Indicator > 0 && n.AverageCPU.Indicator < 5 })
	wantBetween(t, "idle memory", idle.AverageRAM.Indicator, 100<<10, 50*mebibyte)
	wantBetween(t, "the heartbeat's age", time.Since(idle.Regions[0].Pods[0].LastHeartBeat).Seconds(), 0, testkit.Timeout.Seconds())

	for range 2 {
		app.Visit(http.MethodGet, "/slow?for=300ms").Want(http.StatusOK)
	}
	slow := waitForNumbers(t, app, "two requests", func(n numbers) bool { return n.Regions[0].Requests == 2 })
	app.Visit(http.MethodGet, "/bytes?n=3000000").Want(http.StatusOK)
	echoThrough(t, app.Endpoints()[1].PublicHost, 5000)
	visited := waitForNumbers(t, app, "the traffic", func(n numbers) bool { return n.Regions[0].Requests == 3 && n.Regions[0].AnycastTraffic == 10_000 })
	sent, _ := sumAndPeak(visited.Regions[0].Pods[0].OutboundTrafficChart)
	wantBetween(t, "outbound traffic", sent, 3_005_000, 3_020_000)
	wantBetween(t, "current latency", slow.CurrentLatency.Indicator, 300, 30_000)
	wantBetween(t, "average latency", slow.AverageLatency, slow.CurrentLatency.Indicator, slow.CurrentLatency.Indicator)

	app.Visit(http.MethodPost, "/control?burn=1&alloc=200&write=/data/file="+strings.Repeat("x", 50_000)).Want(http.StatusNoContent)
	// On a busy machine the app gets only a part of the core that it asks for.
	busy := waitForNumbers(t, app, "the load", func(n numbers) bool {
		pod := n.Regions[0].Pods[0]
		return pod.CPUUsage > 20 && pod.RAMUsage > 200*mebibyte && pod.VolumesUtilizationPercentage["data"] > 0.002
	})
	wantBetween(t, "CPU", busy.AverageCPU.Indicator, 20, 200)
	wantBetween(t, "memory", busy.AverageRAM.Indicator, 200*mebibyte, 300*mebibyte)
	wantBetween(t, "volume use", busy.AverageVolumesUsage.Indicator, 0.002, 0.01)
	t.Logf("idle: %v%%, %v bytes; busy: %v%%, %v bytes; latency %v ms; sent %v bytes", idle.AverageCPU.Indicator, idle.AverageRAM.Indicator,
		busy.AverageCPU.Indicator, busy.AverageRAM.Indicator, slow.CurrentLatency.Indicator, sent)

	app.Visit(http.MethodPost, "/control?burn=0").Want(http.StatusNoContent)
	waitForNumbers(t, app, "the load to end", func(n numbers) bool { return n.AverageCPU.Indicator < 5 })
	charts := lastHour(app, "Minute")
	traffic, _ := sumAndPeak(charts.TrafficChart)
	_, cpu := sumAndPeak(charts.CPUUsageChart)
	_, stored := sumAndPeak(charts.VolumesSplitUsageChart["data"])
	wantBetween(t, "charted traffic", traffic, 3_010_000, 3_100_000)
	wantBetween(t, "charted CPU", cpu, 0.1, 200)
	wantBetween(t, "charted volume use", stored, 50_000, 200_000)
}

func echoThrough(t *testing.T, address string, size int) {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	data := make([]byte, size)
	if _, err = conn.Write(data); err == nil {
		_, err = io.ReadFull(conn, data)
	}
	if err != nil {
		t.Fatal(err)
	}
}

package mc_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func splitCharts(app servertest.App) mc.Charts {
	from := time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
	return servertest.JSON[mc.Charts](app.Call(http.MethodGet, "/statistics/charts?granularity=Minute&fromDate="+from, "").Want(http.StatusOK))
}

func peakOf[T int64 | float64](chart mc.Chart[T]) T {
	return slices.Max(append(slices.Collect(maps.Values(chart)), 0))
}

func TestChartsAreSplitByPodRegionAndVolumeInstance(t *testing.T) {
	s := servertest.Sim(t)
	setScript(t, s, sim.Script{MemoryBytes: 64 * mebibyte})
	app := s.Create(simulatedApp(servertest.CDN+", "+dataMount, dataVolume))
	first := app.WaitStatus("active").Pods()[0].Name
	app.Visit(http.MethodGet, "/").Want(http.StatusOK)
	var charts mc.Charts
	waitForPod := func(pod string) {
		testkit.Eventually(t, "a sample of "+pod, func() bool {
			s.Clock.Advance(5 * time.Second)
			charts = splitCharts(app)
			return peakOf(charts.RAM[pod].Chart) > 0
		})
	}
	waitForPod(first)
	app.Call(http.MethodPost, "/restart", "").Want(http.StatusOK)
	second := app.WaitStatus("active").Pods()[0].Name
	waitForPod(second)

	instance := doc(app.Call(http.MethodGet, "/volumes", "").Body).text("items.0.volumeInstances.0.id")
	var holders []string
	for _, pod := range charts.VolumeUsage[instance].Pods {
		holders = append(holders, pod.Pod)
	}
	if !slices.Equal(holders, []string{first, second}) || peakOf(charts.VolumeCapacity[instance].Chart) != 2*gibibyte {
		t.Errorf("the volume's charts are %+v and %+v", charts.VolumeUsage, charts.VolumeCapacity)
	}
	if peakOf(charts.Traffic[first].Chart) == 0 || peakOf(charts.Traffic[second].Chart) != 0 || charts.CPU[second].Region != "DE" {
		t.Errorf("only %s had a visitor, in DE: %+v", first, charts.Traffic)
	}
	if peakOf(charts.Instances) != 1 || peakOf(charts.InstancesSplit["DE"].Chart) != 1 || len(charts.Instances) < 61 {
		t.Errorf("the instances are %v and %v", charts.Instances, charts.InstancesSplit)
	}
	if len(charts.EphemeralUsage) > 0 || peakOf(charts.EphemeralLimit[first].Chart) != 10*gibibyte {
		t.Errorf("simulated pods hold %v of %v", charts.EphemeralUsage, charts.EphemeralLimit)
	}

	(&rig{t: t}).equal(doc(app.Call(http.MethodGet, "/statistics/charts?granularity=Daily&fromDate=2020-01-01&toDate=2020-01-01", "").Body), `{
		"activeRegionsChart": {"2020-01-01T00:00:00Z": 0}, "instancesChart": {"2020-01-01T00:00:00Z": 0}, "instancesSplitChart": {},
		"cpuUsageSplitChart": {}, "ramUsageSplitChart": {}, "trafficSplitChart": {}, "ephemeralStorageSplitUsageChart": {},
		"ephemeralStorageSplitLimitChart": {}, "volumesSplitUsageChart": {}, "volumesSplitCapacityChart": {}, "releases": []}`)
	if got := badFields(app.Call(http.MethodGet, "/statistics/charts", "")); got != "fromDate granularity" {
		t.Errorf("got problems with %q", got)
	}
}

func TestChartsForgetTheOldestPodsThatAreGone(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(simulatedApp(servertest.CDN, `"deploy": false`))
	start := time.Now().Add(-10 * time.Minute)
	for i := range 150 {
		s.Telemetry.Sample(workload.Sample{
			Workload: workload.Key{Account: "default", ID: app.ID}, Time: start.Add(time.Duration(i) * time.Second), Span: time.Second,
			Pods: []workload.PodUsage{{Pod: fmt.Sprint(i), Region: "DE", Usage: workload.Usage{CPUs: 0.5}}},
		})
	}
	if cpu := splitCharts(app).CPU; len(cpu) != 101 || len(cpu["49"].Chart) != 1 || peakOf(cpu["149"].Chart) != 50 {
		t.Errorf("got %v", cpu)
	}
}

func TestReleasesTellOfEachRegionsRolloutsAndOutlastARestart(t *testing.T) {
	for policy, last := range map[string]string{"rollback": "library/httpd:2 true", "complete": "library/httpd:broken false"} {
		t.Run(policy, func(t *testing.T) {
			s := servertest.Sim(t)
			app := s.Create(simulatedApp(servertest.CDN, twoRegions, `"rollingUpdateFailurePolicy": "`+policy+`"`))
			failRollout(t, s, app)
			testkit.Eventually(t, "four releases", func() bool { return len(splitCharts(app).Releases) >= 4 })
			s.Stop()
			s.Start()

			got := map[string][]string{}
			for _, r := range splitCharts(s.App(app.ID)).Releases {
				got[r.Region] = append(got[r.Region], fmt.Sprintf("%s:%s %v", r.Images[0].Image, r.Images[0].Tag, r.RolledBack))
			}
			want := []string{"library/httpd:2 false", last}
			if diff := cmp.Diff(map[string][]string{"DE": want, "NY": want}, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestEphemeralStorageIsWhatARealPodWroteOutsideItsVolumes(t *testing.T) {
	s := servertest.Docker(t)
	web := servertest.ContainerJSON("web", testImage(t, s), servertest.CDN, dataMount)
	app := s.Create(servertest.AppJSON([]string{web}, dataVolume))
	name := app.WaitStatus("active").Pods()[0].Name
	app.Visit(http.MethodPost, "/control?grow=/outside=3").Want(http.StatusNoContent)
	app.Visit(http.MethodPost, "/control?grow=/data/inside=5").Want(http.StatusNoContent)
	testkit.Eventually(t, "the file to be measured", func() bool {
		s.Clock.Advance(time.Minute)
		return peakOf(splitCharts(app).EphemeralUsage[name].Chart) >= 3_000_000
	})
	pod := servertest.JSON[mc.Overview](app.Call(http.MethodGet, "/overview", "")).Regions[0].Pods[0]
	wantBetween(t, "the use", float64(*pod.EphemeralBytes), 3_000_000, 4*mebibyte)
	wantBetween(t, "the ratio", *pod.EphemeralRatio*float64(pod.EphemeralLimit), 2_990_000, 4*mebibyte)
}

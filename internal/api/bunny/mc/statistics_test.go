package mc_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/runtime/sim"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

type chartSet struct {
	TargetLatencyChart, ActiveRegionsChart, LatencyChart, InstancesChart, CPUUsageChart, RAMUsageChart, TrafficChart map[string]float64

	VolumesUsageChart, VolumesCapacityChart           map[string]float64
	VolumesSplitUsageChart, VolumesSplitCapacityChart map[string]map[string]float64
}

func readCharts(app servertest.App, query string) chartSet {
	return servertest.JSON[chartSet](app.Call(http.MethodGet, "/statistics?"+query, "").Want(http.StatusOK))
}

func lastHour(app servertest.App, granularity string) chartSet {
	return readCharts(app, "granularity="+granularity+"&fromDate="+time.Now().Add(-time.Hour).UTC().Format(time.RFC3339))
}

// badFields returns the fields that a 400 names.
func badFields(answer servertest.Answer) string {
	var fields []string
	for _, problem := range servertest.JSON[struct{ Errors []struct{ Field string } }](answer.Want(http.StatusBadRequest)).Errors {
		fields = append(fields, problem.Field)
	}
	slices.Sort(fields)
	return strings.Join(fields, " ")
}

func TestStatisticsHaveAZeroForEachStepWhereNothingRan(t *testing.T) {
	app := servertest.Sim(t).Create(simulatedApp(dataMount, dataVolume))
	for query, keys := range map[string][]string{
		"granularity=Daily&fromDate=2020-02-28T10:00:00Z&toDate=2020-03-01T00:00:00Z":          {"2020-02-28T00:00:00Z", "2020-02-29T00:00:00Z", "2020-03-01T00:00:00Z"},
		"granularity=hourly&fromDate=2020-01-01T00:30:00+02:00&toDate=2019-12-31T23:59:59.999": {"2019-12-31T22:00:00Z", "2019-12-31T23:00:00Z"},
		"granularity=Hourly&fromDate=2020-01-01+01:00:00.5&toDate=2020-01-01+03:30:00%2B02:00": {"2020-01-01T01:00:00Z"},
		"granularity=MINUTE&fromDate=2020-01-01&toDate=2020-01-01":                             {"2020-01-01T00:00:00Z"},
	} {
		zeros := map[string]float64{}
		for _, key := range keys {
			zeros[key] = 0
		}
		split := map[string]map[string]float64{"data": zeros}
		if diff := cmp.Diff(chartSet{zeros, zeros, zeros, zeros, zeros, zeros, zeros, zeros, zeros, split, split}, readCharts(app, query)); diff != "" {
			t.Errorf("%s: %s", query, diff)
		}
	}
}

func TestStatisticsRefuseABadOrEndlessRange(t *testing.T) {
	app := servertest.Sim(t).Create(simulatedApp(servertest.CDN))
	for query, want := range map[string]string{
		"": "fromDate granularity",
		"granularity=Weekly&fromDate=yesterday&toDate=1":           "fromDate granularity toDate",
		"granularity=Daily&fromDate=2020-01-02&toDate=2020-01-01":  "fromDate",
		"granularity=Minute&fromDate=2020-01-01&toDate=2020-01-09": "fromDate",
		"granularity=Daily&fromDate=0001-01-01&toDate=9999-12-31":  "fromDate",
	} {
		if got := badFields(app.Call(http.MethodGet, "/statistics?"+query, "")); got != want {
			t.Errorf("%s: refused %q, want %q", query, got, want)
		}
	}
	if week := readCharts(app, "granularity=Minute&fromDate=2020-01-01&toDate=2020-01-08"); len(week.CPUUsageChart) != 7*24*60+1 {
		t.Errorf("a week has %d minutes", len(week.CPUUsageChart))
	}
}

func TestStatisticsAndCostSurviveARestart(t *testing.T) {
	testkit.Slow(t)
	s := servertest.Sim(t, servertest.TimeScale(50))
	setScript(t, s, sim.Script{CPUs: 4, MemoryBytes: gibibyte})
	app := s.Create(simulatedApp(servertest.CDN, twoRegions))
	app.WaitStatus("active")
	app.Visit(http.MethodGet, "/").Want(http.StatusOK)
	waitForNumbers(t, app, "a cost", func(n numbers) bool { return n.MonthlyCost > 0.00005 && n.AverageLatency > 0 })
	app.Call(http.MethodPost, "/undeploy", "").Want(http.StatusOK)
	app.Wait("no pods", func(o servertest.Overview) bool { return len(o.Pods()) == 0 })

	now := time.Now().UTC()
	span := "&fromDate=" + now.Add(-time.Hour).Format(time.RFC3339) + "&toDate=" + now.Format(time.RFC3339)
	read := func() map[string]chartSet {
		all := map[string]chartSet{}
		for _, granularity := range []string{"Minute", "Hourly", "Daily"} {
			all[granularity] = readCharts(app, "granularity="+granularity+span)
		}
		return all
	}
	before, cost := read(), readNumbers(app).MonthlyCost
	for granularity, charts := range before {
		peak := func(chart map[string]float64) float64 { return slices.Max(slices.Collect(maps.Values(chart))) }
		wantBetween(t, granularity+" pods", peak(charts.InstancesChart), 2, 2)
		wantBetween(t, granularity+" regions", peak(charts.ActiveRegionsChart), 2, 2)
		wantBetween(t, granularity+" CPU", peak(charts.CPUUsageChart), 100, 1000)
		wantBetween(t, granularity+" memory", peak(charts.RAMUsageChart), gibibyte/2, 2*gibibyte)
		wantBetween(t, granularity+" traffic", peak(charts.TrafficChart), 1, 10_000)
	}

	s.Stop()
	s.Start()
	if diff := cmp.Diff(before, read()); diff != "" {
		t.Error(diff)
	}
	wantBetween(t, "the cost", readNumbers(app).MonthlyCost, cost, cost)
}

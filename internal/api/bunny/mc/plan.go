package mc

import (
	"cmp"
	"fmt"
	"math"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Plan is what an account may have. Zero is no limit.
type Plan struct {
	Name          string
	Apps          int
	RegionsPerApp int
	PodsPerRegion int
	PodsPerApp    int
	VolumesPerApp int
	VolumeGB      int
	Container     workload.Limits
}

// PlanNamed returns one of the platform's plans, "standard" and "trial", or "unlimited".
func PlanNamed(name string) (Plan, error) {
	full := workload.Limits{CPUs: 8, MemoryBytes: 32 * gigabyte}
	switch name {
	case "standard":
		return Plan{Name: name, Apps: 20, PodsPerRegion: 10, VolumesPerApp: 2, VolumeGB: 100, Container: full}, nil
	case "trial":
		return Plan{
			Name: name, Apps: 1, RegionsPerApp: 3, PodsPerRegion: 3, PodsPerApp: 3, VolumesPerApp: 1, VolumeGB: 30,
			Container: workload.Limits{CPUs: 1, MemoryBytes: 4 * gigabyte},
		}, nil
	case "unlimited":
		return Plan{Name: name, Container: full}, nil
	}
	return Plan{}, fmt.Errorf("there is no plan %q: choose standard, trial or unlimited", name)
}

// Limits are an account's plan as it is read. Nil is no limit.
type Limits struct {
	MaxApps          int   `json:"maxNumberOfApplications"`
	ExistingApps     int   `json:"existingNumberOfApplications"`
	MaxRegionsPerApp *int  `json:"maxNumberOfRegionsPerApplication"`
	MaxPodsPerRegion int   `json:"maxNumberOfInstancesPerRegion"`
	MaxPodsPerApp    *int  `json:"maxNumberOfInstancesPerApplication"`
	MaxVolumesPerApp int   `json:"maxNumberOfVolumesPerApplication"`
	MaxVolumeGB      *int  `json:"maxVolumeSize"`
	MaxMilliCores    int64 `json:"maxCpuMilliCoresPerPod"`
	MaxMemoryBytes   int64 `json:"maxMemoryBytesPerPod"`
}

func (a *API) getLimits(c echo.Context) error {
	orNull := func(limit int) *int {
		if limit == 0 {
			return nil
		}
		return &limit
	}
	limits := Limits{
		MaxApps:          cmp.Or(a.Plan.Apps, math.MaxInt32),
		MaxRegionsPerApp: orNull(a.Plan.RegionsPerApp),
		MaxPodsPerRegion: cmp.Or(a.Plan.PodsPerRegion, maxPods),
		MaxPodsPerApp:    orNull(a.Plan.PodsPerApp),
		MaxVolumesPerApp: cmp.Or(a.Plan.VolumesPerApp, math.MaxInt32),
		MaxVolumeGB:      new(cmp.Or(a.Plan.VolumeGB, maxVolumeGB)),
		MaxMilliCores:    int64(a.Plan.Container.CPUs * 1000),
		MaxMemoryBytes:   a.Plan.Container.MemoryBytes,
	}
	err := a.Store.View(api.Account(c), func(tx *state.Tx) error {
		limits.ExistingApps = len(apps.IDs(tx, ""))
		return nil
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, limits)
}

// checkPlan holds the most that the app could grow to against the plan.
func (d *draft) checkPlan() {
	plan, config := d.plan, &d.Config
	over := func(n, limit int) bool { return limit > 0 && n > limit }

	regions := config.RegionSettings.most()
	if over(regions, plan.RegionsPerApp) {
		d.problem(regionsPath.Key("allowedRegionIds"),
			"lets the app run in %d regions, and the %s plan allows %d", regions, plan.Name, plan.RegionsPerApp)
	}
	if scaling := config.AutoScaling; scaling != nil {
		if over(scaling.Max, plan.PodsPerRegion) {
			d.problem(autoScalingPath.Key("max"), "must be at most %d on the %s plan", plan.PodsPerRegion, plan.Name)
		}
		if over(scaling.Max*regions, plan.PodsPerApp) {
			d.problem(autoScalingPath.Key("max"),
				"makes %d pods in %d regions, and the %s plan allows an app %d", scaling.Max*regions, regions, plan.Name, plan.PodsPerApp)
		}
	}
	for i, v := range config.Volumes {
		if over(v.SizeGB, plan.VolumeGB) {
			d.problem(volumesPath.Index(i).Key("size"), "must be at most %d on the %s plan", plan.VolumeGB, plan.Name)
		}
	}
	if over(len(config.Volumes), plan.VolumesPerApp) {
		d.problem(volumesPath, "must number at most %d on the %s plan", plan.VolumesPerApp, plan.Name)
	}
}

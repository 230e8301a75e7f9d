package mc

import (
	"math"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
)

const (
	maxPort       = 65535
	maxNameLength = 50
	maxPods       = 1000
	maxVolumeGB   = 100
)

// The parts of an app that requests can be about.
const (
	autoScalingPath api.Path = "autoScaling"
	regionsPath     api.Path = "regionSettings"
	containersPath  api.Path = "containerTemplates"
	volumesPath     api.Path = "volumes"
)

var appNamePattern = api.Pattern(`^[A-Za-z0-9\s-]+$`)

// check returns the 400 that lists all that is wrong with the draft.
func (d *draft) check() error {
	config := &d.Config
	d.checkText("name", config.Name, 100)
	if !appNamePattern().MatchString(config.Name) {
		d.problem("name", "may have only letters, digits, hyphens and spaces")
	}
	if config.RuntimeType == "" {
		d.problem("runtimeType", "is required: shared or reserved")
	}
	d.checkRange("terminationGracePeriodSeconds", *config.GracePeriodSeconds, 300)
	d.checkGPU()
	d.checkAutoScaling()
	d.checkRegions()
	if err := d.checkContainers(); err != nil {
		return err
	}
	d.checkVolumes()
	d.checkPlan()
	return d.report.Err()
}

func (d *draft) checkGPU() {
	gpu := d.Config.GPU
	if gpu == nil {
		return
	}
	d.checkText("gpu.type", gpu.Type, 255)
	if gpu.Count != nil {
		d.checkRange("gpu.count", *gpu.Count, math.MaxInt32)
	}
}

func (d *draft) checkAutoScaling() {
	scaling := d.Config.AutoScaling
	if scaling == nil {
		d.problem(autoScalingPath, `is required, such as {"min": 1, "max": 1}`)
		return
	}
	d.checkRange(autoScalingPath.Key("min"), scaling.Min, maxPods)
	d.checkRange(autoScalingPath.Key("max"), scaling.Max, maxPods)
	if scaling.Max > 0 && scaling.Min > scaling.Max {
		d.problem(autoScalingPath.Key("min"), "must not be more than max, which is %d", scaling.Max)
	}
}

func (d *draft) checkRegions() {
	settings := d.Config.RegionSettings
	allowed, required := regionsPath.Key("allowedRegionIds"), regionsPath.Key("requiredRegionIds")
	if len(settings.Allowed)+len(settings.Required) == 0 && !d.report.Has(d.field(allowed)) {
		d.problem(required, `must name a region, such as ["DE"]`)
	}
	d.checkRegionList(required, settings.Required)
	// A list that was left out is the required one, and its problems are reported once.
	if !slices.Equal(settings.Allowed, settings.Required) {
		d.checkRegionList(allowed, settings.Allowed)
		isAllowed := map[string]bool{}
		for _, region := range settings.Allowed {
			isAllowed[region] = true
		}
		for i, region := range settings.Required {
			if !isAllowed[region] {
				d.problem(required.Index(i), "is %.50q, which must be in allowedRegionIds too", region)
			}
		}
	}
	if least := max(1, len(settings.Required)); settings.MaxAllowed != nil && *settings.MaxAllowed < least {
		d.problem(regionsPath.Key("maxAllowedRegions"), "must be at least %d, to hold the required regions", least)
	}
}

func (d *draft) checkRegionList(at api.Path, ids []string) {
	seen := firstSeen{}
	for i, id := range ids {
		if _, ok := findRegion(id); !ok {
			d.problem(at.Index(i), "must be a region that GET /mc/regions lists, such as DE, not %.50q", id)
		}
		d.checkUnique(seen, at.Index(i), id)
	}
}

func (d *draft) checkVolumes() {
	sizes := map[string]int{}
	for _, v := range d.before.Config.Volumes {
		sizes[d.before.VolumeIDs[v.Name]] = v.SizeGB
	}
	names := firstSeen{}
	for i, v := range d.Config.Volumes {
		at := volumesPath.Index(i)
		d.checkText(at.Key("name"), v.Name, maxNameLength)
		d.checkUnique(names, at.Key("name"), v.Name)
		d.checkRange(at.Key("size"), v.SizeGB, maxVolumeGB)
		if size := sizes[d.VolumeIDs[v.Name]]; v.SizeGB < size {
			d.problem(at.Key("size"), "must be at least %d: a volume cannot shrink", size)
		}
	}
}

func (d *draft) checkText(at api.Path, value string, limit int) {
	d.report.Text(d.field(at), value, limit)
}

// checkRange checks a number, of which none in this API may be under 1.
func (d *draft) checkRange(at api.Path, value, limit int) {
	d.report.Range(d.field(at), value, 1, limit)
}

// firstSeen holds where each value was first seen.
type firstSeen map[string]api.Path

// checkUnique reports the later of two equal values, unless the request is about the earlier.
func (d *draft) checkUnique(seen firstSeen, at api.Path, value string) {
	other, taken := seen[value]
	if !taken {
		seen[value] = at
		return
	}
	if d.inFocus(other) && !d.inFocus(at) {
		at, other = other, at
	}
	d.problem(at, "must be unique, but %s is %.50q too", d.field(other), value)
}

func (d *draft) inFocus(at api.Path) bool {
	return strings.HasPrefix(string(at), string(d.focus)+".")
}

func count(conditions ...bool) (n int) {
	for _, condition := range conditions {
		if condition {
			n++
		}
	}
	return n
}

package azure

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// templateCheck checks a template against the app's configuration and its environment.
type templateCheck struct {
	*api.Report
	template      template
	configuration configuration
	environment   environment
	// outdated templates may name secrets and storages that have since been deleted.
	outdated bool
}

func (k templateCheck) run() {
	t := k.template
	if len(t.Containers) == 0 {
		k.Add(templatePath.Field("containers"), "must have at least one container")
	}
	k.Range(templatePath.Field("terminationGracePeriodSeconds"), valueOr(t.Grace, 0), 0, maxSeconds)
	names := uniqueNames{report: k.Report}
	for i, c := range t.Containers {
		at := templatePath.Key("containers").Index(i)
		names.add(at.Field("name"), c.Name)
		k.container(at, c)
	}
	for i, c := range t.InitContainers {
		at := templatePath.Key("initContainers").Index(i)
		names.add(at.Field("name"), c.Name)
		if len(c.Probes) > 0 {
			k.Add(at.Field("probes"), "must be left out: an init container has none")
		}
		k.container(at, c)
	}
	volumes := uniqueNames{report: k.Report}
	for i, v := range t.Volumes {
		at := templatePath.Key("volumes").Index(i)
		volumes.add(at.Field("name"), v.Name)
		k.volume(at, v)
	}
	t.Scale.check(k.Report, templatePath.Key("scale"))
}

func (k templateCheck) container(at api.Path, c container) {
	partName.check(k.Report, at.Field("name"), c.Name, maxLabel)
	if _, err := parseImage(c.Image); err != nil {
		k.Add(at.Field("image"), "must be a reference such as example.azurecr.io/web:1: %v", err)
	}
	size := c.Resources.withDefaults()
	if *size.CPU < 0.01 || *size.CPU > 1024 {
		k.Add(at.Field("resources.cpu"), "must be a number of cores such as 0.5")
	}
	if !strings.HasSuffix(size.Memory, "Gi") || quantity(size.Memory) == 0 {
		k.Add(at.Field("resources.memory"), `must be an amount such as "0.5Gi"`)
	}
	for i, v := range c.Env {
		at := at.Key("env").Index(i)
		if v.Name == "" || strings.ContainsAny(v.Name, "=\x00") {
			k.Add(at.Field("name"), "is required, and must hold no =")
		}
		if v.Secret != "" {
			k.secretRef(at.Field("secretRef"), v.Secret)
		}
	}
	paths := uniqueNames{report: k.Report}
	for i, m := range c.Mounts {
		at := at.Key("volumeMounts").Index(i)
		if _, ok := k.template.volume(m.Volume); !ok {
			k.Add(at.Field("volumeName"), "must name one of template.volumes, not %.70q", m.Volume)
		}
		if m.target() == "/" || strings.ContainsAny(m.Path, ":\x00") {
			k.Add(at.Field("mountPath"), "must be a path such as /data, with no colon")
		}
		paths.add(at.Field("mountPath"), m.target())
	}
	types := uniqueNames{report: k.Report}
	for i, p := range c.Probes {
		at := at.Key("probes").Index(i)
		p.check(k.Report, at)
		types.add(at.Field("type"), string(p.Type))
	}
}

func (k templateCheck) secretRef(field, name string) {
	if k.outdated {
		partName.check(k.Report, field, name, maxSecretName)
	} else {
		k.configuration.checkSecretRef(k.Report, field, name)
	}
}

func (m mount) target() string { return path.Join("/", m.Path) }

func (k templateCheck) volume(at api.Path, v volume) {
	partName.check(k.Report, at.Field("name"), v.Name, maxLabel)
	if v.isShare() && !k.outdated && k.environment.storageIndex(v.StorageName) < 0 {
		k.Add(at.Field("storageName"), "must name a storage of the environment, not %.70q", v.StorageName)
	}
	for i, file := range v.Secrets {
		at := at.Key("secrets").Index(i)
		k.secretRef(at.Field("secretRef"), file.Secret)
		if file.Path != "" && (!fs.ValidPath(file.Path) || file.Path == ".") {
			k.Add(at.Field("path"), "must be a relative path inside the volume")
		}
	}
}

// limits adds up a replica's containers. Init containers have ended by the time that these run.
func (t template) limits() (sum workload.Limits) {
	for _, c := range t.Containers {
		sum.CPUs += *c.Resources.CPU
		sum.MemoryBytes += int64(quantity(c.Resources.Memory))
	}
	return sum
}

// size checks that a replica is of a size that its workload profile offers.
func (k templateCheck) size(profile string) {
	profiles, most := k.environment.Body.Properties.Profiles, 2.0
	if len(profiles) > 0 {
		most = 4
	}
	if profile != "" {
		i := slices.IndexFunc(profiles, func(p workloadProfile) bool { return strings.EqualFold(p.Name, profile) })
		if i < 0 {
			k.Add("properties.workloadProfileName", "must name a workload profile of the environment, not %.70q", profile)
		}
		if i < 0 || !strings.EqualFold(profiles[i].Type, "Consumption") {
			return
		}
	}
	sum := k.template.limits()
	cores, memory := sum.CPUs, float64(sum.MemoryBytes)/gibibyte
	if math.Abs(math.Remainder(cores, 0.25)) > sizeSlack || math.Abs(memory-2*cores) > sizeSlack || cores > most+sizeSlack {
		k.Add(sizeField, "must add up to a multiple of 0.25 cpu, at most %v, with 2Gi for each cpu; not %.4g cpu and %.4gGi", most, cores, memory)
	}
}

const (
	sizeField = string(templatePath) + ".containers[*].resources"
	// sizeSlack allows for the rounding of a sum.
	sizeSlack = 1e-6
)

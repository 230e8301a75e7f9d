package compose

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/filesync"
)

const postgresData = "/var/lib/postgresql/data"

// setMounts makes volumes of what holds data, and sync rules of what holds the project's files.
func (t *translation) setMounts(service types.ServiceConfig, source appfile.Source, c *mc.ContainerRequest) {
	first := len(t.Rules)
	for _, v := range service.Volumes {
		target := path.Clean(v.Target)
		subject := service.Name + ":" + target
		switch isBind := v.Type == types.VolumeTypeBind; {
		case isBind && service.Build == nil && !v.ReadOnly && holdsData(v):
			t.mount(c, fmt.Sprintf("%.24s-%.24s", service.Name, path.Base(target)), target)
			t.noteOf("the platform mounts no folder of this machine, so an empty volume holds the data at %s", subject)
		case isBind:
			if t.addRule(filesync.Rule{Container: service.Name, Action: filesync.Sync, Target: target}, v.Source, source) {
				t.noteOf("the platform mounts no folder of this machine, so only `bunnysim dev` copies files to %s; elsewhere the image must have them", subject)
			}
		case v.Type != types.VolumeTypeVolume || v.Source == "" || holdsPackages(target):
			t.noteOf("no volume is made for %s: it keeps the image's files, and loses what is written at each restart", subject)
		default:
			t.mount(c, v.Source, target)
			if v.ReadOnly || v.Volume != nil && v.Volume.Subpath != "" {
				t.noteOf("the platform mounts a volume whole and writable, also at %s", subject)
			}
		}
	}
	if service.Develop != nil {
		for _, trigger := range service.Develop.Watch {
			t.addTrigger(service.Name, trigger, source)
		}
	}
	for i := range t.Rules[first:] {
		for _, v := range service.Volumes {
			if rule := &t.Rules[first+i]; rule.Action.Copies() {
				rule.Mask(v.Target)
			}
		}
	}
}

// holdsData knows where the images of databases keep theirs.
func holdsData(v types.ServiceVolumeConfig) bool {
	info, err := os.Stat(v.Source)
	return (err != nil || info.IsDir()) && regexp.MustCompile(`^(/var/lib/.+|/bitnami/.+|/data(/db)?|/usr/share/elasticsearch/data)/?$`).MatchString(v.Target)
}

// holdsPackages knows the volumes that only shield the image's packages from a
// bind mount. Docker would fill them from the image; the platform's start empty.
func holdsPackages(target string) bool {
	return slices.Contains([]string{"node_modules", ".venv", "venv", "vendor"}, path.Base(target))
}

func (t *translation) mount(c *mc.ContainerRequest, volume, target string) {
	if !slices.ContainsFunc(t.app.Volumes, func(v mc.Volume) bool { return v.Name == volume }) {
		t.app.Volumes = append(t.app.Volumes, mc.Volume{Name: volume, SizeGB: 1})
		t.noteOf("each of these volumes gets 1 GB, and starts without Compose's data: %s", volume)
	}
	c.VolumeMounts = append(c.VolumeMounts, mc.VolumeMount{Name: volume, MountPath: target})
	if _, set := t.Written[c.Name]["PGDATA"]; target == postgresData && !set {
		c.Variables = append(c.Variables, mc.EnvironmentVariable{Name: "PGDATA", Value: postgresData + "/pgdata"})
		t.noteOf("a new volume has a lost+found folder, which PostgreSQL refuses, so PGDATA is a folder below it in %s", c.Name)
	}
}

func (t *translation) addTrigger(service string, trigger types.Trigger, source appfile.Source) {
	rule := filesync.Rule{Container: service, Action: filesync.Action(trigger.Action), Target: path.Clean(trigger.Target), Exec: trigger.Exec.Command}
	if rule.Action.Copies() && !path.IsAbs(rule.Target) {
		t.problem(service, "watches %s with the target %q, which must be an absolute path", trigger.Path, trigger.Target)
	}
	if !t.addRule(rule, trigger.Path, source) {
		return
	}
	added := &t.Rules[len(t.Rules)-1]
	for _, pattern := range trigger.Ignore {
		added.Ignore = append(added.Ignore, below(added.Path, pattern))
	}
	for _, pattern := range trigger.Include {
		added.Include = append(added.Include, below(added.Path, pattern))
	}
}

func below(dir, pattern string) string {
	if rest, negated := strings.CutPrefix(pattern, "!"); negated {
		return "!" + path.Join(dir, rest)
	}
	return path.Join(dir, pattern)
}

// addRule completes a rule for a path of this machine, unless that is outside both the build's context and the project.
func (t *translation) addRule(rule filesync.Rule, local string, source appfile.Source) bool {
	for _, root := range []string{source.Context, t.source.WorkingDir} {
		relative, inside := filesync.Inside(root, local)
		if root == "" || !inside {
			continue
		}
		dockerfile := source.Dockerfile
		if root != source.Context {
			dockerfile = ""
		}
		ignoreFile := filesync.IgnoreFile(root, dockerfile)
		rule.Root, rule.Path = filesync.Resolve(root), relative
		if err := rule.ReadIgnore(ignoreFile); err != nil {
			t.problems = append(t.problems, err)
		}
		t.Rules, t.Inputs = append(t.Rules, rule), append(t.Inputs, ignoreFile)
		return true
	}
	t.noteOf("these are outside the project, and are left out: %s", local+" of "+rule.Container)
	return false
}

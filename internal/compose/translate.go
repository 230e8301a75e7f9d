package compose

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/appfile"
)

const (
	region          = "DE"
	maxGraceSeconds = 300
)

// translation is a Project in the making.
type translation struct {
	*Project
	path     string
	source   *types.Project
	siblings siblings
	app      mc.AppRequest
	// listeners has the service of each port, such as "80/tcp".
	listeners map[string]string
	notes     []note
	problems  []error
}

// note is said once, with all of its subjects in the place of its %s.
type note struct {
	text     string
	subjects []string
}

func (t *translation) note(format string, args ...any) {
	t.noteOf("%s", fmt.Sprintf(format, args...))
}

func (t *translation) noteOf(text, subject string) {
	i := slices.IndexFunc(t.notes, func(n note) bool { return n.text == text && (text != "%s" || n.subjects[0] == subject) })
	if i < 0 {
		t.notes = append(t.notes, note{text, []string{subject}})
	} else if !slices.Contains(t.notes[i].subjects, subject) {
		t.notes[i].subjects = append(t.notes[i].subjects, subject)
	}
}

func (t *translation) problem(service, format string, args ...any) {
	t.problems = append(t.problems, fmt.Errorf("%s: services.%s %s", t.path, service, fmt.Sprintf(format, args...)))
}

func (t *translation) translate() {
	services := t.services()
	if len(services) == 0 {
		t.problems = append(t.problems, fmt.Errorf("%s has no service to run; if its services have profiles, choose some with COMPOSE_PROFILES", t.path))
		return
	}
	t.siblings, t.listeners = siblingsOf(services), map[string]string{}
	t.app = mc.AppRequest{
		Name:           strings.ReplaceAll(t.source.Name, "_", "-"),
		RuntimeType:    mc.RuntimeShared,
		AutoScaling:    &mc.AutoScaling{Min: 1, Max: 1},
		RegionSettings: mc.RegionSettingsRequest{Allowed: []string{region}, Required: []string{region}},
	}
	var sources []appfile.Source
	for _, service := range services {
		t.noteOf("one pod, in "+region+", runs %s", service.Name)
		c := mc.ContainerRequest{Name: service.Name, EntryPoint: mc.EntryPoint{
			CommandArray:     t.command(service.Name, service.Entrypoint),
			ArgumentsArray:   t.command(service.Name, service.Command),
			WorkingDirectory: service.WorkingDir,
		}}
		source := t.image(service, &c)
		t.setVariables(service, &c)
		t.setPorts(service, &c)
		t.setProbe(service, &c)
		t.setMounts(service, source, &c)
		t.setGrace(service)
		t.noteUnsupported(service)
		t.app.Containers, sources = append(t.app.Containers, c), append(sources, source)
	}
	var remarks []appfile.Remark
	for _, n := range t.notes {
		remarks = append(remarks, appfile.Remark{File: t.path, Message: strings.Replace(n.text, "%s", strings.Join(n.subjects, ", "), 1)})
	}
	t.File = appfile.FromRequest(t.path, t.app, sources, remarks)
}

// services returns those that keep running. The first is what commands default to: the user's own web server, if there is one.
func (t *translation) services() []types.ServiceConfig {
	all := maps.Clone(t.source.Services)
	for _, name := range t.source.ServiceNames() {
		service := t.source.Services[name]
		for _, other := range slices.Sorted(maps.Keys(service.DependsOn)) {
			if service.DependsOn[other].Condition == types.ServiceConditionCompletedSuccessfully {
				delete(all, other)
				t.noteOf("the platform restarts a container that ends, so these are left out: %s. Run such a command with `bunnysim exec --fresh`", other)
			}
		}
		if service.GetScale() == 0 {
			delete(all, name)
		}
	}
	rank := func(service types.ServiceConfig) (rank int) {
		if !slices.ContainsFunc(service.Ports, speaksHTTP) {
			rank += 2
		}
		if service.Build == nil {
			rank++
		}
		return rank
	}
	return slices.SortedFunc(maps.Values(all), func(a, b types.ServiceConfig) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name, b.Name)) })
}

func (t *translation) image(service types.ServiceConfig, c *mc.ContainerRequest) appfile.Source {
	// A service may run the image that another builds.
	build := service.Build
	for _, name := range t.source.ServiceNames() {
		if other := t.source.Services[name]; build == nil && other.Image == service.Image {
			build = other.Build
		}
	}
	if build == nil {
		host, err := appfile.SplitImage(c, service.Image)
		if err != nil {
			t.problem(service.Name, "has an image that %v", err)
		}
		if service.PullPolicy == types.PullPolicyAlways {
			c.ImagePullPolicy = mc.PullAlways
		}
		return appfile.Source{Host: host}
	}
	appfile.BuiltImage(c, t.app.Name)
	source := appfile.Source{Context: build.Context, Dockerfile: build.Dockerfile}
	if !filepath.IsAbs(source.Dockerfile) {
		source.Dockerfile = filepath.Join(build.Context, source.Dockerfile)
	}
	switch _, err := os.Stat(source.Dockerfile); {
	case build.DockerfileInline != "":
		t.problem(service.Name, "has a dockerfile_inline, which bunnysim does not build: save it as a Dockerfile")
	case !filepath.IsAbs(build.Context):
		t.problem(service.Name, "is built from a remote context, which bunnysim does not fetch: clone it, or name an image")
	case err != nil:
		t.problem(service.Name, "is built from %s, where there is no such file", source.Dockerfile)
	}
	source.BuildArgs = t.buildArgs(service.Name, build)
	return source
}

func (t *translation) buildArgs(service string, build *types.BuildConfig) (args []string) {
	if build.Target != "" {
		args = append(args, "--target="+build.Target)
	}
	if build.Network != "" {
		args = append(args, "--network="+build.Network)
	}
	for _, name := range slices.Sorted(maps.Keys(build.Args)) {
		if value := build.Args[name]; value != nil {
			args = append(args, "--build-arg="+name+"="+*value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(build.AdditionalContexts)) {
		args = append(args, "--build-context="+name+"="+build.AdditionalContexts[name])
	}
	if len(build.Secrets)+len(build.SSH) > 0 {
		t.noteOf("the secrets and ssh of a build are not passed to it, for %s", service)
	}
	return args
}

// setGrace gives the pod the longest of its services' grace periods.
func (t *translation) setGrace(service types.ServiceConfig) {
	if service.StopGracePeriod == nil {
		return
	}
	if grace := min(seconds(*service.StopGracePeriod), maxGraceSeconds); t.app.GracePeriodSeconds == nil || grace > *t.app.GracePeriodSeconds {
		t.app.GracePeriodSeconds = &grace
	}
}

// seconds rounds up, to at least one.
func seconds(d types.Duration) int { return max(1, int(math.Ceil(time.Duration(d).Seconds()))) }

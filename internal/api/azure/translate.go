package azure

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const defaultGrace = 30

// spec is the workload that an app stands for. One without an active revision is its latest, stopped.
func (a app) spec(account string, e environment) workload.Spec {
	spec := workload.Spec{Key: a.key(account), Name: a.Body.Name, Kind: Kind, Stopped: a.Stopped, Exclusive: a.isSingle()}
	running := a.active()
	if len(running) == 0 {
		spec.Stopped, running = true, []revision{*a.latest()}
	}
	for _, r := range running {
		pod := podBuilder{app: a, revision: r, environment: e, spec: &spec}
		spec.Revisions = append(spec.Revisions, workload.Revision{
			Name:      r.Name,
			Template:  pod.build(),
			Scale:     r.Template.Scale.translate(r.Template.limits()),
			Placement: workload.Placement{Required: []string{regionOf(a.Body.Location)}},
			// After a reset, that is what keeps it serving in place of a later one that fails.
			Proven: r.Proven && a.isSingle() && r.Name != a.latest().Name,
		})
	}
	return spec
}

// podBuilder translates a revision, and adds the volumes that it mounts to the spec.
type podBuilder struct {
	app         app
	revision    revision
	environment environment
	spec        *workload.Spec
}

func (b podBuilder) build() workload.PodTemplate {
	t := b.revision.Template
	pod := workload.PodTemplate{
		Restart: workload.RestartPolicy{Backoff: 10 * time.Second, MaxBackoff: 5 * time.Minute, ResetAfter: 10 * time.Minute},
		Grace:   seconds(valueOr(t.Grace, defaultGrace)),
	}
	var after []workload.Dependency
	for _, declared := range t.InitContainers {
		c := b.container(declared)
		c.Role, c.After = workload.Setup, after
		pod.Containers = append(pod.Containers, c)
		after = []workload.Dependency{{Container: c.Name, Condition: workload.Succeeded}}
	}
	for i, declared := range t.Containers {
		c, probes := b.container(declared), declared.Probes
		if in := b.app.configuration().Ingress; in != nil && i == 0 {
			probes = append(defaultProbes(in.TargetPort), probes...)
		}
		c.Probes, c.After = probesOf(probes), after
		pod.Containers = append(pod.Containers, c)
	}
	return pod
}

func (b podBuilder) container(declared container) workload.Container {
	size := declared.Resources.withDefaults()
	c := workload.Container{
		Name: declared.Name, Image: b.image(declared.Image), Command: declared.Command, Args: declared.Args,
		Limits: workload.Limits{CPUs: *size.CPU, MemoryBytes: int64(quantity(size.Memory))},
	}
	builtIn := b.builtInVariables()
	for _, v := range declared.Env {
		switch {
		case slices.ContainsFunc(builtIn, func(own workload.EnvVar) bool { return own.Name == v.Name }):
		case v.Secret != "":
			c.Env = append(c.Env, workload.EnvVar{Name: v.Name, Secret: b.app.secretID(v.Secret)})
		default:
			c.Env = append(c.Env, workload.EnvVar{Name: v.Name, Value: valueOr(v.Value, "")})
		}
	}
	c.Env = append(c.Env, builtIn...)
	for _, m := range declared.Mounts {
		b.mount(&c, m)
	}
	return c
}

func (b podBuilder) builtInVariables() []workload.EnvVar {
	variables := []workload.EnvVar{
		{Name: "CONTAINER_APP_NAME", Value: b.app.Body.Name},
		{Name: "CONTAINER_APP_REVISION", Value: b.revision.Name},
		{Name: "CONTAINER_APP_REPLICA_NAME", Value: replicaName(b.revision.Name, ""), From: workload.FactPodID},
		{Name: "CONTAINER_APP_HOSTNAME", Value: b.app.host(b.revision.Name)},
		{Name: "CONTAINER_APP_ENV_DNS_SUFFIX", Value: b.app.Domain},
	}
	if in := b.app.configuration().Ingress; in != nil && in.TargetPort != workload.ListeningPort {
		variables = append(variables, workload.EnvVar{Name: "CONTAINER_APP_PORT", Value: strconv.Itoa(in.TargetPort)})
	}
	return variables
}

func replicaName(revision, pod string) string { return revision + "-" + pod }

func (b podBuilder) mount(c *workload.Container, m mount) {
	v, _ := b.revision.Template.volume(m.Volume)
	if v.Type == secretVolume {
		for _, file := range b.filesOf(v) {
			if at, shown := m.containerPath(cmp.Or(file.Path, file.Secret)); shown {
				c.SecretFiles = append(c.SecretFiles, workload.SecretFile{Path: at, Secret: b.app.secretID(file.Secret)})
			}
		}
		return
	}
	data, mode := workload.Volume{ID: "scratch/" + v.Name, Name: v.Name, Scope: workload.Scratch}, accessMode("")
	// Only an edited snapshot can have taken a revision's storage away.
	if i := b.environment.storageIndex(v.StorageName); v.isShare() && i >= 0 {
		data, mode = b.environment.Storages[i].volume(), b.environment.Storages[i].share().AccessMode
	}
	b.spec.Volumes = withVolume(b.spec.Volumes, data)
	c.Mounts = append(c.Mounts, workload.Mount{Volume: data.ID, Path: m.target(), ReadOnly: mode == readOnly})
}

// containerPath says where a file of the volume shows in the container, if it lies within the subPath or is it.
func (m mount) containerPath(file string) (at string, shown bool) {
	rest, shown := strings.CutPrefix("/"+file+"/", strings.TrimSuffix(path.Join("/", m.SubPath), "/")+"/")
	return path.Join(m.target(), rest), shown
}

// filesOf gives a volume that lists no secret all of them.
func (b podBuilder) filesOf(v volume) []secretFile {
	if len(v.Secrets) > 0 {
		return v.Secrets
	}
	var files []secretFile
	for _, s := range b.app.configuration().Secrets {
		files = append(files, secretFile{Secret: s.Name})
	}
	return files
}

func withVolume(volumes []workload.Volume, v workload.Volume) []workload.Volume {
	if slices.ContainsFunc(volumes, func(other workload.Volume) bool { return other.ID == v.ID }) {
		return volumes
	}
	return append(volumes, v)
}

func (b podBuilder) image(text string) workload.Image {
	image, _ := parseImage(text) // it was checked
	for _, r := range b.app.configuration().Registries {
		if r.Password != "" && strings.HasPrefix(strings.ToLower(image.Repository), registryHost(r.Server)+"/") {
			image.Login = b.app.loginID(r)
		}
	}
	return image
}

func parseImage(text string) (workload.Image, error) {
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return workload.Image{}, err
	}
	image := workload.Image{Repository: named.Name(), AlwaysPull: true}
	if tagged, ok := reference.TagNameOnly(named).(reference.Tagged); ok {
		image.Tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		image.Digest = digested.Digest().String()
	}
	return image, nil
}

// registryHost spells a registry as the names of its images do.
func registryHost(server string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(server), "https://"), "/")
	if strings.HasSuffix(host, ".docker.io") {
		return "docker.io"
	}
	return host
}

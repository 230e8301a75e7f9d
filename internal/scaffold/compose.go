package scaffold

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/compose"
)

// conversion puts a Compose project into the official CLI's form, which says less than the API's.
type conversion struct {
	*compose.Project
	dir   string
	notes []string
}

func fromCompose(source, dir string) (app, []string, error) {
	project, err := compose.Load(source)
	if err != nil {
		return app{}, nil, err
	}
	v, request := &conversion{Project: project, dir: absolute(dir)}, project.File.App
	for _, note := range project.File.Notes {
		v.note("%s", note.Message)
	}
	result := app{Name: request.Name, Regions: request.RegionSettings.Required}
	for i, c := range request.Containers {
		result.Containers = append(result.Containers, v.container(c, project.File.Sources[i]))
	}
	if len(project.Rules) > 0 {
		v.note("from now on `bunnysim dev` follows the Dockerfile's COPY lines; `bunnysim dev %s` still follows that file", filepath.Base(project.File.Path))
	}
	return result, v.notes, nil
}

func (v *conversion) note(format string, args ...any) {
	v.notes = append(v.notes, fmt.Sprintf(format, args...))
}

func (v *conversion) container(from mc.ContainerRequest, source appfile.Source) container {
	c := container{Name: from.Name, Command: slices.Concat(from.EntryPoint.CommandArray, from.EntryPoint.ArgumentsArray), Env: map[string]string{}}
	if source.Dockerfile != "" {
		c.Dockerfile, c.Context = v.relative(source.Dockerfile), v.relative(source.Context)
	} else if c.Image = strings.TrimPrefix(path.Join(source.Host, from.ImageNamespace, from.ImageName), "library/") + ":" + from.ImageTag; from.ImageDigest != "" {
		c.Image += "@" + from.ImageDigest
	}
	if len(c.Command) > 0 && len(from.EntryPoint.CommandArray) == 0 {
		v.note("the command of %s now replaces its image's ENTRYPOINT too: if the image has one that it needs, put that first", c.Name)
	}
	if v.hasSecret(c.Command) {
		c.Command = nil
		v.note("the command of %s is left out, since a variable went into it that may be secret", c.Name)
	}
	if len(source.BuildArgs) > 0 || from.EntryPoint.WorkingDirectory != "" {
		v.note("bunny.jsonc has no build target, build arguments or working_dir: set those of %s in a Dockerfile", c.Name)
	}
	for _, variable := range from.Variables {
		c.Env[variable.Name] = v.value(c.Name, variable)
	}
	if p := from.Probes.Readiness; p != nil && p.HTTPGet != nil {
		c.Probes = map[string]probe{"readiness": {"http", p.HTTPGet.Request.Path, p.HTTPGet.Request.Port}}
	} else if p != nil {
		c.Probes = map[string]probe{"readiness": {Type: "tcp", Port: p.TCPSocket.Request.Port}}
	}
	for _, e := range from.Endpoints {
		if e.CDN != nil {
			c.Endpoints = append(c.Endpoints, cdn(e.CDN.PortMappings[0].ContainerPort, e.CDN.SSLEnabled))
		} else if mapping := e.Anycast.PortMappings[0]; mapping.Protocols[0] == mc.TCP {
			c.Endpoints = append(c.Endpoints, endpoint{Type: "anycast", Ports: []port{{*mapping.ExposedPort, mapping.ContainerPort}}})
		} else {
			v.note("bunny.jsonc has no UDP endpoint, so %s is left out", e.DisplayName)
		}
	}
	for _, mount := range from.VolumeMounts {
		c.Volumes = append(c.Volumes, volume{mount.Name, mount.MountPath, 1})
	}
	return c
}

// value keeps out of bunny.jsonc, which gets committed, whatever the Compose file
// does not spell out. The name of a key of .env stands for such a value.
func (v *conversion) value(service string, variable mc.EnvironmentVariable) string {
	written := v.Written[service][variable.Name]
	if variable.Value == compose.Loopback || written == "" {
		return variable.Value
	}
	keys := append([]string{variable.Name}, slices.Sorted(maps.Keys(v.Dotenv))...)
	i := slices.IndexFunc(keys, func(key string) bool { return v.Dotenv[key] == variable.Value })
	switch {
	case i == 0:
		return variable.Name
	case strings.Contains(v.Text, written):
		return variable.Value
	case i > 0:
		return keys[i]
	}
	key := variable.Name
	if _, taken := v.Dotenv[key]; taken {
		key = "BUNNY_" + key
	}
	v.note("add %s to .env, with the value that `bunnysim up --dry-run %s` shows for %s of %s", key, filepath.Base(v.File.Path), variable.Name, service)
	return key
}

// hasSecret reports whether a command has a word that came from outside the Compose file.
func (v *conversion) hasSecret(command []string) bool {
	for word := range strings.FieldsSeq(strings.Join(command, " ")) {
		for part := range strings.SplitSeq(word, compose.Loopback) {
			if !strings.Contains(v.Text, part) {
				return true
			}
		}
	}
	return false
}

func (v *conversion) relative(name string) string {
	if relative, err := filepath.Rel(v.dir, name); err == nil {
		name = relative
	}
	return filepath.ToSlash(name)
}

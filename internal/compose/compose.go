// Package compose makes a Magic Containers app of a Compose project: its
// services become the containers of one pod. Each change that this takes, and
// each thing that the platform lacks, is said in one note.
package compose

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/filesync"
)

// Project is a Compose project that has been translated.
type Project struct {
	File *appfile.File
	// Rules come from bind mounts and develop.watch.
	Rules []filesync.Rule
	// Published has the TCP ports that Compose would open on this machine.
	Published []Port
	// Inputs are the paths of the files that were read, or would have been.
	Inputs []string
	// Text is that of the Compose files, and Dotenv holds the variables of the .env beside them.
	Text   string
	Dotenv map[string]string
	// Written has each service's variables from before its siblings' names were replaced.
	Written map[string]map[string]string
}

// Port leads from a port of this machine to one of the pod.
type Port struct{ Host, Container int }

// Find returns the path of a folder's Compose file, or "".
func Find(dir string) string {
	return firstFile(dir, "compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
}

// Is reports whether a file is meant for Compose: by its name, or by its services.
func Is(path string) bool {
	if regexp.MustCompile(`^(docker-)?compose([.-].*)?\.ya?ml$`).MatchString(filepath.Base(path)) {
		return true
	}
	text, err := appfile.ReadText(path)
	return err == nil && regexp.MustCompile(`(?m)^services\s*:`).MatchString(text)
}

func firstFile(dir string, names ...string) string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Load reads a Compose file. As with Compose, one that was found in a folder
// gets the override file beside it, and COMPOSE_PROFILES chooses the profiles.
func Load(path string) (*Project, error) {
	t, paths := &translation{Project: &Project{Written: map[string]map[string]string{}}}, []string{path}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if paths[0] = Find(path); paths[0] == "" {
			return nil, fmt.Errorf("%s has no Compose file", path)
		}
		overrides := []string{"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml"}
		if override := firstFile(path, overrides...); override != "" {
			paths = append(paths, override)
		}
		for _, name := range overrides {
			t.Inputs = append(t.Inputs, filepath.Join(path, name))
		}
	}
	t.path = paths[0]
	var err error
	for _, warning := range captureWarnings(func() { err = t.read(paths) }) {
		t.note("%s", warning)
	}
	if err != nil {
		return nil, err
	}
	if t.translate(); len(t.problems) > 0 {
		return nil, errors.Join(t.problems...)
	}
	return t.Project, nil
}

func (t *translation) read(paths []string) error {
	dir, err := filepath.Abs(filepath.Dir(paths[0]))
	if err != nil {
		return err
	}
	details := types.ConfigDetails{WorkingDir: dir, Environment: types.NewMapping(os.Environ())}
	if t.Dotenv, err = t.readEnvFile(types.EnvFile{Path: filepath.Join(dir, ".env")}, details.Environment); err != nil {
		return err
	}
	details.Environment.Merge(t.Dotenv)
	if details.Environment["COMPOSE_FILE"] != "" {
		t.note("COMPOSE_FILE is not followed: only %s is read. To use several files, name one that has them under `include`", strings.Join(paths, " with "))
	}
	for _, path := range paths {
		text, err := appfile.ReadText(path)
		if err != nil {
			return err
		}
		details.ConfigFiles = append(details.ConfigFiles, types.ConfigFile{Filename: path, Content: []byte(text)})
		t.Inputs, t.Text = append(t.Inputs, path), t.Text+text
	}
	t.source, err = loader.LoadWithContext(context.Background(), details, func(o *loader.Options) {
		if name := details.Environment["COMPOSE_PROJECT_NAME"]; name != "" {
			o.SetProjectName(name, true)
		} else if name = loader.NormalizeProjectName(filepath.Base(dir)); name != "" {
			o.SetProjectName(name, false)
		} else {
			o.SetProjectName("app", false)
		}
		o.Profiles = strings.FieldsFunc(details.Environment["COMPOSE_PROFILES"], func(r rune) bool { return r == ',' || r == ' ' })
		o.SkipResolveEnvironment = true // variables does that, with files in any encoding that app files may have
	})
	if err != nil {
		return t.explain(err, paths)
	}
	for _, service := range t.source.Services {
		if t.Written[service.Name], err = t.variables(service); err != nil {
			return err
		}
	}
	return nil
}

// explain makes sure that an error names a file, and knows the format from before "services".
func (t *translation) explain(err error, paths []string) error {
	if !regexp.MustCompile(`\b(services|include)"?\s*:`).MatchString(t.Text) {
		return fmt.Errorf(`%s has no "services:"; in a file of Compose's first format, put all of it below that key`, t.path)
	}
	if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(err.Error(), path) }) {
		return err
	}
	return fmt.Errorf("%s: %w", strings.Join(paths, " with "), err)
}

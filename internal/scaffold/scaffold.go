// Package scaffold writes a first bunny.jsonc, from a Compose file or a Dockerfile.
package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/compose"
	"github.com/bunnysim/bunnysim/internal/dockerfile"
)

// configVersion is the date by which the official CLI knows the format.
const configVersion = "2026-05-11"

// The official CLI's form.
type (
	config struct {
		Version string `json:"version"`
		App     app    `json:"app"`
	}
	app struct {
		Name       string     `json:"name"`
		Regions    []string   `json:"regions"`
		Containers containers `json:"containers"`
	}
	// containers is an object whose order counts: the first is what commands default to.
	containers []container
	container  struct {
		Name       string            `json:"-"`
		Image      string            `json:"image,omitzero"`
		Dockerfile string            `json:"dockerfile,omitzero"`
		Context    string            `json:"context,omitzero"`
		Command    []string          `json:"command,omitempty"`
		Env        map[string]string `json:"env,omitempty"`
		Probes     map[string]probe  `json:"probes,omitempty"`
		Endpoints  []endpoint        `json:"endpoints,omitempty"`
		Volumes    []volume          `json:"volumes,omitempty"`
	}
	probe struct {
		Type string `json:"type"`
		Path string `json:"path,omitzero"`
		Port int    `json:"port"`
	}
	endpoint struct {
		Type  string `json:"type"`
		SSL   *bool  `json:"ssl,omitzero"`
		Ports []port `json:"ports"`
	}
	port struct {
		Public    int `json:"public"`
		Container int `json:"container"`
	}
	volume struct {
		Name  string `json:"name"`
		Mount string `json:"mount"`
		Size  int    `json:"size"`
	}
)

// MarshalJSON implements json.Marshaler.
func (all containers) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, c := range all {
		member, err := encode(map[string]container{c.Name: c})
		if err != nil {
			return nil, err
		}
		members = append(members, member[1:bytes.LastIndexByte(member, '}')])
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// encode leaves the & of a URL or a command as it is.
func encode[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// Write makes the bunny.jsonc beside a Compose file or a Dockerfile, or in a folder that
// has one. It changes no file that exists. The notes are also comments in the file.
func Write(source string) (written string, notes []string, err error) {
	info, err := os.Stat(source)
	if err != nil {
		return "", nil, err
	}
	dir := source
	if !info.IsDir() {
		dir = filepath.Dir(source)
	}
	written = filepath.Join(dir, "bunny.jsonc")
	if _, err := appfile.Load(dir); !errors.Is(err, appfile.ErrNotFound) {
		return "", nil, fmt.Errorf("%s has an app file already, and init overwrites nothing", absolute(dir))
	}
	var result app
	switch {
	case info.IsDir() && compose.Find(dir) != "", !info.IsDir() && compose.Is(source):
		result, notes, err = fromCompose(source, dir)
	case info.IsDir():
		if result, notes, err = fromDockerfile(filepath.Join(dir, "Dockerfile")); errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s has neither a compose.yaml nor a Dockerfile to start from", absolute(dir))
		}
	default:
		result, notes, err = fromDockerfile(source)
	}
	if err != nil {
		return "", nil, err
	}
	return written, notes, create(written, config{configVersion, result}, notes)
}

func create(name string, c config, notes []string) error {
	text, err := encode(c)
	if err != nil {
		return err
	}
	var comments strings.Builder
	for _, note := range notes {
		comments.WriteString("// " + strings.Join(strings.Fields(note), " ") + "\n")
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(comments.String() + string(text))
	return errors.Join(err, file.Close())
}

func fromDockerfile(name string) (app, []string, error) {
	text, err := appfile.ReadText(name)
	if err != nil {
		return app{}, nil, err
	}
	if !regexp.MustCompile(`(?im)^\s*FROM\s`).MatchString(text) {
		return app{}, nil, fmt.Errorf("%s is neither a Compose file nor a Dockerfile", name)
	}
	image, c := dockerfile.Parse(text, "", nil), container{Name: "web", Dockerfile: filepath.Base(name), Context: "."}
	for _, exposed := range image.Ports {
		if number, err := strconv.Atoi(strings.TrimSuffix(exposed, "/tcp")); err == nil && c.Endpoints == nil {
			c.Endpoints = []endpoint{cdn(number, false)}
		}
	}
	var notes []string
	if c.Endpoints == nil {
		c.Endpoints, notes = []endpoint{cdn(8080, false)}, []string{"the Dockerfile has no EXPOSE, so the endpoint leads to port 8080: put in the app's own"}
	}
	for _, mount := range image.Volumes {
		c.Volumes = append(c.Volumes, volume{strings.ReplaceAll(path.Clean("/" + mount)[1:], "/", "-"), mount, 1})
	}
	folder := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(filepath.Base(absolute(filepath.Dir(name)))), "-")
	return app{cmp.Or(strings.Trim(folder, "-"), "app"), []string{"DE"}, containers{c}}, notes, nil
}

func cdn(number int, ssl bool) endpoint { return endpoint{"cdn", &ssl, []port{{443, number}}} }

func absolute(name string) string {
	found, _ := filepath.Abs(name)
	return cmp.Or(found, name)
}

package session

import (
	"errors"
	"fmt"
	"os"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/compose"
)

// LoadFile reads the app that a file describes, or the one in a folder. Every command reads its file here.
func LoadFile(path string) (*appfile.File, error) {
	project, err := LoadProject(path)
	if err != nil {
		return nil, err
	}
	return project.File, nil
}

// LoadProject is LoadFile with what a Compose file says beyond the app. In a folder, a bunny.net app file wins.
func LoadProject(path string) (*compose.Project, error) {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && compose.Is(path) {
		return compose.Load(path)
	}
	file, err := appfile.Load(path)
	switch {
	case errors.Is(err, appfile.ErrNotFound) && compose.Find(path) != "":
		return compose.Load(path)
	case errors.Is(err, appfile.ErrNotFound):
		return nil, fmt.Errorf("%w\nthere is no compose.yaml either; `bunnysim init` writes an app file from a Dockerfile", err)
	case err != nil:
		return nil, err
	}
	return &compose.Project{File: file, Inputs: []string{file.Path}}, nil
}

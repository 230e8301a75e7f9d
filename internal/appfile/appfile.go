// Package appfile reads the files in which users describe a Magic Containers
// app, and makes the API's request of them.
//
// A file is parsed into a tree of values that know their lines. The other
// forms are rearranged into the API's, which one decoder reads, so every
// field of the request can be traced to the place where it was written.
package appfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

// ErrNotFound is wrapped by the error about a folder that has no app file.
var ErrNotFound = errors.New("no app file")

var errUnrelated = errors.New(`describes no app: it has none of the keys app.containers, containers and containerTemplates`)

// File is an app file that has been read.
type File struct {
	Path string
	// ID is the app's, if the file has one.
	ID string
	// App lacks the tags of images that are still to be built.
	App mc.AppRequest
	// Sources has an entry for each of App's containers.
	Sources []Source
	// Notes tell of defaults that were taken, and of keys that were ignored.
	Notes []Remark

	// origins holds where each field of App was written, by its path in the request.
	origins map[string]place
}

// Source is what the request cannot say about a container's image.
type Source struct {
	// Host is the registry's, if the file says it.
	Host string
	// Dockerfile and Context are set for an image that is to be built.
	Dockerfile, Context string
	// BuildArgs are further arguments of `docker build`, such as --target.
	BuildArgs []string
}

// FromRequest returns the File of a form that another package has read. It knows no lines.
func FromRequest(path string, app mc.AppRequest, sources []Source, notes []Remark) *File {
	return &File{Path: path, App: app, Sources: sources, Notes: notes}
}

// Load reads an app file, or the one that is in a folder.
func Load(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return find(path)
	}
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	root, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	r := &reader{File: &File{Path: path, origins: map[string]place{}}, located: located{file: path}, volumeSizes: map[string]volumeSize{}}
	switch {
	case root.has("containerTemplates"):
		r.readAPI(root)
	case root.has("app") && r.get(root, "app").has("containers"):
		r.readAPI(r.fromCLI(root))
		if err := r.resolveFromDotenv(r.get(root, "app")); err != nil {
			return nil, err
		}
	case root.has("containers"):
		r.readAPI(r.fromTemplate(root))
	default:
		return nil, fmt.Errorf("%s %w", path, errUnrelated)
	}
	r.noteUnread(root)
	if err := r.err(); err != nil {
		return nil, err
	}
	r.Notes = inOrder(r.Notes)
	return r.File, nil
}

// find passes over the files of other tools, which use these names too.
func find(dir string) (*File, error) {
	names := []string{"bunny.jsonc", "bunny.json", "bunny.yaml", "bunny.yml", "app.json", "app.yaml", "app.yml"}
	var (
		paths     []string
		file      *File
		failure   error
		unrelated []error
	)
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
			continue
		}
		if loaded, err := Load(path); errors.Is(err, errUnrelated) {
			unrelated = append(unrelated, err)
		} else {
			paths, file, failure = append(paths, path), loaded, err
		}
	}
	switch len(paths) {
	case 0:
		if absolute, err := filepath.Abs(dir); err == nil {
			dir = absolute
		}
		none := fmt.Errorf("%w in %s: looked for %s", ErrNotFound, dir, strings.Join(names, ", "))
		return nil, errors.Join(append([]error{none}, unrelated...)...)
	case 1:
		return file, failure
	}
	return nil, fmt.Errorf("%s could each be the app file: name the one to use", strings.Join(paths, " and "))
}

// Package overlay keeps the files that were synced into a container, so that
// they can be put back each time that it starts on a fresh file system.
//
// Contents are kept under names of our making: a user's path is only a key.
package overlay

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

// removedRecord marks the entry of an archive that stands for a removal.
const removedRecord = "BUNNYSIM.removed"

// ErrBadArchive is wrapped by errors that are the sender's.
var ErrBadArchive = errors.New("bad archive")

// Removal returns the entry that removes a file or folder.
func Removal(name string) *tar.Header {
	return &tar.Header{Typeflag: tar.TypeReg, Name: strings.TrimPrefix(name, "/"), PAXRecords: map[string]string{removedRecord: "1"}}
}

// Overlay is the difference between a container's image and the user's folder. It is safe for concurrent use.
type Overlay struct {
	dir string

	mu sync.Mutex
	// version counts the archives so far.
	version int
	// files and removed are by absolute path, and no path is in both. removed has the version of each removal.
	files   map[string]file
	removed map[string]int
}

type file struct {
	header  *tar.Header
	version int
	// content is the path of a regular file's copy.
	content string
}

// Delta lists the paths that have changed, up to a version.
type Delta struct {
	Removed, Put []string
	Version      int
}

// New returns an empty overlay that keeps contents in dir, which the caller removes in the end.
func New(dir string) *Overlay {
	return &Overlay{dir: dir, files: map[string]file{}, removed: map[string]int{}}
}

// Apply takes a tar archive of files, folders, links and removals, named from /.
// With reset, it forgets all earlier ones. A bad archive changes nothing.
func (o *Overlay) Apply(archive io.Reader, reset bool) error {
	incoming, err := o.receive(tar.NewReader(archive))
	if err != nil {
		for _, f := range incoming {
			f.discard()
		}
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.version++; reset {
		for name := range o.files {
			o.drop(name)
		}
		clear(o.removed)
	}
	for _, f := range incoming {
		name := "/" + f.header.Name
		o.drop(name)
		if f.header.PAXRecords[removedRecord] != "" {
			o.removed[name] = o.version
			continue
		}
		f.version = o.version
		o.files[name] = f
		for ; name != "/"; name = path.Dir(name) {
			delete(o.removed, name)
		}
	}
	return nil
}

func (o *Overlay) receive(archive *tar.Reader) (files []file, err error) {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return files, fmt.Errorf("%w: %w", ErrBadArchive, err)
		}
		header.Name = path.Clean("/" + header.Name)[1:]
		if header.Name == "" || !slices.Contains([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink}, header.Typeflag) {
			return files, fmt.Errorf("%w: %q must be a file, a folder or a symbolic link below /", ErrBadArchive, "/"+header.Name)
		}
		f := file{header: header}
		if header.Typeflag == tar.TypeReg && header.Size > 0 {
			f.content, err = o.keep(archive)
		}
		if files = append(files, f); err != nil {
			return files, err
		}
	}
}

func (o *Overlay) keep(content io.Reader) (string, error) {
	kept, err := os.CreateTemp(o.dir, "")
	if err != nil {
		return "", err
	}
	if _, err = io.Copy(kept, content); errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w: %w", ErrBadArchive, err)
	}
	return kept.Name(), errors.Join(err, kept.Close())
}

func (o *Overlay) drop(name string) {
	o.files[name].discard()
	delete(o.files, name)
}

func (f file) discard() {
	if f.content != "" {
		_ = os.Remove(f.content) // at worst it goes with the folder
	}
}

// Since returns what has changed after a version. From version 0, that is all.
func (o *Overlay) Since(version int) Delta {
	o.mu.Lock()
	defer o.mu.Unlock()
	delta := Delta{Version: o.version}
	if version == o.version {
		return delta
	}
	for name, removed := range o.removed {
		if removed > version && !o.belowNonFolder(name) {
			delta.Removed = append(delta.Removed, name)
		}
	}
	for name, f := range o.files {
		if f.version > version {
			delta.Put = append(delta.Put, name)
		}
	}
	slices.Sort(delta.Removed)
	slices.Sort(delta.Put)
	return delta
}

// belowNonFolder reports whether a path leads through what is now a link or a file: to remove it could hit another.
func (o *Overlay) belowNonFolder(name string) bool {
	for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
		if f, ok := o.files[dir]; ok && f.header.Typeflag != tar.TypeDir {
			return true
		}
	}
	return false
}

// Write writes those of the named files that it still has, as a tar archive to unpack at /.
func (o *Overlay) Write(w io.Writer, names []string) error {
	archive := tar.NewWriter(w)
	for _, name := range names {
		if err := o.writeFile(archive, name); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (o *Overlay) writeFile(archive *tar.Writer, name string) error {
	header, content, err := o.open(name)
	if header == nil || err != nil {
		return err
	}
	defer content.Close()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, content)
	return err
}

// open holds the lock no longer than it must, since the archive's reader may be slow.
func (o *Overlay) open(name string) (*tar.Header, io.ReadCloser, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f := o.files[name]
	if f.content == "" {
		return f.header, io.NopCloser(strings.NewReader("")), nil
	}
	content, err := os.Open(f.content)
	return f.header, content, err
}

package runtime

import (
	"context"
	"io"
)

// Files reaches the file system of a container, and needs no tool in its image.
// Paths are absolute, and a link in the container never leads out of it.
// A runtime whose containers have no files returns errors.ErrUnsupported.
type Files interface {
	// CopyIn unpacks a tar archive in a folder of a container, which need not run.
	// Owners and modes are the archive's; missing parents are made, as root's.
	CopyIn(ctx context.Context, runID, dir string, archive io.Reader) error
	// CopyOut writes a file or folder of a container, which need not run, as a
	// tar archive whose names start with the last element of path.
	CopyOut(ctx context.Context, runID, path string, to io.Writer) error
	// SyncFiles removes files and whole folders of a running container, and then unpacks
	// a tar archive at /, as an editor would save them. Either may be nil. A call after
	// the first takes milliseconds.
	//
	// A file that exists keeps its inode and owner, and a folder is left as it is. All
	// else in the way is replaced, links too. What is new gets the archive's owner and mode.
	SyncFiles(ctx context.Context, runID string, remove []string, archive io.Reader) error
	// Written measures what a running container has written outside its volumes.
	// It walks all of the container's files, on the container's share of CPU.
	Written(ctx context.Context, runID string) (Written, error)
}

// Written is what a restart of a container would lose.
type Written struct {
	// Bytes counts blocks, so the holes of a sparse file are free.
	Bytes int64
	// Files has the thousand largest, the largest first.
	Files []WrittenFile
}

// WrittenFile is a file that a container has made or changed.
type WrittenFile struct {
	Path  string
	Bytes int64
}

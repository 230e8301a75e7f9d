package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// maxWrittenFiles bounds the list that written prints.
const maxWrittenFiles = 1000

type writtenFile struct {
	Path  string
	Bytes int64
}

// written runs inside an app's container. Its arguments are when that was created
// and started, and paths to skip. It prints, as JSON, the files that the app has
// written and their size. Docker's own list would miss the volumes that an image declares.
func written(args []string) error {
	if len(args) < 2 {
		return errUsage
	}
	created, createdErr := time.Parse(time.RFC3339Nano, args[0])
	started, startedErr := time.Parse(time.RFC3339Nano, args[1])
	if err := errors.Join(createdErr, startedErr); err != nil {
		return err
	}
	total, files := writtenFiles(created, started, args[2:])
	return json.NewEncoder(os.Stdout).Encode(struct {
		Bytes int64
		Files []writtenFile
	}{total, files})
}

func writtenFiles(created, started time.Time, skip []string) (total int64, files []writtenFile) {
	// A mount's path may lead through a link, as /var/run does.
	for _, path := range skip {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			skip = append(skip, target)
		}
	}
	counted := map[uint64]bool{}
	// The app is at work, so a file that cannot be read is passed over.
	_ = filepath.WalkDir("/", func(path string, entry fs.DirEntry, _ error) error {
		switch skipped := slices.Contains(skip, path); {
		case entry == nil, skipped && entry.IsDir():
			return fs.SkipDir
		case skipped, !entry.Type().IsRegular():
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // As above.
		}
		// Docker notes the start a moment late. What changed before that is the app's,
		// unless it has an old date: then Docker copied it, as it does to fill a volume.
		inode, bytes, changed := inodeOf(info)
		if (changed.After(started) || changed.After(created) && info.ModTime().After(created)) && !counted[inode] {
			counted[inode] = true
			total += bytes
			files = append(files, writtenFile{path, bytes})
		}
		return nil
	})
	slices.SortStableFunc(files, func(a, b writtenFile) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return total, files[:min(len(files), maxWrittenFiles)]
}

// replace gives a volume the contents of a folder inside it, and drops all else.
func replace(args []string) error {
	if len(args) != 1 {
		return errUsage
	}
	fresh, volume := args[0], filepath.Dir(args[0])
	incoming, err := os.ReadDir(fresh)
	if err != nil {
		return err
	}
	old, err := os.ReadDir(volume)
	if err != nil {
		return err
	}
	for _, entry := range old {
		if path := filepath.Join(volume, entry.Name()); path != fresh {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		}
	}
	for _, entry := range incoming {
		if err := os.Rename(filepath.Join(fresh, entry.Name()), filepath.Join(volume, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(fresh)
}

package main

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http/httputil"
	"os"
	"path/filepath"
	"syscall"
)

// maxHeld is how much of a file arrives before any is written, so that a watcher seldom sees half of it.
const maxHeld = 1 << 20

// syncFiles runs inside an app's container, and changes the files under root until its input ends.
// A request is a line with a JSON array of paths to remove, and then a tar archive in HTTP's
// chunked encoding. The answer is a line with a JSON string: what went wrong, if anything.
func syncFiles(root string, input io.Reader, answers io.Writer) error {
	requests := bufio.NewReaderSize(input, 64<<10)
	for {
		line, err := requests.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var paths []string
		if err := errors.Join(err, json.Unmarshal(line, &paths)); err != nil {
			return err
		}
		for i, path := range paths {
			paths[i] = filepath.Join(root, path)
		}
		archive := httputil.NewChunkedReader(requests)
		problem := errors.Join(remove(paths), unpack(root, tar.NewReader(archive)))
		if _, err := io.Copy(io.Discard, archive); err != nil {
			return err
		}
		answer := ""
		if problem != nil {
			answer = problem.Error()
		}
		if err := json.NewEncoder(answers).Encode(answer); err != nil {
			return err
		}
	}
}

// remove removes files and whole folders. One that is missing, or whose folder has become a file, is no error.
func remove(paths []string) (err error) {
	for _, path := range paths {
		if problem := os.RemoveAll(path); !errors.Is(problem, syscall.ENOTDIR) {
			err = errors.Join(err, problem)
		}
	}
	return err
}

// unpack goes on after an entry that it cannot write, and returns the first such error.
func unpack(root string, archive *tar.Reader) (first error) {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return first
		} else if err != nil {
			return err
		}
		if path := filepath.Join(root, filepath.Join("/", header.Name)); path != root {
			first = cmp.Or(first, unpackEntry(path, header, archive))
		}
	}
}

func unpackEntry(path string, header *tar.Header, content io.Reader) error {
	if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir && header.Typeflag != tar.TypeSymlink {
		return fmt.Errorf("%s is no file, folder or symbolic link", path)
	}
	held, err := io.ReadAll(io.LimitReader(content, maxHeld))
	if err != nil {
		return err
	}
	content = io.MultiReader(bytes.NewReader(held), content)

	mode := header.FileInfo().Mode()
	if old, err := os.Lstat(path); err == nil && old.Mode().Type() == mode.Type() {
		if mode.IsDir() {
			return nil
		}
		// Programs that watch a file follow its inode. One that is running cannot be opened, and is replaced.
		if mode.IsRegular() {
			if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
				return overwrite(file, content, old.Mode(), mode)
			}
		}
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(path)); err != nil {
		return err
	}
	return create(path, header, content)
}

// overwrite keeps a file's owner, and its mode unless it has become executable or ceased to be.
func overwrite(file *os.File, content io.Reader, oldMode, mode fs.FileMode) error {
	size, err := io.Copy(file, content)
	err = errors.Join(err, file.Truncate(size))
	if (oldMode^mode)&0o100 != 0 {
		err = errors.Join(err, file.Chmod(mode))
	}
	return errors.Join(err, file.Close())
}

func create(path string, header *tar.Header, content io.Reader) error {
	mode := header.FileInfo().Mode()
	switch header.Typeflag {
	case tar.TypeSymlink:
		return cmp.Or(os.Symlink(header.Linkname, path), os.Lchown(path, header.Uid, header.Gid))
	case tar.TypeDir:
		return cmp.Or(os.Mkdir(path, mode.Perm()), os.Lchown(path, header.Uid, header.Gid), os.Chmod(path, mode))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	err = errors.Join(file.Chown(header.Uid, header.Gid), file.Chmod(mode))
	_, copyErr := io.Copy(file, content)
	return errors.Join(err, copyErr, file.Close())
}

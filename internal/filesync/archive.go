package filesync

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bunnysim/bunnysim/internal/overlay"
)

// Owner is the user and group that files get in a container.
type Owner struct{ UID, GID int }

// Pack adds a change to an archive that overlay.Overlay takes. It returns why files were left out.
func (c Change) Pack(archive *tar.Writer, owner Owner) (skipped []string, err error) {
	root, err := c.openRoot()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range c.Removed {
		if err := archive.WriteHeader(overlay.Removal(c.TargetOf(name))); err != nil {
			return nil, err
		}
	}
	for _, name := range c.Put {
		header, content, err := read(root, filepath.FromSlash(name))
		switch {
		case errors.Is(err, fs.ErrNotExist): // the next change has its removal
			continue
		case err != nil:
			skipped = append(skipped, err.Error())
			continue
		case name == c.Path && header.Typeflag == tar.TypeDir: // the target is left as the image has it
			continue
		}
		header.Name, header.Uid, header.Gid = strings.TrimPrefix(c.TargetOf(name), "/"), owner.UID, owner.GID
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(content); err != nil {
			return nil, err
		}
	}
	return skipped, nil
}

// read takes a file whole, since its size may change while an editor writes it.
func read(root *os.Root, name string) (*tar.Header, []byte, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	// An image may start as root and go on as another user, so all can read. Windows has no bit for programs.
	header := &tar.Header{Mode: 0o644, ModTime: info.ModTime()}
	if info.Mode()&0o111 != 0 || runtime.GOOS == "windows" {
		header.Mode = 0o755
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		return header, nil, nil
	case fs.ModeSymlink:
		target, err := root.Readlink(name)
		header.Typeflag, header.Linkname = tar.TypeSymlink, filepath.ToSlash(target)
		return header, nil, err
	case 0:
	default:
		return nil, nil, fs.ErrNotExist
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) {
		return nil, nil, fs.ErrNotExist // it was replaced just now, perhaps by a link, and the next change has it
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		err = fmt.Errorf("%s is over %d MB", name, maxFileBytes>>20)
	}
	header.Typeflag, header.Size = tar.TypeReg, int64(len(content))
	return header, content, err
}

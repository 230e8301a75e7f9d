package transfer

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bunnysim/bunnysim/internal/client"
)

// CopyIn copies a file or folder to a path of a container, or into it if that is a folder. Links stay links.
func CopyIn(ctx context.Context, sim *client.Client, local string, to client.Place) error {
	local, err := filepath.Abs(local)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(local); err != nil {
		return err
	}
	name := filepath.Base(local)
	if !strings.HasSuffix(to.Path, "/") && !isFolder(ctx, sim, to) {
		to.Path, name = path.Split(to.Path)
	}
	return sim.CopyIn(ctx, to, func(w io.Writer) error { return pack(w, local, name) })
}

// isFolder reads no more than the first header.
func isFolder(ctx context.Context, sim *client.Client, place client.Place) bool {
	place.Path += "/."
	archive, err := sim.CopyOut(ctx, place)
	if err != nil {
		return false
	}
	defer archive.Close()
	header, err := tar.NewReader(archive).Next()
	return err == nil && header.Typeflag == tar.TypeDir
}

// pack writes the files at local under name. They belong to root, and all can read them: the app may run as anyone.
func pack(w io.Writer, local, name string) error {
	archive := tar.NewWriter(w)
	err := filepath.Walk(local, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		link, _ := os.Readlink(file) // empty for all but a link
		header, err := tar.FileInfoHeader(info, link)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		header.Name = name + filepath.ToSlash(strings.TrimPrefix(file, local))
		header.Uid, header.Gid, header.Uname, header.Gname = 0, 0, "", ""
		if header.Mode |= 0o044; header.Mode&0o100 != 0 {
			header.Mode |= 0o011
		}
		if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
			return err
		}
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(archive, content)
		return err
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// CopyOut copies a file or folder of a container to a local path, or into it if that is a folder.
func CopyOut(ctx context.Context, sim *client.Client, from client.Place, local string) error {
	from.Path = path.Clean(from.Path)
	if from.Path == "/" {
		return errors.New("name a file or folder below /")
	}
	archive, err := sim.CopyOut(ctx, from)
	if err != nil {
		return err
	}
	defer archive.Close()
	if info, err := os.Stat(local); err == nil && info.IsDir() {
		local = filepath.Join(local, path.Base(from.Path))
	}
	return unpack(tar.NewReader(archive), local)
}

// unpack gives the archive's top entry the path local. A container chooses the
// names and links, so all else is written through a root that they cannot leave.
func unpack(archive *tar.Reader, local string) error {
	top, err := archive.Next()
	if err != nil {
		return err
	}
	local = filepath.Clean(local)
	parent, err := os.OpenRoot(filepath.Dir(local))
	if err != nil {
		return err
	}
	defer parent.Close()
	if err := create(parent, filepath.Base(local), top, archive); err != nil || top.Typeflag != tar.TypeDir {
		return err
	}
	root, err := parent.OpenRoot(filepath.Base(local))
	if err != nil {
		return err
	}
	defer root.Close()
	belowTop := func(name string) string {
		return filepath.FromSlash(strings.TrimPrefix(name, path.Clean(top.Name)+"/"))
	}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeLink {
			header.Linkname = belowTop(header.Linkname)
		}
		if err := create(root, filepath.Clean(belowTop(header.Name)), header, archive); err != nil {
			return err
		}
	}
}

// create leaves out devices and pipes. It replaces a link that is in the way, and never writes through one.
func create(root *os.Root, name string, header *tar.Header, content io.Reader) error {
	if info, err := root.Lstat(name); err == nil && !info.IsDir() && (header.Typeflag != tar.TypeDir || info.Mode().Type() == fs.ModeSymlink) {
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	mode := header.FileInfo().Mode().Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, mode|0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return nil
}

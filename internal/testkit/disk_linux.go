package testkit

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// Disk is a folder on a small file system of its own.
type Disk struct {
	Dir string
	t   *testing.T
}

// OnSmallDisk runs a test in a new process, with a tmpfs of a size such as "2m".
// As with Isolated, what stands before this call is done twice.
func OnSmallDisk(t *testing.T, size string, test func(Disk)) {
	if !inNamespace(t, syscall.CLONE_NEWNS, "a mount namespace") {
		return
	}
	dir := t.TempDir()
	// Otherwise the machine's other namespaces would get the mount too.
	Must(t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	Must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size))
	t.Cleanup(func() { Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	test(Disk{dir, t})
}

// Fill takes all the room that is left.
func (d Disk) Fill() {
	d.t.Helper()
	file, err := os.OpenFile(d.ballast(), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	Must(d.t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

// Free gives back what Fill took.
func (d Disk) Free() {
	d.t.Helper()
	Must(d.t, os.RemoveAll(d.ballast()))
}

func (d Disk) ballast() string { return filepath.Join(d.Dir, "ballast") }

package main

import (
	"io/fs"
	"syscall"
	"time"
)

// inodeOf returns the bytes in a file's blocks, and when its inode last changed, which no program can set.
func inodeOf(info fs.FileInfo) (number uint64, bytes int64, changed time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Blocks * 512, time.Unix(stat.Ctim.Unix())
}

// enlargePipes lets standard input and output hold several frames, where the default holds one.
func enlargePipes() {
	for _, fd := range []int{syscall.Stdin, syscall.Stdout} {
		_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_SETPIPE_SZ, 1<<20) // Without it they are only slower.
	}
}

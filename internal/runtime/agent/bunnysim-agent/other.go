//go:build !linux

package main

import (
	"errors"
	"io/fs"
	"time"
)

// The agent runs on Linux alone. These let `go build ./...` pass elsewhere.

func setBlocked(string, bool) error { return errors.ErrUnsupported }

func inodeOf(fs.FileInfo) (number uint64, bytes int64, changed time.Time) { return 0, 0, time.Time{} }

func enlargePipes() {}

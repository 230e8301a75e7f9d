package session

import "github.com/bunnysim/bunnysim/internal/appfile"

// LoadFile reads the app that a file describes, or the one in a folder. Every command reads its file here.
func LoadFile(path string) (*appfile.File, error) { return appfile.Load(path) }

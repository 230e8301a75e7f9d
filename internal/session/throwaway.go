package session

import (
	"context"
	"errors"
	"os"

	"github.com/bunnysim/bunnysim/internal/server"
)

// ThrowawayPrefix starts the name of a throwaway server's temporary data folder, by which prune knows one.
const ThrowawayPrefix = "bunnysim-throwaway-"

// StartThrowaway starts a server on a free port, with a temporary data folder.
// Its stop removes the containers, the volumes and that folder.
func StartThrowaway(ctx context.Context, config server.Config) (url string, stop func() error, err error) {
	if config.DataDir, err = os.MkdirTemp("", ThrowawayPrefix); err != nil {
		return "", nil, err
	}
	config.Addr, config.Throwaway = "127.0.0.1:0", true
	s, err := server.Start(ctx, config)
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(config.DataDir))
	}
	return s.URL(), func() error { return errors.Join(s.Close(), os.RemoveAll(config.DataDir)) }, nil
}

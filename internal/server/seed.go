package server

import (
	"context"
	"fmt"
	"os"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// seed loads the seed file into the shared account, unless that would replace anything.
func (s *Server) seed(context.Context) error {
	file := s.config.Seed
	if file == "" {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("--seed: %w", err)
	}
	seed, err := snapshot.Parse(data)
	if err != nil {
		return fmt.Errorf("--seed %s: %w", file, err)
	}
	var empty bool
	if err := s.Store.View(state.DefaultAccount, func(tx *state.Tx) error { empty = snapshot.IsEmpty(tx); return nil }); err != nil {
		return err
	}
	if !empty {
		s.config.Log.Warn("the seed was not loaded, because the state is not empty: to replace it, PUT the file to /_sim/snapshot, or choose another --data-dir", "seed", file)
		return nil
	}
	notes, err := s.newLoader().Load(state.DefaultAccount, seed)
	if err != nil {
		return fmt.Errorf("--seed %s: %w", file, err)
	}
	s.config.Log.Info("loaded the seed", "seed", file)
	for _, note := range notes {
		s.config.Log.Warn(note)
	}
	return nil
}

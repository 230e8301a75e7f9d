package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/state"
)

// leftovers measures what should be next to nothing.
func (b *bench) leftovers(ctx context.Context) ([]row, error) {
	stream, streamErr := b.dashboardStream(ctx)
	reset, err := b.resetAccounts(ctx)
	return []row{stream, reset}, errors.Join(streamErr, err)
}

func (b *bench) dashboardStream(ctx context.Context) (row, error) {
	const span = 20 * time.Second
	r := row{what: "The dashboard's stream for 200 settled apps with probes", unit: " kB/s"}
	c, err := b.crowd(ctx, 200, mc.Probes{Readiness: httpProbe(), Liveness: httpProbe()})
	if err != nil {
		return r, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.as("bench").open(ctx, "GET", "/_sim/changes", nil)
	if err != nil {
		return r, err
	}
	defer stream.Close()
	// The first message holds everything.
	for settled := time.Now().Add(rest); time.Now().Before(settled) && err == nil; {
		_, err = stream.Read(make([]byte, 1<<16))
	}
	time.AfterFunc(span, cancel)
	received, _ := io.Copy(io.Discard, stream)
	r.ours = float64(received) / 1000 / span.Seconds()
	return r, err
}

func (b *bench) resetAccounts(ctx context.Context) (row, error) {
	const accounts = 200
	r, dir := row{what: "What an account leaves in the state file after a reset", unit: " B"}, b.path("state-of-resets")
	app, err := json.Marshal(b.app(mc.Probes{}))
	if err != nil {
		return r, err
	}
	s, err := b.serveFrom(ctx, dir, "--runtime", "sim")
	for i := 0; i < accounts && err == nil; i++ {
		account := s.as(fmt.Sprint("test-", i))
		err = errors.Join(account.send(ctx, "POST", "/mc/apps", string(app)), account.send(ctx, "POST", "/_sim/reset", ""))
	}
	if err != nil {
		return r, err
	}
	if err := s.stop(); err != nil {
		return r, err
	}
	db, err := bolt.Open(filepath.Join(dir, state.FileName), 0, &bolt.Options{ReadOnly: true})
	if err != nil {
		return r, err
	}
	defer db.Close()
	err = db.View(func(tx *bolt.Tx) error {
		stats := tx.Bucket([]byte("accounts")).Stats()
		r.ours = float64(stats.LeafAlloc+stats.BranchAlloc) / accounts
		return nil
	})
	return r, err
}

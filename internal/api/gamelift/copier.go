package gamelift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// copyJobs has a record, by the version's ID, for each version that is COPYING.
const copyJobs state.Table[copyJob] = "gamelift.copies"

const (
	// copyRetry is the real time between two tries, while the runtime is away or the disk is full.
	copyRetry = time.Second
	// maxReason is the most characters that a StatusReason may have.
	maxReason = 1024
)

type copyJob struct {
	// ID differs from that of an earlier job for a version that was deleted and created again.
	ID      string
	Version string
	pendingRequest
}

// pendingRequest is the Cloud Control request that ends with a job. It is zero if there is none.
type pendingRequest struct {
	// Request is its token.
	Request string `json:",omitzero"`
	// Tags, unless nil, replace the definition's if the version becomes READY.
	Tags []tag `json:",omitzero" range:"0..200"`
}

// copier takes versions from COPYING to READY or FAILED. Its jobs are in the store, so a restart loses none.
type copier struct {
	config
	// running holds the workload.Key of each job that has a goroutine.
	running sync.Map
}

// reconcile starts the jobs that were queued since its last call. It reads no other record.
func (c *copier) reconcile(_ context.Context, changes api.Changes) (time.Duration, error) {
	return 0, c.Store.View(changes.Account, func(tx *state.Tx) error {
		for _, id := range api.Changed(tx, changes, copyJobs) {
			switch job, err := copyJobs.Get(tx, id); {
			case err == nil:
				c.start(changes.Account, job)
			case !errors.Is(err, state.ErrNotFound):
				return err
			}
		}
		return nil
	})
}

// start runs a job in a goroutine of its own, unless it has one: a pull can take minutes.
func (c *copier) start(account string, job copyJob) {
	key := workload.Key{Account: account, ID: job.ID}
	if _, running := c.running.LoadOrStore(key, true); running {
		return
	}
	c.Go(func(ctx context.Context) {
		defer c.running.Delete(key)
		c.run(ctx, account, job)
	})
}

// run tries a job until it has ended, its version is deleted or ctx ends.
func (c *copier) run(ctx context.Context, account string, job copyJob) {
	for logged := false; ; {
		err := c.try(ctx, account, job)
		if err == nil || ctx.Err() != nil {
			return
		}
		if !logged && !errors.Is(err, workload.ErrRuntimeAway) {
			c.Log.Warn("a container group definition stays COPYING until its result can be stored", "version", job.Version, "error", err)
			logged = true
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(copyRetry):
		}
	}
}

// try returns an error only if the job is worth another try. An image that cannot be had ends it, as FAILED.
func (c *copier) try(ctx context.Context, account string, job copyJob) error {
	var v *version
	err := c.Store.View(account, job.ifQueued(func(tx *state.Tx) error {
		stored, err := versions.Get(tx, job.Version)
		v = &stored
		return err
	}))
	if v == nil || err != nil {
		return err
	}
	failure := c.fetch(ctx, account, *v)
	if ctx.Err() != nil || errors.Is(failure, workload.ErrRuntimeAway) {
		return cmp.Or(ctx.Err(), failure)
	}
	return c.finish(account, job, *v, failure)
}

// fetch gets the version's images, and notes their digests in it.
func (c *copier) fetch(ctx context.Context, account string, v version) error {
	for _, m := range v.containers() {
		image, err := m.image()
		if err == nil {
			m.ResolvedImageDigest, err = c.Images.Fetch(ctx, account, image)
		}
		if err != nil {
			return fmt.Errorf("the container %q: %w", m.ContainerName, err)
		}
	}
	return nil
}

func (c *copier) finish(account string, job copyJob, v version, failure error) error {
	v.Status = ready
	if failure != nil {
		v.Status, v.StatusReason = failed, fmt.Sprintf("%.*s", maxReason, "No image could be copied for "+failure.Error())
	}
	err := c.Store.Update(account, job.ifQueued(func(tx *state.Tx) error {
		if failure == nil && job.Tags != nil {
			if err := retag(tx, path.Dir(job.Version), job.Tags); err != nil {
				return err
			}
		}
		return errors.Join(versions.Put(tx, job.Version, v), endCopy(tx, job.Version, v.StatusReason))
	}))
	if err == nil && failure != nil {
		c.Log.Warn("a container group definition failed", "name", v.Name, "version", v.VersionNumber, "reason", v.StatusReason)
	}
	return err
}

// ifQueued skips a transaction if the job is no longer wanted.
func (job copyJob) ifQueued(then func(*state.Tx) error) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		switch queued, err := copyJobs.Get(tx, job.Version); {
		case err == nil && queued.ID == job.ID:
			return then(tx)
		case errors.Is(err, state.ErrNotFound):
			return nil
		default:
			return err
		}
	}
}

// endCopy takes a version's job, if it has one, off the queue. failure is empty if it went well.
func endCopy(tx *state.Tx, version, failure string) error {
	job, err := copyJobs.Get(tx, version)
	if errors.Is(err, state.ErrNotFound) {
		return nil
	}
	return errors.Join(err, copyJobs.Delete(tx, version), finishRequest(tx, job.Request, failure))
}

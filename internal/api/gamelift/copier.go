package gamelift

import (
	"context"
	"errors"
	"fmt"
	"path"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// copyJobs has a record, by the version's ID, for each version that is COPYING.
const copyJobs state.Table[copyJob] = "gamelift.copies"

const (
	// copyRetry is the real time between two tries while the runtime is away.
	copyRetry = time.Second
	// maxReason is the most characters that a StatusReason may have.
	maxReason = 1024
)

type copyJob struct {
	// ID tells the job from that of a namesake which was deleted and made again meanwhile.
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

// copier takes versions from COPYING to READY or FAILED. What it has to do is
// in the store, so a restart loses none of it.
type copier struct {
	Config
	bell chan struct{}

	mu sync.Mutex
	// woken holds the accounts that may have a new job, and busy the jobs that are under way.
	woken map[string]bool
	busy  map[workload.Key]bool
}

func newCopier(config Config) *copier {
	return &copier{Config: config, bell: make(chan struct{}, 1), woken: map[string]bool{}, busy: map[workload.Key]bool{}}
}

// wake makes the copier look at an account's jobs.
func (c *copier) wake(account string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.woken[account] = true
	select {
	case c.bell <- struct{}{}:
	default:
	}
}

func (c *copier) run(ctx context.Context) {
	accounts, err := c.Store.Accounts()
	c.report(err)
	for _, account := range accounts {
		c.wake(account)
	}
	var jobs sync.WaitGroup
	defer jobs.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.bell:
			c.startJobs(ctx, &jobs)
		}
	}
}

func (c *copier) startJobs(ctx context.Context, jobs *sync.WaitGroup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for account := range c.woken {
		var queued []copyJob
		c.report(c.Store.View(account, func(tx *state.Tx) (err error) {
			queued, err = copyJobs.All(tx)
			return err
		}))
		for _, job := range queued {
			if key := (workload.Key{Account: account, ID: job.ID}); !c.busy[key] {
				c.busy[key] = true
				jobs.Go(func() {
					c.report(c.work(ctx, account, job))
					c.mu.Lock()
					defer c.mu.Unlock()
					delete(c.busy, key)
				})
			}
		}
	}
	clear(c.woken)
}

func (c *copier) report(err error) {
	if err != nil {
		c.Log.Error("a container group definition may stay COPYING until the next request", "error", err)
	}
}

// work ends a job, unless ctx ends or the version is deleted first.
func (c *copier) work(ctx context.Context, account string, job copyJob) error {
	for ctx.Err() == nil {
		var v *version
		err := c.Store.View(account, job.ifQueued(func(tx *state.Tx) error {
			stored, err := versions.Get(tx, job.Version)
			v = &stored
			return err
		}))
		if v == nil || err != nil {
			return err
		}
		if failure := c.fetch(ctx, account, *v); ctx.Err() == nil && !errors.Is(failure, workload.ErrRuntimeAway) {
			return c.finish(account, job, *v, failure)
		}
		select {
		case <-ctx.Done():
		case <-time.After(copyRetry):
		}
	}
	return nil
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
		c.Log.Warn("a container group definition failed", "name", v.Name, "version", v.VersionNumber, "reason", v.StatusReason)
	}
	return c.Store.Update(account, job.ifQueued(func(tx *state.Tx) error {
		if failure == nil && job.Tags != nil {
			if err := retag(tx, path.Dir(job.Version), job.Tags); err != nil {
				return err
			}
		}
		return errors.Join(versions.Put(tx, job.Version, v), endCopy(tx, job.Version, v.StatusReason))
	}))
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

package pod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/engine/plan"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

var errNoImageYet = errors.New("an image is not there yet")

// pullBackoff spaces out a pod's failed pulls.
type pullBackoff struct {
	failures int
	next     time.Time
}

// findImages finds every container's image. A pod starts nothing until
// it has them all. If one cannot be had, its container says why and the error
// is errNoImageYet.
func (r *Runner) findImages(ctx context.Context) error {
	if r.imageIDs != nil {
		return nil
	}
	if r.retryPull.Swap(false) {
		r.pulls = pullBackoff{}
	}
	r.lacksImage.Store(true)
	var ids []string
	for i := range r.template().Containers {
		info, err := r.findImage(ctx, i)
		switch {
		case errors.Is(err, errNoImageYet), errors.Is(err, workload.ErrRuntimeAway), ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case err != nil:
			r.failPull(i, err)
			return errNoImageYet
		}
		if info.Platform != "" && !diagnose.IsPlatform(info.Platform) && !r.foreignImages[info.ID] {
			r.foreignImages[info.ID] = true
			r.inspections.Go(func() { r.checkArchitecture(ctx, i, info) })
		}
		ids = append(ids, info.ID)
		r.setWaiting(i, plan.Cause{})
	}
	r.imageIDs, r.pulls = ids, pullBackoff{}
	r.lacksImage.Store(false)
	return nil
}

func (r *Runner) failPull(i int, err error) {
	r.pulls.failures++
	r.pulls.next = r.cfg.Clock.Now().Add(plan.Backoff(r.template().Restart, r.pulls.failures))
	// A fast clock is no reason to hammer a registry.
	if soonest := r.cfg.Clock.After(RetryGap); r.pulls.next.Before(soonest) {
		r.pulls.next = soonest
	}
	r.setWaiting(i, plan.Cause{Reason: workload.ReasonPullFailed, Message: err.Error()})
	r.emit(i, workload.Event{Warning: true, Reason: workload.ReasonPullFailed, Message: err.Error()})
}

// findImage returns the image that the pod's version is pinned to, and pins it if it is the first to ask.
func (r *Runner) findImage(ctx context.Context, i int) (runtime.ImageInfo, error) {
	if info, err := r.pinnedImage(ctx, i); info.ID != "" || err != nil {
		return info, err
	}
	select {
	case r.cfg.ImageLock <- struct{}{}:
		defer func() { <-r.cfg.ImageLock }()
	case <-ctx.Done():
		return runtime.ImageInfo{}, ctx.Err()
	}
	if info, err := r.pinnedImage(ctx, i); info.ID != "" || err != nil {
		return info, err
	}

	info, err := r.resolve(ctx, i)
	if err != nil {
		return runtime.ImageInfo{}, err
	}
	r.handle.Update(func(p *plan.Pod) {
		if p.Hash() == r.pod.Hash { // else the template has changed meanwhile
			p.PinImage(p.Containers[i].Name, info.ID)
		}
	})
	return info, nil
}

// pinnedImage returns no ID if the version has no image for the container, or it is gone.
func (r *Runner) pinnedImage(ctx context.Context, i int) (runtime.ImageInfo, error) {
	image := r.template().Containers[i].Image
	var pinned string
	r.handle.View(func(p *plan.Pod) { pinned = p.PinnedImage(p.Containers[i].Name) })
	if pinned == "" {
		return runtime.ImageInfo{}, nil
	}
	tagged, err := r.cfg.Runtime.Image(ctx, image)
	if err == nil && tagged.ID == pinned {
		return tagged, nil
	}
	moved := err == nil
	info, err := r.cfg.Runtime.Image(ctx, workload.Image{Repository: image.Repository, Digest: pinned})
	switch {
	case errors.Is(err, runtime.ErrNotFound):
		return runtime.ImageInfo{}, nil
	case err != nil:
		return runtime.ImageInfo{}, err
	case moved:
		r.emit(i, imageWarning(image, "has moved, but the pod runs the image that was deployed, as on the platform; change the tag, or run `bunnysim redeploy`"))
	}
	return info, nil
}

// resolve finds an image locally or pulls it, as the pull policy has it.
func (r *Runner) resolve(ctx context.Context, i int) (runtime.ImageInfo, error) {
	image := r.template().Containers[i].Image
	if r.cfg.Pull != workload.PullByPolicy || !image.AlwaysPull {
		info, err := r.cfg.Runtime.Image(ctx, image)
		if err == nil {
			r.emit(i, workload.Event{Reason: workload.ReasonLocalImage, Message: fmt.Sprintf("using the local image %s, without a pull", image)})
		}
		if !errors.Is(err, runtime.ErrNotFound) {
			return info, err
		}
	}
	if r.cfg.Clock.Now().Before(r.pulls.next) {
		return runtime.ImageInfo{}, errNoImageYet
	}
	if r.cfg.Pull == workload.PullNever {
		return runtime.ImageInfo{}, fmt.Errorf("the image %s is not on this machine, and --pull is never: build or pull it", image)
	}
	if err := r.pull(ctx, i); err != nil {
		return runtime.ImageInfo{}, err
	}
	return r.cfg.Runtime.Image(ctx, image)
}

func (r *Runner) pull(ctx context.Context, i int) error {
	image := r.template().Containers[i].Image
	login, err := r.secret(image.Login)
	if err != nil {
		return fmt.Errorf("the registry's password for %s: %w", image, err)
	}
	progress := func(message string) {
		if r.pulls.failures == 0 { // else the last failure says more
			r.setWaiting(i, plan.Cause{Reason: workload.ReasonPulling, Message: message})
		}
		r.emit(i, workload.Event{Reason: workload.ReasonPulling, Message: message})
	}
	r.setBlocked(plan.Cause{})
	progress("pulling " + image.String())
	started := time.Now()
	if err := r.cfg.Runtime.Pull(ctx, image, login, progress); err != nil {
		return err
	}
	r.emit(i, workload.Event{Reason: workload.ReasonPulled, Message: fmt.Sprintf("pulled %s in %v", image, time.Since(started).Round(time.Millisecond))})
	return nil
}

// PullsWith reports whether a secret is the login for any of the pod's images.
func (r *Runner) PullsWith(secret string) bool {
	return slices.ContainsFunc(r.template().Containers, func(c workload.Container) bool { return c.Image.Login == secret })
}

// RetryPull ends the wait before the next pull.
func (r *Runner) RetryPull() {
	r.retryPull.Store(true)
	r.Wake()
}

// LacksImage reports whether the pod waits for an image.
func (r *Runner) LacksImage() bool { return r.lacksImage.Load() }

func (r *Runner) setWaiting(i int, why plan.Cause) {
	if r.container(i).Waiting != why {
		r.updateContainer(i, func(c *plan.Container) { c.Waiting = why })
	}
}

func imageWarning(image workload.Image, remark string) workload.Event {
	return workload.Event{Warning: true, Reason: workload.ReasonImageWarning, Message: image.String() + " " + remark}
}

package control

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/bunnysim/bunnysim/internal/overlay"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// development keeps the containers of one app in step with their overlays.
type development struct {
	routes
	account, name, dir string

	// mu guards overlays and archived. It is never held across a call of the runtime.
	mu       sync.Mutex
	overlays map[string]*overlay.Overlay
	// archived has, for each container, the oldest version that a run which is not in runs may have started with.
	archived map[string]int

	// syncing is held while files are sent. runs has the version that each run has.
	syncing sync.Mutex
	runs    map[string]int
}

func (d *development) overlay(container string) *overlay.Overlay {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.overlays[container] == nil {
		d.overlays[container] = overlay.New(d.dir)
	}
	return d.overlays[container]
}

// archive gives the engine the files to put in place before a container starts.
func (d *development) archive(container string) func(io.Writer) error {
	files := d.overlay(container)
	all := files.Since(0)
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, waiting := d.archived[container]; !waiting {
		d.archived[container] = all.Version
	}
	if len(all.Put) == 0 {
		return nil
	}
	return func(w io.Writer) error { return files.Write(w, all.Put) }
}

// catchUp sends each running container what it lacks.
func (d *development) catchUp(ctx context.Context) (err error) {
	d.syncing.Lock()
	defer d.syncing.Unlock()
	_, containers := d.containers()
	known := d.runs
	d.runs = map[string]int{}
	for _, c := range containers {
		if !c.Running {
			continue
		}
		files := d.overlay(c.Name)
		version, seen := known[c.RunID]
		delta := files.Since(version)
		if !seen { // an archive can remove nothing, and a save may have come during the start
			delta.Put = files.Since(d.startedWith(c.Name)).Put
		}
		d.runs[c.RunID] = delta.Version
		switch {
		case len(delta.Put)+len(delta.Removed) > 0:
			// A run that has just ended gets the files at its next start.
			if failed := d.send(ctx, c.RunID, files, delta); failed != nil && !errors.Is(failed, runtime.ErrNotFound) {
				err = errors.Join(err, failed)
				d.runs[c.RunID] = version // so that the next call sends these files again
			}
		case !seen && delta.Version > 0:
			_ = d.Runtime.SyncFiles(ctx, c.RunID, nil, nil) // only makes the first save quick
		}
	}
	return err
}

func (d *development) startedWith(container string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer delete(d.archived, container)
	return d.archived[container]
}

func (d *development) send(ctx context.Context, runID string, files *overlay.Overlay, delta overlay.Delta) error {
	archive, sink := io.Pipe()
	var writing sync.WaitGroup
	defer writing.Wait()
	defer archive.Close()
	writing.Go(func() { sink.CloseWithError(files.Write(sink, delta.Put)) })
	return d.Runtime.SyncFiles(ctx, runID, delta.Removed, archive)
}

// restart also starts a container that has crashed, since the saved file may be the cure.
func (d *development) restart(container string, always bool) error {
	key, containers := d.containers()
	if slices.ContainsFunc(containers, func(c workload.ContainerStatus) bool {
		return c.Name == container && (always || !c.Running && c.ExitCode != nil)
	}) {
		return d.Engine.RestartContainer(key, container)
	}
	return nil
}

// containers returns those of the app's pods, and none while there is no one app of the name.
func (d *development) containers() (key workload.Key, containers []workload.ContainerStatus) {
	catalog, err := d.catalog()
	if err != nil {
		return key, nil
	}
	ids := catalog.lookUp(d.account, d.name)
	if len(ids) != 1 {
		return key, nil
	}
	key = workload.Key{Account: d.account, ID: ids[0]}
	for _, pod := range d.Engine.Status(key).Pods {
		if pod.Phase != workload.PodStopping {
			containers = append(containers, pod.Containers...)
		}
	}
	return key, containers
}

package plan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Command is a change that a user asks for. It changes nothing if it returns an
// error. It reads only stored fields, so it can be tried on a decoded copy first.
type Command func(*World) ([]workload.Event, error)

// Restart rolls out the wanted templates again. Without keepImages their tags are looked up anew.
func Restart(keepImages bool) Command {
	return func(w *World) ([]workload.Event, error) {
		for _, name := range slices.Sorted(maps.Keys(w.Tracks)) {
			w.restart(w.Tracks[name], keepImages)
		}
		return nil, nil
	}
}

// RestartRevision is Restart for one revision, on the same images. It does nothing if there is none of that name.
func RestartRevision(name string) Command {
	return func(w *World) ([]workload.Event, error) {
		if t := w.Tracks[name]; t != nil {
			w.restart(t, true)
		}
		return nil, nil
	}
}

func (w *World) restart(t *track, keepImages bool) {
	again := *w.Versions[t.Wanted]
	again.Images = maps.Clone(again.Images)
	if !keepImages {
		clear(again.Images)
	}
	t.setWanted(w.addVersion(again))
}

// StopPod stops one pod. The next plan replaces it once it is gone.
func StopPod(id string, how Stop) Command {
	return func(w *World) ([]workload.Event, error) {
		switch p := w.PodsByID()[id]; {
		case p == nil:
			return nil, workload.ErrNoPod
		case p.Stop != nil:
			return nil, workload.ErrPodStopping
		default:
			return []workload.Event{w.stopPod(p, how)}, nil
		}
	}
}

// DeleteVolumeInstances deletes detached instances: all of them, or none.
func DeleteVolumeInstances(ids []string) Command {
	return func(w *World) (events []workload.Event, err error) {
		live := map[string]*VolumeInstance{}
		for _, v := range w.Volumes {
			if !v.Deleting {
				live[v.ID] = v
			}
		}
		for _, id := range ids {
			if live[id] == nil {
				return nil, fmt.Errorf("%s: %w", id, workload.ErrNoVolume)
			}
			if live[id].Attached() {
				return nil, fmt.Errorf("%s: %w", id, workload.ErrVolumeAttached)
			}
		}
		for _, id := range ids {
			events = append(events, live[id].delete())
		}
		return events, nil
	}
}

// Retry ends each back-off, and tries again the containers and rollouts that were given up.
func (w *World) Retry(now time.Time) {
	for _, t := range w.Tracks {
		t.setWanted(t.Wanted)
	}
	for _, p := range w.Pods {
		p.lastStable = now
		for _, c := range p.Containers {
			if c.Crashed {
				c.Failures, c.retryAt = 1, time.Time{}
			}
		}
	}
}

package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// World is all that is known of one workload. Its fields are decisions.
//
// Its JSON, with that of the types in it, is part of the state format. What has
// no JSON name starts afresh with the process.
type World struct {
	// Versions holds each version that a track or a pod refers to.
	Versions    map[versionID]*version `json:"versions"`
	LastVersion versionID              `json:"lastVersion"`
	// Tracks has an entry for each revision, by name.
	Tracks map[string]*track `json:"tracks"`
	// Pods has the oldest first.
	Pods []*Pod `json:"pods,omitempty"`
	// Volumes begins with the instances of the pod that was last told to stop.
	Volumes []*VolumeInstance `json:"volumes,omitempty"`

	// visits is when a visitor last came from each region.
	visits map[string]time.Time
	// releases wait for TakeReleases.
	releases []workload.Release
}

// versionID counts a workload's versions from 1. Zero is none.
type versionID int

// version is one attempt to roll out a template. A restart makes a new version
// of the same template.
type version struct {
	Hash     string               `json:"hash"`
	Template workload.PodTemplate `json:"template"`
	// Images pins each container, by name, to the image that its tag first
	// resolved to. Runners write it, through Pod.PinImage.
	Images map[string]string `json:"images"`
}

// track is the state of one revision's rollouts and scaling.
type track struct {
	Wanted versionID `json:"wanted"`
	// Good is the last version that was ready everywhere.
	Good versionID `json:"good,omitzero"`
	// Proven is set once any version was, and outlasts a stop.
	Proven bool `json:"proven,omitzero"`
	// TimedOut says how Wanted missed its deadline, if it did.
	TimedOut string `json:"timedOut,omitzero"`
	// Restoring is set while Good is brought back after a missed deadline.
	Restoring bool `json:"restoring,omitzero"`
	// Regions are those that run.
	Regions map[string]*region `json:"regions"`

	restoringSince time.Time
	arrivals       arrivals
	// triggered is what the last look at its triggers called for.
	triggered need
}

// region is a track in one region.
type region struct {
	Desired int `json:"desired"`
	// Forced is set once the wanted version has missed its deadline here, under RolloutPolicy.Force.
	Forced bool `json:"forced,omitzero"`
	// Released is the version of the region's latest workload.Release.
	Released versionID `json:"released,omitzero"`

	load   load
	demand demand
}

// NewWorld returns the world of a workload that has never run.
func NewWorld() *World {
	return &World{Versions: map[versionID]*version{}, Tracks: map[string]*track{}, visits: map[string]time.Time{}}
}

// Decode reads a stored world. Its waits begin again at now, and its pods may still be running.
func Decode(data []byte, now time.Time) (*World, error) {
	w := NewWorld()
	if err := json.Unmarshal(data, w); err != nil {
		return nil, err
	}
	for _, t := range w.Tracks {
		t.restoringSince = now
		for name, r := range t.Regions {
			r.load, r.demand = load{since: now}, newDemand(r.Desired, now)
			w.visits[name] = now
		}
	}
	holders := map[string][]string{}
	for _, p := range w.Pods {
		p.version, p.lastStable, p.mayExist = w.Versions[p.Version], now, true
		for _, id := range p.Volumes {
			holders[id] = append(holders[id], p.ID)
		}
	}
	for _, v := range w.Volumes {
		if !v.Deleting {
			v.holders = holders[v.ID]
		}
	}
	return w, nil
}

// SetSpec gives each revision of spec a track, and each changed template a version.
func (w *World) SetSpec(spec workload.Spec) {
	tracks := map[string]*track{}
	for _, rev := range spec.Revisions {
		t := w.Tracks[rev.Name]
		if t == nil {
			t = &track{Proven: rev.Proven, Regions: map[string]*region{}}
		}
		tracks[rev.Name] = t

		switch hash := rev.Template.Hash(); {
		case t.Wanted != 0 && w.Versions[t.Wanted].Hash == hash:
		case t.Good != 0 && w.Versions[t.Good].Hash == hash:
			t.setWanted(t.Good)
		default:
			t.setWanted(w.addVersion(version{Hash: hash, Template: rev.Template, Images: map[string]string{}}))
		}
		if spec.Stopped {
			// With no pod left to go back to, the next start is a first deploy.
			t.setWanted(t.Wanted)
			t.Good = 0
			clear(w.visits)
		}
	}
	w.Tracks = tracks
}

func (w *World) addVersion(v version) versionID {
	w.LastVersion++
	w.Versions[w.LastVersion] = &v
	return w.LastVersion
}

// pruneVersions forgets the versions that nothing refers to.
func (w *World) pruneVersions() {
	maps.DeleteFunc(w.Versions, func(id versionID, _ *version) bool {
		for _, t := range w.Tracks {
			if t.Wanted == id || t.Good == id {
				return false
			}
		}
		return !slices.ContainsFunc(w.Pods, func(p *Pod) bool { return p.Version == id })
	})
}

// RemovePod forgets a pod that has stopped, which detaches its volumes.
func (w *World) RemovePod(gone *Pod) {
	if i := slices.Index(w.Pods, gone); i >= 0 {
		w.Pods = slices.Delete(w.Pods, i, i+1)
	}
	for _, v := range w.Volumes {
		if i := slices.Index(v.holders, gone.ID); i >= 0 {
			v.holders = slices.Delete(v.holders, i, i+1)
			v.Deleting = v.Deleting || v.Scope == workload.Scratch
		}
	}
}

// Wants reports whether a pod runs the template that its revision should have.
func (w *World) Wants(p *Pod) bool {
	t := w.Tracks[p.Revision]
	return t != nil && w.Versions[t.Wanted].Hash == p.Hash()
}

// WantsProgramsOf reports whether a pod's revision should still have the pod's images, commands and arguments.
func (w *World) WantsProgramsOf(p *Pod) bool {
	t := w.Tracks[p.Revision]
	return t != nil && slices.EqualFunc(w.Versions[t.Wanted].Template.Containers, p.Template().Containers, func(a, b workload.Container) bool {
		return a.Image == b.Image && slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args)
	})
}

// Empty reports whether no pod and no volume instance is left.
func (w *World) Empty() bool { return len(w.Pods) == 0 && len(w.Volumes) == 0 }

// PodsByID indexes the pods.
func (w *World) PodsByID() map[string]*Pod {
	pods := make(map[string]*Pod, len(w.Pods))
	for _, p := range w.Pods {
		pods[p.ID] = p
	}
	return pods
}

// Backends lists the pods that may be sent visitors.
func (w *World) Backends(spec workload.Spec) []workload.Backend {
	var ready []workload.Backend
	latest := w.latest(spec)
	for _, p := range w.Pods {
		if p.ready() {
			ready = append(ready, workload.Backend{Pod: p.ID, Revision: p.Revision, Region: p.Region, Latest: p.Revision == latest})
		}
	}
	return ready
}

// Runs reports whether a revision, named as in a Target, may come to have a ready pod.
func (w *World) Runs(spec workload.Spec, revision string) bool {
	if revision == "" || revision == workload.LatestRevision {
		revision = w.latest(spec)
	}
	return w.Tracks[revision] != nil && !w.inactive(spec, revision)
}

// Pin is a tag, and the ID of the image that it named when it was deployed.
type Pin struct {
	Image workload.Image
	ID    string
}

// Pins lists the tags of the versions that should run.
func (w *World) Pins(spec workload.Spec) (pins []Pin) {
	for name, t := range w.Tracks {
		v := w.Versions[t.Wanted]
		for _, c := range v.Template.Containers {
			if id := v.Images[c.Name]; id != "" && c.Image.Digest == "" && !w.inactive(spec, name) {
				pins = append(pins, Pin{c.Image, id})
			}
		}
	}
	return pins
}

// latest names the last revision that is proven or, if none is, the last.
func (w *World) latest(spec workload.Spec) (name string) {
	proven := false
	for _, rev := range spec.Revisions {
		if t := w.Tracks[rev.Name]; t.Proven || !proven {
			name, proven = rev.Name, t.Proven
		}
	}
	return name
}

// inactive reports whether a revision of the spec is to have no pods.
func (w *World) inactive(spec workload.Spec, revision string) bool {
	return spec.Stopped || spec.Exclusive && revision != spec.Revisions[len(spec.Revisions)-1].Name && revision != w.latest(spec)
}

func (t *track) setWanted(id versionID) {
	t.Wanted, t.TimedOut, t.Restoring = id, "", false
	t.stopForcing()
}

func (t *track) stopForcing() {
	for _, r := range t.Regions {
		r.Forced = false
	}
}

// target is the version that new pods run.
func (t *track) target() versionID {
	if t.Restoring {
		return t.Good
	}
	return t.Wanted
}

// rolling reports whether a version that worked is being replaced.
func (t *track) rolling() bool { return t.Good != 0 && t.Good != t.Wanted }

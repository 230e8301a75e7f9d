package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// TakeReleases returns the rollouts that have ended in a region since the last call.
func (w *World) TakeReleases() (releases []workload.Release) {
	releases, w.releases = w.releases, nil
	return releases
}

// noteReleases finds the regions that a rollout is through with. One that
// opens on the good version has had no rollout.
func (p *planner) noteReleases(rev workload.Revision, t *track) {
	if t.Restoring {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(t.Regions)) {
		r := t.Regions[name]
		if r.Released == t.Wanted || r.Released == 0 && t.Good == t.Wanted {
			continue
		}
		if r.Forced || p.groups.get(rev.Name, name, t.Wanted).done() {
			p.do(noteRelease{t, name})
		}
	}
}

type noteRelease struct {
	track  *track
	region string
}

func (s noteRelease) apply(_ workload.Spec, w *World, in Inputs) workload.Event {
	w.release(s.track, s.region, false, in.Wall)
	return workload.Event{}
}

func (w *World) release(t *track, region string, rolledBack bool, wall time.Time) {
	runs := t.Wanted
	if rolledBack {
		runs = t.Good
	}
	release := workload.Release{Time: wall.UTC(), Region: region, RolledBack: rolledBack}
	for _, c := range w.Versions[runs].Template.Containers {
		release.Images = append(release.Images, workload.ReleaseImage{
			Container: c.Name, Repository: c.Image.Repository, Tag: c.Image.Tag, Digest: c.Image.Digest,
		})
	}
	t.Regions[region].Released, w.releases = runs, append(w.releases, release)
}

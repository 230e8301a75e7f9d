package plan

import "slices"

// groups indexes a world's pods by revision and region. It is valid until a pod is added or removed.
type groups struct {
	tracks map[string]*track
	pods   map[groupKey][]*Pod
}

type groupKey struct{ revision, region string }

func (w *World) groups() groups {
	pods := map[groupKey][]*Pod{}
	for _, p := range w.Pods {
		key := groupKey{p.Revision, p.Region}
		pods[key] = append(pods[key], p)
	}
	return groups{w.Tracks, pods}
}

// group is the pods of one revision in one region, compared with one version. Each list has the oldest first.
type group struct {
	groupKey
	version versionID
	desired int
	all     []*Pod
	// current pods run version, and old ones another. Neither are stopping.
	current, old []*Pod
	// leaving counts the stopping pods that a successor waits for, and abandoned are the others.
	leaving   int
	abandoned []*Pod
}

func (gs groups) get(revision, region string, version versionID) group {
	key := groupKey{revision, region}
	g := group{groupKey: key, version: version, desired: gs.tracks[revision].Regions[region].Desired, all: gs.pods[key]}
	for _, p := range g.all {
		switch {
		case p.Stop != nil && p.Stop.Abandoned && len(p.Volumes) == 0:
			g.abandoned = append(g.abandoned, p)
		case p.Stop != nil:
			g.leaving++
		case p.Version == version:
			g.current = append(g.current, p)
		default:
			g.old = append(g.old, p)
		}
	}
	return g
}

// done reports whether every region of a revision is done.
func (gs groups) done(revision string, version versionID) bool {
	for region := range gs.tracks[revision].Regions {
		if !gs.get(revision, region, version).done() {
			return false
		}
	}
	return true
}

func (g group) size() int { return len(g.current) + len(g.old) }

func (g group) currentAreStable() bool {
	return !slices.ContainsFunc(g.current, func(p *Pod) bool { return !p.stable() })
}

// done reports whether the group has just its desired pods, all stable on its version.
func (g group) done() bool {
	return len(g.old) == 0 && len(g.current) == g.desired && g.currentAreStable()
}

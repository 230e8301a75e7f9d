package telemetry

import (
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const releasesKept = 200

// Release records the end of a rollout in a region.
func (h *Hub) Release(key workload.Key, release workload.Release) {
	if s := h.find(key); s != nil {
		s.meter.mu.Lock()
		defer s.meter.mu.Unlock()
		s.meter.addRelease(release)
	}
}

func (m *meter) addRelease(release workload.Release) {
	list := &m.earlyReleases
	if m.history != nil {
		list, m.unsaved = &m.history.Releases, true
	}
	*list = append(last(*list, releasesKept-1), release)
}

// Releases returns those from one time to another, oldest first.
func (h *Hub) Releases(key workload.Key, from, to time.Time) (releases []workload.Release) {
	h.read(key, func(m *meter) {
		for _, release := range m.history.Releases {
			if !release.Time.Before(from) && !release.Time.After(to) {
				releases = append(releases, release)
			}
		}
	})
	return releases
}

package telemetry

import (
	"maps"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Store keeps history across restarts. Only Run writes to it. The first read
// of a workload's measurements may load from it.
type Store interface {
	// Load returns the zero History, and no error, if none is stored.
	Load(workload.Key) (History, error)
	Save(map[workload.Key]History) error
	Delete(workload.Key) error
}

// load reads the history of those workloads that lack it. It writes nothing.
func (h *Hub) load(workloads ...*tracked) {
	h.storing.Lock()
	defer h.storing.Unlock()
	for _, s := range workloads {
		if s.meter.loaded() {
			continue
		}
		var history History
		if h.config.Store != nil && !h.awaitsDeletion(s.key) {
			var err error
			if history, err = h.config.Store.Load(s.key); err != nil {
				h.config.Log.Warn("Cannot read the statistics, so they start afresh", KeyApp, *s.name.Load(), "error", err)
				history = History{}
			}
		}
		s.meter.start(history)
	}
}

// awaitsDeletion reports whether the history under a key is still that of a deleted workload.
func (h *Hub) awaitsDeletion(key workload.Key) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.deleted[key]
}

// deleteHistories deletes the history of deleted workloads. It comes before each
// save, so that a new workload under an old key loses nothing. The caller holds storing.
func (h *Hub) deleteHistories() {
	h.mu.Lock()
	deleted := h.deleted
	h.deleted = map[workload.Key]bool{}
	h.mu.Unlock()
	if h.config.Store == nil {
		return
	}
	for key := range deleted {
		if err := h.config.Store.Delete(key); err != nil {
			h.config.Log.Warn("Cannot delete the statistics", KeyApp, key.ID, "error", err)
		}
	}
}

// save stores the histories that have changed.
func (h *Hub) save() {
	h.storing.Lock()
	defer h.storing.Unlock()
	h.deleteHistories()
	h.mu.RLock()
	workloads := slices.Collect(maps.Values(h.workloads))
	h.mu.RUnlock()

	changed := map[workload.Key]History{}
	for _, s := range workloads {
		if history, ok := s.meter.takeUnsaved(); ok {
			changed[s.key] = history
		}
	}
	if len(changed) == 0 || h.config.Store == nil {
		return
	}
	if err := h.config.Store.Save(changed); err != nil {
		h.config.Log.Warn("Cannot save the statistics", "error", err)
		for _, s := range workloads {
			if _, ok := changed[s.key]; ok {
				s.meter.markUnsaved()
			}
		}
	}
}

func (m *meter) loaded() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.history != nil
}

// start goes on from a stored history, with the samples that came meanwhile.
func (m *meter) start(history History) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.history = &history
	for _, sample := range m.early {
		m.history.addSample(sample, sum(sample))
		m.unsaved = true
	}
	for _, release := range m.earlyReleases {
		m.addRelease(release)
	}
	m.early, m.earlyReleases = nil, nil
}

func (m *meter) takeUnsaved() (History, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.flushVisits()
	if !m.unsaved {
		return History{}, false
	}
	m.unsaved = false
	return m.history.clone(), true
}

func (m *meter) markUnsaved() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsaved = true
}

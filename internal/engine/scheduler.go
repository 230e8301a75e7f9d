package engine

import (
	"fmt"
	"slices"
	"sync"
)

// scheduler knows the pods of all workloads: which exist, and which have room to run.
type scheduler struct {
	capacity int

	mu sync.Mutex
	// runners has every pod that is ours. A pod's entry is nil until its runner has joined.
	runners map[string]*runner
	// placed pods count against the capacity, and queued ones wait for it.
	placed, queued map[string]bool
	down           map[accountRegion]bool
}

type accountRegion struct{ account, region string }

func newScheduler(capacity int) *scheduler {
	return &scheduler{
		capacity: capacity,
		runners:  map[string]*runner{},
		placed:   map[string]bool{},
		queued:   map[string]bool{},
		down:     map[accountRegion]bool{},
	}
}

// own keeps a pod that has no runner yet from being swept. One that is running keeps its room.
func (s *scheduler) own(pod string, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runners[pod] = nil
	if running {
		s.placed[pod] = true
	}
}

func (s *scheduler) join(r *runner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runners[r.pod.ID] = r
}

func (s *scheduler) leave(pod string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runners, pod)
	delete(s.queued, pod)
	s.vacate(pod)
}

// place finds room for a pod, or says why there is none. The runner is
// woken when it is worth asking again.
func (s *scheduler) place(r *runner) (refusal string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := r.pod.ID
	switch {
	case s.down[accountRegion{r.worker.key.Account, r.pod.Region}]:
		s.vacate(id)
		return fmt.Sprintf("the region %s is down", r.pod.Region)
	case !s.placed[id] && s.capacity > 0 && len(s.placed) >= s.capacity:
		s.queued[id] = true
		return fmt.Sprintf("bunnysim already runs %d pods, which is its --max-pods", s.capacity)
	}
	delete(s.queued, id)
	s.placed[id] = true
	return ""
}

// vacate frees a pod's room, and wakes those that wait for some. The caller holds mu.
func (s *scheduler) vacate(pod string) {
	if !s.placed[pod] {
		return
	}
	delete(s.placed, pod)
	for id := range s.queued {
		s.runners[id].Wake()
	}
}

func (s *scheduler) owns(pod string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.runners[pod]
	return ok
}

// wake makes a pod's runner look at it again.
func (s *scheduler) wake(pod string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.runners[pod]; r != nil {
		r.Wake()
	}
}

// each visits every runner. visit must not block.
func (s *scheduler) each(visit func(*runner)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.runners {
		if r != nil {
			visit(r)
		}
	}
}

func (s *scheduler) setDown(account, region string, down bool) {
	s.mu.Lock()
	if where := (accountRegion{account, region}); down {
		s.down[where] = true
	} else {
		delete(s.down, where)
	}
	s.mu.Unlock()
	s.each(func(r *runner) {
		if r.worker.key.Account == account && r.pod.Region == region {
			r.Wake()
		}
	})
}

func (s *scheduler) regionsDown(account string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var regions []string
	for where := range s.down {
		if where.account == account {
			regions = append(regions, where.region)
		}
	}
	slices.Sort(regions)
	return regions
}

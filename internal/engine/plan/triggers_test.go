package plan

import (
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestQueueIsReadOnlyWhenDueAndStartsAPodOnlyAboveItsThreshold(t *testing.T) {
	r := newHarness(1)
	r.revision().Scale = workload.Scale{Max: 4, Targets: &workload.ScaleTargets{
		CPUs:     1, // alone, it would keep the last pod
		Triggers: &workload.Triggers{Queues: []workload.QueueTarget{{Name: "jobs", PerPod: 5, Above: 2}}, Every: time.Minute},
	}}
	r.deploy("v1", false)
	r.play()
	for i, step := range []struct {
		after  time.Duration
		length int64
		pods   int
	}{
		{time.Minute, 2, 0},
		{30 * time.Second, 11, 0},
		{30 * time.Second, 11, 3},
		{30 * time.Second, 0, 3},
		{30 * time.Second, 1 << 53, 4},
		{time.Minute, 3, 1},
		{time.Minute, 0, 0},
	} {
		r.now = r.now.Add(step.after)
		r.world.PollTriggers(r.spec, r.now, map[string]int64{"jobs": step.length})
		r.world.SampleLoad(r.spec, r.now, step.after)
		if r.play(); len(r.world.Pods) != step.pods {
			t.Fatalf("step %d: got %d pods, want %d", i, len(r.world.Pods), step.pods)
		}
	}
}

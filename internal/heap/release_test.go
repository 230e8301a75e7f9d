package heap_test

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bunnysim/bunnysim/internal/heap"
)

const forcedCollections = "/gc/cycles/forced:gc-cycles"

// releasing runs a test on a fake clock, from a heap with no garbage.
func releasing(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	t.Setenv("GOGC", "")
	debug.FreeOSMemory()
	synctest.Test(t, func(t *testing.T) {
		go heap.ReleaseWhenIdle(t.Context())
		test(t)
	})
}

func litter(megabytes int) {
	for range megabytes {
		runtime.KeepAlive(make([]byte, 1<<20))
	}
}

func TestIdleProgramGivesItsGarbageBackOnce(t *testing.T) {
	releasing(t, func(t *testing.T) {
		before := metric(forcedCollections)
		litter(12)
		time.Sleep(time.Minute)
		if held := metric("/memory/classes/heap/objects:bytes") + metric("/memory/classes/heap/free:bytes"); held > 4<<20 {
			t.Errorf("the heap still holds %d bytes", held)
		}
		if forced := metric(forcedCollections) - before; forced != 1 {
			t.Errorf("collected %d times, want once", forced)
		}
	})
}

func TestBusyProgramKeepsItsHeadroom(t *testing.T) {
	releasing(t, func(t *testing.T) {
		before := metric(forcedCollections)
		for range 30 {
			litter(3)
			time.Sleep(time.Second)
		}
		if forced := metric(forcedCollections) - before; forced != 0 {
			t.Errorf("collected %d times, want never", forced)
		}
	})
}

package heap_test

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyASmallHeapIsCollectedLessOften(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set, and wins")
	}
	await := func(what string, want uint64) {
		t.Helper()
		testkit.Eventually(t, what, func() bool {
			runtime.GC()
			return metric("/gc/gogc:percent") == want
		})
	}
	await("headroom for a small heap", 600)
	large := make([]byte, 64<<20)
	await("Go's default for a large one", 100)
	runtime.KeepAlive(large)
	await("headroom once it has shrunk", 600)
}

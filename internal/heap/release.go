package heap

import (
	"context"
	"os"
	"runtime/debug"
	"time"
)

const (
	// A program is idle if it allocates less than idleBytes in an idlePeriod. Probes of some dozen pods stay below that.
	idlePeriod = 3 * time.Second
	idleBytes  = 2 << 20
)

// ReleaseWhenIdle gives the headroom back to the system whenever the program is idle, until ctx ends.
// Go would keep it for minutes, as room for the heap to grow into.
func ReleaseWhenIdle(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	for {
		before := read(allocated)
		select {
		case <-ctx.Done():
			return
		case <-time.After(idlePeriod):
		}
		inUse, held := read(live), read(objects)+read(free)
		if read(allocated)-before < idleBytes && inUse < headroom && held > inUse+smallHeap {
			debug.FreeOSMemory()
		}
	}
}

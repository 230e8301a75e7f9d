// Package heap lets a small heap grow by some megabytes between collections, in a
// program that imports it, and gives them back when it is idle. A large heap keeps
// Go's default, and GOGC wins.
//
// Go collects when the heap has doubled. A server with a few apps has about 2 MB
// in use, so it would collect while it starts, and hundreds of times a second
// under load. A higher GOGC for good would multiply a large server's memory.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// headroom is the garbage that is not worth a collection.
	headroom = 24 << 20
	// smallHeap is the size that Go takes any smaller heap to have.
	smallHeap = 4 << 20
)

// The runtime's measures of the heap, in bytes.
const (
	live      = "/gc/heap/live:bytes"
	allocated = "/gc/heap/allocs:bytes"
	objects   = "/memory/classes/heap/objects:bytes"
	free      = "/memory/classes/heap/free:bytes"
)

// main would be too late: what other packages allocate as they load starts the first collection.
func init() {
	if os.Getenv("GOGC") == "" {
		setPercent(0)
	}
}

func setPercent(inUse uint64) {
	debug.SetGCPercent(int(max(100, 100*headroom/max(inUse, smallHeap))))
	// Nothing refers to this pointer, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(struct{}) { setPercent(read(live)) }, struct{}{})
}

func read(measure string) uint64 {
	sample := []metrics.Sample{{Name: measure}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

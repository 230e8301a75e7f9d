package mc

import (
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Rules returns how Magic Containers treats pods, less what --lenient lifts.
// docs/reference/platform.md says which of them bunny.net documents.
func Rules(lenient workload.Lenient) workload.Rules {
	rules := workload.Rules{
		SignalFirst:          !lenient.Has(workload.LenientDrain),
		Findings:             true,
		MaxConnections:       500,
		VolumeBytesPerSecond: 10_000_000,
		UnpromisedExits:      []int{0, 137, 143},
	}
	if lenient.Has(workload.LenientLimits) {
		return rules
	}
	// The first, the fifth and the tenth are documented.
	for _, n := range []time.Duration{6, 7, 8, 9, 10, 11, 12, 14, 15, 16} {
		rules.RestartDelays = append(rules.RestartDelays, n*time.Second)
	}
	rules.BlockedPorts = []int{25, 465, 587, 2525}
	rules.NoRawSockets, rules.LostAndFound, rules.EvictAboveBytes = true, true, 10<<30
	return rules
}

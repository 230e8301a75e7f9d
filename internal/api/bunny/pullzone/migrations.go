package pullzone

import (
	"maps"

	"github.com/bunnysim/bunnysim/internal/state"
)

// Migrations returns those of this package's tables.
func Migrations() []state.Migration {
	return []state.Migration{{Name: "bunny.pullzones-act", Run: activateZones}}
}

// activateZones upgrades zones from when their settings did not act. A generated
// zone then had the defaults of a hand-made one, which would now strip every
// cookie. It gets its own, but for a setting that somebody has set.
func activateZones(tx *state.Tx) error {
	all, err := zones.All(tx)
	if err != nil {
		return err
	}
	for _, z := range all {
		if z.isGenerated() {
			merged := generatedSettings()
			maps.Copy(merged, z.Settings)
			z.Settings = merged
		}
		if err := z.save(tx); err != nil {
			return err
		}
	}
	return nil
}

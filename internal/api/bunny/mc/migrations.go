package mc

import "github.com/bunnysim/bunnysim/internal/state"

// Migrations bring this package's records up to date.
func Migrations() []state.Migration {
	return []state.Migration{{Name: "bunny.forwarders", Run: indexForwarders}}
}

// indexForwarders fills the index of apps that forward logs, which format 1 may lack.
func indexForwarders(tx *state.Tx) error {
	all, err := apps.All(tx)
	if err != nil {
		return err
	}
	for _, stored := range all {
		if err := saveForwarder(tx, &stored); err != nil {
			return err
		}
	}
	return nil
}

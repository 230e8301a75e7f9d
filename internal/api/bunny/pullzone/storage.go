package pullzone

import (
	"encoding/json"

	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// storageKey stands for a storage zone in followers. No endpoint's ID starts with a slash.
func storageKey(id int64) string { return "/storage/" + core.Key(id) }

func (z *zone) storageZoneID() (id int64) {
	const name = "StorageZoneId"
	_ = json.Unmarshal(plain(name, z.Settings[name]), &id) // A zone that lacks the setting has none.
	return id
}

// OfStorageZone returns the pull zones whose origin is a storage zone, as the API shows them.
func OfStorageZone(tx *state.Tx, id int64) ([]json.RawMessage, error) {
	all := []json.RawMessage{}
	err := forEachFollower(tx, storageKey(id), func(z *zone) error {
		answer, err := z.answer(tx)
		if err != nil {
			return err
		}
		text, err := json.Marshal(answer)
		all = append(all, text)
		return err
	})
	return all, err
}

// DeleteOfStorageZone deletes the pull zones whose origin is a storage zone.
func DeleteOfStorageZone(tx *state.Tx, id int64) error {
	return forEachFollower(tx, storageKey(id), func(z *zone) error { return z.remove(tx) })
}

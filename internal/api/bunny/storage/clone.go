package storage

import (
	"errors"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// StoreClone stores an empty zone with the ID that it has in another server's answer. A password that the answer lacks is made up.
func StoreClone(c core.Call) error {
	var sent struct {
		ID                              int64 `json:"Id"`
		Name, Region, Custom404FilePath string
		Password, ReadOnlyPassword      string
		ReplicationRegions              []string
		ZoneTier, StorageZoneType       int
		Rewrite404To200                 bool
	}
	if err := c.Decode(&sent); err != nil {
		return err
	}
	z := Zone{
		ID: sent.ID, Name: strings.ToLower(sent.Name), Region: strings.ToUpper(sent.Region), Replicas: regionCodes(sent.ReplicationRegions),
		Tier: sent.ZoneTier, Type: sent.StorageZoneType, Custom404Path: sent.Custom404FilePath, Rewrite404To200: sent.Rewrite404To200, Modified: core.Now(),
	}
	return core.StoreClone(c.Tx, zones, core.Key(z.ID), z, func(tx *state.Tx, id string, z Zone) error {
		return errors.Join(
			state.Secrets.Put(tx, z.secretID(fullAccess), workload.Secret{Value: sent.Password}),
			state.Secrets.Put(tx, z.secretID(readOnlyAccess), workload.Secret{Value: sent.ReadOnlyPassword}),
			restore(tx, id, z))
	})
}

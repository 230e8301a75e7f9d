package storage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	zones state.Table[Zone] = "bunny.storagezones"
	// zoneIDs is by name.
	zoneIDs state.Table[int64] = "bunny.storagezones.names"
)

// The values of Zone.Tier and Zone.Type besides 0, which is "standard" for both.
const (
	edgeTier = 1
	s3Type   = 1
)

// Zone is a storage zone. Its passwords are in state.Secrets.
type Zone struct {
	ID              int64     `json:"id"`
	Name            string    `json:"name"`
	Region          string    `json:"region"`
	Replicas        []string  `json:"replicas,omitempty"`
	Tier            int       `json:"tier,omitzero"`
	Type            int       `json:"type,omitzero"`
	Custom404Path   string    `json:"custom404Path,omitzero"`
	Rewrite404To200 bool      `json:"rewrite404To200,omitzero"`
	Modified        time.Time `json:"modified"`
}

// HasS3 reports whether the zone answers the S3 API.
func (z Zone) HasS3() bool { return z.Type == s3Type }

// Exists reports whether the transaction's account has a zone of that ID.
func Exists(tx *state.Tx, id int64) bool {
	_, err := zones.Get(tx, core.Key(id))
	return err == nil
}

func zoneNamed(tx *state.Tx, name string) (Zone, error) {
	id, err := zoneIDs.Get(tx, name)
	if err != nil {
		return Zone{}, err
	}
	return zones.Get(tx, core.Key(id))
}

// filesName names the store of the zone's files. The ID would not do by itself:
// a snapshot of another server may give it to another zone.
func (z Zone) filesName() string {
	sum := sha256.Sum256([]byte(z.Name))
	return fmt.Sprintf("%d-%x", z.ID, sum[:4])
}

// partsName names the store of the zone's unfinished multipart uploads.
func (z Zone) partsName() string { return z.filesName() + "-parts" }

// save stores the zone, and makes the passwords that it lacks.
func (z Zone) save(tx *state.Tx) error {
	return errors.Join(zones.Put(tx, core.Key(z.ID), z), zoneIDs.Put(tx, z.Name, z.ID), z.ensurePasswords(tx))
}

func (z Zone) delete(tx *state.Tx) error {
	return errors.Join(zones.Delete(tx, core.Key(z.ID)), zoneIDs.Delete(tx, z.Name),
		state.Secrets.Delete(tx, z.secretID(fullAccess)), state.Secrets.Delete(tx, z.secretID(readOnlyAccess)))
}

// check holds a whole zone to the platform's rules. A request's name for the replicas is replicasField.
func (z Zone) check(report *api.Report, replicasField string) {
	checkName(report, z.Name)
	report.Range("ZoneTier", z.Tier, 0, edgeTier)
	report.Range("StorageZoneType", z.Type, 0, s3Type)

	mains, replicas := mainRegions(), mainRegions()
	if z.Tier == edgeTier {
		mains, replicas = []string{defaultRegion}, edgeReplicaRegions()
	}
	switch {
	case !slices.Contains(mains, z.Region):
		report.Add("Region", "must be one of %s for this tier, not %.20q", strings.Join(mains, ", "), z.Region)
	case z.HasS3() && S3Host(z.Region) == "":
		report.Add("StorageZoneType", "must be 0 in the region %s, which has no S3 API", z.Region)
	}
	for _, replica := range z.Replicas {
		if replica == z.Region {
			report.Add(replicasField, "must not hold %.20s, which is the main region", replica)
		} else if !slices.Contains(replicas, replica) {
			report.Add(replicasField, "must hold only %s for this tier, not %.20q", strings.Join(replicas, ", "), replica)
		}
	}
	if _, err := CleanPath(z.Custom404Path); err != nil {
		report.Add("Custom404FilePath", "is no path that a file can have: %v", err)
	}
}

func checkName(report *api.Report, name string) {
	if len(name) < 4 || len(name) > 64 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		report.Add("Name", "must be 4 to 64 letters, digits and dashes, not %.70q", name)
	}
}

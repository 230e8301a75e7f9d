package pullzone

import (
	"errors"

	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	endpoints state.Table[Endpoint] = "bunny.pullzones.endpoints"
	// followers holds the ID of each zone whose origin is an endpoint or a storage zone, under followerKey.
	followers state.Table[int64] = "bunny.pullzones.followers"
)

// placeholderURL is what clients send as the URL of a container origin.
const placeholderURL = "https://bunny.net"

// Endpoint is an app's CDN endpoint: what a zone can have as its origin.
type Endpoint struct {
	App    string           `json:"app"`
	ID     string           `json:"id"`
	Target workload.Target  `json:"target"`
	Sticky *workload.Sticky `json:"sticky,omitzero"`
}

// followerKey parts the two with a byte that no ID holds, although an
// endpoint's ID has the user's text in it.
func followerKey(originKey, zoneKey string) string { return originKey + "\x00" + zoneKey }

// originKey returns what the zone is found under in followers, or "".
func (z *zone) originKey() string {
	if z.OriginType == originStorage {
		return storageKey(z.storageZoneID())
	}
	return z.Endpoint
}

// CreateForEndpoint records a new endpoint, and generates its zone.
func CreateForEndpoint(tx *state.Tx, endpoint Endpoint) (zoneID int64, zoneName string, err error) {
	if err := UpdateEndpoint(tx, endpoint); err != nil {
		return 0, "", err
	}
	z, err := newZone(tx, "mc-"+workload.RandomID(workload.LowerAlphanumeric, 10))
	if err != nil {
		return 0, "", err
	}
	z.OriginType, z.OriginURL, z.App, z.Endpoint = originContainer, placeholderURL, endpoint.App, endpoint.ID
	z.Settings = generatedSettings()
	if err := z.addHostname(tx, hostname{Value: z.Name + "." + managedDomain, Managed: true, HasCertificate: true}); err != nil {
		return 0, "", err
	}
	return z.ID, z.Name, z.save(tx)
}

// UpdateEndpoint makes every zone that has the endpoint as its origin follow it.
func UpdateEndpoint(tx *state.Tx, endpoint Endpoint) error {
	endpoint.Target.Weight = max(endpoint.Target.Weight, 1)
	return errors.Join(endpoints.Put(tx, endpoint.ID, endpoint), reroute(tx, endpoint.ID))
}

// RemoveEndpoint forgets an endpoint. Its zones stay, and lead nowhere.
func RemoveEndpoint(tx *state.Tx, endpointID string) error {
	return errors.Join(endpoints.Delete(tx, endpointID), reroute(tx, endpointID))
}

func reroute(tx *state.Tx, endpointID string) error {
	return forEachFollower(tx, endpointID, func(z *zone) error { return z.writeRoute(tx) })
}

func forEachFollower(tx *state.Tx, originKey string, visit func(*zone) error) error {
	ids, err := followers.Prefixed(tx, followerKey(originKey, ""))
	if err != nil {
		return err
	}
	for _, id := range ids {
		z, err := zones.Get(tx, core.Key(id))
		if err != nil {
			return err
		}
		if err := visit(&z); err != nil {
			return err
		}
	}
	return nil
}

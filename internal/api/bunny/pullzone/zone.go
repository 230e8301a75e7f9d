// Package pullzone emulates the API of bunny.net's pull zones, their hostnames
// and their edge rules. It writes each zone's route, which carries all that
// package cdn needs in order to serve the zone's visitors.
package pullzone

import (
	"errors"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	zones state.Table[zone] = "bunny.pullzones"
	// owners holds, for each host name, the ID of the zone that answers to it.
	owners state.Table[int64] = "bunny.pullzones.hosts"
	// generated holds the ID of each zone that came with an endpoint. Lists leave those out.
	generated state.Table[int64] = "bunny.pullzones.generated"
)

// The domains under which zones get their names.
const (
	localDomain   = "localhost"
	cdnDomain     = "b-cdn.net"
	managedDomain = "bunny.run"
)

// originType is the kind of server behind a zone.
type originType int

const (
	originURL       originType = 0
	originStorage   originType = 2
	originContainer originType = 5
	lastOriginType  originType = 6
)

// zone is the stored form of a pull zone.
type zone struct {
	ID         int64      `json:"id"`
	Name       string     `json:"name"`
	OriginType originType `json:"originType"`
	OriginURL  string     `json:"originUrl,omitzero"`
	// App and Endpoint are set for a container origin, and outlive what they name.
	App       string       `json:"app,omitzero"`
	Endpoint  string       `json:"endpoint,omitzero"`
	Hostnames []hostname   `json:"hostnames"`
	EdgeRules []rules.Rule `json:"edgeRules,omitzero"`
	Settings  settings     `json:"settings,omitempty"`
}

// hostname is a name of a zone, as it is both stored and answered.
type hostname struct {
	ID             int64  `json:"Id"`
	Value          string `json:"Value"`
	ForceSSL       bool   `json:"ForceSSL"`
	System         bool   `json:"IsSystemHostname"`
	Managed        bool   `json:"IsManagedHostname"`
	HasCertificate bool   `json:"HasCertificate"`
	KeyType        *int   `json:"CertificateKeyType,omitzero"`
}

// Exists reports whether the account has a pull zone of this ID.
func Exists(tx *state.Tx, id int64) bool {
	_, err := zones.Get(tx, core.Key(id))
	return !errors.Is(err, state.ErrNotFound)
}

// IsGenerated reports whether a pull zone came with an app's endpoint.
func IsGenerated(tx *state.Tx, id int64) bool {
	_, err := generated.Get(tx, core.Key(id))
	return err == nil
}

// isGenerated goes by the hostname that only such a zone has, and that cannot be removed.
func (z *zone) isGenerated() bool {
	return slices.ContainsFunc(z.Hostnames, func(h hostname) bool { return h.Value == z.Name+"."+managedDomain })
}

// handMade returns the IDs of the zones that were not generated.
func handMade(tx *state.Tx) []string {
	skipped := generated.IDs(tx, "")
	return slices.DeleteFunc(zones.IDs(tx, ""), func(id string) bool {
		_, found := slices.BinarySearch(skipped, id)
		return found
	})
}

// newZone returns a zone, not yet saved, with its system hostname and security key.
func newZone(tx *state.Tx, name string) (zone, error) {
	id, err := core.NewID(tx, func(id int64) bool { return Exists(tx, id) })
	if err != nil {
		return zone{}, err
	}
	z := zone{ID: id, Name: name}
	if err := z.addHostname(tx, hostname{Value: name + "." + cdnDomain, System: true, Managed: true, HasCertificate: true}); err != nil {
		return zone{}, err
	}
	return z, z.resetSecurityKey(tx)
}

func (z *zone) addHostname(tx *state.Tx, h hostname) (err error) {
	h.ID, err = core.NewID(tx, func(id int64) bool {
		return slices.ContainsFunc(z.Hostnames, func(other hostname) bool { return other.ID == id })
	})
	z.Hostnames = append(z.Hostnames, h)
	return err
}

// hosts lists the names that the zone answers to, the advertised one first.
func (z *zone) hosts() []string {
	hosts := []string{strings.ToLower(z.Name) + "." + localDomain}
	for _, h := range z.Hostnames {
		hosts = append(hosts, strings.ToLower(h.Value))
	}
	return hosts
}

func (z *zone) routeID() string { return "pullzone-" + core.Key(z.ID) }

// save stores the zone, and brings the indexes and its route in line with it.
func (z *zone) save(tx *state.Tx) error {
	switch old, err := zones.Get(tx, core.Key(z.ID)); {
	case err == nil:
		if err := old.unindex(tx); err != nil {
			return err
		}
	case !errors.Is(err, state.ErrNotFound):
		return err
	}
	return errors.Join(zones.Put(tx, core.Key(z.ID), *z), z.index(tx), z.writeRoute(tx))
}

// remove deletes the zone and all that hangs on it.
func (z *zone) remove(tx *state.Tx) error {
	return errors.Join(
		zones.Delete(tx, core.Key(z.ID)),
		z.unindex(tx),
		z.removeSecrets(tx),
		state.Routes.Delete(tx, z.routeID()))
}

func (z *zone) index(tx *state.Tx) error {
	for _, host := range z.hosts() {
		if err := owners.Put(tx, host, z.ID); err != nil {
			return err
		}
	}
	if z.isGenerated() {
		if err := generated.Put(tx, core.Key(z.ID), z.ID); err != nil {
			return err
		}
	}
	if z.originKey() == "" {
		return nil
	}
	return followers.Put(tx, followerKey(z.originKey(), core.Key(z.ID)), z.ID)
}

func (z *zone) unindex(tx *state.Tx) error {
	for _, host := range z.hosts() {
		if err := owners.Delete(tx, host); err != nil {
			return err
		}
	}
	return errors.Join(generated.Delete(tx, core.Key(z.ID)), followers.Delete(tx, followerKey(z.originKey(), core.Key(z.ID))))
}

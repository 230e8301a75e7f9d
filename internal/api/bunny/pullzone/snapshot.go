package pullzone

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// generatedHost is the local name of a zone that was made for an endpoint.
var generatedHost = api.Pattern(`^(mc-[0-9a-z]{10})\.` + localDomain + `$`)

// SnapshotRules load this package's tables.
func SnapshotRules() []snapshot.Rule {
	return []snapshot.Rule{snapshot.Source(zones, restore), snapshot.Derived(owners), snapshot.Derived(endpoints), snapshot.Derived(followers), snapshot.Derived(generated)}
}

func restore(tx *state.Tx, id string, z zone) error {
	switch {
	case core.Key(z.ID) != id:
		return snapshot.ErrWrongID
	case !core.IsLabel(z.Name):
		return errors.New("name must be letters, digits and hyphens")
	case z.OriginType < 0 || z.OriginType > lastOriginType:
		return fmt.Errorf("originType must be from 0 to %d", lastOriginType)
	case len(z.Hostnames) == 0:
		return errors.New("hostnames must hold the system hostname")
	}
	if err := z.checkParts(); err != nil {
		return err
	}
	for _, host := range z.hosts() {
		if owner, err := owners.Get(tx, host); err == nil {
			return fmt.Errorf("%s belongs to the pull zone %d too", host, owner)
		}
	}
	if _, err := state.Secrets.Get(tx, z.secretID(securityKey)); errors.Is(err, state.ErrNotFound) {
		if err := z.resetSecurityKey(tx); err != nil {
			return err
		}
	}
	return errors.Join(z.index(tx), z.writeRoute(tx))
}

// checkParts holds hostnames and rules to what their requests must meet. Of a setting it
// checks the kind alone, since one may have been stored without the other rules.
func (z *zone) checkParts() error {
	var report api.Report
	for _, h := range z.Hostnames {
		if h.Value != z.Name+"."+cdnDomain && h.Value != z.Name+"."+managedDomain {
			checkHostname(h.Value, &report)
		}
	}
	for _, rule := range z.EdgeRules {
		report.Text("Guid", rule.ID, 50)
		checkRule(rule, "", &report)
	}
	for _, name := range slices.Sorted(maps.Keys(z.Settings)) {
		checkKind(name, z.Settings[name], &report)
	}
	return report.Err()
}

// Rename returns the generated zone name in a host, if it has one, and another
// for an account. That is the same each time, so a second load changes nothing.
func Rename(account, host string) (from, to string) {
	match := generatedHost().FindStringSubmatch(host)
	if match == nil {
		return "", ""
	}
	sum := sha256.Sum256([]byte(account + "/" + host))
	return match[1], "mc-" + hex.EncodeToString(sum[:5])
}

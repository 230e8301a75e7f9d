package mc

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// SnapshotRules load this package's tables. They come after those of registries.
func SnapshotRules() []snapshot.Rule {
	return []snapshot.Rule{snapshot.Source(apps, restoreApp), snapshot.Derived(registryUses), snapshot.Derived(forwarders)}
}

// restoreApp checks an app as it would a request, but against no plan: a stored
// app may have outgrown its plan too.
func restoreApp(tx *state.Tx, id string, stored app) error {
	if stored.ID != id || strings.Trim(id, workload.Alphanumeric) != "" {
		return snapshot.ErrWrongID
	}
	body, err := json.Marshal(stored.Config)
	if err != nil {
		return err
	}
	d := &draft{app: stored, tx: tx, body: body}
	d.Config = AppRequest{}
	if err := d.decode("", &d.Config); err != nil {
		return err
	}
	d.Config.fillDefaults()
	d.Config.dropIgnored()
	if err := errors.Join(d.check(), d.checkAssigned(), d.Forwarding.checkStored(id)); err != nil {
		return err
	}
	return errors.Join(previous.Delete(tx, id), save(tx, &app{}, &d.app))
}

// checkAssigned checks what a request cannot set.
func (a *app) checkAssigned() error {
	var ids []string
	for _, c := range a.Config.Containers {
		ids = append(ids, string(c.ID))
	}
	for e := range a.endpoints() {
		ids = append(ids, a.Endpoints[e.DisplayName].ID)
	}
	if slices.ContainsFunc(ids, func(id string) bool { return !strings.HasPrefix(id, a.ID+"-") }) {
		return errors.New("each container and endpoint must have an ID that starts with the app's")
	}
	endpoints := len(ids) - len(a.Config.Containers)
	for _, v := range a.Config.Volumes {
		ids = append(ids, a.VolumeIDs[v.Name])
	}
	switch slices.Sort(ids); {
	case slices.Contains(ids, "") || len(slices.Compact(slices.Clone(ids))) < len(ids):
		return errors.New("each container, endpoint and volume must have an ID of its own")
	case len(a.Endpoints) != endpoints:
		return errors.New("endpoints names one that no container has")
	case a.Limits.CPUs < 0 || a.Limits.MemoryBytes < 0:
		return errors.New("limits must not be negative")
	}
	return nil
}

func (f *forwarding) checkStored(appID string) error {
	if f == nil {
		return nil
	}
	body, err := json.Marshal(f.LogForwarding)
	if err != nil {
		return err
	}
	report, err := api.Unmarshal(body, &f.LogForwarding)
	if err != nil {
		return err
	}
	if f.TokenID != "" && !strings.HasPrefix(f.TokenID, appID+"/") {
		report.Add("tokenId", "must name a secret of this app")
	}
	return f.check(report)
}

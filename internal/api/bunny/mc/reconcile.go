package mc

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// findingsSource tells this package's findings from those of pull zones and pods.
const findingsSource = "magic-containers"

// outages measures how long the apps that have volumes go without a ready pod.
type outages struct {
	// mu also keeps an older reading of an app from replacing a newer one's findings.
	mu    sync.Mutex
	byApp map[workload.Key]*outage
}

// outage is what has been seen of one app's ready pods.
type outage struct {
	// pod is one that was last seen ready, and since is when none was any more.
	pod   string
	since time.Time
	// length is that of the last outage that ended with another pod.
	length time.Duration
}

// observe reports whether an outage has just been measured.
func (o *outage) observe(status workload.Status, now time.Time) (measured bool) {
	i := slices.IndexFunc(status.Pods, func(pod workload.PodStatus) bool { return pod.Phase == workload.PodReady })
	switch {
	case status.Phase == workload.Inactive:
		*o = outage{length: o.length}
	case i >= 0:
		if measured = !o.since.IsZero() && status.Pods[i].ID != o.pod; measured {
			o.length = now.Sub(o.since)
		}
		o.pod, o.since = status.Pods[i].ID, time.Time{}
	case o.pod != "" && o.since.IsZero():
		o.since = now
	}
	return measured
}

// reconcile keeps the findings in line with the stored apps, whoever wrote them: an earlier server, or a snapshot.
func (a *API) reconcile(_ context.Context, changes api.Changes) (time.Duration, error) {
	var ids []string
	err := a.Store.View(changes.Account, func(tx *state.Tx) error {
		ids = api.Changed(tx, changes, apps)
		return nil
	})
	for _, id := range changes.Statuses() {
		if a.observeOutage(workload.Key{Account: changes.Account, ID: id}) {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		err = errors.Join(err, a.refreshFindings(workload.Key{Account: changes.Account, ID: id}), a.dropPrevious(changes.Account, id))
	}
	return 0, err
}

func (a *API) observeOutage(key workload.Key) (measured bool) {
	a.outages.mu.Lock()
	defer a.outages.mu.Unlock()
	o := a.outages.byApp[key]
	return o != nil && o.observe(a.Engine.Status(key), time.Now())
}

// refreshFindings reads an app's findings from what is stored now.
func (a *API) refreshFindings(key workload.Key) error {
	a.outages.mu.Lock()
	defer a.outages.mu.Unlock()
	var stored app
	err := a.Store.View(key.Account, func(tx *state.Tx) (err error) {
		stored, err = apps.Get(tx, key.ID)
		return err
	})
	if err != nil && !errors.Is(err, state.ErrNotFound) {
		return err
	}
	o := a.outages.byApp[key]
	if o == nil {
		o = &outage{}
	}
	if delete(a.outages.byApp, key); len(stored.Config.Volumes) > 0 {
		if a.outages.byApp == nil {
			a.outages.byApp = map[workload.Key]*outage{}
		}
		a.outages.byApp[key] = o
		o.observe(a.Engine.Status(key), time.Now())
	}
	a.Findings(key, findingsSource, stored.findings(o.length))
	return nil
}

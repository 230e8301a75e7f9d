package mc

import (
	"errors"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// registryUses has a key "<registry>/<app>" for each registry that an app pulls from.
const registryUses state.Table[struct{}] = "bunny.apps.registries"

// forwarders has the ID of each app with log forwarding.
const forwarders state.Table[struct{}] = "bunny.apps.forwarders"

// save is the only writer of an app. It brings all that follows from the app in
// line with it: its workload, its routes and zones, and the indexes.
func save(tx *state.Tx, before, after *app) error {
	if err := errors.Join(saveZones(tx, before, after), savePorts(tx, before, after), saveRegistryUses(tx, before, after)); err != nil {
		return err
	}
	spec, err := after.spec(tx)
	if err != nil {
		return err
	}
	return errors.Join(apps.Put(tx, after.ID, *after), saveForwarder(tx, after), state.Workloads.Put(tx, after.ID, spec))
}

// resave saves a stored app again without checking it, after a change that
// leaves its containers alone.
func resave(tx *state.Tx, id string, change func(*app) error) error {
	stored, err := findApp(tx, id)
	if err != nil {
		return err
	}
	if err := change(&stored); err != nil {
		return err
	}
	return save(tx, &stored, &stored)
}

// remove deletes an app. Its pull zones stay, and lead nowhere.
func remove(tx *state.Tx, stored *app) error {
	gone := &app{}
	return errors.Join(
		saveZones(tx, stored, gone),
		savePorts(tx, stored, gone),
		saveRegistryUses(tx, stored, gone),
		stored.setForwarding(tx, nil),
		forwarders.Delete(tx, stored.ID),
		previous.Delete(tx, stored.ID),
		apps.Delete(tx, stored.ID),
		state.Workloads.Delete(tx, stored.ID))
}

// saveZones also notes in after which zone each of its endpoints has.
func saveZones(tx *state.Tx, before, after *app) error {
	origins := map[string]bool{}
	for e := range after.endpoints() {
		var err error
		ids := after.Endpoints[e.DisplayName]
		switch {
		case e.CDN == nil:
			ids = endpointIDs{ID: ids.ID}
		case ids.ZoneID == 0:
			ids.ZoneID, ids.ZoneName, err = pullzone.CreateForEndpoint(tx, after.origin(e))
		default:
			err = pullzone.UpdateEndpoint(tx, after.origin(e))
		}
		if err != nil {
			return err
		}
		after.Endpoints[e.DisplayName], origins[ids.ID] = ids, e.CDN != nil
	}
	for _, ids := range before.Endpoints {
		if ids.ZoneID != 0 && !origins[ids.ID] {
			if err := pullzone.RemoveEndpoint(tx, ids.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func savePorts(tx *state.Tx, before, after *app) error {
	var errs []error
	kept := map[string]bool{}
	for _, route := range after.allPortRoutes(tx.Account()) {
		kept[route.ID] = true
		errs = append(errs, state.Routes.Put(tx, route.ID, route))
	}
	for _, route := range before.allPortRoutes(tx.Account()) {
		if !kept[route.ID] {
			errs = append(errs, state.Routes.Delete(tx, route.ID))
		}
	}
	return errors.Join(errs...)
}

func (a *app) allPortRoutes(account string) []workload.Route {
	var routes []workload.Route
	for e := range a.endpoints() {
		routes = append(routes, a.portRoutes(account, e)...)
	}
	return routes
}

func saveForwarder(tx *state.Tx, a *app) error {
	if a.Forwarding == nil {
		return forwarders.Delete(tx, a.ID)
	}
	return forwarders.Put(tx, a.ID, struct{}{})
}

func saveRegistryUses(tx *state.Tx, before, after *app) error {
	var errs []error
	uses := after.registryUses()
	for _, use := range uses {
		errs = append(errs, registryUses.Put(tx, use, struct{}{}))
	}
	for _, use := range before.registryUses() {
		if !slices.Contains(uses, use) {
			errs = append(errs, registryUses.Delete(tx, use))
		}
	}
	return errors.Join(errs...)
}

func (a *app) registryUses() []string {
	var uses []string
	for _, c := range a.Config.Containers {
		uses = append(uses, string(c.ImageRegistryID)+"/"+a.ID)
	}
	slices.Sort(uses)
	return slices.Compact(uses)
}

// AppsUsingRegistry returns the IDs of the apps that have an image in the registry.
func AppsUsingRegistry(tx *state.Tx, id string) ([]string, error) {
	uses := registryUses.IDs(tx, id+"/")
	for i, use := range uses {
		uses[i] = strings.TrimPrefix(use, id+"/")
	}
	return uses, nil
}

// RegistryChanged makes the apps that use a registry follow its host and login.
func RegistryChanged(tx *state.Tx, id string) error {
	users, err := AppsUsingRegistry(tx, id)
	for _, user := range users {
		err = errors.Join(err, resave(tx, user, func(*app) error { return nil }))
	}
	return err
}

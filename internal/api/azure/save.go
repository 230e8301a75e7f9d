package azure

import (
	"errors"
	"slices"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// prefix starts the IDs of the app's routes and secrets.
func (a app) prefix() string { return "azure/" + a.Workload + "/" }

func (a app) secretID(name string) string { return a.prefix() + "secrets/" + name }

func (a app) loginID(r registry) string { return a.prefix() + "logins/" + registryHost(r.Server) }

// save is the only writer of an app. It brings its workload, routes, secrets and index entries in line with it.
func (a *app) save(tx *state.Tx, e environment) error {
	spec := a.spec(tx.Account(), e)
	if err := errors.Join(removeFromIndexes(tx, a.Body.ID), a.saveSecrets(tx, spec)); err != nil {
		return err
	}
	return errors.Join(apps.Put(tx, keyOf(a.Body.ID), *a), a.addToIndexes(tx), a.indexReferences(tx), state.Workloads.Put(tx, a.Workload, spec), a.saveRoutes(tx))
}

func (a app) saveRoutes(tx *state.Tx) (err error) {
	var kept []string
	for _, route := range a.routes(tx.Account()) {
		kept = append(kept, route.ID)
		err = errors.Join(err, state.Routes.Put(tx, route.ID, route))
	}
	return errors.Join(err, deleteOthers(tx, state.Routes, a.prefix(), kept))
}

// saveSecrets moves the values that were sent out of the body. A secret that
// was taken away is kept for as long as a revision that uses it runs.
func (a *app) saveSecrets(tx *state.Tx, spec workload.Spec) (err error) {
	kept, sent := secretsOf(spec), a.configuration().Secrets
	for i, s := range sent {
		kept = append(kept, a.secretID(s.Name))
		if s.Value != nil {
			err = errors.Join(err, state.Secrets.Put(tx, a.secretID(s.Name), workload.Secret{Value: *s.Value}))
			sent[i].Value = nil
		}
	}
	for _, r := range a.configuration().Registries {
		// The password is missing with an identity, and after a snapshot that left secrets out.
		if password, missing := state.Secrets.Get(tx, a.secretID(r.Password)); missing == nil {
			kept = append(kept, a.loginID(r))
			err = errors.Join(err, state.Secrets.Put(tx, a.loginID(r), workload.Secret{User: r.User, Value: password.Value}))
		}
	}
	return errors.Join(err, deleteOthers(tx, state.Secrets, a.prefix(), kept))
}

func secretsOf(spec workload.Spec) (ids []string) {
	for _, r := range spec.Revisions {
		ids = append(ids, secretsOfPod(r.Template)...)
	}
	return ids
}

func secretsOfPod(pod workload.PodTemplate) (ids []string) {
	for _, c := range pod.Containers {
		for _, v := range c.Env {
			ids = append(ids, v.Secret)
		}
		for _, file := range c.SecretFiles {
			ids = append(ids, file.Secret)
		}
	}
	return ids
}

func (a app) remove(tx *state.Tx) error {
	return errors.Join(
		state.Routes.DeletePrefixed(tx, a.prefix()),
		state.Secrets.DeletePrefixed(tx, a.prefix()),
		removeFromIndexes(tx, a.Body.ID),
		removeStoredUnder(tx, a.Body.ID),
		appsWithReferences.Delete(tx, a.Workload),
		staleRevisions.Delete(tx, a.Workload),
		apps.Delete(tx, keyOf(a.Body.ID)),
		state.Workloads.Delete(tx, a.Workload))
}

// deleteOthers deletes the records that start with prefix and are not to be kept.
func deleteOthers[T any](tx *state.Tx, table state.Table[T], prefix string, kept []string) (err error) {
	for _, id := range table.IDs(tx, prefix) {
		if !slices.Contains(kept, id) {
			err = errors.Join(err, table.Delete(tx, id))
		}
	}
	return err
}

package azure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/azure/keyvault"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// appsWithReferences is an index of the apps that have a Key Vault reference, keyed by the workload's ID.
	appsWithReferences state.Table[string] = "azure.apps.withReferences"
	// staleRevisions holds, by the workload's ID, the revisions that started before a referenced secret got its present value.
	staleRevisions state.Table[[]string] = "run.azure.staleRevisions"
)

// syncInterval is the platform time between two fetches of all references.
const syncInterval = 30 * time.Minute

func (s secret) isReference() bool { return s.KeyVaultURL != "" }

func (s secret) checkReference(report *api.Report, at api.Path) {
	if _, err := keyvault.ParseReference(s.KeyVaultURL); err != nil {
		report.Add(at.Field("keyVaultUrl"), "%v", err)
	}
	if s.Identity == "" {
		report.Add(at.Field("identity"), "is required with a keyVaultUrl: %q, or the ID of a user-assigned identity", systemIdentity)
	}
}

func (a app) indexReferences(tx *state.Tx) error {
	if slices.ContainsFunc(a.configuration().Secrets, secret.isReference) {
		return appsWithReferences.Put(tx, a.Workload, keyOf(a.Body.ID))
	}
	return appsWithReferences.Delete(tx, a.Workload)
}

// fetchReferences gives a Value to each reference of the app whose stored one is out of date, for
// save to store. One that cannot be fetched keeps its stored value, and is among the problems.
func (s *service) fetchReferences(tx *state.Tx, a *app) (problems []string, err error) {
	secrets := a.configuration().Secrets
	for i, sent := range secrets {
		if !sent.isReference() {
			continue
		}
		secrets[i].Value = nil                                    // clients send back what listSecrets gave them
		reference, _ := keyvault.ParseReference(sent.KeyVaultURL) // it was checked
		value, err := s.fetch(tx, *a, sent.Identity, reference)
		if keyvault.IsRefusal(err) {
			details := fmt.Sprintf("Unable to get value using Managed identity %.300[1]s for secret %[2]s. Error: unable to fetch secret '%[2]s' using Managed identity '%.300[1]s'", sent.Identity, sent.Name)
			problems = append(problems, invalidField("configuration.secrets", sent.Name, details, err.Error()))
			continue
		} else if err != nil {
			return nil, err
		}
		before, missing := state.Secrets.Get(tx, a.secretID(sent.Name))
		if missing == nil && before.Value == value {
			continue
		}
		if secrets[i].Value = &value; missing == nil && reference.Version == "" {
			if err := a.markStale(tx, sent.Name); err != nil {
				return nil, err
			}
		}
	}
	return problems, nil
}

func (s *service) fetch(tx *state.Tx, a app, identity string, from keyvault.Reference) (string, error) {
	p, found := a.Body.Identity.principal(identity)
	if !found {
		return "", &api.Error{Detail: notAssigned("app", identity)}
	}
	vault, err := s.vaults().Secrets(tx, from.Vault, p.id, keyvault.Get(), from.Secret)
	if err != nil {
		return "", err
	}
	_, value, err := vault.Read(from.Secret, from.Version)
	return value, err
}

// markStale has the next sync restart the running revisions that use a secret.
func (a app) markStale(tx *state.Tx, secretName string) error {
	spec, err := state.Workloads.Get(tx, a.Workload)
	if err != nil {
		return err
	}
	stale, _ := staleRevisions.Get(tx, a.Workload) // most apps have none
	for _, r := range spec.Revisions {
		if slices.Contains(secretsOfPod(r.Template), a.secretID(secretName)) && !slices.Contains(stale, r.Name) {
			stale = append(stale, r.Name)
		}
	}
	return staleRevisions.Put(tx, a.Workload, stale)
}

// syncReferences runs until ctx ends. It is not part of Reconcile, whose waits a test cannot skip by advancing the clock.
func (s *service) syncReferences(ctx context.Context) {
	clock := s.platform.Clock
	for next := clock.Now().Add(syncInterval); clock.SleepUntil(ctx, next) == nil; {
		next = clock.Now().Add(syncInterval)
		accounts, err := s.Store.Accounts()
		for _, account := range accounts {
			var ids []string
			err = errors.Join(err, s.Store.View(account, func(tx *state.Tx) error {
				ids = appsWithReferences.IDs(tx, "")
				return nil
			}))
			for _, id := range ids {
				err = errors.Join(err, s.syncApp(workload.Key{Account: account, ID: id}))
			}
		}
		if err != nil && ctx.Err() == nil {
			s.platform.Log.Warn("some Key Vault references keep their old values until the next try", "error", err)
		}
	}
}

// syncApp stores the new values of an app's references, and restarts the revisions that use them.
func (s *service) syncApp(key workload.Key) error {
	var problems, stale []string
	err := s.Store.Update(key.Account, func(tx *state.Tx) error {
		a, err := lookUp(tx, appsByWorkload, key.ID)
		if err != nil {
			return err
		}
		if problems, err = s.fetchReferences(tx, &a); err != nil {
			return err
		}
		stale, _ = staleRevisions.Get(tx, key.ID) // most apps have none
		if len(stale) == 0 && !slices.ContainsFunc(a.configuration().Secrets, func(s secret) bool { return s.Value != nil }) {
			return nil
		}
		stale = slices.DeleteFunc(stale, func(name string) bool {
			r := a.revision(name)
			return r == nil || !r.Active
		})
		e, err := find(tx, environments, a.Body.Properties.EnvironmentID)
		if err != nil {
			return err
		}
		return errors.Join(a.save(tx, e), staleRevisions.Delete(tx, key.ID))
	})
	if errors.Is(err, state.ErrNotFound) {
		err = nil
	} else if err != nil {
		return err
	}
	for _, problem := range problems {
		s.Events(workload.Event{Workload: key, Warning: true, Reason: workload.ReasonConfig, Message: "A Key Vault reference could not be brought up to date. " + problem})
	}
	for _, revision := range stale {
		s.Events(workload.Event{Workload: key, Reason: workload.ReasonConfig, Message: fmt.Sprintf("The revision %s restarts, because a secret that it takes from Key Vault has a new version.", revision)})
		if failure := s.Engine.RestartRevision(key, revision); !errors.Is(failure, workload.ErrNoWorkload) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

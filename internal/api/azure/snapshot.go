package azure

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

// snapshotRules load this package's tables.
func snapshotRules() []snapshot.Rule {
	return append([]snapshot.Rule{
		snapshot.Source(groups, func(_ *state.Tx, id string, g group) error { return checkID(id, g.resource, groupType) }),
		snapshot.Source(workspaces, func(_ *state.Tx, id string, w workspace) error { return checkID(id, w.resource, workspaceType) }),
		snapshot.Source(environments, restoreEnvironment),
		snapshot.Source(apps, restoreApp),
		snapshot.Source(storedResources, restoreStored), snapshot.Optional(storedByName), snapshot.Optional(assignmentsByPrincipal),
		snapshot.Optional(appsByWorkload), snapshot.Optional(appsByName), snapshot.Optional(appsByPort),
	}, vaultRules()...)
}

func checkID(id string, r resource, kind string) error {
	if keyOf(r.ID) != id || r.Type != kind || r.Name == "" || !strings.HasSuffix(r.ID, "/"+r.Name) {
		return snapshot.ErrWrongID
	}
	return nil
}

// decodeAgain puts a record through the decoder of requests, which knows the enums.
func decodeAgain[T any](record *T) (*api.Report, error) {
	text, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	return api.Unmarshal(text, record)
}

func checkWorkloadID(tx *state.Tx, report *api.Report, id string) {
	_, err := state.Workloads.Get(tx, id)
	if err == nil || len(id) != workloadIDLength || strings.Trim(id, workload.LowerAlphanumeric) != "" {
		report.Add("workload", "must be %d lower-case letters and digits that no other record has", workloadIDLength)
	}
}

func restoreEnvironment(tx *state.Tx, id string, e environment) error {
	report, err := decodeAgain(&e)
	if err != nil {
		return err
	}
	checkWorkloadID(tx, report, e.Workload)
	regionName.check(report, "location", regionOf(e.Body.Location), maxLabel)
	if e.Body.Properties.Domain != e.domain() {
		report.Add("defaultDomain", "must be %s", e.domain())
	}
	for _, s := range e.Storages {
		s.check(report)
	}
	if err := errors.Join(checkID(id, e.Body.resource, environmentType), report.Err()); err != nil {
		return err
	}
	return e.save(tx)
}

func restoreApp(tx *state.Tx, id string, a app) error {
	report, err := decodeAgain(&a)
	if err := errors.Join(err, checkID(id, a.Body.resource, appType)); err != nil {
		return err
	}
	e, err := find(tx, environments, a.Body.Properties.EnvironmentID)
	if err != nil {
		return err
	}
	if len(a.Revisions) == 0 {
		return errors.New("it has no revision")
	}
	checkWorkloadID(tx, report, a.Workload)
	a.setBody(a.Body, e, report)
	names := uniqueNames{report: report}
	for i := range a.Revisions {
		r, field := &a.Revisions[i], api.Path("revisions").Index(i).Field("name")
		suffix, ok := strings.CutPrefix(r.Name, a.revisionName(""))
		if !ok {
			report.Add(field, "must start with %s", a.revisionName(""))
		}
		hostPart.check(report, field, suffix, maxLabel-len(a.revisionName("")))
		names.add(field, r.Name)
		r.Template.fillDefaults()
		templateCheck{Report: report, template: r.Template, outdated: true}.run()
	}
	if !a.Body.Properties.Template.sameAs(a.latest().Template) {
		report.Add(string(templatePath), "must be that of the last revision: edit both, or neither")
	}
	a.checkIngress(report)
	if err := report.Err(); err != nil {
		return err
	}
	return a.save(tx, e)
}

// recipients says which registries each of an account's secrets is sent to, by its ID.
func recipients(tx *state.Tx) (map[string]string, error) {
	all, err := apps.All(tx)
	hosts := map[string]string{}
	for _, a := range all {
		for _, r := range a.configuration().Registries {
			hosts[a.secretID(r.Password)] += registryHost(r.Server) + " "
		}
	}
	return hosts, err
}

// rename returns the random part of an ingress's host, and an account's own stand-in for it.
func rename(account, host string) (from, to string) {
	rest, ok := strings.CutSuffix(host, domainSuffix)
	labels := strings.Split(rest, ".")
	slices.Reverse(labels)
	if !ok || len(labels) < 2 || len(labels[1]) != workloadIDLength {
		return "", ""
	}
	return labels[1], strings.ReplaceAll(guidOf(account+"/"+labels[1]), "-", "")[:workloadIDLength]
}

// emptyAtReset is the hook for a table that is not configuration, which a reset would otherwise leave.
func emptyAtReset[T any](store *state.Store, table state.Table[T]) func(account string) error {
	return func(account string) error {
		return store.Update(account, func(tx *state.Tx) error { return table.DeletePrefixed(tx, "") })
	}
}

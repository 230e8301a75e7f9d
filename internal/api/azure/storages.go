package azure

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// storage is an environment's name for a file share, which here is a local volume.
type storage struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Type       string `json:"type"`
	Properties struct {
		SMB *share `json:"azureFile,omitzero"`
		NFS *share `json:"nfsAzureFile,omitzero"`
	} `json:"properties"`
}

// share has no field for the account's key, which is neither needed nor stored.
type share struct {
	Account    string     `json:"accountName,omitzero"`
	Server     string     `json:"server,omitzero"`
	Name       string     `json:"shareName"`
	AccessMode accessMode `json:"accessMode,omitzero"`
}

type accessMode string

const readOnly accessMode = "ReadOnly"

// Values implements api.Enum.
func (accessMode) Values() []string { return []string{"ReadOnly", "ReadWrite"} }

func (s storage) share() *share { return cmp.Or(s.Properties.SMB, s.Properties.NFS) }

// volume is the same for all storages that name one share.
func (s storage) volume() workload.Volume {
	name := cmp.Or(s.share().Account, s.share().Server) + "/" + s.share().Name
	return workload.Volume{ID: "share/" + strings.ToLower(name), Name: name, Scope: workload.AccountWide}
}

func (s storage) check(report *api.Report) {
	environmentName.check(report, "name", s.Name, 60)
	switch smb, nfs := s.Properties.SMB, s.Properties.NFS; {
	case (smb == nil) == (nfs == nil):
		report.Add("properties", "must have either azureFile or nfsAzureFile")
	case smb != nil:
		report.Text("properties.azureFile.accountName", smb.Account, 24)
		report.Text("properties.azureFile.shareName", smb.Name, 63)
	default:
		report.Text("properties.nfsAzureFile.server", nfs.Server, 253)
		report.Text("properties.nfsAzureFile.shareName", nfs.Name, 253)
	}
}

// storageIndex returns -1 if the environment has no storage of that name.
func (e environment) storageIndex(name string) int {
	return slices.IndexFunc(e.Storages, func(s storage) bool { return strings.EqualFold(s.Name, name) })
}

func errNoStorage(c echo.Context) error {
	return refuse(http.StatusNotFound, "ManagedEnvironmentStorageNotFound", "The environment %s has no storage %q.", c.Param("name"), c.Param("storage"))
}

func (s *service) listStorages(c echo.Context) error {
	e, err := read(s, c, environments, resourceID(c, environmentType))
	if err != nil {
		return err
	}
	return answerList(c, e.Storages)
}

func (s *service) getStorage(c echo.Context) error {
	e, err := read(s, c, environments, resourceID(c, environmentType))
	if err != nil {
		return err
	}
	if i := e.storageIndex(c.Param("storage")); i >= 0 {
		return c.JSON(http.StatusOK, e.Storages[i])
	}
	return errNoStorage(c)
}

func (s *service) putStorage(c echo.Context) error {
	var sent storage
	report, err := api.Decode(c, &sent)
	if err != nil {
		return err
	}
	sent.Name, sent.Type = c.Param("storage"), environmentType+"/storages"
	sent.check(report)
	err = s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		e, err := find(tx, environments, resourceID(c, environmentType))
		if err := cmp.Or(err, report.Err()); err != nil {
			return err
		}
		sent.ID = e.Body.ID + "/storages/" + sent.Name
		if i := e.storageIndex(sent.Name); i >= 0 {
			e.Storages[i] = sent
		} else {
			e.Storages = append(e.Storages, sent)
		}
		all, err := e.apps(tx)
		for _, a := range all {
			if a.revisionMounting(sent.Name) != "" {
				err = errors.Join(err, a.save(tx, e))
			}
		}
		return errors.Join(err, e.save(tx))
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, sent)
}

func (s *service) deleteStorage(c echo.Context) error {
	return s.delete(c, func(tx *state.Tx) error {
		e, err := find(tx, environments, resourceID(c, environmentType))
		if err != nil {
			return err
		}
		i := e.storageIndex(c.Param("storage"))
		if i < 0 {
			return errNoStorage(c)
		}
		all, err := e.apps(tx)
		for _, a := range all {
			changed := a.applyStatus(s.Engine.Status(a.key(tx.Account())))
			if user := a.revisionMounting(e.Storages[i].Name); user != "" {
				return refuse(http.StatusConflict, "ManagedEnvironmentStorageInUse", "The revision %s, which is active or its app's latest, mounts the storage %s.", user, e.Storages[i].Name)
			}
			if changed {
				err = errors.Join(err, a.save(tx, e))
			}
		}
		e.Storages = slices.Delete(e.Storages, i, i+1)
		return errors.Join(err, e.save(tx))
	})
}

// revisionMounting names a revision that has a volume on the storage, if an active one has, or
// the latest, whose template is the app's.
func (a app) revisionMounting(storage string) string {
	for _, r := range append(a.active(), *a.latest()) {
		if slices.ContainsFunc(r.Template.Volumes, func(v volume) bool { return v.isShare() && strings.EqualFold(v.StorageName, storage) }) {
			return r.Name
		}
	}
	return ""
}

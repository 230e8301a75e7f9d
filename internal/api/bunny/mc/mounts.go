package mc

import (
	"net/http"
	"path"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

const mountsPath api.Path = "mounts"

// mountsRequest names every container that is to mount a volume.
type mountsRequest struct {
	Mounts []struct {
		ContainerID api.ID `json:"containerId"`
		MountPath   string `json:"mountPath"`
	} `json:"mounts"`
}

func (a *API) setMounts(c echo.Context) error {
	var name string
	updated, err := a.update(c, func(d *draft) error {
		i, err := d.volumeIndex(c.Param("volume"))
		if err != nil {
			return err
		}
		name = d.Config.Volumes[i].Name
		var sent mountsRequest
		if err := d.decode("", &sent); err != nil {
			return err
		}
		d.mountAt(name, d.checkMountsRequest(name, sent))
		return d.report.Err()
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, MountList{Name: name, Mounts: updated.mountsOf(name)})
}

func (a *API) detachVolume(c echo.Context) error {
	var name string
	_, err := a.update(c, func(d *draft) error {
		i, err := d.volumeIndex(c.Param("volume"))
		if err != nil {
			return err
		}
		name = d.Config.Volumes[i].Name
		d.mountAt(name, nil)
		return nil
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, DetachedVolume{Name: name})
}

// checkMountsRequest returns the request's paths by container.
func (d *draft) checkMountsRequest(volume string, sent mountsRequest) map[api.ID]string {
	if sent.Mounts == nil {
		d.problem(mountsPath, "is required: [] detaches the volume")
	}
	paths, listed := map[api.ID]string{}, firstSeen{}
	for i, mount := range sent.Mounts {
		at := mountsPath.Index(i)
		d.checkMountPath(at.Key("mountPath"), mount.MountPath)
		j, err := d.containerIndex(string(mount.ContainerID))
		if err != nil {
			d.problem(at.Key("containerId"), "must be the ID of one of the app's containers, not %.50q", mount.ContainerID)
			continue
		}
		d.checkUnique(listed, at.Key("containerId"), string(mount.ContainerID))
		for _, other := range d.Config.Containers[j].VolumeMounts {
			if other.Name != volume && path.Clean(other.MountPath) == path.Clean(mount.MountPath) {
				d.problem(at.Key("mountPath"), "is taken by the volume %q", other.Name)
			}
		}
		paths[mount.ContainerID] = mount.MountPath
	}
	return paths
}

// mountAt has just the containers in paths mount a volume, each once. A mount keeps
// its place in its container's list, so that setting what is there replaces no pod.
func (a *app) mountAt(volume string, paths map[api.ID]string) {
	ofVolume := func(m VolumeMount) bool { return m.Name == volume }
	for i := range a.Config.Containers {
		c := &a.Config.Containers[i]
		place := slices.IndexFunc(c.VolumeMounts, ofVolume)
		if place < 0 {
			place = len(c.VolumeMounts)
		}
		c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, ofVolume)
		if mountPath, mounts := paths[c.ID]; mounts {
			c.VolumeMounts = slices.Insert(c.VolumeMounts, place, VolumeMount{Name: volume, MountPath: mountPath})
		}
	}
}

func (a *app) mountsOf(volume string) []MountListItem {
	mounts := []MountListItem{}
	for _, c := range a.Config.Containers {
		for _, m := range c.VolumeMounts {
			if m.Name == volume {
				mounts = append(mounts, MountListItem{ContainerID: string(c.ID), ContainerName: c.Name, MountPath: m.MountPath})
			}
		}
	}
	return mounts
}

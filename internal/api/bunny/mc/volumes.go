package mc

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (a *API) listVolumes(c echo.Context) error {
	v, err := a.readView(c)
	if err != nil {
		return err
	}
	var items []VolumeListItem
	var summary VolumeSummary
	pods, containers := map[string]bool{}, map[[2]string]bool{}
	for _, volume := range v.Config.Volumes {
		item := v.volume(volume)
		items = append(items, item)
		for _, instance := range item.Instances {
			summary.TotalStorageGB += instance.SizeGB
			for _, pod := range instance.AttachedPods {
				pods[pod] = true
				for _, container := range instance.AttachedContainers {
					containers[[2]string{pod, container}] = true
				}
			}
		}
	}
	summary.TotalPods, summary.TotalContainers = len(pods), len(containers)
	return c.JSON(http.StatusOK, VolumeList{List: bunny.Whole(items), Summary: summary})
}

func (v *view) volume(volume Volume) VolumeListItem {
	mounters := v.containersMounting(volume.Name)
	item := VolumeListItem{
		ID: v.VolumeIDs[volume.Name], Name: volume.Name, SizeGB: volume.SizeGB,
		Containers: len(mounters), Instances: []VolumeInstance{}, Mounts: v.mountsOf(volume.Name),
	}
	for _, data := range v.status.Volumes {
		if data.Volume != item.ID {
			continue
		}
		instance := VolumeInstance{
			ID: data.ID, AttachedPods: orEmpty(data.Pods), AttachedContainers: []string{}, Region: data.Region,
			Status: "detached", SizeGB: volume.SizeGB, UsageGB: float64(data.UsedBytes) / gigabyte,
		}
		if len(data.Pods) > 0 {
			instance.Status, instance.AttachedContainers = "attached", mounters
			item.AttachedInstances++
		}
		item.Instances = append(item.Instances, instance)
		item.TotalInstances++
		item.TotalUsageGB += instance.UsageGB
	}
	return item
}

// patchVolume is the one way to rename a volume and keep its data.
func (a *API) patchVolume(c echo.Context) error {
	var volume *Volume
	_, err := a.update(c, func(d *draft) error {
		i, err := d.volumeIndex(c.Param("volume"))
		if err != nil {
			return err
		}
		volume = &d.Config.Volumes[i]
		oldName := volume.Name
		if err := d.decode(volumesPath.Index(i), volume); err != nil {
			return err
		}
		if _, taken := d.VolumeIDs[volume.Name]; taken && volume.Name != oldName {
			d.report.Add("name", "must be unique, but another volume is %q too", volume.Name)
			volume.Name = oldName
		}
		d.VolumeIDs[volume.Name] = c.Param("volume")
		for _, container := range d.Config.Containers {
			for j, mount := range container.VolumeMounts {
				if mount.Name == oldName {
					container.VolumeMounts[j].Name = volume.Name
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, volume)
}

// deleteVolume takes a volume out of the app, and the engine then deletes its instances.
// It checks nothing else, so that an app that has outgrown its plan can be rid of volumes.
func (a *API) deleteVolume(c echo.Context) error {
	var ids []string
	err := a.Store.Update(api.Account(c), func(tx *state.Tx) error {
		return resave(tx, c.Param("app"), func(stored *app) error {
			i, err := stored.volumeIndex(c.Param("volume"))
			if err != nil {
				return err
			}
			volume := a.view(c, *stored).volume(stored.Config.Volumes[i])
			if len(volume.Mounts) > 0 {
				return api.Errorf(http.StatusBadRequest,
					"The container %s still mounts the volume. Detach the volume, and wait for its pods to go.", volume.Mounts[0].ContainerName)
			}
			if volume.AttachedInstances > 0 {
				return engineError(workload.ErrVolumeAttached)
			}
			ids = volume.instanceIDs()
			stored.Config.Volumes = slices.Delete(stored.Config.Volumes, i, i+1)
			delete(stored.VolumeIDs, volume.Name)
			return nil
		})
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, DeletedInstances{IDs: ids})
}

func (a *API) deleteVolumeInstance(c echo.Context) error {
	v, err := a.readView(c)
	if err != nil {
		return err
	}
	i, err := v.volumeIndex(c.Param("volume"))
	if err != nil {
		return err
	}
	id := c.Param("instance")
	if !slices.Contains(v.volume(v.Config.Volumes[i]).instanceIDs(), id) {
		return notFound("Volume instance")
	}
	if err := a.Engine.DeleteVolumeInstances(appKey(c), []string{id}); err != nil {
		return engineError(err)
	}
	return c.JSON(http.StatusOK, Saved{ID: id})
}

func (v VolumeListItem) instanceIDs() []string {
	ids := []string{}
	for _, instance := range v.Instances {
		ids = append(ids, instance.ID)
	}
	return ids
}

// volumeIndex returns where the volume of this ID is, or its 404.
func (a *app) volumeIndex(id string) (int, error) {
	i := slices.IndexFunc(a.Config.Volumes, func(v Volume) bool { return a.VolumeIDs[v.Name] == id })
	if i < 0 {
		return 0, notFound("Volume")
	}
	return i, nil
}

package mc

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api/bunny"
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
		Containers: len(mounters), Instances: []VolumeInstance{},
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

func (a *API) detachVolume(c echo.Context) error {
	var name string
	_, err := a.update(c, func(d *draft) error {
		i, err := d.volumeIndex(c.Param("volume"))
		if err != nil {
			return err
		}
		name = d.Config.Volumes[i].Name
		for j := range d.Config.Containers {
			container := &d.Config.Containers[j]
			container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(m VolumeMount) bool { return m.Name == name })
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, DetachedVolume{Name: name})
}

// deleteVolumeInstances deletes a volume's data, and leaves the volume in the app.
func (a *API) deleteVolumeInstances(c echo.Context) error {
	ids, err := a.instanceIDs(c)
	if err != nil {
		return err
	}
	if err := a.Engine.DeleteVolumeInstances(appKey(c), ids); err != nil {
		return engineError(err)
	}
	return c.JSON(http.StatusOK, DeletedInstances{IDs: ids})
}

func (a *API) deleteVolumeInstance(c echo.Context) error {
	ids, err := a.instanceIDs(c)
	if err != nil {
		return err
	}
	id := c.Param("instance")
	if !slices.Contains(ids, id) {
		return notFound("Volume instance")
	}
	if err := a.Engine.DeleteVolumeInstances(appKey(c), []string{id}); err != nil {
		return engineError(err)
	}
	return c.JSON(http.StatusOK, Saved{ID: id})
}

// instanceIDs lists the instances of the volume in the request's path.
func (a *API) instanceIDs(c echo.Context) ([]string, error) {
	v, err := a.readView(c)
	if err != nil {
		return nil, err
	}
	i, err := v.volumeIndex(c.Param("volume"))
	if err != nil {
		return nil, err
	}
	ids := []string{}
	for _, instance := range v.volume(v.Config.Volumes[i]).Instances {
		ids = append(ids, instance.ID)
	}
	return ids, nil
}

// volumeIndex returns where the volume of this ID is, or its 404.
func (a *app) volumeIndex(id string) (int, error) {
	i := slices.IndexFunc(a.Config.Volumes, func(v Volume) bool { return a.VolumeIDs[v.Name] == id })
	if i < 0 {
		return 0, notFound("Volume")
	}
	return i, nil
}

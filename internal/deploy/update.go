package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/appfile"
)

func (d Deployer) update(ctx context.Context, id string, file *appfile.File) error {
	old, err := d.Sim.App(ctx, id)
	if err != nil {
		return err
	}
	// The platform would delete it at once, and the cause may be a typing mistake.
	for _, volume := range old.Volumes {
		if !d.DeleteVolumes && !slices.ContainsFunc(file.App.Volumes, func(v mc.Volume) bool { return v.Name == volume.Name }) {
			return fmt.Errorf("the volume %q is no longer in %s: put it back, or add --delete-volumes to delete its data", volume.Name, file.Path)
		}
	}
	var removed []string
	for i := range file.App.Containers {
		c := &file.App.Containers[i]
		if j := slices.IndexFunc(old.Containers, func(was mc.Container) bool { return was.Name == c.Name }); j >= 0 {
			// Scripts hold on to a container's ID, which a request without it would change.
			c.ID = api.ID(old.Containers[j].ID)
			removed = append(removed, removedVariables(old.Containers[j], *c)...)
		}
	}
	if err := d.Sim.ReplaceApp(ctx, id, file.App); err != nil {
		return file.Locate(err)
	}
	if len(removed) > 0 {
		d.Progress.Note("Removed the variables that neither %s nor an --env-file sets: %s", file.Path, strings.Join(removed, ", "))
	}
	return d.Sim.Deploy(ctx, id)
}

func removedVariables(old mc.Container, now mc.ContainerRequest) (names []string) {
	for _, was := range old.Variables {
		if !slices.ContainsFunc(now.Variables, func(v mc.EnvironmentVariable) bool { return v.Name == was.Name }) {
			names = append(names, was.Name+" of "+old.Name)
		}
	}
	return names
}

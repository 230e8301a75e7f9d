package deploy

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/client"
)

// findRegistries gives each image that names its host a registry of this server.
// The file's ID of one is kept if it fits: it may be that of the platform's.
func (d Deployer) findRegistries(ctx context.Context, file *appfile.File) error {
	registries, err := d.Sim.Registries(ctx)
	if err != nil {
		return err
	}
	for i, source := range file.Sources {
		if source.Host == "" {
			continue
		}
		c, found := &file.App.Containers[i], ""
		for _, r := range registries {
			if id := strconv.FormatInt(r.ID, 10); strings.EqualFold(r.HostName, source.Host) && (found == "" || id == string(c.ImageRegistryID)) {
				found = id
			}
		}
		if found == "" {
			added := client.Registry{DisplayName: fmt.Sprintf("%.50s", source.Host), HostName: source.Host}
			if added.ID, err = d.Sim.CreateRegistry(ctx, added); err != nil {
				return fmt.Errorf("add the registry %s: %w", source.Host, err)
			}
			d.Progress.Note("Added the registry %s as %d, with no credentials.", source.Host, added.ID)
			registries, found = append(registries, added), strconv.FormatInt(added.ID, 10)
		}
		c.ImageRegistryID = api.ID(found)
	}
	return nil
}

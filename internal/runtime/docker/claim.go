package docker

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	goruntime "runtime"
	"slices"

	"github.com/docker/docker/api/types/volume"
)

// Claim says which process last ran an instance, so that others can tell
// whether it still does. It is kept as a label of an empty volume, for as long
// as the instance has anything on the daemon.
type Claim struct {
	// Host is the name of the machine, and Machine tells apart those on which a PID means something else.
	Host      string `json:"host"`
	Machine   string `json:"machine"`
	PID       int    `json:"pid"`
	StateFile string `json:"stateFile,omitzero"`
	// Container is set if the process ran in a container of this very daemon.
	Container string `json:"container,omitzero"`
}

// Local reports whether this process sees the same processes and files as the claim's did.
func (c Claim) Local() bool {
	own := ownClaim()
	return c.Machine == own.Machine || c.Container != "" && c.Container == own.Container
}

func ownClaim() Claim {
	// What a system lacks stays empty.
	host, _ := os.Hostname()
	machine, _ := os.ReadFile("/etc/machine-id")
	processes, _ := os.Readlink("/proc/self/ns/pid")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	return Claim{
		Host:      host,
		Machine:   digest(goruntime.GOOS + host + string(machine) + processes),
		PID:       os.Getpid(),
		Container: ownContainer(string(mounts)),
	}
}

// claim puts this process's claim in the place of any earlier one.
func (r *Runtime) claim(ctx context.Context) error {
	own := ownClaim()
	own.StateFile = r.config.StateFile
	ctx, done := lingering(ctx)
	defer done()
	return r.ask(ctx, func(ctx context.Context, d *daemon) error {
		if own.Container != "" {
			if _, err := d.ContainerInspect(ctx, own.Container); ignoreMissing(err) != nil {
				return err
			} else if err != nil {
				own.Container = ""
			}
		}
		text, err := json.Marshal(own)
		if err != nil {
			return err
		}
		// Labels cannot be changed, so each claim has a volume of its own.
		options := volume.CreateOptions{Name: r.names.claim(string(text)), Labels: r.names.labels(RoleClaim)}
		options.Labels[LabelClaim] = string(text)
		if _, err := d.VolumeCreate(ctx, options); err != nil {
			return err
		}
		claims, err := d.volumes(ctx, r.names.filter(LabelClaim))
		earlier := slices.DeleteFunc(claims, func(v *volume.Volume) bool { return v.Name == options.Name })
		return errors.Join(err, d.removeVolumes(ctx, earlier))
	})
}

// dropClaim is for an instance with no container. Its claim stays if its volumes
// or a miscounted network do, since prune removes nothing without one.
func (d *daemon) dropClaim(ctx context.Context, instance names) error {
	if networks, err := d.networks(ctx, instance.filter()); err != nil || len(networks) > 0 {
		return err
	}
	all, err := d.volumes(ctx, instance.filter())
	if err != nil || slices.ContainsFunc(all, holdsData) {
		return err
	}
	return d.removeVolumes(ctx, all)
}

func holdsData(v *volume.Volume) bool { return v.Labels[LabelRole] != RoleClaim }

func (d *daemon) removeVolumes(ctx context.Context, volumes []*volume.Volume) (err error) {
	for _, v := range volumes {
		err = errors.Join(err, ignoreMissing(d.VolumeRemove(ctx, v.Name, false)))
	}
	return err
}

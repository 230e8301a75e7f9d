// Package transfer moves an app's data: whole volumes, and files to and from its containers.
package transfer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/deploy"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Volume is the instances of an app's volume that a command is about.
type Volume struct {
	session.Session
	app       control.App
	name      string
	instances []workload.VolumeInstance
}

// FindVolume returns a volume by its name, which may be empty if the app has one. The start of an ID narrows its instances.
func FindVolume(s session.Session, app control.App, name, instance string) (Volume, error) {
	var names []string
	for _, v := range app.Spec.Volumes {
		names = append(names, v.Name)
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	i := slices.Index(names, name)
	switch {
	case len(names) == 0:
		return Volume{}, fmt.Errorf("%s has no volume", app.Name)
	case i < 0:
		return Volume{}, fmt.Errorf("choose one of %s's volumes with --volume: %s", app.Name, strings.Join(names, ", "))
	}
	instances := slices.DeleteFunc(slices.Clone(app.Status.Volumes), func(v workload.VolumeInstance) bool {
		return v.Volume != app.Spec.Volumes[i].ID || !strings.HasPrefix(v.ID, instance)
	})
	if len(instances) == 0 {
		return Volume{}, fmt.Errorf("the volume %s has no such instance: a pod makes one, and `bunnysim describe %s` lists them", name, session.Argument(app))
	}
	return Volume{s, app, name, instances}, nil
}

// Reset deletes the data, so that the next pods get blank instances. Unless it is confirmed, it asks first.
func (v Volume) Reset(ctx context.Context, confirmed bool) error {
	if err := v.confirm(ctx, confirmed, "Delete"); err != nil {
		return err
	}
	return v.whileStopped(ctx, "is empty", func() (err error) {
		for _, instance := range v.instances {
			err = errors.Join(err, v.Sim.DeleteVolumeInstance(ctx, v.app.ID, instance.ID))
		}
		return err
	})
}

// Export writes a tar archive to a new file, or with "-" to the standard output. With live, the app keeps running.
func (v Volume) Export(ctx context.Context, path string, live bool) (err error) {
	id, err := v.only()
	if err != nil {
		return err
	}
	to := os.Stdout
	if path != "-" {
		if to, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
	} else if display.IsTerminal(to) {
		return errors.New("an archive is not for a terminal: name a file, or redirect the output")
	}
	export := func() error {
		archive, err := v.Sim.ExportVolume(ctx, v.app.ID, id)
		if err != nil {
			return err
		}
		defer archive.Close()
		_, err = io.Copy(to, archive)
		return err
	}
	if live {
		err = export()
	} else {
		err = v.whileStopped(ctx, "is exported", export)
	}
	if path != "-" {
		if err = errors.Join(err, to.Close()); err != nil {
			_ = os.Remove(path) // a part of an archive is no backup
		}
	}
	return err
}

// Import replaces the data with a tar archive: a file, or with "-" the standard input.
func (v Volume) Import(ctx context.Context, path string, confirmed bool) (err error) {
	id, err := v.only()
	if err != nil {
		return err
	}
	from := os.Stdin
	if path != "-" {
		if from, err = os.Open(path); err != nil {
			return err
		}
		defer from.Close()
	}
	// No bytes are a valid archive, and usually what a failed command has left.
	archive := bufio.NewReader(from)
	if _, err := archive.Peek(1); err != nil {
		return fmt.Errorf("%s holds no archive: %w; `bunnysim volume reset` empties a volume", path, err)
	}
	if err := v.confirm(ctx, confirmed, "Replace"); err != nil {
		return err
	}
	return v.whileStopped(ctx, "is imported", func() error { return v.Sim.ImportVolume(ctx, v.app.ID, id, archive) })
}

func (v Volume) only() (id string, err error) {
	var choices []string
	for _, instance := range v.instances {
		choices = append(choices, strings.TrimSpace(fmt.Sprintf("%.8s %s", instance.ID, instance.Region)))
	}
	if len(choices) > 1 {
		return "", fmt.Errorf("each pod has its own %s: choose one with --instance: %s", v.name, strings.Join(choices, ", "))
	}
	return v.instances[0].ID, nil
}

func (v Volume) confirm(ctx context.Context, confirmed bool, verb string) error {
	if confirmed {
		return nil
	}
	if !session.Interactive() {
		return fmt.Errorf("the data in the volume %s of %s would be lost: add --yes", v.name, v.app.Name)
	}
	yes, err := v.Confirm(ctx, "%s the data in the volume %s of %s?", verb, v.name, v.app.Name)
	if err == nil && !yes {
		return session.Failed
	}
	return err
}

// whileStopped keeps a database from writing during a change, and starts the app again whatever happens.
func (v Volume) whileStopped(ctx context.Context, outcome string, change func() error) (err error) {
	running := len(v.app.Status.Pods) > 0 || !v.app.Spec.Stopped
	if running && v.app.Kind != mc.Kind {
		return fmt.Errorf("%s must not run meanwhile: stop it through the %s API", v.app.Name, v.app.Kind)
	}
	if running {
		err = deploy.Deployer{Session: v.Session}.Down(ctx, v.app, true)
	}
	if err == nil {
		err = change()
	}
	if err == nil {
		v.Progress.Done("The volume %s %s", v.name, outcome)
	}
	if !v.app.Spec.Stopped {
		v.Progress.Step("Starting %s again; `bunnysim wait` waits for it", v.app.Name)
		err = errors.Join(err, v.Sim.Deploy(context.WithoutCancel(ctx), v.app.ID))
	}
	return err
}

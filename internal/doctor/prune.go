package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/server"
)

// PruneOptions say what Prune removes.
type PruneOptions struct {
	// Instance keeps to the instance with this ID.
	Instance string
	// Volumes deletes apps' data too.
	Volumes bool
	// Files deletes the Storage files, databases and pushed images in DataDir too.
	Files   bool
	DataDir string
	DryRun  bool
}

type pruner struct {
	PruneOptions
	docker *docker.Runtime
	out    io.Writer
}

// Prune removes what instances whose process is known to have ended left in Docker and on disk.
func Prune(ctx context.Context, out io.Writer, options PruneOptions) error {
	engine, err := visitDocker()
	if err != nil {
		return err
	}
	p, found := pruner{options, engine, out}, 0
	// Docker comes first: an instance's state file is evidence that it has ended.
	steps := []func() (int, error){func() (int, error) { return p.pruneDocker(ctx) }, p.pruneThrowaways}
	if p.Files {
		steps = append(steps, p.pruneFiles)
	}
	for _, step := range steps {
		n, problem := step()
		found, err = found+n, errors.Join(err, problem)
	}
	if found == 0 && err == nil {
		fmt.Fprintln(out, "There is nothing to prune.")
	}
	return err
}

// visitDocker returns a runtime of a new instance, which owns nothing.
func visitDocker() (*docker.Runtime, error) {
	return docker.New(docker.Config{Instance: uuid.NewString()})
}

func (p pruner) pruneDocker(ctx context.Context) (found int, err error) {
	instances, err := p.docker.Survey(ctx, p.Instance)
	for _, listed := range instances {
		// It may have been started while the others were removed.
		fresh, problem := p.docker.Survey(ctx, listed.ID)
		if problem == nil && len(fresh) == 1 && fresh[0].ID == listed.ID {
			problem = p.prune(ctx, fresh[0])
		}
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("prune %s: %w", listed.ID, problem))
		}
	}
	return len(instances), err
}

func (p pruner) prune(ctx context.Context, instance docker.Instance) error {
	verdict, why := server.Judge(instance)
	fmt.Fprintf(p.out, "%s  %s: %s\n", instance.ID, verdict, why)
	if verdict != server.Dead {
		fmt.Fprintf(p.out, "  left alone: %s\n", tally(instance, true))
		return nil
	}
	done := "would remove"
	var miscounted []string
	if !p.DryRun {
		var err error
		if miscounted, err = p.docker.Remove(ctx, instance, p.Volumes); err != nil {
			return err
		}
		done = "removed"
		instance.Networks -= len(miscounted)
	}
	fmt.Fprintf(p.out, "  %s: %s\n", done, tally(instance, p.Volumes))
	for _, name := range miscounted {
		fmt.Fprintf(p.out, "  left: the empty network %s, whose endpoints Docker has miscounted. Restart Docker, and prune again.\n", name)
	}
	if !p.Volumes && instance.Volumes > 0 {
		fmt.Fprintf(p.out, "  kept: %s, which --volumes would delete\n", display.Count(instance.Volumes, "volume"))
	}
	return nil
}

func tally(instance docker.Instance, volumes bool) string {
	text := display.Count(instance.Containers, "container") + ", " + display.Count(instance.Networks, "network")
	if volumes {
		text += ", " + display.Count(instance.Volumes, "volume")
	}
	return text
}

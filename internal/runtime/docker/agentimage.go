package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/runtime/agent"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// AgentRepository names the agent's images. They are made locally, and never pulled.
const AgentRepository = "docker.io/bunnysim/agent"

type agentBinary struct {
	path  string
	size  int64
	image workload.Image
}

// AgentImage makes sure that the daemon has the agent's image, and returns its
// name. The agent is its entry point; the argument "demo" runs the demo app.
func (r *Runtime) AgentImage(ctx context.Context) (workload.Image, error) {
	binary, err := r.findAgent(ctx)
	if err != nil {
		return workload.Image{}, asAway(err)
	}
	err = r.changeAlone(ctx, "agent image", func(ctx context.Context, d *daemon) error {
		if _, err := d.ImageInspect(ctx, binary.image.String()); !cerrdefs.IsNotFound(err) {
			return err
		}
		if err := d.loadAgent(ctx, binary); err != nil {
			return fmt.Errorf("make the image %s: %w", binary.image, err)
		}
		return nil
	})
	return binary.image, asAway(err)
}

// findAgent has no deadline of its own: a first build can take minutes.
func (r *Runtime) findAgent(ctx context.Context) (*agentBinary, error) {
	if binary := r.agent.Load(); binary != nil && existing(binary.path) != "" {
		return binary, nil
	}
	if err := r.Ping(ctx); err != nil {
		return nil, err
	}
	unlock, err := r.locks.lock(ctx, "agent binary")
	if err != nil {
		return nil, err
	}
	defer unlock()
	path, err := agent.Binary(ctx, r.daemon.Load().arch)
	if err != nil {
		return nil, err
	}
	if binary := r.agent.Load(); binary != nil && binary.path == path {
		return binary, nil
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(program)
	binary := &agentBinary{path, int64(len(program)), workload.Image{Repository: AgentRepository, Tag: fmt.Sprintf("%x", sum[:8])}}
	r.agent.Store(binary)
	return binary, nil
}

// loadAgent builds the archive that `docker save` would. It holds no time, so
// processes that load it at once agree on the image's id.
func (d *daemon) loadAgent(ctx context.Context, binary *agentBinary) error {
	program, err := os.ReadFile(binary.path)
	if err != nil {
		return err
	}
	layer, err := archive(entry{"bunnysim-agent", 0o755, program})
	if err != nil {
		return err
	}
	config := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"config":{"Entrypoint":["/bunnysim-agent"]},`+
		`"rootfs":{"type":"layers","diff_ids":["sha256:%x"]}}`, d.arch, sha256.Sum256(layer))
	manifest := fmt.Appendf(nil, `[{"Config":"config.json","Layers":["layer.tar"],"RepoTags":[%q]}]`, binary.image)
	saved, err := archive(entry{"layer.tar", 0o644, layer}, entry{"config.json", 0o644, config}, entry{"manifest.json", 0o644, manifest})
	if err != nil {
		return err
	}
	return d.load(ctx, bytes.NewReader(saved))
}

// entry is a file in an archive, or a folder if its name ends in a slash.
type entry struct {
	name string
	mode int64
	data []byte
}

func archive(entries ...entry) ([]byte, error) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, file := range entries {
		headerErr := w.WriteHeader(&tar.Header{Name: strings.TrimPrefix(file.name, "/"), Mode: file.mode, Size: int64(len(file.data))})
		if _, err := w.Write(file.data); headerErr != nil || err != nil {
			return nil, errors.Join(headerErr, err)
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

// agentBlueprint is what the containers that run the agent have in common.
func agentBlueprint(name string, image workload.Image, labels map[string]string, args ...string) blueprint {
	return blueprint{
		name:   name,
		config: container.Config{Image: image.String(), Cmd: args, Labels: labels},
		host:   container.HostConfig{NetworkMode: "none", CapDrop: []string{"ALL"}, LogConfig: boundedLog()},
	}
}

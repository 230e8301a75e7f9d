package control_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	variable = `"environmentVariables": [{"name": "DATABASE", "value": "hidden-value"}]`
	mount    = `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`
	volumes  = `"volumes": [{"name": "data", "size": 1}]`
)

// rig is a server with its typed client.
type rig struct {
	*servertest.Server
	c   *client.Client
	t   *testing.T
	ctx context.Context
}

func rigOf(t *testing.T, s *servertest.Server) rig {
	ctx, cancel := context.WithTimeout(t.Context(), 2*testkit.Timeout)
	r := rig{s, client.New(s.BaseURL, s.Key), t, ctx}
	t.Cleanup(cancel)
	t.Cleanup(r.c.Close)
	return r
}

func onSim(t *testing.T) rig { return rigOf(t, servertest.Sim(t)) }

func onBoth(t *testing.T, test func(*testing.T, rig)) {
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) { test(t, rigOf(t, s)) })
}

// as returns the rig of another account.
func (r rig) as(key string) rig {
	other := *r.Server
	other.Key = key
	return rigOf(r.t, &other)
}

// web is a container of the test app behind a CDN endpoint.
func (r rig) web(members ...string) string {
	image := workload.Image{Repository: "docker.io/example/web", Tag: "1"}
	if r.Simulator() == nil {
		image = testimage.App(r.t)
	}
	return servertest.ContainerJSON("web", image, append([]string{servertest.CDN}, members...)...)
}

// deploy returns an app named "test" once it is active.
func (r rig) deploy(container string, members ...string) control.App {
	r.t.Helper()
	return r.wait(r.Create(servertest.AppJSON([]string{container}, members...)).ID, workload.Active)
}

func (r rig) wait(app string, phase workload.Phase) control.App {
	r.t.Helper()
	return testkit.Value(r.c.Wait(r.ctx, app, phase, testkit.Timeout))(r.t)
}

func (r rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func (r rig) refused(err error, status int, reason string) {
	r.t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Status != status || !strings.Contains(refusal.Error(), reason) {
		r.t.Errorf("got %#v, want a %d with %q", err, status, reason)
	}
}

// until reads a stream up to the item that meets a condition.
func until[T any](t *testing.T, stream *client.Stream[T], condition func(T) bool) T {
	t.Helper()
	for {
		if item := testkit.Value(stream.Next())(t); condition(item) {
			return item
		}
	}
}

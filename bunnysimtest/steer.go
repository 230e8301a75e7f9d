package bunnysimtest

import (
	"context"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/runtime/sim"
)

// Reset empties the account, and returns when its pods and volumes are gone.
func (s *Server) Reset() {
	s.t.Helper()
	s.do(s.client.Reset)
}

// AddFault makes requests to the emulated API fail or wait. It returns the fault with its ID.
func (s *Server) AddFault(fault Fault) Fault {
	s.t.Helper()
	sent := internal[api.Fault](s, fault)
	return read[Fault](s, func(ctx context.Context) (api.Fault, error) { return s.client.AddFault(ctx, sent) })
}

// Faults lists the faults with their Hits, oldest first.
func (s *Server) Faults() []Fault {
	s.t.Helper()
	return read[[]Fault](s, s.client.Faults)
}

// DeleteFault deletes one fault.
func (s *Server) DeleteFault(id string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.DeleteFault(ctx, id) })
}

// ClearFaults deletes all faults.
func (s *Server) ClearFaults() {
	s.t.Helper()
	s.do(s.client.ClearFaults)
}

// SetScripts replaces the scripts of simulated containers. None clears them.
func (s *Server) SetScripts(scripts ...Script) {
	s.t.Helper()
	sent := internal[[]sim.Script](s, scripts)
	s.do(func(ctx context.Context) error { return s.client.SetScripts(ctx, sent...) })
}

// Scripts lists the scripts.
func (s *Server) Scripts() []Script {
	s.t.Helper()
	return read[[]Script](s, s.client.Scripts)
}

// Snapshot returns the account's configuration as JSON, without passwords and tokens.
func (s *Server) Snapshot() []byte {
	s.t.Helper()
	return ask(s, func(ctx context.Context) ([]byte, error) { return s.client.Snapshot(ctx, false) })
}

// SnapshotWithSecrets is Snapshot with passwords and tokens.
func (s *Server) SnapshotWithSecrets() []byte {
	s.t.Helper()
	return ask(s, func(ctx context.Context) ([]byte, error) { return s.client.Snapshot(ctx, true) })
}

// LoadSnapshot replaces the account's configuration. It returns notes on all
// that is not as the snapshot has it.
func (s *Server) LoadSnapshot(snapshot []byte) (notes []string) {
	s.t.Helper()
	return ask(s, func(ctx context.Context) ([]string, error) { return s.client.LoadSnapshot(ctx, snapshot) })
}

// Advance moves the platform's clock ahead, for all accounts of the server. It
// ends the waits that have begun, and does not wait for what follows from them.
func (s *Server) Advance(by time.Duration) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.Advance(ctx, by) })
}

// SetQueueLength sets the length that the queue and custom scale rules of Azure's
// apps read for a queue. They see it at their next poll.
func (s *Server) SetQueueLength(queue string, length int64) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.SetQueueLength(ctx, queue, length) })
}

// Restart replaces an app's pods by a rollout, on the images that they run now.
func (s *Server) Restart(app string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.Restart(ctx, app) })
}

// Redeploy is Restart, but looks up the images' tags again.
func (s *Server) Redeploy(app string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.Redeploy(ctx, app) })
}

// Rollback gives a Magic Containers app the containers that it had before their last change.
func (s *Server) Rollback(app string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.Rollback(ctx, app) })
}

// RecreatePod stops a pod gracefully. Another takes its place.
func (s *Server) RecreatePod(app, pod string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.RecreatePod(ctx, app, pod) })
}

// KillPod ends a pod at once, as when its machine fails. Another takes its place.
func (s *Server) KillPod(app, pod string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.KillPod(ctx, app, pod) })
}

// RegionDown fails a region, such as "DE", for this account. No pod serves there when it returns.
func (s *Server) RegionDown(region string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.RegionDown(ctx, region) })
}

// RegionUp brings a region back.
func (s *Server) RegionUp(region string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.client.RegionUp(ctx, region) })
}

// Visit sends requests to an app's first HTTP endpoint, and says who answered each.
func (s *Server) Visit(app string, visit Visit) []Visited {
	s.t.Helper()
	sent := internal[control.Visit](s, visit)
	return read[[]Visited](s, func(ctx context.Context) ([]control.Visited, error) { return s.client.Visit(ctx, app, sent) })
}

// Exec runs a command in one of an app's containers, and returns its exit code. It needs Docker.
func (s *Server) Exec(app string, command Command) int {
	s.t.Helper()
	return ask(s, func(ctx context.Context) (int, error) {
		return s.client.Exec(ctx, app, client.Command{
			Pod: command.Pod, Container: command.Container, Args: command.Args,
			Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr,
			TTY: command.TTY, Window: control.Window(command.Window), Resizes: passResizes(ctx, command.Resizes),
		})
	})
}

// passResizes converts each size, until ctx ends or sizes is closed.
func passResizes(ctx context.Context, sizes <-chan Window) <-chan control.Window {
	passed := make(chan control.Window)
	go func() {
		defer close(passed)
		for {
			select {
			case size, open := <-sizes:
				if !open {
					return
				}
				select {
				case passed <- control.Window(size):
				case <-ctx.Done():
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return passed
}

// Dial connects to a TCP port of an app's oldest ready pod, whether or not an
// endpoint leads there. The connection is closed when the test ends.
func (s *Server) Dial(app string, port int) Conn {
	s.t.Helper()
	conn := ask(s, func(ctx context.Context) (Conn, error) { return s.client.PortForward(ctx, app, "", port) })
	s.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

package bunnysimtest

import "github.com/bunnysim/bunnysim/internal/server"

// Option changes the server that Start starts. Each is a flag of `bunnysim serve`.
type Option struct{ apply func(*server.Config) }

// Docker really runs the containers. The test's end removes them, and their volumes.
func Docker() Option { return Option{func(c *server.Config) { c.Runtime = server.Docker }} }

// Pull says when Docker asks a registry for an image: "missing" (the default), "policy" or "never".
func Pull(when string) Option { return Option{func(c *server.Config) { c.Pull = when }} }

// TimeScale divides the platform's waits, such as probe periods and back-off.
func TimeScale(scale float64) Option { return Option{func(c *server.Config) { c.TimeScale = scale }} }

// Plan sets the limits of accounts: "standard" (the default), "trial" or "unlimited".
func Plan(name string) Option { return Option{func(c *server.Config) { c.Plan = name }} }

// Seed loads a snapshot's file into the account that Start returns.
func Seed(file string) Option { return Option{func(c *server.Config) { c.Seed = file }} }

// Lenient makes the server gentler than the platform, in each of the ways
// named: "cdn" (no cache or rules before the pods), "drain" (a pod's requests end
// before it gets SIGTERM) and "limits" (none of the sandbox's limits).
func Lenient(names ...string) Option {
	return Option{func(c *server.Config) { c.Lenient = append(c.Lenient, names...) }}
}

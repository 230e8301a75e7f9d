// Package engine makes the runtime match the stored specs, and says how far it got.
//
// It has four parts:
//
//   - Package plan decides. It turns a spec, a World and the time into the pods
//     and volumes that there should be, and has no lock, runtime or store.
//   - Package pod acts. A Runner starts, probes, restarts and stops one pod.
//   - Package diagnose explains. It turns what was seen into findings, and is pure too.
//   - This package joins them. Each workload has a worker, which owns its World,
//     saves it, and gives each pod that is on disk a runner.
//
// # Who may write what
//
//	the spec and the rules         Apply, SetRules and Develop
//	a World's decisions            package plan, when its worker asks
//	a Pod's observations           that pod's runner, through its pod.Handle
//	a container's Report           Report
//	a version's pinned images      the first runner that finds each image
//	CPU, memory and volume use     the samplers
//	the World's record on disk     its worker's loop, and commands
//	a pod in the runtime           its runner; the sweep, if it has none
//	a volume in the runtime        a runner makes it by mounting it; the worker's loop removes it
//
// A runner touches its own pod in the runtime and at the edge, the runtime's
// images, and its own plan.Pod inside Handle's callbacks: there it writes the
// observations, pins images, and clears RestartAsked. It reads secrets, and sends
// events, log lines and findings. It has no way to another plan.Pod, the spec or
// a worker's lock, and writes nothing to the store.
//
// Nothing acts on a decision that is not on disk. The worker starts and stops
// runners and removes volumes by what it last saved, and a command is saved
// before it is applied, so one that fails has no effect. Only the edge's backends,
// and a template that is taken in place, follow the World before it is saved.
//
// # Locks
//
// A goroutine that holds one of these takes only those below it:
//
//	worker.saveMu, Engine.accountVolumes    held across slow calls; never both
//	a transaction of the store
//	Engine.mu                               the set of workers
//	worker.mu                               one spec and its World
//	all others                              the scheduler's, the warm pool's, the Edge's, the Observer's, ...
//
// So Status, and every other method that takes no context and returns no error,
// may be called inside a transaction of the store, a write included. Await and
// RunOnce may not, as they wait for the store. Nor may the commands, which write
// to it: Restart, RestartRevision, Redeploy, RecreatePod, KillPod,
// RestartContainer and DeleteVolumeInstances. The Observer and Edge.SetBackends
// are called under worker.mu, and must call neither the engine nor the store.
//
// # Goroutines
//
// Each waits for those under it before it returns.
//
//	Run
//	├─ worker.run                   one a workload: saves, directs runners, removes volumes
//	│  └─ pod.Runner.Run            one a pod
//	│     ├─ a monitor              one a running container: its log, probes and files
//	│     └─ inspections            of the pod's sockets, and its images' platforms
//	├─ watchRuntime                 passes the runtime's hints to runners
//	├─ resync                       wakes all runners now and then, and sweeps
//	├─ sampleUsage, sampleVolumes
//	├─ keepWarm                     with Config.WarmPods
//	└─ followImages                 with Config.FollowImages
//
// Each call of Changes has one more, which ends with that call's context.
package engine

// Package runtime declares what the engine needs from something that runs
// containers. The docker and sim packages implement it, and runtimetest holds
// both to one suite.
//
// A runtime keeps no wanted state and restarts nothing. It sees only the
// objects of its own bunnysim instance. Each method is safe for concurrent
// use, gives up by itself when Docker hangs, and can be called
// again after a failure. An error that is not the pod's fault wraps
// workload.ErrRuntimeAway.
package runtime

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// ErrNotFound is wrapped by errors about an image, pod, container or volume that is not there.
var ErrNotFound = errors.New("not found")

// Runtime runs pods.
type Runtime interface {
	// Name is "docker" or "sim".
	Name() string
	// Ping reports whether the runtime can be reached.
	Ping(ctx context.Context) error
	// Watch tells of changes until ctx ends or the connection breaks, and
	// returns why. Once it is listening it sends the zero Change.
	Watch(ctx context.Context, notify func(Change)) error
	// Close removes all pods and whatever else the runtime made, but for volumes and images.
	Close(ctx context.Context) error

	Images
	Pods
	Network
	Containers
	Files
	Volumes
}

// Change is a hint to look again. The zero Change means: at everything.
type Change struct {
	// Pod is set when a pod's sandbox or one of its containers ended or was removed.
	Pod string
	// Images is set when an image was tagged, loaded or pulled.
	Images bool
}

// Images is the runtime's store of images. A name that no registry could have is not found.
type Images interface {
	// Image finds a local image by its digest or ID if it has one, else by its tag.
	Image(ctx context.Context, image workload.Image) (ImageInfo, error)
	// Images lists the local images that have a tag.
	Images(ctx context.Context) ([]ImageInfo, error)
	// Pull fetches an image, and describes its progress a few times on the way.
	Pull(ctx context.Context, image workload.Image, login workload.Secret, progress func(string)) error
	// Platforms lists the variants of a local image, such as "linux/amd64". It may ask
	// the image's registry, since Docker keeps only the variant that it pulled.
	Platforms(ctx context.Context, image workload.Image, login workload.Secret) ([]string, error)
	// Load returns the image that is kept under key, which is 64 hex digits. If there
	// is none it first loads what write makes: an archive as of `docker save`, with
	// that one tag. Images leaves such an image out, and Close removes it.
	Load(ctx context.Context, key string, write func(w io.Writer, tag string) error) (ImageInfo, error)
	// AgentImage provides the image of our own program, whose argument "demo" runs the demo app.
	AgentImage(ctx context.Context) (workload.Image, error)
}

// ImageInfo describes a local image.
type ImageInfo struct {
	// ID is "sha256:" and 64 hex digits.
	ID string
	// Tags and Digests are whole references: "docker.io/library/httpd:2.4", "ghcr.io/a/b@sha256:...".
	Tags    []string
	Digests []string

	// The rest is left out by Images.
	Platform string   // "linux/amd64"
	Ports    []string // "80/tcp"
	Volumes  []string
	Env      []string // "NAME=value"
	Labels   map[string]string
}

// Pods makes the sandboxes that containers share.
type Pods interface {
	// CreatePod starts an empty pod, or returns the running one of that ID.
	CreatePod(ctx context.Context, config PodConfig) (Pod, error)
	// Pod returns what is left of a pod, or ErrNotFound if nothing is.
	Pod(ctx context.Context, id string) (Pod, error)
	// PodIDs lists the pods of which anything is left.
	PodIDs(ctx context.Context) ([]string, error)
	// RemovePod kills and removes all of a pod. A missing pod is no error.
	RemovePod(ctx context.Context, id string) error
}

// PodConfig describes a pod to make.
type PodConfig struct {
	// ID is letters and digits, and is the pod's host name.
	ID       string
	Workload workload.Key
	// Name is the workload's name: the user's text.
	Name   string
	Region string
	// Hash is that of the pod's template.
	Hash string
	// BlockedPorts are TCP ports at which the pod can neither call nor be called,
	// except on its loopback. A pod that was made without them gets them from Start.
	BlockedPorts []int
}

// Pod is a pod as the runtime sees it.
type Pod struct {
	// Running is false when the sandbox is gone or dead, whatever the containers show.
	Running bool
	IP      string
	HostIP  string
	// Containers holds the latest run of each container, by name.
	Containers map[string]Run
}

// Containers runs the processes of a pod. A container is named by its pod and its own name.
type Containers interface {
	// Start runs a container on a fresh file system, in place of any earlier
	// run. A command that cannot be executed is an error, and leaves no run.
	Start(ctx context.Context, pod PodConfig, config ContainerConfig) (Run, error)
	// Stop sends SIGTERM, then SIGKILL after grace, and returns when the
	// container has ended. One that is not running is no error.
	Stop(ctx context.Context, pod, container string, grace time.Duration) error
	// Logs passes on each line of a run from its start, and returns when the run has ended.
	Logs(ctx context.Context, runID string, line func(LogLine)) error
	// Stats measures a running container. It may take a second. Where
	// containers have no meters of their own, it returns errors.ErrUnsupported.
	Stats(ctx context.Context, runID string) (Stats, error)
	// Exec runs a command inside a running container, and returns its exit code.
	Exec(ctx context.Context, runID string, command Command) (int, error)
	// RunOnce runs a command in a fresh container of config, in the pod's network, and returns
	// its exit code. The command replaces the image's entry point and arguments. The container
	// is no part of Pod, disturbs none of the same name, and is removed at the end.
	RunOnce(ctx context.Context, pod PodConfig, config ContainerConfig, command Command) (int, error)
}

// ContainerConfig describes a container to start.
type ContainerConfig struct {
	// Container is ready to use: each variable's Value is whole, and each
	// mount's Volume is the ID of an instance. Start makes a missing instance:
	// blank, and writable by all. Limits beyond the machine's size are lowered to it.
	workload.Container
	// ImageID is what runs, whatever Image names by now.
	ImageID string
	// Files are put in place before the start, readable by all, by their absolute paths.
	Files map[string]string
	// Archive, if set, writes a tar archive that is unpacked at / before the start, as by CopyIn.
	Archive func(io.Writer) error
	// NoRawSockets takes CAP_NET_RAW away.
	NoRawSockets bool
	// LostAndFound puts that folder into each volume instance that this start makes.
	LostAndFound bool
}

// ExitKilled is the exit code of a process that got SIGKILL.
const ExitKilled = 137

// Run is one start of a container.
type Run struct {
	// ID is 64 hex digits.
	ID          string
	Running     bool
	ExitCode    int
	OutOfMemory bool
}

// LogLine is a line of output, without its line end.
type LogLine struct {
	Time   time.Time
	Stderr bool
	Text   string
}

// Stats is a reading of a run's meters.
type Stats struct {
	Time time.Time
	// CPU is the processor time used since the start.
	CPU         time.Duration
	MemoryBytes int64
}

// Command is a process to run beside a container's own.
type Command struct {
	Args []string
	// Stdin may be nil. With TTY, all output goes to Stdout.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	TTY            bool
	// Window is the terminal's size at the start, and Resizes has its later ones. Either may be zero.
	Window  Window
	Resizes <-chan Window
}

// Window is the size of a terminal.
type Window struct{ Rows, Columns uint }

// Volumes holds the instances of volumes, by their IDs.
type Volumes interface {
	// VolumeIDs lists all instances, sorted.
	VolumeIDs(ctx context.Context) ([]string, error)
	// VolumeUsage returns the bytes that each of these instances holds. Missing ones are left out.
	VolumeUsage(ctx context.Context, ids []string) (map[string]int64, error)
	// RemoveVolume deletes an instance and its data. A missing one is no error.
	RemoveVolume(ctx context.Context, id string) error
	// ExportVolume writes an instance's files as a tar archive, with names relative to its root.
	ExportVolume(ctx context.Context, id string, to io.Writer) error
	// ImportVolume replaces an instance's files with those of a tar archive, and
	// makes a missing instance. It refuses while a container has the instance
	// mounted. If the archive is bad, the old files stay.
	ImportVolume(ctx context.Context, id string, archive io.Reader) error
}

type workloadKey struct{}

// WithWorkload says on whose behalf Image and Pull are called. The sim runtime
// needs it to keep one account's missing image from being another's.
func WithWorkload(ctx context.Context, key workload.Key) context.Context {
	return context.WithValue(ctx, workloadKey{}, key)
}

// WorkloadOf returns the key given to WithWorkload, if there was one.
func WorkloadOf(ctx context.Context) (workload.Key, bool) {
	key, ok := ctx.Value(workloadKey{}).(workload.Key)
	return key, ok
}

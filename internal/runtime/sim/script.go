package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/distribution/reference"

	"github.com/bunnysim/bunnysim/internal/problems"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// maxCPUs keeps a meter from overflowing.
const maxCPUs = 1024

// Script makes some of an account's containers misbehave. It acts on those that
// match all of Workload, Pod, Container and Image; an empty one matches any.
// Where several scripts match, their effects add up and a later value beats an earlier.
type Script struct {
	// Workload and Pod are IDs, and Container is a name.
	Workload  string `json:"workload,omitzero"`
	Pod       string `json:"pod,omitzero"`
	Container string `json:"container,omitzero"`
	// Image is a reference such as "nginx:1.27". Without a tag or digest it matches all.
	Image string `json:"image,omitzero"`

	// ImageMissing fails look-ups, pulls and starts; what runs already carries on.
	// A look-up is for no pod or container, so a script that names one fails only starts.
	ImageMissing bool `json:"imageMissing,omitzero"`
	// StartError fails starts with this message, as a wrong command would.
	StartError string `json:"startError,omitzero"`
	// FailProbes fails the checks of the probes in these roles. A role cannot be
	// seen on the wire, so whatever asks the same thing fails too: any GET of an
	// HTTP check's port and path, any call for a gRPC check's port and service,
	// and any connection to a TCP check's port.
	FailProbes []workload.ProbeRole `json:"failProbes,omitempty"`
	// Crash ends the container now, and at each start while the script stands.
	Crash *Crash `json:"crash,omitzero"`
	// CPUs is the number of cores that the container keeps busy, up to its limit.
	CPUs float64 `json:"cpus,omitzero"`
	// MemoryBytes is what it holds. Past its limit, it is killed as out of memory.
	MemoryBytes int64 `json:"memoryBytes,omitzero"`
}

// Crash is how a container ends.
type Crash struct {
	// ExitCode is taken as it is, but for 0 with OutOfMemory, which becomes 137.
	ExitCode    int  `json:"exitCode"`
	OutOfMemory bool `json:"outOfMemory,omitzero"`
	// Log is the container's last line, on stderr.
	Log string `json:"log,omitzero"`
}

// SetScripts replaces an account's scripts; none clears them. They act at once.
// If any is wrong nothing changes, and the error is a problems.List.
func (r *Runtime) SetScripts(account string, scripts []Script) error {
	checked := make([]script, len(scripts))
	var found problems.List
	for i, s := range scripts {
		checked[i] = check(s, fmt.Sprintf("scripts[%d].", i), &found)
	}
	if len(found) > 0 {
		return found
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.scripts[account] = checked
	if len(checked) == 0 {
		delete(r.scripts, account)
	}
	for _, run := range r.runs {
		if run.Running && run.pod.config.Workload.Account == account {
			r.apply(run, r.effectOn(run.target()))
		}
	}
	// A missing image may be back.
	r.tell(runtime.Change{Images: true})
	return nil
}

// Scripts returns an account's scripts.
func (r *Runtime) Scripts(account string) []Script {
	r.mu.Lock()
	defer r.mu.Unlock()
	scripts := []Script{}
	for _, s := range r.scripts[account] {
		scripts = append(scripts, s.clone())
	}
	return scripts
}

// script is a Script that has been checked, with its Image taken apart.
type script struct {
	Script
	image workload.Image
}

func check(s Script, prefix string, found *problems.List) (checked script) {
	checked.Script = s.clone()
	if s.Image != "" {
		var err error
		checked.image, err = parseImage(s.Image)
		found.Check(err == nil, prefix+"image", "must be a reference such as nginx:1.27, not %q: %v", s.Image, err)
	}
	for _, role := range s.FailProbes {
		known := role == workload.Startup || role == workload.Readiness || role == workload.Liveness
		found.Check(known, prefix+"failProbes", "must hold startup, readiness or liveness, not %q", role)
	}
	if s.Crash != nil {
		found.Range(prefix+"crash.exitCode", s.Crash.ExitCode, 0, 255)
	}
	found.Check(s.CPUs >= 0 && s.CPUs <= maxCPUs, prefix+"cpus", "must be from 0 to %d", maxCPUs)
	found.Check(s.MemoryBytes >= 0, prefix+"memoryBytes", "must not be negative")
	return checked
}

func parseImage(text string) (workload.Image, error) {
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return workload.Image{}, err
	}
	image := workload.Image{Repository: named.Name()}
	if tagged, ok := named.(reference.Tagged); ok {
		image.Tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		image.Digest = digested.Digest().String()
	}
	return image, nil
}

func (s Script) clone() Script {
	s.FailProbes = slices.Clone(s.FailProbes)
	if s.Crash != nil {
		s.Crash = new(*s.Crash)
	}
	return s
}

// target is what scripts are matched against.
type target struct {
	workload       workload.Key
	pod, container string
	image          workload.Image
}

func (s script) matches(t target) bool {
	fits := func(want, have string) bool { return want == "" || want == have }
	return fits(s.Workload, t.workload.ID) && fits(s.Pod, t.pod) && fits(s.Container, t.container) &&
		fits(s.image.Repository, t.image.Repository) && fits(s.image.Tag, t.image.Tag) && fits(s.image.Digest, t.image.Digest)
}

// effectOn folds the scripts that match t into one.
func (r *Runtime) effectOn(t target) (effect Script) {
	for _, s := range r.scripts[t.workload.Account] {
		if s.matches(t) {
			effect.ImageMissing = effect.ImageMissing || s.ImageMissing
			effect.StartError = cmp.Or(s.StartError, effect.StartError)
			effect.FailProbes = append(effect.FailProbes, s.FailProbes...)
			effect.Crash = cmp.Or(s.Crash, effect.Crash)
			effect.CPUs = cmp.Or(s.CPUs, effect.CPUs)
			effect.MemoryBytes = cmp.Or(s.MemoryBytes, effect.MemoryBytes)
		}
	}
	return effect
}

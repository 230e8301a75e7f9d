package plan

import (
	"slices"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// VolumeInstance is the data of one volume. The runtime makes it when it is
// first mounted. The engine's sampler writes UsedBytes; the rest are decisions.
type VolumeInstance struct {
	ID     string               `json:"id"`
	Volume string               `json:"volume"`
	Scope  workload.VolumeScope `json:"scope,omitzero"`
	Region string               `json:"region,omitzero"`
	// Deleting instances stay in the world until the runtime has removed them.
	Deleting  bool  `json:"doomed,omitzero"`
	UsedBytes int64 `json:"usedBytes,omitzero"`

	// holders are the IDs of the pods that mount it. A stopping pod still does.
	holders []string
}

// Attached reports whether a pod holds the instance.
func (v *VolumeInstance) Attached() bool { return len(v.holders) > 0 }

func (v *VolumeInstance) delete() workload.Event {
	if v.Deleting = true; v.Scope == workload.AccountWide {
		return workload.Event{} // others may still have it
	}
	return workload.Event{Reason: workload.ReasonVolume, Region: v.Region, Message: "deleting the volume instance " + v.ID}
}

// instanceFor finds or makes an instance of a volume for a new pod. It prefers that
// of the pod last told to stop, so that a pod's successor gets the pod's data.
func (w *World) instanceFor(spec workload.Spec, volume, region string) *VolumeInstance {
	scope := scopeOf(spec, volume)
	shared := scope == workload.Shared || scope == workload.AccountWide
	if shared {
		region = ""
	}
	for _, v := range w.Volumes {
		if (shared || !v.Attached()) && !v.Deleting && v.Volume == volume && v.Region == region {
			return v
		}
	}
	blank := &VolumeInstance{ID: uuid.NewString(), Volume: volume, Scope: scope, Region: region}
	if scope == workload.AccountWide {
		blank.ID = uuid.NewSHA1(uuid.Nil, []byte(spec.Account+"/"+volume)).String()
	}
	w.Volumes = append(w.Volumes, blank)
	return blank
}

// Keeps reports whether the world has an instance of a volume that is not being deleted.
func (w *World) Keeps(volume string) bool {
	return slices.ContainsFunc(w.Volumes, func(v *VolumeInstance) bool { return v.Volume == volume && !v.Deleting })
}

// RemoveVolumes forgets instances that the runtime has removed.
func (w *World) RemoveVolumes(gone map[*VolumeInstance]bool) {
	w.Volumes = slices.DeleteFunc(w.Volumes, func(v *VolumeInstance) bool { return gone[v] })
}

// neededVolumes lists the volumes whose data must be kept: those that the spec
// declares, and those mounted by a version that runs or may be restored.
func (w *World) neededVolumes(spec workload.Spec) (ids []string) {
	for _, v := range spec.Volumes {
		ids = append(ids, v.ID)
	}
	for _, v := range w.Versions {
		ids = append(ids, mountedVolumes(v.Template)...)
	}
	return ids
}

func declares(spec workload.Spec, volume string) bool {
	return slices.ContainsFunc(spec.Volumes, func(v workload.Volume) bool { return v.ID == volume })
}

// scopeOf takes a volume that has left the spec for a pod's own, which is the safest.
func scopeOf(spec workload.Spec, volume string) workload.VolumeScope {
	for _, v := range spec.Volumes {
		if v.ID == volume {
			return v.Scope
		}
	}
	return workload.PerPod
}

// mountsOwnVolume reports whether pods of the template hold data that no other pod may.
func mountsOwnVolume(spec workload.Spec, template workload.PodTemplate) bool {
	return slices.ContainsFunc(mountedVolumes(template), func(volume string) bool { return scopeOf(spec, volume) == workload.PerPod })
}

func mountedVolumes(template workload.PodTemplate) []string {
	var volumes []string
	for _, c := range template.Containers {
		for _, m := range c.Mounts {
			if !slices.Contains(volumes, m.Volume) {
				volumes = append(volumes, m.Volume)
			}
		}
	}
	return volumes
}

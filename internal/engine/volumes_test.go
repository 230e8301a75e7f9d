package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (r *rig) specWithVolume(pods int, scope workload.VolumeScope) workload.Spec {
	web := plain("web")
	web.Mounts = []workload.Mount{{Volume: "v", Path: "/data"}}
	spec := r.spec(pods, web)
	spec.Volumes = []workload.Volume{{ID: "v", Name: "data", Scope: scope, Bytes: 1e9}}
	return spec
}

func TestRemovalOfAnAccountsVolumeNeverTakesALaterWorkloadsData(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.restartWith(func() { r.removalLag = time.Minute })
		r.put(r.specWithVolume(1, workload.AccountWide))
		r.after(time.Minute)
		r.delete() // it finds no other holder, and the removal is on its way

		r.key.ID = "later"
		later := r.specWithVolume(1, workload.AccountWide)
		r.put(later)
		testkit.Eventually(t, "the later workload to run", func() bool { return r.Status(r.key).Phase == workload.Active })
		later.Stopped = true // so that no mount protects the data
		r.put(later)
		r.after(time.Hour)
		if left := testkit.Value(r.runtime.VolumeIDs(t.Context()))(t); len(left) != 1 {
			t.Errorf("the runtime has %v, want the instance that the later workload wrote to", left)
		}
	})
}

func TestVolumeOnNoRecordIsReportedOnceAndKept(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.specWithVolume(2, workload.PerPod))
		r.put(r.specWithVolume(1, workload.PerPod))
		pod := runtime.PodConfig{ID: "unrecorded", Workload: r.key}
		testkit.Value(r.runtime.CreatePod(t.Context(), pod))(t)
		web := plain("web")
		web.Mounts = []workload.Mount{{Volume: "stray-instance", Path: "/data"}}
		testkit.Value(r.runtime.Start(t.Context(), pod, runtime.ContainerConfig{Container: web}))(t)
		r.after(5 * time.Minute)

		if got := testkit.Value(r.StrayVolumes(t.Context()))(t); !slices.Equal(got, []string{"stray-instance"}) {
			t.Errorf("the strays are %v", got)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if strings.Count(r.log, "belongs to no app") != 1 || !strings.Contains(r.log, "stray-instance") {
			t.Errorf("the log is:\n%s", r.log)
		}
	})
}

func TestDeletedWorkloadLeavesNothingInTheState(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.put(r.specWithVolume(3, workload.PerPod))
		r.after(time.Minute)
		r.must(r.Restart(r.key))
		r.delete()
		r.after(time.Minute)
		if accounts := testkit.Value(r.store.Accounts())(t); len(accounts) > 0 {
			t.Errorf("the state still holds %v", accounts)
		}
	})
}

func TestVolumeThatGrowsTooFastOrTooLargeIsAFinding(t *testing.T) {
	withRules(t, workload.Rules{Findings: true, VolumeBytesPerSecond: 10e6}, func(_ *testing.T, r *rig) {
		spec := r.specWithVolume(1, workload.PerPod)
		r.put(spec)
		write := func(perSecond int64, seconds int) {
			for range seconds {
				r.volumeBytes.Add(perSecond)
				r.after(time.Second)
			}
		}
		write(9e6, 100)
		r.expectFindings("at 9 MB a second")
		write(9e6, 60)
		r.expectFindings("past its size", "volume-full: The volume data holds 1.3")
		spec.Volumes[0].Bytes = 10e9
		r.put(spec)
		write(20e6, 60)
		r.expectFindings("when it is larger, at 20 MB a second", "volume-too-slow: The volume data grew by 1")
	})
}

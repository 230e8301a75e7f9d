package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// onFullDisk starts an app of two pods with volumes, and scales it to one. Its
// variable makes its record too large for the free pages of the state file.
func onFullDisk(t *testing.T, test func(*servertest.Server, servertest.App, testkit.Disk)) {
	testkit.Slow(t)
	testkit.OnSmallDisk(t, "16m", func(disk testkit.Disk) {
		s := servertest.Sim(t, func(c *server.Config) { c.DataDir = disk.Dir })
		app := s.Create(appOf(web(t, s, dataMount, environment("LARGE", strings.Repeat("x", 30_000))), dataVolume, podCount(2),
			`"regionSettings": {"allowedRegionIds": ["DE", "NY"], "requiredRegionIds": ["DE"]}`))
		settledAt(app, 2)
		scaleTo(app, 1)
		s.Stop() // so that no save is still to come
		s.Start()
		settledAt(app, 1)

		disk.Fill()
		// The file's own free pages go too, but for a few.
		const filler state.Table[string] = "run.filler"
		for _, size := range []int{100_000, 10_000} {
			for err := error(nil); err == nil; {
				err = s.Store.Record(workload.RandomID(workload.Alphanumeric, 8), func(tx *state.Tx) error { return filler.Put(tx, "x", strings.Repeat("x", size)) })
			}
		}
		defer disk.Free()
		test(s, app, disk)
	})
}

func TestVisitOnAFullDiskStartsNoPodThatIsOnNoRecord(t *testing.T) {
	onFullDisk(t, func(s *servertest.Server, app servertest.App, disk testkit.Disk) {
		app.Visit("GET", "/", "X-Bunnysim-Region", "NY").Want(http.StatusOK)
		s.WaitLog("could not be saved")
		app.Wait("the new pod to say why it waits", func(o servertest.Overview) bool {
			return slices.ContainsFunc(o.Pods(), func(p servertest.Pod) bool { return strings.Contains(p.Message, "no space left") })
		})
		pods, volumes := testkit.Value(s.Runtime.PodIDs(t.Context()))(t), testkit.Value(s.Runtime.VolumeIDs(t.Context()))(t)
		if len(pods) != 1 || len(volumes) > 2 {
			t.Errorf("the runtime has the pods %v and the volumes %v", pods, volumes)
		}

		disk.Free()
		settledAt(app, 2)
	})
}

func TestCommandThatAFullDiskRefusesHasNoEffect(t *testing.T) {
	onFullDisk(t, func(s *servertest.Server, app servertest.App, disk testkit.Disk) {
		pods, volume := podNames(app.Overview()), volumeOf(app)
		detached := volume.VolumeInstances[slices.IndexFunc(volume.VolumeInstances, func(in listedInstance) bool { return in.Status == "detached" })]
		for _, answer := range []servertest.Answer{
			app.Call("POST", "/restart", ""),
			app.Call("POST", "/pods/"+pods[0]+"/recreate", ""),
			app.Call("DELETE", "/volumes/"+volume.ID+"/instances/"+detached.ID, ""),
			s.Call("POST", "/_sim/apps/"+app.ID+"/redeploy", ""),
			s.Call("POST", "/_sim/apps/"+app.ID+"/pods/"+pods[0]+"/kill", ""),
		} {
			answer.Want(http.StatusInternalServerError)
		}
		disk.Free()
		if o := app.Overview(); o.Status != "active" || !slices.Equal(podNames(o), pods) || len(volumeOf(app).VolumeInstances) != 2 {
			t.Errorf("the overview is %+v, and the volume %+v", o, volumeOf(app))
		}
	})
}

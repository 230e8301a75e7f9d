package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// harness plays the runtime's part by hand, so that a test sees each plan.
type harness struct {
	spec  workload.Spec
	world *World
	now   time.Time
}

func newHarness(pods int) *harness {
	r := &harness{world: NewWorld(), now: time.Unix(1e9, 0), spec: workload.Spec{
		Rollout: workload.RolloutPolicy{BatchPercent: 20, Deadline: 10 * time.Minute, RetryAfter: time.Minute},
		Revisions: []workload.Revision{{
			Template:  workload.PodTemplate{Containers: []workload.Container{{Name: "web", Image: workload.Image{Tag: "v1"}}}},
			Scale:     workload.Scale{Min: pods, Max: pods},
			Placement: workload.Placement{Required: []string{"DE"}, Idle: 5 * time.Minute},
		}},
	}}
	r.world.SetSpec(r.spec)
	return r
}

const samplePeriod = 5 * time.Second

func (r *harness) inputs() Inputs {
	return Inputs{Now: r.now, NewPodID: func() (string, bool) { return workload.RandomID(workload.Alphanumeric, 14), false }}
}

func (r *harness) revision() *workload.Revision { return &r.spec.Revisions[0] }

func (r *harness) deploy(tag string, withVolume bool) {
	c := workload.Container{Name: "web", Image: workload.Image{Tag: tag}}
	r.spec.Volumes = nil
	if withVolume {
		c.Mounts = []workload.Mount{{Volume: "data", Path: "/data"}}
		r.spec.Volumes = []workload.Volume{{ID: "data", Scope: workload.PerPod}}
	}
	r.revision().Template.Containers = []workload.Container{c}
	r.world.SetSpec(r.spec)
}

func (r *harness) tag(p *Pod) string {
	return r.world.Versions[p.Version].Template.Containers[0].Image.Tag
}

// start makes a pod stable, unless its tag says that it never will be.
func (r *harness) start(p *Pod) {
	if !strings.HasPrefix(r.tag(p), "broken") {
		p.Scheduled, p.IP = true, "10.0.0.2"
		*p.Containers[0] = Container{Running: true, Started: true, Ready: true, StayedUp: true}
	}
}

// respond does at once all that the plans so far have asked of the runtime.
func (r *harness) respond() {
	stopping, live := partition(r.world.Pods, func(p *Pod) bool { return p.Stop != nil })
	for _, p := range stopping {
		r.world.RemovePod(p)
	}
	for _, p := range live {
		r.start(p)
	}
	_, r.world.Volumes = partition(r.world.Volumes, func(in *VolumeInstance) bool { return in.Deleting })
}

func (r *harness) wait(d time.Duration) {
	r.now = r.now.Add(d)
	for _, p := range r.world.Pods {
		p.Observe(r.now, func(*Pod) {})
	}
}

// play plans and responds until nothing moves, and returns the pods after each plan: "v1 v1 -v1 v2".
func (r *harness) play() (rounds []string) {
	for last := ""; ; r.respond() {
		r.world.Converge(r.spec, r.inputs())
		var pods []string
		for _, p := range r.world.Pods {
			pods = append(pods, map[bool]string{true: "-"}[p.Stop != nil]+r.tag(p))
		}
		round := strings.Join(pods, " ")
		if round == last {
			return rounds
		}
		rounds, last = append(rounds, round), round
	}
}

func (r *harness) expect(t *testing.T, phase workload.Phase, rounds ...string) {
	t.Helper()
	if diff := cmp.Diff(rounds, r.play()); diff != "" {
		t.Errorf("pods after each plan (-want +got):\n%s", diff)
	}
	if got, why := r.world.Phase(r.spec); got != phase {
		t.Errorf("the phase is %s (%s), want %s", got, why, phase)
	}
}

func TestRolloutAddsOnePodBeforeItRemovesOne(t *testing.T) {
	r := newHarness(2)
	r.play()
	r.deploy("v2", false)
	r.expect(t, workload.Active, "v1 v1 v2", "-v1 v1 v2", "v1 v2 v2", "-v1 v2 v2", "v2 v2")
}

func TestAForcedRolloutReplacesTheOldPodsOfOnlyTheLateRegion(t *testing.T) {
	r := newHarness(2)
	r.spec.Rollout.Force, r.revision().Placement.Required = true, []string{"DE", "NY"}
	r.play()
	r.deploy("broken", false)
	r.expect(t, workload.Progressing, "v1 v1 v1 v1 broken broken")
	r.wait(9 * time.Minute)
	r.world.Pods[5].lastStable = r.now // that of NY
	r.wait(time.Minute)
	r.expect(t, workload.Failing, "-v1 -v1 v1 v1 broken broken", "v1 v1 broken broken broken")

	r.spec.Rollout.Force = false
	if rounds := r.play(); rounds[len(rounds)-1] != "v1 v1 v1 v1" {
		t.Errorf("without Force the old pods did not come back: %q", rounds)
	}
}

func TestRolloutReplacesAFifthAtATime(t *testing.T) {
	r := newHarness(10)
	r.play()
	r.deploy("v2", false)
	rounds := r.play()
	if want := "-v1 -v1 " + strings.Repeat("v1 ", 8) + "v2 v2"; len(rounds) != 11 || rounds[1] != want {
		t.Errorf("got %q, want 11 rounds of which the second is %q", rounds, want)
	}
}

func TestRolloutWithAVolumeStopsFirstAndHandsTheDataOn(t *testing.T) {
	r := newHarness(3)
	r.deploy("v1", true)
	r.play()
	data := r.world.Pods[0].Volumes["data"]
	r.revision().Scale = workload.Scale{Min: 1, Max: 1}
	r.expect(t, workload.Active, "v1 -v1 -v1", "v1")

	r.deploy("v2", true)
	r.expect(t, workload.Active, "-v1", "v2")
	if got := r.world.Pods[0].Volumes["data"]; got != data || len(r.world.Volumes) != 3 {
		t.Errorf("the new pod holds %s of %d instances, want %s of 3", got, len(r.world.Volumes), data)
	}
}

func TestThePodThatIsLeftHasTheFirstPodsData(t *testing.T) {
	one := workload.Scale{Min: 1, Max: 1}
	for name, change := range map[string]func(*harness){
		"after an undeploy": func(r *harness) {
			r.spec.Stopped = true
			r.play()
			r.spec.Stopped, r.revision().Scale = false, one
		},
		"after an update that also scales down": func(r *harness) {
			r.revision().Scale = one
			r.deploy("v2", true)
		},
		"after a rollout in batches": func(r *harness) {
			r.deploy("v2", true)
			r.play()
			r.revision().Scale = one
		},
		"when it is recreated while the others are slow to stop": func(r *harness) {
			r.revision().Scale = one
			r.world.Converge(r.spec, r.inputs())
			first := r.world.Pods[0]
			stopPod{first, Stop{}}.apply(r.spec, r.world, r.inputs())
			r.world.RemovePod(first)
		},
	} {
		r := newHarness(10)
		r.deploy("v1", true)
		r.play()
		data := r.world.Pods[0].Volumes["data"]
		change(r)
		if r.play(); len(r.world.Pods) != 1 || r.world.Pods[0].Volumes["data"] != data {
			t.Errorf("%s, the pod has other data", name)
		}
	}
}

func TestPodsShareOneInstanceOfASharedVolume(t *testing.T) {
	r := newHarness(2)
	r.deploy("v1", true)
	r.spec.Volumes[0].Scope = workload.Shared
	r.play()
	if len(r.world.Volumes) != 1 || len(r.world.Volumes[0].holders) != 2 {
		t.Errorf("got %+v, want one instance with two pods", r.world.Status(r.spec).Volumes)
	}
}

func TestMissedDeadlineRestoresAndThenTriesAgain(t *testing.T) {
	r := newHarness(1)
	r.deploy("v1", true)
	r.play()
	r.deploy("broken", true)
	r.expect(t, workload.Progressing, "-v1", "broken")
	r.wait(10*time.Minute - time.Second)
	r.expect(t, workload.Progressing, "broken")
	r.wait(time.Second)
	r.expect(t, workload.Failing, "-broken", "v1")
	r.wait(time.Minute)
	r.expect(t, workload.Failing, "-v1", "broken")
}

func TestRetriesDoNotPileUpPodsThatAreSlowToStop(t *testing.T) {
	r := newHarness(1)
	r.play()
	r.deploy("broken", false)
	for range 60 {
		r.wait(time.Minute)
		r.world.Converge(r.spec, r.inputs())
	}
	r.expect(t, workload.Failing, "v1 -broken", "v1 broken")
}

func TestNewerConfigurationReplacesAStuckRolloutAtOnce(t *testing.T) {
	r := newHarness(1)
	r.play()
	r.deploy("broken", false)
	r.expect(t, workload.Progressing, "v1 broken")
	r.deploy("v2", false)
	r.expect(t, workload.Active, "v1 -broken", "v1 v2", "-v1 v2", "v2")
}

func TestStuckPodKeepsItsGracePeriodIfThereIsRoomForItsSuccessor(t *testing.T) {
	r := newHarness(1)
	r.deploy("broken", false)
	r.play()
	stuck := r.world.Pods[0]
	r.deploy("v2", false)
	r.expect(t, workload.Active, "-broken v2", "v2")
	if stuck.Stop.Kill {
		t.Error("the stuck pod was killed")
	}
}

func TestGoingBackToTheGoodTemplateKeepsItsPods(t *testing.T) {
	r := newHarness(1)
	r.play()
	r.deploy("broken", false)
	r.play()
	r.deploy("v1", false)
	r.expect(t, workload.Active, "v1 -broken", "v1")
}

func TestFirstDeployHasNoDeadline(t *testing.T) {
	r := newHarness(1)
	r.deploy("broken", false)
	r.play()
	r.wait(time.Hour)
	r.expect(t, workload.Progressing, "broken")
}

func TestRemovedVolumeIsKeptWhileItsVersionMayBeRestored(t *testing.T) {
	r := newHarness(1)
	r.deploy("v1", true)
	r.play()
	r.deploy("broken", false)
	if r.play(); len(r.world.Volumes) != 1 {
		t.Fatal("the data went before the rollout was over")
	}
	r.deploy("v2", false)
	if r.play(); len(r.world.Volumes) != 0 {
		t.Error("the data stayed after the rollout")
	}
}

// burn has every pod use so many cores for d.
func (r *harness) burn(cpus float64, d time.Duration) {
	for range d / samplePeriod {
		r.wait(samplePeriod)
		for _, p := range r.world.Pods {
			p.Containers[0].usage.CPUs = cpus
		}
		r.world.SampleLoad(r.spec, r.now, samplePeriod)
		r.play()
	}
}

func TestScalingFollowsTheBandAndWaitsForQuiet(t *testing.T) {
	r := newHarness(1)
	r.revision().Scale = workload.Scale{Min: 1, Max: 3, CPU: testBand()}
	r.play()
	for _, step := range []struct {
		cpus float64
		d    time.Duration
		want int
	}{
		{0.69, 10 * time.Minute, 1},
		{0.9, 5 * time.Second, 2}, // the mean is over the band
		{0.9, 25 * time.Second, 2},
		{0.9, 5 * time.Second, 3},
		{0.9, 10 * time.Minute, 3},
		{0.31, 10 * time.Minute, 3},
		{0, 5 * time.Minute, 3},
		{0, 5 * time.Second, 1},
	} {
		if r.burn(step.cpus, step.d); len(r.world.Pods) != step.want {
			t.Fatalf("%d pods after %v at %v cores, want %d", len(r.world.Pods), step.d, step.cpus, step.want)
		}
	}
}

func TestScalingWaitsForARollout(t *testing.T) {
	r := newHarness(1)
	r.revision().Scale = workload.Scale{Min: 1, Max: 3, CPU: testBand()}
	r.play()
	r.deploy("broken", false)
	r.burn(1, 5*time.Minute)
	r.expect(t, workload.Progressing, "v1 broken")
}

func testBand() *workload.CPUBand {
	return &workload.CPUBand{Low: 0.3, High: 0.7, Window: 30 * time.Second, Quiet: 5 * time.Minute}
}

func TestVisitedRegionsRunWithinTheLimitUntilVisitorsCease(t *testing.T) {
	r := newHarness(1)
	r.revision().Placement.OnDemand, r.revision().Placement.MaxRegions = []string{"AMS", "NY"}, 2
	for _, step := range []struct {
		after       time.Duration
		visit, want string
	}{
		{0, "SG", "[DE]"},
		{0, "NY", "[DE NY]"},
		{time.Minute, "AMS", "[DE NY]"},
		{4 * time.Minute, "DE", "[DE AMS]"},
		{time.Minute, "DE", "[DE]"},
	} {
		r.wait(step.after)
		r.world.visits[step.visit] = r.now
		r.play()
		var regions []string
		for _, p := range r.world.Pods {
			regions = append(regions, p.Region)
		}
		if got := fmt.Sprint(regions); got != step.want {
			t.Fatalf("after a visit from %s the pods are in %s, want %s", step.visit, got, step.want)
		}
	}
}

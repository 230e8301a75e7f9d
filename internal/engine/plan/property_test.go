package plan

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// TestMain seeds the property tests. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "28669"), flag.Set("rapid.checks", "400") // rapid runs a fifth of them under -short
	os.Exit(m.Run())
}

func TestPlanKeepsItsPromisesAndConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newHarness(rapid.IntRange(1, 10).Draw(t, "pods"))
		r.deploy("v1", rapid.Bool().Draw(t, "volume"))
		actions := r.actions()
		actions[""] = r.audit
		t.Repeat(actions)

		r.spec.Stopped = false
		r.deploy("v9", len(r.spec.Volumes) > 0)
		for round := 0; r.world.Status(r.spec).Phase != workload.Active || r.stopping() > 0; round++ {
			if round > 40 {
				t.Fatalf("a good configuration did not converge: %+v", r.world.Status(r.spec))
			}
			r.audit(t)
			r.respond()
		}
		r.audit(t)
		for _, region := range r.revision().Placement.Required {
			scale := r.revision().Scale
			if n := r.count(region, func(p *Pod) bool { return r.tag(p) == "v9" }); n < scale.Min || n > scale.Max {
				t.Fatalf("%s has %d pods, want %d to %d", region, n, scale.Min, scale.Max)
			}
		}
	})
}

// actions are what users, containers and time do to a workload.
func (r *harness) actions() map[string]func(*rapid.T) {
	regions := []string{"DE", "NY", "SG"}
	onPod := func(act func(*Pod)) func(*rapid.T) {
		return func(t *rapid.T) {
			if len(r.world.Pods) == 0 {
				t.Skip()
			}
			act(r.world.Pods[rapid.IntRange(0, len(r.world.Pods)-1).Draw(t, "pod")])
		}
	}
	return map[string]func(*rapid.T){
		"deploy": func(t *rapid.T) {
			tag := rapid.SampledFrom([]string{"v1", "v2", "v3", "broken1", "broken2"}).Draw(t, "tag")
			toggle := rapid.IntRange(0, 5).Draw(t, "toggle the volume") == 5
			r.deploy(tag, (len(r.spec.Volumes) > 0) != toggle)
		},
		"bounds": func(t *rapid.T) {
			low := rapid.IntRange(1, 10).Draw(t, "min")
			r.revision().Scale = workload.Scale{Min: low, Max: rapid.IntRange(low, 12).Draw(t, "max"), CPU: testBand()}
		},
		"regions": func(t *rapid.T) {
			order, required := rapid.Permutation(regions).Draw(t, "order"), rapid.IntRange(1, 3).Draw(t, "required")
			r.revision().Placement.Required, r.revision().Placement.OnDemand = order[:required], order[required:]
		},
		"deploy or undeploy": func(t *rapid.T) {
			r.spec.Stopped = rapid.IntRange(0, 3).Draw(t, "stop") == 3
			r.world.SetSpec(r.spec)
		},
		"policy":  func(t *rapid.T) { r.spec.Rollout.Force = rapid.Bool().Draw(t, "force") },
		"restart": func(*rapid.T) { _, _ = Restart(true)(r.world) },
		"visit":   func(t *rapid.T) { r.world.visits[rapid.SampledFrom(regions).Draw(t, "from")] = r.now },
		"wait":    func(t *rapid.T) { r.wait(time.Duration(rapid.IntRange(1, 700).Draw(t, "seconds")) * time.Second) },
		"load": func(t *rapid.T) {
			cpus := rapid.SampledFrom([]float64{0, 0.5, 1, 4}).Draw(t, "cpus")
			for _, p := range r.world.Pods {
				p.Containers[0].usage.CPUs = cpus
			}
			r.world.SampleLoad(r.spec, r.now, samplePeriod)
		},
		"all respond":     func(*rapid.T) { r.respond() },
		"one starts":      onPod(r.start),
		"crash":           onPod(func(p *Pod) { p.Containers[0].markStopped() }),
		"readiness fails": onPod(func(p *Pod) { p.Containers[0].Ready = false }),
		"recreate":        onPod(func(p *Pod) { p.Stop = &Stop{} }),
		"one is gone": onPod(func(p *Pod) {
			if p.Stop != nil {
				r.world.RemovePod(p)
			}
		}),
	}
}

// audit is Converge, with each step held to the promises.
func (r *harness) audit(t *rapid.T) {
	for range 20 {
		r.world.pruneVersions()
		before, _ := json.Marshal(r.world)
		steps, wake := next(r.spec, r.world, r.inputs())
		if after, _ := json.Marshal(r.world); !slices.Equal(before, after) {
			t.Fatal("planning changed the world")
		}
		if len(steps) == 0 {
			if !wake.IsZero() && !wake.After(r.now) {
				t.Fatalf("the plan is empty and asks to be woken in the past")
			}
			return
		}
		for _, s := range steps {
			r.auditStep(t, s)
		}
	}
	t.Fatal("plans follow each other without end")
}

func (r *harness) auditStep(t *rapid.T, s step) {
	scale := r.revision().Scale
	stopping, _ := s.(stopPod)
	wasReady := stopping.pod != nil && stopping.pod.ready()
	s.apply(r.spec, r.world, r.inputs())

	if added, ok := s.(addPod); ok {
		n := r.count(added.region, func(*Pod) bool { return true })
		if most := scale.Max + max(1, scale.Max/5); n > most {
			t.Fatalf("%s has %d pods, and max plus surge is %d", added.region, n, most)
		}
	}
	if track := r.world.Tracks[""]; wasReady && track.Regions[stopping.pod.Region] != nil && !track.Regions[stopping.pod.Region].Forced &&
		!mountsOwnVolume(r.spec, r.world.Versions[track.target()].Template) {
		if n := r.count(stopping.pod.Region, (*Pod).ready); n < scale.Min {
			t.Fatalf("stopping a ready pod, as %s, left %d of at least %d", stopping.how.Why, n, scale.Min)
		}
	}
	for _, in := range r.world.Volumes {
		var holders []string
		for _, p := range r.world.Pods {
			if p.Volumes[in.Volume] == in.ID {
				holders = append(holders, p.ID)
			}
		}
		if !slices.Equal(holders, in.holders) {
			t.Fatalf("the instance %+v is held by %v", in, holders)
		}
		if len(holders) > 1 || len(holders) == 1 && (in.Deleting || r.world.PodsByID()[holders[0]].Region != in.Region) {
			t.Fatalf("the instance %+v is held by %v", in, holders)
		}
		if in.Deleting && s == (deleteVolume{in}) && declares(r.spec, in.Volume) {
			t.Fatalf("the data of a declared volume was dropped")
		}
	}
}

func (r *harness) count(region string, test func(*Pod) bool) int {
	pods, _ := partition(r.world.Pods, func(p *Pod) bool { return p.Region == region && test(p) })
	return len(pods)
}

func (r *harness) stopping() int {
	pods, _ := partition(r.world.Pods, func(p *Pod) bool { return p.Stop != nil })
	return len(pods)
}

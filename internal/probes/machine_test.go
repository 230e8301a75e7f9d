package probes

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// model keeps every result, and works the verdict out from the whole history.
type model struct {
	probes  workload.Probes
	from    Verdict
	history map[workload.ProbeRole][]bool
}

// lastRun returns where the latest run of n results like passed ends, or -1.
func (m model) lastRun(role workload.ProbeRole, passed bool, n int) int {
	history := m.history[role]
	for end := len(history); end >= n; end-- {
		if !slices.Contains(history[end-n:end], !passed) {
			return end
		}
	}
	return -1
}

func (m model) verdict() Verdict {
	v := Verdict{Started: true, Ready: true}
	if p := m.probes.Startup; p != nil {
		v.Started = m.from.Started || m.lastRun(workload.Startup, true, p.SuccessThreshold) >= 0
		v.Dead = m.lastRun(workload.Startup, false, p.FailureThreshold) >= 0
	}
	if p := m.probes.Liveness; p != nil {
		v.Dead = v.Dead || m.lastRun(workload.Liveness, false, p.FailureThreshold) >= 0
	}
	if p := m.probes.Readiness; p != nil {
		up, down := m.lastRun(workload.Readiness, true, p.SuccessThreshold), m.lastRun(workload.Readiness, false, p.FailureThreshold)
		v.Ready = up > down || down < 0 && m.from.Ready
	}
	v.Ready = v.Ready && v.Started && !v.Dead
	return v
}

func TestThresholdMachineAgreesWithAPlainModel(t *testing.T) {
	probe := rapid.Ptr(rapid.Custom(func(t *rapid.T) workload.Probe {
		return workload.Probe{
			FailureThreshold: rapid.IntRange(1, 5).Draw(t, "failures"),
			SuccessThreshold: rapid.IntRange(1, 4).Draw(t, "successes"),
		}
	}), true)
	roles := []workload.ProbeRole{workload.Startup, workload.Readiness, workload.Liveness}

	rapid.Check(t, func(t *rapid.T) {
		probes := workload.Probes{Startup: probe.Draw(t, "startup"), Readiness: probe.Draw(t, "readiness"), Liveness: probe.Draw(t, "liveness")}
		from := rapid.SampledFrom([]Verdict{{}, {Started: true}, {Started: true, Ready: true}}).Draw(t, "from")
		machine, model := newMachine(probes, from), model{probes, from, map[workload.ProbeRole][]bool{}}

		for range 60 {
			want := model.verdict()
			if machine.verdict != want {
				t.Fatalf("after %v the verdict is %+v, want %+v", model.history, machine.verdict, want)
			}
			role := rapid.SampledFrom(roles).Draw(t, "role")
			needed := !want.Dead && (role == workload.Startup) != want.Started
			if machine.needs(role) != needed {
				t.Fatalf("with %+v, needs(%s) = %t", want, role, !needed)
			}
			if !needed || probes.Of(role) == nil {
				continue
			}
			passed := rapid.Bool().Draw(t, "passed")
			var failure error
			if !passed {
				failure = errors.New("no")
			}
			model.history[role] = append(model.history[role], passed)
			count, end := machine.record(role, failure).Count, len(model.history[role])
			if model.lastRun(role, passed, count) != end || model.lastRun(role, passed, count+1) == end {
				t.Fatalf("after %v the count is %d", model.history[role], count)
			}
		}
	})
}

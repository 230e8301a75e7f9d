package workload_test

import (
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// A stored pod is replaced when the hash of its template changes. If this test
// fails, an upgrade would roll out every app: give the new field omitzero, or
// undo the renaming or reordering. The hashes are those of the first release.
func TestTemplateHashNeverChanges(t *testing.T) {
	probe := func(p workload.Probe) *workload.Probe {
		p.Delay, p.Period, p.Timeout, p.FailureThreshold, p.SuccessThreshold = time.Second, 2*time.Second, 3*time.Second, 4, 5
		return &p
	}
	everyField := workload.PodTemplate{
		Grace:   30 * time.Second,
		Restart: workload.RestartPolicy{Backoff: 10 * time.Second, MaxBackoff: 5 * time.Minute, ResetAfter: 10 * time.Minute, Limit: 10},
		Containers: []workload.Container{{
			Name:    "web <&> é",
			Image:   workload.Image{Repository: "docker.io/library/httpd", Tag: "2.4", Digest: "sha256:00", AlwaysPull: true, Login: "login"},
			Command: []string{"httpd"},
			Args:    []string{"-X"},
			WorkDir: "/srv",
			Env:     []workload.EnvVar{{Name: "A", Value: "a", From: workload.FactPodIP, Secret: "a"}},
			Mounts:  []workload.Mount{{Volume: "data", Path: "/data", ReadOnly: true}},
			Probes: workload.Probes{
				Startup: probe(workload.Probe{HTTP: &workload.HTTPCheck{
					Port: 80, Path: "/up", Status: 204, TLS: true, Host: "example.test", Headers: []workload.Header{{Name: "X-A", Value: "b"}},
				}}),
				Readiness: probe(workload.Probe{TCP: &workload.TCPCheck{Port: 81}, Command: &workload.CommandCheck{Args: []string{"true"}}}),
				Liveness:  probe(workload.Probe{GRPC: &workload.GRPCCheck{Port: 82, Service: "shop"}}),
			},
			Limits:      workload.Limits{CPUs: 0.25, MemoryBytes: 1 << 30},
			SecretFiles: []workload.SecretFile{{Path: "/run/key", Secret: "key"}},
			Role:        workload.Essential,
			After:       []workload.Dependency{{Container: "db", Condition: workload.Healthy}},
		}},
	}
	zeroFields := workload.PodTemplate{Containers: []workload.Container{{
		Env:         []workload.EnvVar{{}},
		Mounts:      []workload.Mount{{}},
		SecretFiles: []workload.SecretFile{{}},
		After:       []workload.Dependency{{}},
		Probes: workload.Probes{Startup: &workload.Probe{
			HTTP: &workload.HTTPCheck{Headers: []workload.Header{{}}}, TCP: &workload.TCPCheck{}, GRPC: &workload.GRPCCheck{}, Command: &workload.CommandCheck{},
		}},
		Limits: workload.Limits{CPUs: 1},
	}}, Restart: workload.RestartPolicy{Limit: 1}}

	for want, template := range map[string]workload.PodTemplate{
		"6cbf5fd4cb7993b6": {},
		"a053b096c9c8ad08": zeroFields,
		"a2a265dd772794d8": everyField,
	} {
		if got := template.Hash(); got != want {
			t.Errorf("got the hash %s, want %s", got, want)
		}
	}
}

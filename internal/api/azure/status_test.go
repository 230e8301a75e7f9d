package azure

import (
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// The timeout is real time, which no test from outside can wait for.
func TestReplicaThatIsNeverReadyFailsTheProvisioningInTheEnd(t *testing.T) {
	for age, want := range map[time.Duration]string{9 * time.Minute: inProgress, 11 * time.Minute: failed} {
		pod := workload.PodStatus{Revision: "a--1", Created: time.Now().Add(-age), Message: "readiness probe failed"}
		live := liveApp{app{Revisions: []revision{{Name: "a--1", Active: true}}}, workload.Status{Pods: []workload.PodStatus{pod}}, true}
		if got, cause := live.provisioning("a--1"); got != want || strings.Contains(cause, pod.Message) != (want == failed) {
			t.Errorf("after %v: got %s %q, want %s", age, got, cause, want)
		}
	}
}

// An edited snapshot can give a revision init containers that its present replicas lack.
func TestReplicaOfAnOlderTemplateListsTheContainersThatItHas(t *testing.T) {
	pod := workload.PodStatus{Revision: "a--1", Containers: []workload.ContainerStatus{{Name: "web"}}}
	edited := revision{Name: "a--1", Template: template{InitContainers: []container{{Name: "first"}, {Name: "second"}}}}
	got := liveApp{status: workload.Status{Pods: []workload.PodStatus{pod}}}.replicas(edited)[0].Properties
	if len(got.InitContainers) != 0 || len(got.Containers) != 1 {
		t.Errorf("got %+v", got)
	}
}

package telemetry_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/bunnysim/bunnysim/internal/telemetry"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestFindingsAreAnnouncedOnceAndGoWhenTheyNoLongerHold(t *testing.T) {
	hub, key := telemetry.New(telemetry.Config{}), workload.Key{Account: "a", ID: "1"}
	deploy := func(name, tag string) {
		template := workload.PodTemplate{Containers: []workload.Container{{Image: workload.Image{Tag: tag}}}}
		hub.SetWorkloads(map[workload.Key]*workload.Spec{key: {Key: key, Name: name, Revisions: []workload.Revision{{Template: template}}}})
	}
	want := func(step string, messages ...string) {
		t.Helper()
		var got []string
		for _, f := range hub.Findings(key) {
			got = append(got, f.Message)
		}
		if !slices.Equal(got, messages) {
			t.Errorf("%s: got %q, want %q", step, got, messages)
		}
	}
	deploy("web", "1")
	hub.SetFindings(key, "settings", []workload.Finding{{Code: workload.FindingSharedVolume, Message: "shared"}})
	hub.Report(key, workload.Finding{Code: workload.FindingLoopbackOnly, Container: "a", Message: "first"})
	hub.Report(key, workload.Finding{Code: workload.FindingLoopbackOnly, Container: "a", Message: "again"})
	hub.Report(key, workload.Finding{Code: workload.FindingLoopbackOnly, Container: "b", Message: "other"})
	want("errors come first", "again", "other", "shared")
	if events := hub.Events(telemetry.Query{Account: "a"}); len(events) != 3 || events[1].Count != 1 || events[1].Finding.Severity != workload.SeverityError {
		t.Errorf("got %+v", events)
	}

	hub.Withdraw(key, "a", workload.FindingLoopbackOnly)
	hub.Withdraw(key, "", workload.FindingSharedVolume)
	deploy("renamed", "1")
	want("after a withdrawal and a change of name", "other", "shared")
	deploy("renamed", "2")
	want("after a new template", "shared")
	hub.SetFindings(key, "another source", nil)
	want("after another source's", "shared")
	hub.SetFindings(key, "settings", nil)
	want("at the end")
}

func TestOneCodeCannotCrowdOutAnother(t *testing.T) {
	hub, key := telemetry.New(telemetry.Config{}), workload.Key{Account: "a", ID: "1"}
	hub.SetWorkloads(map[workload.Key]*workload.Spec{key: {Key: key}})
	for i := range 1000 {
		hub.Report(key, workload.Finding{Code: workload.FindingQueryIgnored, Subject: fmt.Sprint(i)})
	}
	hub.Report(key, workload.Finding{Code: workload.FindingOriginTimeout})
	if got := hub.Findings(key); len(got) != 11 || got[0].Code != workload.FindingOriginTimeout {
		t.Errorf("got %+v", got)
	}
}

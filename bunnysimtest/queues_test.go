package bunnysimtest_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/bunnysimtest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestSetQueueLengthScalesAWorker(t *testing.T) {
	s := bunnysimtest.Start(t, bunnysimtest.TimeScale(100))
	const group, environment = "/subscriptions/s/resourceGroups/rg", "/providers/Microsoft.App/managedEnvironments/env"
	for _, put := range [][2]string{
		{"", `{}`},
		{environment, `{}`},
		{"/providers/Microsoft.App/containerApps/worker", `{"environmentId": "` + group + environment + `", "template": {
			"containers": [{"name": "main", "image": "example/worker:1"}],
			"scale": {"rules": [{"name": "jobs", "azureQueue": {"queueName": "jobs", "queueLength": 10}}]}}}`},
	} {
		body := strings.NewReader(`{"location": "westeurope", "properties": ` + put[1] + `}`)
		request := testkit.Value(http.NewRequestWithContext(t.Context(), http.MethodPut, s.URL+group+put[0]+"?api-version=2025-07-01", body))(t)
		request.Header.Set("Authorization", "Bearer "+s.Key)
		response, err := s.HTTPClient().Do(request)
		testkit.Must(t, err)
		if response.Body.Close(); response.StatusCode != http.StatusCreated {
			t.Fatalf("PUT %s: %s", put[0], response.Status)
		}
	}
	s.SetQueueLength("jobs", 21)
	app := s.WaitFor("worker", func(app bunnysimtest.App) bool { return app.Ready == 3 })
	if queue := app.Spec.Revisions[0].Scale.Targets.Triggers.Queues[0]; queue != (bunnysimtest.QueueTarget{Name: "jobs", PerPod: 10}) {
		t.Errorf("the spec has %+v", queue)
	}
}

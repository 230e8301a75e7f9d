package mc_test

import (
	"net/http"
	"path"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestAnAppBecomesAWorkloadUnderThePlatformsRules(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	id, volumes := path.Base(app), r.get(app+"/volumes")
	cache, uploads := volumes.text("items.0.id"), volumes.text("items.1.id")

	limits := workload.Limits{CPUs: 8, MemoryBytes: 32 << 30}
	injected := []workload.EnvVar{
		{Name: "BUNNYNET_MC_APPID", Value: id},
		{Name: "BUNNYNET_MC_HOSTIP", From: workload.FactHostIP},
		{Name: "BUNNYNET_MC_PODID", From: workload.FactPodID},
		{Name: "BUNNYNET_MC_PODIP", From: workload.FactPodIP},
		{Name: "BUNNYNET_MC_PUBLIC_ENDPOINTS", From: workload.FactEndpoints},
		{Name: "BUNNYNET_MC_REGION", From: workload.FactRegion},
		{Name: "BUNNYNET_MC_ZONE", From: workload.FactRegion},
	}
	defaults := workload.Probe{Delay: 10 * time.Second, Period: 10 * time.Second, Timeout: 7 * time.Second, FailureThreshold: 3, SuccessThreshold: 1}
	startup, readiness, liveness := defaults, defaults, defaults
	startup.Delay, startup.HTTP = time.Second, &workload.HTTPCheck{Port: 8080, Path: "/up", Status: 200}
	readiness.Period, readiness.TCP = 5*time.Second, &workload.TCPCheck{Port: 8080}
	liveness.GRPC = &workload.GRPCCheck{Port: 9090, Service: "example.Api"}
	containers := []workload.Container{{
		Name:    "api",
		Image:   workload.Image{Repository: "ghcr.io/example/api", Tag: "1.0", Digest: someDigest, AlwaysPull: true},
		Command: []string{"/srv/api"}, Args: []string{"--title", "two words"}, WorkDir: "/srv",
		Env:    append(append([]workload.EnvVar{{Name: "A"}}, injected...), workload.EnvVar{Name: "Z", Value: "last"}),
		Mounts: []workload.Mount{{Volume: uploads, Path: "/srv/uploads"}, {Volume: cache, Path: "/srv/cache"}},
		Probes: workload.Probes{Startup: &startup, Readiness: &readiness, Liveness: &liveness},
		Limits: limits,
	}, {
		Name:    "store",
		Image:   workload.Image{Repository: "docker.io/library/redis", Tag: "7"},
		Command: []string{"redis-server", "--save", ""},
		Env:     injected,
		Mounts:  []workload.Mount{{Volume: cache, Path: "/data"}},
		Limits:  limits,
	}}
	want := workload.Spec{
		Key: workload.Key{Account: state.DefaultAccount, ID: id}, Name: "large", Kind: "magic-containers",
		Revisions: []workload.Revision{{
			Name: "main",
			Template: workload.PodTemplate{
				Containers: containers,
				Restart:    workload.RestartPolicy{Backoff: 10 * time.Second, MaxBackoff: 300 * time.Second, ResetAfter: 10 * time.Minute, Limit: 10},
				Grace:      5 * time.Second,
			},
			Scale:     workload.Scale{Min: 1, Max: 2, CPU: &workload.CPUBand{Low: 0.3, High: 0.7, Window: 30 * time.Second, Quiet: 5 * time.Minute}},
			Placement: workload.Placement{Required: []string{"DE"}, OnDemand: []string{"AMS", "NY"}, Idle: 5 * time.Minute, MaxRegions: 2},
		}},
		Volumes: []workload.Volume{
			{ID: cache, Name: "cache", Scope: workload.PerPod, Bytes: 1 << 30},
			{ID: uploads, Name: "uploads", Scope: workload.PerPod, Bytes: 5 << 30},
		},
		Rollout: workload.RolloutPolicy{BatchPercent: 20, Deadline: 10 * time.Minute, RetryAfter: time.Minute},
	}
	if diff := cmp.Diff(want, r.spec()); diff != "" {
		t.Errorf("the workload (-want +got):\n%s", diff)
	}

	wantRoutes := []workload.Route{
		{
			Targets: []workload.Target{{Workload: id, Port: 8443, TLS: true, Weight: 1}},
			Sticky:  &workload.Sticky{Headers: []string{"X-Session"}, Cookie: "sid"},
		},
		{Port: 9000, Networks: []string{"tcp"}, Targets: []workload.Target{{Workload: id, Port: 9000, Weight: 1}}},
		{Port: 19001, Networks: []string{"tcp", "udp"}, Targets: []workload.Target{{Workload: id, Port: 9001, Weight: 1}}},
	}
	if diff := cmp.Diff(wantRoutes, stored(r, state.Routes), cmpopts.IgnoreFields(workload.Route{}, "Key", "Name", "Hosts", "Handler", "Config"),
		cmpopts.SortSlices(func(a, b workload.Route) bool { return a.Port < b.Port })); diff != "" {
		t.Errorf("the routes (-want +got):\n%s", diff)
	}
}

func TestOnlyAChangeToThePodsChangesTheTemplate(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	hash := r.template().Hash()
	for _, test := range []struct {
		path, value string
		rollsOut    bool
	}{
		{"name", `"other"`, false},
		{"autoScaling.max", "5", false},
		{"regionSettings.requiredRegionIds", `["NY"]`, false},
		{"containerTemplates.0.endpoints", "[]", false},
		{"containerTemplates.0.environmentVariables", `[{"name": "A"}, {"name": "Z", "value": "last"}]`, false},
		{"containerTemplates.0.environmentVariables.0.value", `"other"`, true},
		{"containerTemplates.1.imageTag", `"8"`, true},
	} {
		r.ok("PUT "+app, with(largeApp, test.path, test.value))
		if changed := r.template().Hash() != hash; changed != test.rollsOut {
			t.Errorf("%s = %s: the template changed: %v", test.path, test.value, changed)
		}
	}
}

func TestAppsFollowTheirRegistryAndHoldItWhileTheyUseIt(t *testing.T) {
	const login = `{"displayName": "mine", "type": "oci", "hostName": "localhost:5000", "passwordCredentials": {"userName": "u", "password": "p"}}`
	r := newRig(t, "standard")
	id := string(r.expect(http.StatusCreated, "POST /mc/registries", login).at("id"))
	app := r.create(with(smallApp, "containerTemplates.0.imageRegistryId", id))
	r.ok("PUT /mc/registries/"+id, with(login, "hostName", `"localhost:5001"`))
	if image := r.template().Containers[0].Image; image.Repository != "localhost:5001/library/httpd" || image.Login == "" {
		t.Errorf("the image is %+v", image)
	}
	r.expect(http.StatusConflict, "DELETE /mc/registries/"+id, "")
	r.ok("PUT "+app, smallApp)
	r.equal(r.ok("DELETE /mc/registries/"+id, "").at("status"), `"removed"`)
}

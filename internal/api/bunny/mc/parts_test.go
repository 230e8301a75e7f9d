package mc_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestContainerPatchMergesByField(t *testing.T) {
	otherDigest := `"sha256:` + strings.Repeat("0", 64) + `"`
	for name, test := range map[string]struct {
		container int
		patch     string
		changes   []string
	}{
		"null is absent":                {0, `{"imageTag": null, "probes": {"startup": null}, "endpoints": null}`, nil},
		"the same tag keeps the digest": {0, `{"imageTag": "1.0"}`, nil},
		"a new tag clears the digest":   {0, `{"imageTag": "2"}`, []string{"imageTag", `"2"`, "image", `"example/api:2"`, "imageDigest", `""`}},
		"a new tag may bring a digest": {
			0, `{"imageTag": "2", "imageDigest": ` + otherDigest + `}`,
			[]string{"imageTag", `"2"`, "image", `"example/api:2"`, "imageDigest", otherDigest},
		},
		"an empty digest clears it": {0, `{"imageDigest": ""}`, []string{"imageDigest", `""`}},
		"an entry point merges":     {0, `{"entryPoint": {"arguments": ""}}`, []string{"entryPoint.arguments", `""`}},
		"a command beats the stored array": {
			1, `{"entryPoint": {"command": "new"}}`,
			[]string{"entryPoint.command", `"new"`, "entryPoint.commandArray", "[]"},
		},
		"a list is replaced": {
			0, `{"environmentVariables": [{"name": "N"}], "volumeMounts": []}`,
			[]string{"environmentVariables", `[{"name": "N", "value": ""}]`, "volumeMounts", "[]"},
		},
		"a probe is replaced": {0, `{"probes": {"startup": {"tcpSocket": {"request": {"portNumber": 1}}}}}`, []string{
			"probes.startup", `{"initialDelaySeconds": 10, "periodSeconds": 10, "timeoutSeconds": 7, "failureThreshold": 3, "successThreshold": 1,
				"httpGet": null, "grpc": null, "tcpSocket": {"request": {"portNumber": 1}}}`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "standard")
			container := r.container(r.create(largeApp), test.container)
			before := r.get(container)
			want := with(string(before), test.changes...)
			r.equal(r.ok("PATCH "+container, with(test.patch, "id", string(before.at("id")))), want)
			r.equal(r.get(container), want)
		})
	}
}

func TestProblemsOfAPartAreNamedAsItsBodyHasThem(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	container, before := r.container(app, 0), r.get(app)
	endpoint := app + "/endpoints/" + before.text("containerTemplates.0.endpoints.0.id")
	volume := app + "/volumes/" + r.get(app+"/volumes").text("items.1.id")
	r.refuses("PATCH "+container, `{"id": "other", "name": "store", "imageTag": "", "probes": {"startup": 1}}`, "id", "name", "imageTag", "probes.startup")
	r.refuses("POST "+app+"/containers", `{"name": "api"}`, "name", "imageNamespace", "imageName", "imageTag", "imageRegistryId")
	r.refuses("PUT "+container+"/env", `{"A=B": "", "PORT": 80, "FINE": ""}`, "A=B", "PORT")
	r.refuses("POST "+container+"/endpoints", `{"displayName": "inside"}`, "displayName", "cdn")
	r.refuses("PUT "+endpoint, `{"displayName": "game", "cdn": {}}`, "displayName", "cdn.portMappings")
	r.refuses("PATCH "+volume, `{"name": "cache", "size": 4}`, "name", "size")
	r.refuses("PUT "+app, with(largeApp, "volumes.1.size", "4"), "volumes[1].size")
	r.equal(r.get(app), string(before))
}

func TestUnknownPartsAre404s(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	for request, what := range map[string]string{
		"GET %s/containers/x": "Container", "PATCH %s/containers/x": "Container", "DELETE %s/containers/x": "Container",
		"PUT %s/containers/x/env": "Container", "POST %s/containers/x/endpoints": "Container",
		"PUT %s/endpoints/x": "Endpoint", "DELETE %s/endpoints/x": "Endpoint",
		"PATCH %s/volumes/x": "Volume", "DELETE %s/volumes/x": "Volume", "POST %s/volumes/x/detach": "Volume", "DELETE %s/volumes/x/instances/y": "Volume",
	} {
		r.equal(r.expect(http.StatusNotFound, fmt.Sprintf(request, app), "{}").at("detail"), `"`+what+` not found."`)
		r.equal(r.expect(http.StatusNotFound, fmt.Sprintf(request, "/mc/apps/x"), "{}").at("detail"), `"Application not found."`)
	}
}

func TestContainersComeAndGoButTheLastStays(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	first := r.get(r.container(app, 0))
	added := r.expect(http.StatusCreated, "POST "+app+"/containers", with(string(first), "name", `"copy"`, "endpoints", "[]"))
	r.ok("DELETE "+app+"/containers/"+first.text("id"), "")
	r.equal(r.get(app).at("containerTemplates"), "["+string(added)+"]")
	r.refuses("DELETE "+app+"/containers/"+added.text("id"), "", "")
}

func TestEnvReplacesAllVariables(t *testing.T) {
	r := newRig(t, "standard")
	env := "PUT " + r.container(r.create(largeApp), 0) + "/env"
	r.equal(r.ok(env, `{"b": "2", "B": "", "id": "1"}`).at("environmentVariables"),
		`[{"name": "B", "value": ""}, {"name": "b", "value": "2"}, {"name": "id", "value": "1"}]`)
	r.equal(r.ok(env, `{}`).at("environmentVariables"), `[]`)
}

func TestEndpointChangesMoveRoutesAndLeaveThePodsAlone(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(smallApp)
	hash := r.template().Hash()
	leadsTo := func(want ...string) {
		t.Helper()
		var got []string
		for _, route := range stored(r, state.Routes) {
			for _, target := range route.Targets {
				text := fmt.Sprint(route.Port, route.Networks, target.Port)
				if target.UDPPort != 0 {
					text += fmt.Sprint(" and ", target.UDPPort)
				}
				got = append(got, text)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) || r.template().Hash() != hash {
			t.Errorf("the routes are %q, want %q; the template went from %s to %s", got, want, hash, r.template().Hash())
		}
	}
	id := r.expect(http.StatusCreated, "POST "+r.container(app, 0)+"/endpoints",
		`{"displayName": "a b/ü", "cdn": {"portMappings": [{"containerPort": 81}]}}`).text("id")
	endpoint, before := app+"/endpoints/"+id, r.get(app+"/endpoints").at("items.1")
	r.equal(before.at("containerName"), `"web"`)
	leadsTo("0 [] 80", "0 [] 81")

	r.ok("PUT "+endpoint, `{"displayName": "renamed", "cdn": {"portMappings": [{"containerPort": 82}]}}`)
	r.equal(r.get(app+"/endpoints").at("items.1"), with(string(before), "displayName", `"renamed"`, "portMappings.0.containerPort", "82"))
	leadsTo("0 [] 80", "0 [] 82")

	r.ok("PUT "+endpoint, `{"displayName": "renamed", "anycast": {"type": "iPv4", "portMappings": [
		{"containerPort": 83, "exposedPort": 53}, {"containerPort": 84, "exposedPort": 53, "protocols": ["udp"]}, {"containerPort": 85, "protocols": ["sctp"]}]}}`)
	anycast := r.get(app + "/endpoints").at("items.1")
	r.equal(anycast, with(string(anycast), "id", `"`+id+`"`, "type", `"anycast"`, "pullZoneId", `"0"`, "portMappings.0.exposedPort", "53",
		"publicHost", `"127.0.0.1:40000"`, "publicIpAddresses", `[{"address": "127.0.0.1", "region": "DE"}]`))
	leadsTo("0 [] 80", "53 [tcp udp] 83 and 84")

	r.ok("DELETE "+endpoint, "")
	leadsTo("0 [] 80")
}

func TestAVolumeKeepsItsDataWhenRenamedGrownOrDetached(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	id, hash := r.get(app+"/volumes").text("items.0.id"), r.template().Hash()
	r.equal(r.ok("PATCH "+app+"/volumes/"+id, `{"name": "scratch"}`), `{"name": "scratch", "size": 1}`)
	if got := r.ok("PATCH "+app+"/volumes/"+id, `{"size": 5}`); got != `{"name":"scratch","size":5}`+"\n" {
		t.Errorf("got %s", got)
	}
	r.equal(r.get(app).at("containerTemplates.1.volumeMounts"), `[{"name": "scratch", "mountPath": "/data"}]`)
	if r.template().Hash() != hash {
		t.Error("the pods were replaced")
	}

	r.equal(r.ok("POST "+app+"/volumes/"+id+"/detach", ""), `{"name": "scratch"}`)
	r.equal(r.get(app).at("containerTemplates.0.volumeMounts"), `[{"name": "uploads", "mountPath": "/srv/uploads"}]`)
	r.equal(r.get(app).at("containerTemplates.1.volumeMounts"), `[]`)
	if got := r.spec().Volumes[0]; got != (workload.Volume{ID: id, Name: "scratch", Scope: workload.PerPod, Bytes: 5 << 30}) {
		t.Errorf("the workload has %+v", got)
	}
}

func TestVolumeInstancesAreListedAndDeleted(t *testing.T) {
	r := newRig(t, "standard")
	app := r.create(largeApp)
	cache, uploads := r.spec().Volumes[0].ID, r.spec().Volumes[1].ID
	r.engine.status.Volumes = []workload.VolumeInstance{
		{ID: "i1", Volume: cache, Region: "DE", Pods: []string{"p1"}, UsedBytes: 1 << 29},
		{ID: "i2", Volume: uploads, Region: "DE", Pods: []string{"p1"}},
		{ID: "i3", Volume: cache, Region: "NY", UsedBytes: 1 << 28},
	}
	list := r.get(app + "/volumes")
	r.equal(list.at("summary"), `{"totalPods": 1, "totalContainers": 2, "totalStorage": 7}`)
	r.equal(list.at("items.0"), `{"id": "`+cache+`", "name": "cache", "size": 1, "totalUsage": 0.75,
		"totalInstancesCount": 2, "attachedInstancesCount": 1, "containersCount": 2, "mounts": [
		{"containerId": "`+path.Base(r.container(app, 0))+`", "containerName": "api", "mountPath": "/srv/cache/"},
		{"containerId": "`+path.Base(r.container(app, 1))+`", "containerName": "store", "mountPath": "/data"}], "volumeInstances": [
		{"id": "i1", "attachedPods": ["p1"], "attachedContainers": ["api", "store"], "region": "DE", "status": "attached", "size": 1, "usage": 0.5, "set": ""},
		{"id": "i3", "attachedPods": [], "attachedContainers": [], "region": "NY", "status": "detached", "size": 1, "usage": 0.25, "set": ""}]}`)

	volume := app + "/volumes/" + cache
	r.expect(http.StatusNotFound, "DELETE "+volume+"/instances/i2", "")
	r.equal(r.ok("DELETE "+volume+"/instances/i3", ""), `{"id": "i3"}`)
	if !slices.Equal(r.engine.commands, []string{"delete i3"}) {
		t.Errorf("the engine was told %q", r.engine.commands)
	}
	r.engine.refusal = workload.ErrVolumeAttached
	r.refuses("DELETE "+volume+"/instances/i1", "", "")
}

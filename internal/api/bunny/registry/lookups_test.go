package registry_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/images"
	"github.com/bunnysim/bunnysim/internal/images/registrytest"
	"github.com/bunnysim/bunnysim/internal/workload"
)

type (
	tag   struct{ Name string }
	image struct{ Namespace, ID string }
)

func (f *fixture) addLoopback(server *registrytest.Registry, password string) string {
	return f.add(fmt.Sprintf(`"type": "oci", "hostName": %q, %s`, server.Host, login(password)))
}

func query(id, tag string) string {
	return fmt.Sprintf(`{"registryId": %q, "imageNamespace": "team", "imageName": "api", "tag": %q}`, id, tag)
}

func (f *fixture) digest(id, tag string) string {
	return coretest.As[struct{ Digest string }](f.API, "POST /registries/digest", query(id, tag), http.StatusOK).Digest
}

func TestLookUpsFollowThePullFlag(t *testing.T) {
	server := registrytest.Start(t)
	pushed := server.PushConfig(t, "team/api:both", v1.Config{})
	server.PushConfig(t, "team/api:pushed", v1.Config{})
	server.PushConfig(t, "team/web:1", v1.Config{})

	for pull, want := range map[workload.PullPolicy]struct {
		tags   []tag
		images []image
		digest string
		lacks  string
	}{
		workload.PullMissing:  {[]tag{{"both"}, {"local"}, {"pushed"}}, []image{{"team", "api"}, {"team", "job"}, {"team", "web"}}, "sha256:local", "neither"},
		workload.PullByPolicy: {[]tag{{"both"}, {"pushed"}}, []image{{"team", "api"}, {"team", "web"}}, pushed, "local"},
		workload.PullNever:    {[]tag{{"both"}, {"local"}}, []image{{"team", "api"}, {"team", "job"}}, "sha256:local", "pushed"},
	} {
		t.Run(string(pull), func(t *testing.T) {
			f, before := start(t, pull), server.Requests()
			for _, name := range []string{"/team/api:both", "/team/api:local", "/team/job:1", "0/other/host:1"} {
				f.engine[server.Host+name] = images.Image{Digest: "sha256:local"}
			}
			id := f.addLoopback(server, registrytest.Password)

			expect(t, "tags", want.tags, coretest.As[[]tag](f.API, "POST /registries/tags", query(id, ""), http.StatusOK))
			expect(t, "images", want.images, coretest.As[[]image](f.API, "POST /registries/images", `{"registryId": `+id+`}`, http.StatusOK))
			expect(t, "search", want.images[1:2], coretest.As[[]image](f.API, "POST /registries/public-images/search",
				`{"registryId": `+id+`, "prefix": "team/", "size": 1, "page": 2}`, http.StatusOK))
			expect(t, "digest", want.digest, f.digest(id, "both"))
			for _, route := range []string{"digest", "image-config", "config-suggestions"} {
				f.Refused("POST /registries/"+route, query(id, want.lacks), http.StatusUnprocessableEntity, "team/api:"+want.lacks)
			}
			expect(t, "registry contacted", pull != workload.PullNever, server.Requests() > before)
		})
	}
}

func TestWrongPasswordIsTheReasonButHidesNoLocalBuild(t *testing.T) {
	server := registrytest.Start(t)
	server.PushConfig(t, "team/api:1", v1.Config{})
	f := start(t, workload.PullMissing)
	id := f.addLoopback(server, registrytest.Password+"-stale")

	f.Refused("POST /registries/tags", query(id, ""), http.StatusUnprocessableEntity, "check the user name and password")
	f.Refused("POST /registries/digest", query(id, "1"), http.StatusUnprocessableEntity, "access denied")
	f.engine[server.Host+"/team/api:dev"] = images.Image{}
	expect(t, "tags", []tag{{"dev"}}, coretest.As[[]tag](f.API, "POST /registries/tags", query(id, ""), http.StatusOK))
}

func TestLookUpsCheckTheirQuery(t *testing.T) {
	f := start(t, workload.PullNever)
	f.engine["docker.io/team/api:1"] = images.Image{Digest: "sha256:hub"}
	f.engine["ghcr.io/team/api:1"] = images.Image{Digest: "sha256:github"}

	expect(t, "by name", "sha256:hub sha256:github", f.digest("dockerhub", "1")+" "+f.digest("GitHub", "1"))
	f.Refused("POST /registries/digest", query("77", "1"), http.StatusUnprocessableEntity, "no registry")
	f.Refused("POST /registries/digest", `{"imageNamespace": "../x", "tag": "a?b"}`, http.StatusBadRequest,
		`"registryId"`, `"imageNamespace"`, `"imageName"`, `"tag"`)
	f.Refused("POST /registries/public-images/search", `{"registryId": "1155", "prefix": "a", "page": 0}`, http.StatusBadRequest, "page must be")
}

func TestSuggestionsComeFromTheImage(t *testing.T) {
	server := registrytest.Start(t)
	server.PushConfig(t, "team/api:1", v1.Config{
		ExposedPorts: map[string]struct{}{"80/tcp": {}, "5432/tcp": {}},
		Volumes:      map[string]struct{}{"/a/data": {}, "/b/data": {}},
		Env:          []string{"PATH=/bin", "MODE=a=b"},
		Labels:       map[string]string{"org.opencontainers.image.description": "An API", "org.opencontainers.image.source": "https://example.test/api"},
	})
	f := start(t, workload.PullMissing)
	id := f.addLoopback(server, registrytest.Password)

	const config = `"endpointSuggestions": [
		{"displayName": "tcp-5432", "anycast": {"type": "iPv4", "portMappings": [{"containerPort": 5432, "exposedPort": 5432, "protocols": ["tcp"]}]}},
		{"displayName": "tcp-80", "cdn": {"isSslEnabled": false, "portMappings": [{"containerPort": 80}]}}],
		"volumeSuggestions": [{"containerPath": "/a/data", "suggestedVolumeName": "data"}, {"containerPath": "/b/data", "suggestedVolumeName": "data-2"}]`
	for route, text := range map[string]string{
		"image-config": `{` + config + `}`,
		"config-suggestions": `{` + config + `, "appName": "api", "description": "An API", "instructions": null, "registryUrl": null,
			"digest": "` + f.digest(id, "1") + `", "sourceUrl": "https://example.test/api", "documentationUrl": null, "documentationPending": false,
			"environmentVariablesSuggestions": [{"name": "MODE", "defaultValue": "a=b", "description": null, "required": false, "source": "image"}]}`,
	} {
		var want any
		if err := json.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		expect(t, route, want, coretest.As[any](f.API, "POST /registries/"+route, query(id, "1"), http.StatusOK))
	}
}

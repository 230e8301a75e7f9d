package registry_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/images"
	"github.com/bunnysim/bunnysim/internal/images/registrytest"
	"github.com/bunnysim/bunnysim/internal/workload"
)

type (
	foundImage struct {
		RegistryID, RegistryHostname, ImageNamespace, ImageName, ImageTag, ImageDigest string
		IsPublic                                                                       bool
	}
	suggestedImage struct {
		RegistryID, ImageNamespace, ImageName string
		Tags                                  []string
	}
	findAnswer struct {
		Items       []foundImage
		Registries  []struct{ RegistryID, Status, Message string }
		Suggestions struct{ SameImageTags, SimilarImages []suggestedImage }
	}
)

func findBody(image string, ids ...string) string {
	return fmt.Sprintf(`{"image": %q, "registryIds": ["%s"]}`, image, strings.Join(ids, `", "`))
}

func (f *fixture) find(image string, ids ...string) findAnswer {
	return coretest.As[findAnswer](f.API, "POST /registries/images/find", findBody(image, ids...), http.StatusOK)
}

func (a findAnswer) statuses() (all []string) {
	for _, r := range a.Registries {
		all = append(all, r.RegistryID+" "+r.Status)
	}
	return all
}

func TestFindSaysHowEachRegistryAnswered(t *testing.T) {
	server := registrytest.Start(t)
	digest := server.PushConfig(t, "team/api:1", v1.Config{})
	f := start(t, workload.PullByPolicy)
	anonymous := f.add(fmt.Sprintf(`"type": "oci", "hostName": %q`, server.Host))
	mine, stale := f.addLoopback(server, registrytest.Password), f.addLoopback(server, registrytest.Password+"-stale")
	closed := f.add(`"type": "oci", "hostName": "127.0.0.1:1"`)

	answer := f.find("team/api:1", anonymous, mine, mine, "77")
	expect(t, "private first, each once", []string{mine + " found", anonymous + " notFound"}, answer.statuses())
	expect(t, "items", []foundImage{{mine, server.Host, "team", "api", "1", digest, false}}, answer.Items)
	expect(t, "suggestions", []suggestedImage{}, answer.Suggestions.SameImageTags)

	for _, image := range []string{"team/api:1", "team/api"} {
		answer = f.find(image, stale, closed)
		expect(t, "failures for "+image, []string{stale + " unauthorized", closed + " unavailable"}, answer.statuses())
		expect(t, "cause", true, strings.Contains(answer.Registries[0].Message, "check the user name and password"))
	}
	expect(t, "by host", []string{mine + " found"}, f.find(server.Host+"/team/api:1", closed, mine).statuses())
}

func TestFindSuggestsTagsAndSimilarImagesWhenNothingIsFound(t *testing.T) {
	f := start(t, workload.PullNever)
	for _, name := range []string{"docker.io/team/api:latest", "docker.io/team/api:2", "ghcr.io/other/api-gateway:1", "ghcr.io/other/web:1"} {
		f.engine[name] = images.Image{Digest: "sha256:local"}
	}
	for _, image := range []string{"team/api:1", "team/api"} {
		answer := f.find(image, "github", "dockerhub")
		expect(t, "items", []foundImage{}, answer.Items)
		expect(t, "statuses", []string{"1155 notFound", "1156 notFound"}, answer.statuses())
		expect(t, "tags", []suggestedImage{{"1155", "team", "api", []string{"2", "latest"}}}, answer.Suggestions.SameImageTags)
		expect(t, "similar", []suggestedImage{{"1156", "other", "api-gateway", nil}}, answer.Suggestions.SimilarImages)
	}
}

func TestFindReadsAReferenceAsDockerDoes(t *testing.T) {
	f := start(t, workload.PullNever)
	f.engine["docker.io/library/httpd:2"] = images.Image{Digest: "sha256:local"}
	for _, image := range []string{"httpd:2", " library/httpd:2\n", "docker.io/httpd:2", "Index.Docker.io/library/httpd:2"} {
		expect(t, image, []foundImage{{"1155", "docker.io", "library", "httpd", "2", "sha256:local", true}}, f.find(image, "1155").Items)
	}
	const route = "POST /registries/images/find"
	for _, image := range []string{"Team/api:1", "https://ghcr.io/team/api", "ghcr.io/api:1", "team/api:", "team/api@sha256:" + strings.Repeat("0", 64)} {
		f.Refused(route, findBody(image, "1155", "1156"), http.StatusUnprocessableEntity, "namespace/name")
	}
	f.Refused(route, findBody("ghcr.io/team/api:1", "dockerhub"), http.StatusNotFound, "ghcr.io")
	f.Refused(route, findBody("team/api:1", "77"), http.StatusNotFound, "None of registryIds")
	f.Refused(route, `{"registryIds": []}`, http.StatusBadRequest, `"image"`, `"registryIds"`)
}

func TestPagesOfTagsSkipNoneWhenOneIsDeleted(t *testing.T) {
	f := start(t, workload.PullNever)
	for i := range 103 {
		f.engine[fmt.Sprintf("docker.io/team/api:%03d", i)] = images.Image{}
	}
	const route, repository = "POST /registries/tags/paged", `"registryId": "dockerhub", "imageNamespace": "team", "imageName": "api"`
	page := func(more string) bunny.List[tag] {
		return coretest.As[bunny.List[tag]](f.API, route, "{"+repository+more+"}", http.StatusOK)
	}
	first := page("")
	expect(t, "default size", 100, len(first.Items))
	delete(f.engine, "docker.io/team/api:099")
	expect(t, "last page", bunny.Whole([]tag{{"100"}, {"101"}, {"102"}}), page(fmt.Sprintf(`, "limit": 3, "cursor": %q`, *first.Cursor)))
	f.Refused(route, "{"+repository+`, "limit": 1001, "cursor": "a b"}`, http.StatusBadRequest, `"limit"`, `"cursor"`)
}

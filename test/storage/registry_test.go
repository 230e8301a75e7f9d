package storage_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// registry is a client of one account's images.
type registry struct {
	servertest.Client
	t testing.TB
}

func (r registry) host() string { return strings.TrimPrefix(r.BaseURL, "http://") }

// wantWhole fetches an image, and checks each of its parts against its digest.
func (r registry) wantWhole(image string) {
	r.t.Helper()
	reference, options := r.Pushed(image)
	testkit.Must(r.t, validate.Image(testkit.Value(remote.Image(reference, options...))(r.t)))
}

// want sends a request of the protocol, and wants the status.
func (r registry) want(status int, request, body string, headers ...string) reply {
	r.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	sent := testkit.Value(http.NewRequest(method, r.BaseURL+path, strings.NewReader(body)))(r.t)
	sent.SetBasicAuth("token", r.Key)
	for i := 0; i < len(headers); i += 2 {
		sent.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.HTTP.Do(sent)
	testkit.Must(r.t, err)
	defer response.Body.Close()
	text := string(testkit.Value(io.ReadAll(response.Body))(r.t))
	if response.StatusCode != status {
		r.t.Fatalf("%s: got %d %.300s, want %d", request, response.StatusCode, text, status)
	}
	return reply{response.Header, text}
}

func someImage(t testing.TB) v1.Image { return testkit.Value(random.Image(1000, 2))(t) }

func digestOf(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

func TestPushedImagesComeBackAfterARestart(t *testing.T) {
	s := servertest.Sim(t)
	r := registry{s.Client, t}
	r.Push("default/web:1", someImage(t))
	r.Push("default/web:2", testkit.Value(random.Index(100, 1, 2))(t))
	r.Push("default/team/api:1", someImage(t))
	s.Stop()
	s.Start()

	r.wantWhole("default/web:1")
	index, options := r.Pushed("default/web:2")
	testkit.Must(t, validate.Index(testkit.Value(remote.Index(index, options...))(t)))
	web := index.Context()
	options = append(options, remote.WithPageSize(1))
	equal(t, "tags", []string{"1", "2"}, testkit.Value(remote.List(web, options...))(t))
	equal(t, "catalog", []string{"default/team/api", "default/web"}, testkit.Value(remote.Catalog(t.Context(), web.Registry, options...))(t))
	contains(t, s.Visit("GET", "registry.bunny.net", "/v2/").Want(http.StatusUnauthorized).Header.Get("WWW-Authenticate"), "Basic")
}

func TestImagesArePrivateAndGoWithAReset(t *testing.T) {
	dir := t.TempDir()
	s := servertest.Sim(t, inDir(dir), func(c *server.Config) { c.AccessKey = "the-servers-secret" })
	ours, theirs := registry{s.Client, t}, registry{otherAccount(s.Client, "other-the-servers-secret"), t}
	image := someImage(t)
	ours.Push("default/web:1", image)
	config := testkit.Value(image.ConfigName())(t).String()

	theirs.want(http.StatusNotFound, "GET /v2/default/web/manifests/1", "")
	theirs.want(http.StatusNotFound, "GET /v2/default/web/blobs/"+config, "")
	theirs.want(http.StatusAccepted, "POST /v2/other/web/blobs/uploads/?from=default/web&mount="+config, "")
	ours.want(http.StatusCreated, "POST /v2/default/copy/blobs/uploads/?from=default/web&mount="+config, "")
	theirs.Call("POST", "/_sim/reset", "").Want(http.StatusNoContent)
	theirs.Key = "wrong"
	theirs.want(http.StatusUnauthorized, "GET /v2/", "")

	ours.Call("POST", "/_sim/reset", "").Want(http.StatusNoContent)
	equal(t, "catalog", `{"repositories":[]}`+"\n", ours.want(http.StatusOK, "GET /v2/_catalog", "").body)
	equal(t, "files on disk", nil, contentFiles(t, filepath.Join(dir, "registry")))
}

func TestBlobIsPushedInChunksAndChecked(t *testing.T) {
	r := registry{servertest.Sim(t).Client, t}
	start := func() string {
		return r.want(http.StatusAccepted, "POST /v2/a/b/blobs/uploads/", "").header.Get("Location")
	}
	upload := start()
	equal(t, "range", "0-2", r.want(http.StatusAccepted, "PATCH "+upload, "abc", "Content-Range", "0-2").header.Get("Range"))
	r.want(http.StatusRequestedRangeNotSatisfiable, "PATCH "+upload, "xyz", "Content-Range", "9-11")
	equal(t, "range", "0-2", r.want(http.StatusNoContent, "GET "+upload, "").header.Get("Range"))
	blob := r.want(http.StatusCreated, "PUT "+upload+"?digest="+digestOf("abcdef"), "def").header.Get("Location")
	equal(t, "blob", "abcdef", r.want(http.StatusOK, "GET "+blob, "").body)

	contains(t, r.want(http.StatusBadRequest, "PUT "+start()+"?digest="+digestOf("one"), "two").body, "DIGEST_INVALID")
	r.want(http.StatusNotFound, "GET /v2/a/b/blobs/"+digestOf("one"), "")
	upload = start()
	r.want(http.StatusNoContent, "DELETE "+upload, "")
	contains(t, r.want(http.StatusNotFound, "PATCH "+upload, "x").body, "BLOB_UPLOAD_UNKNOWN")
}

func TestBadPushesAreRefusedWithTheCause(t *testing.T) {
	r := registry{servertest.Sim(t).Client, t}
	lacking := `{"mediaType": "application/vnd.oci.image.manifest.v1+json", "config": {"digest": "` + digestOf("x") + `"}}`
	for _, c := range [][3]string{
		{"POST /v2/web/blobs/uploads/", "", "account id"},
		{"POST /v2/default/Web/blobs/uploads/", "", "in lower case"},
		{"GET /v2/a/../b/tags/list", "", "NAME_INVALID"},
		{"GET /v2/a/b/blobs/sha256:..", "", "64 hex digits"},
		{"PUT /v2/a/b/manifests/-1", lacking, "TAG_INVALID"},
		{"PUT /v2/a/b/manifests/1", lacking, "which was not pushed"},
		{"PUT /v2/a/b/manifests/" + digestOf("y"), lacking, "DIGEST_INVALID"},
		{"PUT /v2/a/b/manifests/1", "{}", "MANIFEST_INVALID"},
		{"PUT /v2/a/b/manifests/1", "{", "cannot be read"},
	} {
		contains(t, r.want(http.StatusBadRequest, c[0], c[1]).body, c[2])
	}
	// A push asks this first, and would end at a refusal that has no body to give the cause in.
	r.want(http.StatusNotFound, "HEAD /v2/web/blobs/"+digestOf("x"), "")
	equal(t, "catalog", `{"repositories":[]}`+"\n", r.want(http.StatusOK, "GET /v2/_catalog", "").body)
}

func TestAccountHasAHundredRepositories(t *testing.T) {
	testkit.Slow(t)
	r := registry{servertest.Sim(t).Client, t}
	const index = `{"mediaType": "application/vnd.oci.image.index.v1+json"}`
	for i := range 100 {
		r.want(http.StatusCreated, fmt.Sprintf("PUT /v2/default/app%d/manifests/1", i), index)
	}
	contains(t, r.want(http.StatusForbidden, "PUT /v2/default/more/manifests/1", index).body, "100 repositories")
	r.want(http.StatusCreated, "PUT /v2/default/app0/manifests/2", index)
}

func TestDeletedImageTakesOnlyItsOwnLayers(t *testing.T) {
	dir := t.TempDir()
	r := registry{servertest.Sim(t, inDir(dir)).Client, t}
	base := someImage(t)
	r.Push("default/web:1", base)
	before := len(contentFiles(t, filepath.Join(dir, "registry")))
	extended := testkit.Value(mutate.AppendLayers(base, testkit.Value(someImage(t).Layers())(t)...))(t)

	r.want(http.StatusAccepted, "DELETE /v2/default/web/manifests/"+r.Push("default/web:2", extended), "")
	contains(t, r.want(http.StatusOK, "GET /v2/default/web/tags/list", "").body, `"tags":["1"]`)
	equal(t, "files on disk", before, len(contentFiles(t, filepath.Join(dir, "registry"))))
	r.wantWhole("default/web:1")
}

func TestPlatformRegistryIsListedAndLookedUp(t *testing.T) {
	s := servertest.Sim(t)
	r := registry{s.Client, t}
	type listed struct {
		ID                int
		HostName          string
		IsPlatformManaged bool
	}
	equal(t, "entry", listed{1157, r.host(), true}, servertest.JSON[struct{ Items []listed }](s.Call("GET", "/mc/registries", "")).Items[2])

	image := testkit.Value(mutate.Config(empty.Image, v1.Config{ExposedPorts: map[string]struct{}{"3000/tcp": {}}}))(t)
	digest := r.Push("default/web:1", mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: someImage(t), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "arm64"}}},
		mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "amd64"}}}))
	lookUp := func(route, tag string) servertest.Answer {
		return s.Call("POST", "/mc/registries/"+route, `{"registryId": "1157", "imageNamespace": "default", "imageName": "web", "tag": "`+tag+`"}`)
	}
	contains(t, lookUp("images", "1").Body, `{"id":"web","namespace":"default"}`)
	contains(t, lookUp("tags", "1").Body, `{"name":"1"}`)
	contains(t, lookUp("digest", "1").Body, digest)
	contains(t, lookUp("image-config", "1").Body, `"containerPort":3000`)
	contains(t, lookUp("digest", "2").Want(http.StatusUnprocessableEntity).Body, "default/web:2 was not pushed")
	contains(t, lookUp("tags/paged", "1").Body, `{"items":[{"name":"1"}],"meta":{"totalItems":1},"cursor":null}`)
	for _, host := range []string{"", "registry.bunny.net/", r.host() + "/"} {
		found := s.Call("POST", "/mc/registries/images/find", `{"image": "`+host+`default/web:1", "registryIds": [1157]}`).Want(http.StatusOK)
		contains(t, found.Body, `"registryHostname":"`+r.host()+`","isPublic":false,"imageTag":"1","imageDigest":"`+digest)
	}
}

func TestBlobThatAResetCutShortIsNotRecorded(t *testing.T) {
	dir := t.TempDir()
	r := registry{servertest.Sim(t, inDir(dir)).Client, t}
	upload := r.want(http.StatusAccepted, "POST /v2/a/b/blobs/uploads/", "").header.Get("Location")
	body, feed := io.Pipe()
	var patch sync.WaitGroup
	patch.Go(func() {
		request, _ := http.NewRequest(http.MethodPatch, r.BaseURL+upload, body)
		request.SetBasicAuth("token", r.Key)
		if response, err := r.HTTP.Do(request); err == nil {
			response.Body.Close()
		}
	})
	testkit.Value(feed.Write([]byte("abc")))(t)
	testkit.Eventually(t, "the first bytes", func() bool {
		content, _ := os.ReadFile(contentFiles(t, filepath.Join(dir, "registry"))[0])
		return len(content) > 0
	})
	r.Call("POST", "/_sim/reset", "").Want(http.StatusNoContent)
	testkit.Must(t, feed.Close())
	patch.Wait()

	r.Push("default/web:1", someImage(t))
	r.want(http.StatusServiceUnavailable, "PUT "+upload+"?digest="+digestOf("abc"), "")
	r.want(http.StatusCreated, "POST /v2/a/b/blobs/uploads/?digest="+digestOf("abc"), "abc")
	equal(t, "blob", "abc", r.want(http.StatusOK, "GET /v2/a/b/blobs/"+digestOf("abc"), "").body)
}

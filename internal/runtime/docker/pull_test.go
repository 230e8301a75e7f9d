package docker_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// privateRegistry holds one image, and is careless: it quotes a wrong password.
func privateRegistry(t *testing.T, login workload.Secret) (pushed workload.Image, digest string) {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != login.User || password != login.Value {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"errors":[{"code":"UNAUTHORIZED","message":"%s is wrong"}]}`, password)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	content, err := random.Image(1024, 2)
	testkit.Must(t, err)
	config, err := content.ConfigFile()
	testkit.Must(t, err)
	config.OS, config.Architecture = "linux", "amd64"
	config.Config.ExposedPorts = map[string]struct{}{"80/tcp": {}}
	content, err = mutate.ConfigFile(content, config)
	testkit.Must(t, err)
	pushed = workload.Image{Repository: server.Listener.Addr().String() + "/shop/web", Tag: "1"}
	tag, err := name.NewTag(pushed.String())
	testkit.Must(t, err)
	testkit.Must(t, remote.Write(tag, content, remote.WithAuth(&authn.Basic{Username: login.User, Password: login.Value})))
	hash, err := content.Digest()
	testkit.Must(t, err)
	return pushed, hash.String()
}

func TestPull(t *testing.T) {
	t.Parallel()
	r := newRig(t, docker.Config{})
	login := workload.Secret{User: "ci", Value: "right-password"}
	pushed, digest := privateRegistry(t, login)

	var progress []string
	err := r.Pull(t.Context(), pushed, login, func(text string) { progress = append(progress, text) })
	if err != nil && strings.Contains(err.Error(), "connection refused") {
		t.Skipf("the engine has a loopback of its own: %v", err)
	}
	testkit.Must(t, err)
	t.Cleanup(func() {
		testkit.Must(t, second(testimage.Docker(t).ImageRemove(context.Background(), pushed.String(), image.RemoveOptions{PruneChildren: true})))
	})

	t.Run("TellsItsProgress", func(t *testing.T) {
		if len(progress) == 0 || !strings.Contains(progress[0], "layers") {
			t.Errorf("progress was %q", progress)
		}
	})
	t.Run("TheImageIsFoundByItsDigest", func(t *testing.T) {
		byDigest := workload.Image{Repository: pushed.Repository, Digest: digest}
		info, err := r.Image(t.Context(), byDigest)
		if err != nil || !slices.Contains(info.Digests, byDigest.String()) || !slices.Equal(info.Ports, []string{"80/tcp"}) {
			t.Errorf("Image returned %+v, %v", info, err)
		}
	})
	for _, failure := range []struct {
		name, tag string
		login     workload.Secret
		want      string
		missing   bool
	}{
		{"AWrongPasswordIsNamedButNotQuoted", "1", workload.Secret{User: "ci", Value: "hunter2"}, `refused the credentials of "ci"`, false},
		{"MissingCredentialsAreNamed", "1", workload.Secret{}, "wants credentials", false},
		{"AMissingTagIsNotFound", "2", login, "has no such image", true},
		{"ABadNameIsNotFound", "../x", login, "cannot be the name", true},
	} {
		t.Run(failure.name, func(t *testing.T) {
			err := r.Pull(t.Context(), workload.Image{Repository: pushed.Repository, Tag: failure.tag}, failure.login, func(string) {})
			if err == nil || !strings.Contains(err.Error(), failure.want) || strings.Contains(err.Error(), "hunter2") ||
				errors.Is(err, runtime.ErrNotFound) != failure.missing || errors.Is(err, workload.ErrRuntimeAway) {
				t.Errorf("Pull returned %v", err)
			}
		})
	}
}

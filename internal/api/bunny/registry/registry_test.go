package registry_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
	"github.com/bunnysim/bunnysim/internal/images"
	"github.com/bunnysim/bunnysim/internal/images/registrytest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// engine holds local images by reference.
type engine map[string]images.Image

func (e engine) References(context.Context, string) ([]string, error) {
	return slices.Collect(maps.Keys(e)), nil
}

func (e engine) Image(_ context.Context, _, repository, tag string) (images.Image, error) {
	if image, ok := e[repository+":"+tag]; ok {
		return image, nil
	}
	return images.Image{}, images.ErrNotFound
}

type fixture struct {
	*coretest.API
	engine  engine
	apps    []string
	changed []string
}

// start also checks, when the test ends, that no answer or log line had the password's ends in it.
func start(t *testing.T, pull workload.PullPolicy) *fixture {
	f := &fixture{API: coretest.New(t), engine: engine{}}
	registry.Mount(f.MC, registry.Config{
		Store:  f.Store,
		Engine: f.engine,
		Pull:   pull,
		InUse:  func(*state.Tx, string) ([]string, error) { return f.apps, nil },
		Changed: func(_ *state.Tx, id string) error {
			f.changed = append(f.changed, id)
			return nil
		},
	})
	t.Cleanup(func() {
		const password = registrytest.Password
		if said := f.Transcript.String(); strings.Contains(said, password[:4]) || strings.Contains(said, password[len(password)-4:]) {
			t.Errorf("a part of the password is in:\n%s", said)
		}
	})
	return f
}

func login(password string) string {
	return fmt.Sprintf(`"passwordCredentials": {"userName": %q, "password": %q}`, registrytest.User, password)
}

func (f *fixture) add(members string) string {
	saved := coretest.As[struct{ ID int64 }](f.API, "POST /mc/registries", `{"displayName": "Mine", `+members+`}`, http.StatusCreated)
	return fmt.Sprint(saved.ID)
}

// stored returns what a pull would use.
func (f *fixture) stored(id string) (host string, secret workload.Secret) {
	f.Update(func(tx *state.Tx) error {
		found, err := registry.Find(tx, id)
		if host = found.Host; found.Login != "" {
			secret, err = state.Secrets.Get(tx, found.Login)
		}
		return err
	})
	return host, secret
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

type listed struct {
	ID                               int64
	AccountID, DisplayName, HostName string
	UserName                         *string
	IsPublic                         bool
}

func TestBuiltInRegistriesAreOnlyListed(t *testing.T) {
	f := start(t, workload.PullNever)
	f.Call("GET /registries/1155", "", http.StatusNotFound)
	f.Call("PUT /registries/1155", `{"displayName": "Mine"}`, http.StatusNotFound)
	f.Refused("DELETE /registries/1155", "", http.StatusOK, `"notFound"`)

	expect(t, "list", []listed{
		{ID: 1155, AccountID: "global", DisplayName: "DockerHub Public", HostName: "docker.io", IsPublic: true},
		{ID: 1156, AccountID: "global", DisplayName: "GitHub Public", HostName: "ghcr.io", IsPublic: true},
		{ID: 1157, AccountID: "default", DisplayName: "Bunny Container Registry", HostName: "localhost"},
	}, coretest.Get[bunny.List[listed]](f.API, "/registries").Items)
	host, secret := f.stored("1156")
	expect(t, "host and password", "ghcr.io", host+secret.Value)
}

func TestPasswordIsKeptForPullsUntilItIsReplaced(t *testing.T) {
	f := start(t, workload.PullNever)
	id := f.add(`"type": "GitHub", ` + login(registrytest.Password))
	f.Call("PUT /registries/"+id, `{"displayName": "Renamed"}`, http.StatusOK)

	got := coretest.Get[listed](f.API, "/registries/"+id)
	expect(t, "registry", listed{ID: got.ID, AccountID: "default", DisplayName: "Renamed", HostName: "ghcr.io", UserName: new(registrytest.User)}, got)
	expect(t, "listed", got, coretest.Get[bunny.List[listed]](f.API, "/registries").Items[2])
	_, secret := f.stored(id)
	expect(t, "login", workload.Secret{User: registrytest.User, Value: registrytest.Password}, secret)

	f.Refused("PUT /registries/"+id, `{"displayName": "Moved", "type": "oci", "hostName": "localhost:5000"}`,
		http.StatusBadRequest, "passwordCredentials is required")
	f.Call("PUT /registries/"+id, `{"displayName": "Moved", "type": "oci", "hostName": "localhost:5000", `+login("next")+`}`, http.StatusOK)
	host, secret := f.stored(id)
	expect(t, "host and password", "localhost:5000 next", host+" "+secret.Value)
	expect(t, "changes told", []string{id, id}, f.changed)
}

func TestRegistryInUseCannotBeDeleted(t *testing.T) {
	f := start(t, workload.PullNever)
	id := f.add(login(registrytest.Password))

	f.apps = []string{"shop", "blog"}
	f.Refused("DELETE /registries/"+id, "", http.StatusConflict, "shop, blog")
	f.apps = nil
	f.Refused("DELETE /registries/"+id, "", http.StatusOK, `"removed"`)
	f.Update(func(tx *state.Tx) error {
		_, err := registry.Find(tx, id)
		expect(t, "gone", true, errors.Is(err, state.ErrNotFound))
		expect(t, "secrets", nil, state.Secrets.IDs(tx, ""))
		return nil
	})
}

func TestAHostNameLosesItsSchemeAndPathAndCountsOnlyForOCI(t *testing.T) {
	f := start(t, workload.PullNever)
	for members, host := range map[string]string{
		`"type": "oci", "hostName": "HTTPS://Registry.example.test:5000/team/"`: "registry.example.test:5000",
		`"type": "oci", "hostName": "registry.example.test/team"`:               "registry.example.test",
		`"type": "gitHub", "hostName": "http://example.test"`:                   "ghcr.io",
	} {
		expect(t, members, host, coretest.Get[listed](f.API, "/registries/"+f.add(members)).HostName)
	}
}

func TestBadRegistriesAreRefused(t *testing.T) {
	f := start(t, workload.PullNever)
	for members, reason := range map[string]string{
		`"displayName": ""`:                     "displayName is required",
		`"type": "quay"`:                        "type must be one of",
		`"type": "oci"`:                         "hostName must be a host",
		`"type": "oci", "hostName": "registry"`: "hostName must be a host",
		`"hostName": "http://example.com"`:      "hostName must not start with http://",
		login(""):                               "password is required",
		`"hostName": "https://me:` + registrytest.Password + `@example.com"`: "hostName must be a host",
	} {
		f.Refused("POST /registries", `{"displayName": "Mine", `+members+`}`, http.StatusBadRequest, reason)
	}
	expect(t, "registries", 3, len(coretest.Get[bunny.List[listed]](f.API, "/registries").Items))
}

func TestALoginUnderTheWrongKeysIsWarnedOf(t *testing.T) {
	f := start(t, workload.PullNever)
	f.Call("PUT /mc/registries/"+f.add(login(registrytest.Password)), `{"id": 1, "displayName": "Renamed"}`, http.StatusOK)
	if said := f.Transcript.String(); strings.Contains(said, "WARN") {
		t.Errorf("good requests were warned of:\n%s", said)
	}
	f.add(fmt.Sprintf(`"userName": "me", "password": %q`, registrytest.Password))
	if said := f.Transcript.String(); !strings.Contains(said, "ignores: password, userName") {
		t.Errorf("there is no warning in:\n%s", said)
	}
}

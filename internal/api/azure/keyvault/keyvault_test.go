package keyvault

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// TestMain seeds the property test. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "28669")
	m.Run()
}

// client calls a vault that lets it do everything.
type client struct{ service api.Service }

func newClient(store *state.Store, account string) client {
	return client{Config{
		Store: store, Now: time.Now,
		Identify: func(*http.Request) (Caller, error) { return Caller{Account: account}, nil },
		Find:     func(_ *state.Tx, name string) (Vault, error) { return Vault{Name: name, RetentionDays: 90}, nil },
		Roles:    func(*state.Tx) Roles { return nil },
	}.Service()}
}

func openStore(t testing.TB) *state.Store {
	store := testkit.Value(state.Open(t.TempDir()))(t)
	t.Cleanup(func() { store.Close() })
	return store
}

// send returns an error only if it is no refusal.
func (c client) send(r *http.Request) (status int, body []byte, err error) {
	w := httptest.NewRecorder()
	if err = c.service.Serve(w, r); IsRefusal(err) {
		return err.(*api.Error).Status, nil, nil //nolint:errorlint // Refusals are not wrapped.
	}
	return w.Code, w.Body.Bytes(), err
}

func request(method, path, body string) *http.Request {
	return httptest.NewRequest(method, "https://keys.vault.azure.net/"+path+"?api-version=7.5&maxresults=1", strings.NewReader(body))
}

// names follows a list through all its pages.
func (c client) names(t *rapid.T, path string) (names []string) {
	for r := request(http.MethodGet, path, ""); ; {
		var page struct {
			Value    []struct{ ID string }
			NextLink string
		}
		if _, body, err := c.send(r); err != nil || json.Unmarshal(body, &page) != nil {
			t.Fatalf("list %s: %s, %v", path, body, err)
		}
		for _, item := range page.Value {
			names = append(names, strings.ToLower(item.ID[strings.LastIndex(item.ID, "/")+1:]))
		}
		if page.NextLink == "" {
			return names
		}
		r = httptest.NewRequest(http.MethodGet, page.NextLink, nil)
	}
}

// model is a vault as two maps, from each secret's name to its values.
type model struct{ live, deleted map[string][]string }

// apply returns the status that a vault must answer with.
func (m model) apply(action, name, value string) int {
	move := func(from, to map[string][]string, status int) int {
		if from[name] == nil {
			return http.StatusNotFound
		}
		to[name] = from[name]
		delete(from, name)
		return status
	}
	switch action {
	case "DELETE secrets/%s":
		return move(m.live, m.deleted, http.StatusOK)
	case "POST deletedsecrets/%s/recover":
		return move(m.deleted, m.live, http.StatusOK)
	case "DELETE deletedsecrets/%s":
		return move(m.deleted, map[string][]string{}, http.StatusNoContent)
	}
	if m.deleted[name] != nil {
		return http.StatusConflict
	}
	m.live[name] = append(m.live[name], value)
	return http.StatusOK
}

func (m model) compare(t *rapid.T, c client) {
	for path, want := range map[string]map[string][]string{"secrets": m.live, "deletedsecrets": m.deleted} {
		if got := c.names(t, path); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("%s lists %v, want %v", path, got, want)
		}
	}
	for name, values := range m.live {
		_, body, _ := c.send(request(http.MethodGet, "secrets/"+name, ""))
		if versions := c.names(t, "secrets/"+name+"/versions"); len(versions) != len(values) || !strings.Contains(string(body), values[len(values)-1]) {
			t.Fatalf("%s is %s with the versions %v, want the values %v", name, body, versions, values)
		}
	}
}

func TestVaultAgreesWithAModel(t *testing.T) {
	testkit.Slow(t)
	store, accounts := openStore(t), 0
	actions := rapid.SampledFrom([]string{"PUT secrets/%s", "PUT secrets/%s", "DELETE secrets/%s", "POST deletedsecrets/%s/recover", "DELETE deletedsecrets/%s"})
	rapid.Check(t, func(t *rapid.T) {
		accounts++
		c, m := newClient(store, fmt.Sprint("test-", accounts)), model{map[string][]string{}, map[string][]string{}}
		for i := range rapid.IntRange(1, 12).Draw(t, "steps") {
			action, name := actions.Draw(t, "action"), rapid.SampledFrom([]string{"db", "DB", "db-2", "versions"}).Draw(t, "name")
			method, path, _ := strings.Cut(fmt.Sprintf(action, name), " ")
			value := fmt.Sprintf("value-%d.", i)
			got, _, err := c.send(request(method, path, `{"value": "`+value+`"}`))
			if want := m.apply(action, strings.ToLower(name), value); got != want || err != nil {
				t.Fatalf("%s %s: got %d, %v, want %d", method, path, got, err, want)
			}
		}
		m.compare(t, c)
	})
}

func FuzzRequestIsAnsweredOrRefused(f *testing.F) {
	c := newClient(openStore(f), state.DefaultAccount)
	f.Add(http.MethodPut, "/secrets/db", "", `{"value": "x", "tags": {"a": "b"}, "attributes": {"exp": 1}}`)
	f.Add(http.MethodGet, "/secrets/db/versions", "$skiptoken=%ff", "")
	f.Add(http.MethodPatch, "/secrets/db//", "", `{"attributes": null}`)
	f.Add(http.MethodPost, "/deletedsecrets/db/recover", "", "")
	f.Fuzz(func(t *testing.T, method, path, query, body string) {
		r := request(http.MethodGet, "", body)
		r.Method, r.URL.Path, r.URL.RawQuery = method, path, "api-version=7.5&"+query
		if status, answer, err := c.send(r); err != nil || status == http.StatusOK && !json.Valid(answer) {
			t.Errorf("got %d %s, %v", status, answer, err)
		}
	})
}

func FuzzReferenceSurvivesBeingWrittenAgain(f *testing.F) {
	for _, seed := range []string{"https://Keys.vault.azure.net/secrets/db", "https://keys.vault.localhost:8443/secrets/db/1f/", "https://keys.vault.azure.net.example/secrets/db"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParseReference(text)
		if err != nil {
			return
		}
		if again, err := ParseReference("https://" + Hosts(parsed.Vault)[0] + "/secrets/" + parsed.Secret + "/" + parsed.Version); err != nil || again != parsed {
			t.Errorf("%q is %+v, and then %+v, %v", text, parsed, again, err)
		}
	})
}

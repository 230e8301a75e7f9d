package pullzone_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

type zone struct {
	ID                               int64
	Name                             string
	OriginType                       int
	MagicContainersAppID             string
	MagicContainersEndpointID        string
	ZoneSecurityKey                  string
	AWSSigningSecret                 string
	MaxWebSocketConnections          int
	DisableCookies, EnableSmartCache bool
	Hostnames                        []hostname
}

type hostname struct {
	Value                               string
	ForceSSL, HasCertificate            bool
	IsSystemHostname, IsManagedHostname bool
}

func (z zone) path() string { return fmt.Sprintf("/pullzone/%d", z.ID) }

type fixture struct{ *coretest.API }

func start(t testing.TB) fixture {
	a := coretest.New(t)
	pullzone.Mount(a.Core, a.Store)
	return fixture{a}
}

func endpointOf(app string, port int) pullzone.Endpoint {
	return pullzone.Endpoint{App: app, ID: app + "-www", Target: workload.Target{Workload: app, Port: port, Weight: 1}}
}

// addApp does what creating an app with one CDN endpoint does, and returns the generated zone.
func (f fixture) addApp(app string) (z zone) {
	f.Update(func(tx *state.Tx) (err error) {
		z.ID, _, err = pullzone.CreateForEndpoint(tx, endpointOf(app, 80))
		return err
	})
	return f.read(z)
}

func originOf(app string) string {
	return fmt.Sprintf(`"OriginType": 5, "MagicContainersAppId": %q, "MagicContainersEndpointId": "%[1]s-www"`, app)
}

func (f fixture) create(name, members string) zone {
	return coretest.As[zone](f.API, "POST /pullzone", fmt.Sprintf(`{"Name": %q, %s}`, name, members), http.StatusCreated)
}

func (f fixture) read(z zone) zone { return coretest.Get[zone](f.API, z.path()) }

func (f fixture) member(z zone, name string) string {
	return string(coretest.Get[map[string]json.RawMessage](f.API, z.path())[name])
}

// load loads a snapshot of one zone with these settings.
func (f fixture) load(t *testing.T, settings string) zone {
	t.Helper()
	z := f.create("loaded", webOrigin+`, "Placeholder": 1`)
	var taken snapshot.Snapshot
	f.Update(func(tx *state.Tx) (err error) {
		taken, err = snapshot.Take(tx, true)
		return err
	})
	records := taken.Tables["bunny.pullzones"]
	records[core.Key(z.ID)] = []byte(strings.Replace(string(records[core.Key(z.ID)]), `"Placeholder":1`, settings, 1))
	loader := snapshot.Loader{
		Store: f.Store, Rules: pullzone.SnapshotRules(), Rename: pullzone.Rename,
		Recipients: func(*state.Tx) (map[string]string, error) { return nil, nil },
	}
	if _, err := loader.Load(state.DefaultAccount, taken); err != nil {
		t.Fatal(err)
	}
	return z
}

// route returns the route that is advertised under the zone's name, or the zero Route.
func (f fixture) route(z zone) (found workload.Route) {
	f.Update(func(tx *state.Tx) error {
		routes, err := state.Routes.All(tx)
		for _, route := range routes {
			if route.Hosts[0] == strings.ToLower(z.Name)+".localhost" {
				found = route
			}
		}
		return err
	})
	return found
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const webOrigin = `"OriginUrl": "https://origin.test"`

func TestEndpointGetsAZoneAndARoute(t *testing.T) {
	f := start(t)
	z := f.addApp("blue")

	if !regexp.MustCompile(`^\d{7} mc-[a-z0-9]{10}$`).MatchString(fmt.Sprint(z.ID, " ", z.Name)) || z.ZoneSecurityKey == "" {
		t.Errorf("the zone is %+v", z)
	}
	expect(t, "zone", zone{
		ID: z.ID, Name: z.Name, ZoneSecurityKey: z.ZoneSecurityKey,
		OriginType: 5, MagicContainersAppID: "blue", MagicContainersEndpointID: "blue-www",
		MaxWebSocketConnections: 500, EnableSmartCache: true,
		Hostnames: []hostname{
			{Value: z.Name + ".b-cdn.net", IsSystemHostname: true, IsManagedHostname: true, HasCertificate: true},
			{Value: z.Name + ".bunny.run", IsManagedHostname: true, HasCertificate: true},
		},
	}, z)
	expect(t, "hosts", []string{z.Name + ".localhost", z.Name + ".b-cdn.net", z.Name + ".bunny.run"}, f.route(z).Hosts)
	expect(t, "targets", []workload.Target{endpointOf("blue", 80).Target}, f.route(z).Targets)
}

func TestZoneConformsToTheOpenAPIDocument(t *testing.T) {
	f := start(t)
	coretest.Conforms(t, "PullZoneModel", f.Call("GET "+f.addApp("blue").path(), "", http.StatusOK))
}

func TestRouteFollowsTheOriginOfTheMoment(t *testing.T) {
	f := start(t)
	blue := f.addApp("blue")
	f.addApp("green")
	front := f.create("Front", originOf("blue"))
	expect(t, "hosts", []string{"front.localhost", "front.b-cdn.net"}, f.route(front).Hosts)

	moved := endpointOf("blue", 8080)
	moved.Sticky = &workload.Sticky{Cookie: "session"}
	f.Update(func(tx *state.Tx) error { return pullzone.UpdateEndpoint(tx, moved) })
	for _, z := range []zone{blue, front} {
		expect(t, z.Name+" after a change of port", []workload.Target{moved.Target}, f.route(z).Targets)
		expect(t, z.Name+"'s sessions", moved.Sticky, f.route(z).Sticky)
	}

	f.Call("POST "+front.path(), "{"+originOf("green")+"}", http.StatusOK)
	f.Update(func(tx *state.Tx) error { return pullzone.RemoveEndpoint(tx, "blue-www") })
	expect(t, "after the switch", []workload.Target{endpointOf("green", 80).Target}, f.route(front).Targets)

	f.Call("POST "+front.path(), `{"OriginType": 0, `+webOrigin+`}`, http.StatusOK)
	expect(t, "with another kind of origin", nil, f.route(front).Targets)
}

func TestZoneOutlivesItsEndpointAndLeadsNowhere(t *testing.T) {
	f := start(t)
	z := f.addApp("blue")
	f.Update(func(tx *state.Tx) error { return pullzone.RemoveEndpoint(tx, "blue-www") })

	expect(t, "zone", z, f.read(z))
	if route := f.route(z); len(route.Hosts) == 0 || len(route.Targets) > 0 {
		t.Errorf("the route is %+v", route)
	}
	f.Call("POST "+z.path(), `{"DisableCookies": false, `+originOf("blue")+`}`, http.StatusOK)
}

func TestDeletedZoneLeavesNothingAndStaysDeleted(t *testing.T) {
	f := start(t)
	z := f.addApp("blue")
	f.Call("POST "+z.path()+"/addHostname", `{"Hostname": "shop.example.test"}`, http.StatusNoContent)
	f.Call("DELETE "+z.path(), "", http.StatusNoContent)

	f.Update(func(tx *state.Tx) error {
		err := pullzone.UpdateEndpoint(tx, endpointOf("blue", 81))
		expect(t, "routes and secrets", nil, append(state.Routes.IDs(tx, ""), state.Secrets.IDs(tx, "")...))
		return err
	})
	f.Call("GET "+z.path(), "", http.StatusNotFound)
	f.Call("DELETE "+z.path(), "", http.StatusNotFound)
	again := f.create(z.Name, originOf("blue"))
	f.Call("POST "+again.path()+"/addHostname", `{"Hostname": "shop.example.test"}`, http.StatusNoContent)
}

func TestUpdateMerges(t *testing.T) {
	f := start(t)
	want := f.create("site", webOrigin+`, "MaxWebSocketConnections": 1000, "LimitRateAfter": 1.5, "FutureSetting": [1]`)
	f.Call("POST "+want.path(), `{"disablecookies": false, "futuresetting": [2],
		"Id": 7, "Hostnames": [], "Edgerules": null, "ZoneSecurityKey": ""}`, http.StatusOK)

	want.DisableCookies = false
	expect(t, "zone", want, f.read(want))
	members := coretest.Get[map[string]json.RawMessage](f.API, want.path())
	expect(t, "members", "[2] [] ", fmt.Sprintf("%s %s %s", members["FutureSetting"], members["EdgeRules"], members["disablecookies"]))
}

func TestWholeNumberMayBeWrittenAsAFloat(t *testing.T) {
	f := start(t)
	z := f.create("site", webOrigin+`, "CacheControlMaxAgeOverride": 3600.0`)
	expect(t, "age", "3600", f.member(z, "CacheControlMaxAgeOverride"))
}

func TestSnapshotLoadsSettingsThatARequestCouldNotSet(t *testing.T) {
	f := start(t)
	z := f.load(t, `"CacheControlMaxAgeOverride": 3600.0, "BurstSize": 1.5, "BlockedIps": [1]`)
	f.Call("POST "+z.path(), `{"DisableCookies": false}`, http.StatusOK)
	for name, want := range map[string]string{"CacheControlMaxAgeOverride": "3600", "BurstSize": "1.5", "BlockedIps": "[1]"} {
		expect(t, name, want, f.member(z, name))
	}
}

func TestSecretSettingsAreOnlyInSecrets(t *testing.T) {
	f := start(t)
	z := f.create("site", webOrigin+`, "awsSigningSecret": "hush-1", "LogForwardingToken": "hush-2"`)
	expect(t, "answer", "hush-1", f.read(z).AWSSigningSecret)

	f.Update(func(tx *state.Tx) error {
		stored, err := state.Table[json.RawMessage]("bunny.pullzones").Get(tx, core.Key(z.ID))
		if text := string(stored); strings.Contains(text, "hush") || strings.Contains(text, z.ZoneSecurityKey) {
			t.Errorf("the zone's record holds a secret: %s", text)
		}
		return err
	})
	f.Call("POST "+z.path(), `{"AWSSigningSecret": ""}`, http.StatusOK)
	expect(t, "after clearing", "", f.read(z).AWSSigningSecret)
}

func TestBadZonesAreRefusedWithEveryReason(t *testing.T) {
	f := start(t)
	f.addApp("blue")
	z := f.create("site", webOrigin)
	for body, reasons := range map[string][]string{
		`{}`:                                     {"Name must be", "OriginUrl must be"},
		`{"Name": "SITE", ` + webOrigin + `}`:    {"already taken"},
		`{"Name": "a.b", "OriginType": 9}`:       {"Name must be", "OriginType must be from 0 to 6"},
		`{"Name": "a", "OriginType": 5}`:         {"CDN endpoint"},
		`{"Name": "a", ` + originOf("red") + `}`: {"CDN endpoint", "red-www"},
		`{"Name": "a", "MagicContainersAppId": "red", "MagicContainersEndpointId": "blue-www"}`: {"the app that has this endpoint"},
		`{"Name": "a", "enableLogging": "yes", ` + webOrigin + `}`:                              {"EnableLogging must be true or false"},
		`{"Name": "a", "BurstSize": 1.5, "BlockedIps": [1], ` + webOrigin + `}`:                 {"BurstSize must be a whole number", "BlockedIps must be a list of strings"},
		`{"Name": "` + strings.Repeat("a", 40_000) + `", ` + webOrigin + `}`:                    {"Name must be"},
	} {
		f.Refused("POST /pullzone", body, http.StatusBadRequest, reasons...)
	}
	f.Refused("POST "+z.path(), `{"Name": "other", "DisableCookies": false}`, http.StatusBadRequest, "cannot be changed")
	f.Refused("GET /pullzone/other", "", http.StatusNotImplemented, "/pullzone/other")
	expect(t, "zone", z, f.read(z))
	expect(t, "number of hand-made zones", 1, len(coretest.Get[[]zone](f.API, "/pullzone")))
}

func TestListIsPagedWhenAskedOrSearched(t *testing.T) {
	f := start(t)
	a, b, c := f.create("shop-a", webOrigin), f.create("shop-b", webOrigin), f.create("blog", webOrigin)

	expect(t, "all", []zone{a, b, c}, coretest.Get[[]zone](f.API, "/pullzone"))
	for query, want := range map[string]core.Page[zone]{
		"search=SHOP":      {Items: []zone{a, b}, CurrentPage: 1, TotalItems: 2},
		"page=1&perPage=2": {Items: []zone{a, b}, CurrentPage: 1, TotalItems: 3, HasMoreItems: true},
		"page=2&perPage=2": {Items: []zone{c}, CurrentPage: 2, TotalItems: 3},
		"page=9":           {Items: []zone{}, CurrentPage: 9, TotalItems: 3},
	} {
		expect(t, query, want, coretest.Get[core.Page[zone]](f.API, "/pullzone?"+query))
	}
	f.Refused("GET /pullzone?page=x&perPage=0", "", http.StatusBadRequest, "page must be", "perPage must be")

	f.Key = "test-other"
	expect(t, "another account's", []zone{}, coretest.Get[[]zone](f.API, "/pullzone"))
}

func TestAPageReadsNoOtherZone(t *testing.T) {
	f := start(t)
	z := f.create("site", webOrigin)
	f.Update(func(tx *state.Tx) error {
		return state.Table[string]("bunny.pullzones").Put(tx, "9999999", "unreadable")
	})
	want := core.Page[zone]{Items: []zone{z}, CurrentPage: 1, TotalItems: 2, HasMoreItems: true}
	expect(t, "page", want, coretest.Get[core.Page[zone]](f.API, "/pullzone?page=1&perPage=1"))
}

func TestIDsFromAnotherStateFileAreSkipped(t *testing.T) {
	f := start(t)
	table := state.Table[json.RawMessage]("bunny.pullzones")
	f.Update(func(tx *state.Tx) error {
		return table.Put(tx, "5000001", json.RawMessage(`{"id": 5000001, "name": "loaded"}`))
	})

	f.addApp("blue")
	expect(t, "loaded zone", "loaded", f.read(zone{ID: 5000001}).Name)
}

func BenchmarkEndpointLifeAmongApps(b *testing.B) {
	for _, apps := range []int{200, 2000} {
		b.Run(fmt.Sprint(apps), func(b *testing.B) {
			f := start(b)
			f.Update(func(tx *state.Tx) (err error) {
				for i := 0; i < apps && err == nil; i++ {
					_, _, err = pullzone.CreateForEndpoint(tx, endpointOf(fmt.Sprint(i), 80))
				}
				return err
			})
			for b.Loop() {
				// The transaction is rolled back, so that the number of apps stays.
				_ = f.Store.Update(state.DefaultAccount, func(tx *state.Tx) error {
					_, _, err := pullzone.CreateForEndpoint(tx, endpointOf("new", 80))
					if err := errors.Join(err, pullzone.UpdateEndpoint(tx, endpointOf("new", 81)), pullzone.RemoveEndpoint(tx, "new-www")); err != nil {
						b.Fatal(err)
					}
					return errors.ErrUnsupported
				})
			}
		})
	}
}

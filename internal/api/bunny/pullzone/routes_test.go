package pullzone_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// acting returns the settings that the zone's route gives the CDN.
func (f fixture) acting(t *testing.T, z zone) cdn.Settings {
	var spec cdn.Zone
	testkit.Must(t, json.Unmarshal(f.route(z).Config, &spec))
	return spec.Settings
}

func TestNoDefaultSwallowsAZeroFalseOrEmptyValue(t *testing.T) {
	f := start(t)
	generated, zeros := f.addApp("blue"), map[string]any{}
	for name, value := range coretest.Get[map[string]any](f.API, generated.path()) {
		switch value.(type) {
		case bool:
			zeros[name] = false
		case float64:
			zeros[name] = 0.0
		case []any:
			zeros[name] = []any{}
		}
	}
	for _, name := range []string{"Id", "OriginType", "Hostnames"} {
		delete(zeros, name)
	}
	body := string(testkit.Value(json.Marshal(zeros))(t))
	f.Call("POST "+generated.path(), body, http.StatusOK)
	for _, z := range []zone{generated, f.create("site", webOrigin+","+strings.Trim(body, "{}"))} {
		read := coretest.Get[map[string]any](f.API, z.path())
		for name, zero := range zeros {
			expect(t, name, zero, read[name])
		}
		expect(t, "what acts", cdn.Settings{}, f.acting(t, z))
	}
}

func TestGeneratedZonesAreNeitherListedNorCounted(t *testing.T) {
	f := start(t)
	generated, own := f.addApp("blue"), f.create("mc-own", originOf("blue"))
	expect(t, "list", []zone{own}, coretest.Get[[]zone](f.API, "/pullzone"))
	expect(t, "search", []zone{own}, coretest.Get[core.Page[zone]](f.API, "/pullzone?search=mc-").Items)
	expect(t, "count", 1, coretest.Get[struct{ Count int }](f.API, "/pullzone/count").Count)
	for name, want := range map[string]bool{generated.Name: false, "MC-own": false, "a.b": false, "free": true} {
		expect(t, name, want, coretest.As[struct{ Available bool }](f.API, "POST /pullzone/checkavailability", `{"Name": "`+name+`"}`, http.StatusOK).Available)
	}
}

func TestTheMigrationGivesGeneratedZonesTheDefaultsThatNobodyHasReplaced(t *testing.T) {
	f := start(t)
	// Each has the settings that were stored, and then those that should act: cookies stripped, and Smart Cache.
	for settings, want := range map[string]string{
		`{}`:                       "false true",
		`{"AddHostHeader": true}`:  "false true",
		`{"DisableCookies": true}`: "true true",
		`{"DisableCookies": true, "EnableSmartCache": false}`: "true false",
	} {
		generated, own := f.addApp(fmt.Sprint("app", len(settings))), f.create(fmt.Sprint("own", len(settings)), webOrigin)
		f.Update(func(tx *state.Tx) error {
			table := state.Table[map[string]json.RawMessage]("bunny.pullzones")
			record := testkit.Value(table.Get(tx, core.Key(generated.ID)))(t)
			record["settings"] = []byte(settings)
			testkit.Must(t, table.Put(tx, core.Key(generated.ID), record))
			testkit.Must(t, state.Routes.Delete(tx, "pullzone-"+core.Key(own.ID)))
			return pullzone.Migrations()[0].Run(tx)
		})
		acting, read := f.acting(t, generated), f.read(generated)
		expect(t, settings, want+" "+want, fmt.Sprint(acting.DisableCookies, acting.EnableSmartCache, read.DisableCookies, read.EnableSmartCache))
		expect(t, "a hand-made zone strips cookies", true, f.acting(t, own).DisableCookies)
	}
}

func TestThePlatformsLimits(t *testing.T) {
	f := start(t)
	z := f.create("site", webOrigin)
	list := func(item string, n int) string {
		return "[" + strings.Join(slices.Repeat([]string{item}, n), ",") + "]"
	}
	trigger := func(patterns int) string { return `{"PatternMatches": ` + list(`"*"`, patterns) + `}` }
	rule, save := `{"Guid": "`+someGUID+`", "Triggers": `+list(trigger(5), 5)+`}`, "POST "+z.path()+"/edgerules/addOrUpdate"
	f.Refused(save, `{"Triggers": `+list(trigger(5), 6)+`}`, http.StatusBadRequest, "Triggers can be at most 5")
	f.Refused(save, `{"Triggers": `+list(trigger(6), 5)+`}`, http.StatusBadRequest, "PatternMatches can be at most 5")
	f.Refused("POST "+z.path(), `{"EdgeRules": `+list("{"+everyURL+"}", 51)+`, "BlockedReferrers": `+list(`"a"`, 51)+`}`, http.StatusBadRequest,
		"EdgeRules can be at most 50", "BlockedReferrers can be at most 50")
	f.Call("POST "+z.path(), `{"EdgeRules": `+list("{"+everyURL+"}", 49)+`, "BlockedReferrers": `+list(`"a"`, 50)+`}`, http.StatusOK)
	f.Call(save, rule, http.StatusCreated)
	f.Call(save, rule, http.StatusCreated)
	f.Refused(save, "{"+everyURL+"}", http.StatusBadRequest, "at most 50")
	f.Refused("POST "+z.path()+"/addBlockedReferrer", `{"Hostname": "b.test"}`, http.StatusBadRequest, "at most 50")

	for i := range 10 {
		f.Call("POST "+z.path()+"/addHostname", fmt.Sprintf(`{"Hostname": "n%d.test"}`, i), http.StatusNoContent)
	}
	f.Refused("POST "+z.path()+"/addHostname", `{"Hostname": "more.test"}`, http.StatusBadRequest, "can have 10")

	f.Update(func(tx *state.Tx) (err error) {
		for id := 1; id <= 498 && err == nil; id++ {
			err = state.Table[string]("bunny.pullzones").Put(tx, fmt.Sprint(id), "only counted")
		}
		return err
	})
	f.addApp("blue")
	f.create("last", webOrigin)
	f.Refused("POST /pullzone", `{"Name": "more", `+webOrigin+`}`, http.StatusBadRequest, "500 pull zones")
}

func TestEntriesAreAddedToListsAndRemovedOnce(t *testing.T) {
	f := start(t)
	z := f.create("site", webOrigin)
	for item, values := range map[string][3]string{
		"AllowedReferrer": {"Hostname", "*.a.test", "https://a.test"},
		"BlockedReferrer": {"Hostname", "b.test", ""},
		"BlockedIp":       {"BlockedIp", "203.0.113.0/24", "here"},
	} {
		body := func(i int) string { return fmt.Sprintf(`{%q: %q}`, values[0], values[i]) }
		for _, step := range [][2]string{{"add", `["` + values[1] + `"]`}, {"remove", `[]`}} {
			for range 2 {
				f.Call("POST "+z.path()+"/"+step[0]+item, body(1), http.StatusNoContent)
			}
			expect(t, step[0]+item, step[1], f.member(z, item+"s"))
		}
		f.Refused("POST "+z.path()+"/add"+item, body(2), http.StatusBadRequest, values[0]+" must be")
	}
}

func TestACertificateCanBeGotByAChallenge(t *testing.T) {
	f := start(t)
	z := f.create("site", webOrigin)
	for i, kind := range []string{"Dns", "Http"} {
		body := fmt.Sprintf(`{"Hostname": "%s.test", "KeyType": 1}`, kind)
		f.Call("POST /pullzone/requestExternal"+kind+"Certificate", body, http.StatusNotFound)
		f.Call("POST "+z.path()+"/addHostname", body, http.StatusNoContent)
		f.Refused("POST /pullzone/requestExternal"+kind+"Certificate", body, http.StatusOK, "acme-challenge")
		expect(t, "before", false, f.read(z).Hostnames[i+1].HasCertificate)
		f.Call("POST /pullzone/completeExternal"+kind+"Certificate", body, http.StatusOK)
		expect(t, "after", true, f.read(z).Hostnames[i+1].HasCertificate)
		f.Call("POST "+z.path()+"/updatePrivateKeyType", body, http.StatusOK)
	}
	expect(t, "key types", 2, strings.Count(f.member(z, "Hostnames"), `"CertificateKeyType":1`))
	f.Refused("POST "+z.path()+"/updatePrivateKeyType", `{"Hostname": "dns.test", "KeyType": 2}`, http.StatusBadRequest, "KeyType must be")
}

func TestStatisticsConformToTheOpenAPIDocument(t *testing.T) {
	f := start(t)
	z := f.create("site", webOrigin)
	for path, schema := range map[string]string{"/optimizer/statistics": "Optimizer", "/originshield/queuestatistics": "OriginShieldConcurrency", "/safehop/statistics": "SafeHop"} {
		f.Call("GET /pullzone/1"+path, "", http.StatusNotFound)
		coretest.Conforms(t, schema+"StatisticsModel", f.Call("GET "+z.path()+path, "", http.StatusOK))
	}
}

func TestZonesAreFoundAndDeletedByTheirStorageZone(t *testing.T) {
	f := fixture{coretest.New(t)}
	pullzone.MountWithStorage(f.Core, f.Store, func(_ *state.Tx, id int64) bool { return id < 100 })
	f.Refused("POST /pullzone", `{"Name": "a", "OriginType": 2, "StorageZoneId": 100}`, http.StatusBadRequest, "StorageZoneId must be")
	linked, moved := f.create("linked", `"StorageZoneId": 1`), f.create("moved", `"OriginType": 2, "StorageZoneId": 1`)
	f.Call("POST "+moved.path(), `{"StorageZoneId": 10}`, http.StatusOK)
	f.Update(func(tx *state.Tx) error {
		expect(t, "linked", 1, len(testkit.Value(pullzone.OfStorageZone(tx, 1))(t)))
		return pullzone.DeleteOfStorageZone(tx, 1)
	})
	f.Call("GET "+linked.path(), "", http.StatusNotFound)
	f.Call("GET "+moved.path(), "", http.StatusOK)
}

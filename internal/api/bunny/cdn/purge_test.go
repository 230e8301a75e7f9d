package cdn_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestWhatAPurgeDrops(t *testing.T) {
	r := newRig(t)
	r.serves(func(w http.ResponseWriter, in *http.Request) {
		w.Header().Set("CDN-Tag", map[string]string{"/a/1": "red, round", "/b": "blue", "/a/": strings.Repeat("x", 1024) + ",cut"}[in.URL.Path])
	})
	z, all := r.zone(`"IgnoreQueryStrings": false`), []string{"/a/", "/a/1", "/a/1?v=2&w=3", "/ab", "/b"}
	z.addHostname("*.example.test")
	address := func(uri string) string { return "/purge?url=" + url.QueryEscape("https://www.example.test"+uri) }
	for _, c := range []struct {
		path, body string
		dropped    []string
	}{
		{z.path() + "/purgeCache", "", all},
		{z.path() + "/purgeCache", `{"CacheTag": null}`, all},
		{z.path() + "/purgeCache", `{"CacheTag": "round"}`, all[1:3]},
		{z.path() + "/purgeCache", `{"CacheTag": "bl*"}`, all[4:]},
		{z.path() + "/purgeCache", `{"CacheTag": "cut"}`, nil},
		{address("/a/1") + "&async=true", "", all[1:2]},
		{address("/a/1?w=3&v=2"), "", all[2:3]},
		{address("/a/"), "", all[:3]},
		{address("/a/") + "&exactPath=true", "", all[:1]},
		{address("/a*"), "", all[:4]},
		{"/purge?url=" + z.host() + "/b", "", all[4:]},
		{"/purge?url=https://other.test/*", "", nil},
	} {
		for _, uri := range all {
			z.get(uri)
		}
		status := http.StatusOK
		if strings.HasSuffix(c.path, "Cache") {
			status = http.StatusNoContent
		}
		r.Call("POST "+c.path, c.body, status)
		var dropped []string
		for _, uri := range all {
			if z.get(uri).header.Get("CDN-Cache") == "MISS" {
				dropped = append(dropped, uri)
			}
		}
		expect(t, c.path+c.body, c.dropped, dropped)
	}
	r.Call("POST /pullzone/1/purgeCache", "", http.StatusNotFound)
	r.Refused("POST /purge", `{"url": "https://shop.example.test/*"}`, http.StatusBadRequest, "url is required")
}

func TestPurgesAreLimitedByKind(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		uri   string
		burst int
		gap   time.Duration
	}{{"/a", 120, 200 * time.Millisecond}, {"/a*", 20, 2 * time.Second}} {
		purge := "POST /purge?url=https://" + r.generated.Name + ".b-cdn.net" + c.uri
		for range c.burst {
			r.Call(purge, "", http.StatusOK)
		}
		r.Refused(purge, "", http.StatusTooManyRequests, fmt.Sprint(c.burst, " at once"))
		r.advance(c.gap)
		r.Call(purge, "", http.StatusOK)
		r.Call(purge, "", http.StatusTooManyRequests)
	}
	r.Call("POST "+r.generated.path()+"/purgeCache", "", http.StatusTooManyRequests)
	r.Call("POST /cdn/purge", "", http.StatusOK)
}

func TestAnAnswerThatWasAskedForBeforeAPurgeIsNotKept(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	r.serves(func(w http.ResponseWriter, _ *http.Request) {
		r.Call("POST "+z.path()+"/purgeCache", "", http.StatusNoContent)
		fmt.Fprint(w, "outdated")
	})
	z.get("/")
	r.answers("current")
	z.get("/").cache("MISS").is(http.StatusOK, "current")
}

// The model is a map from zone and path to what was fetched, and when it expires.
func TestTheCacheFollowsAPlainModelAndNoCopyCrossesZonesOrAccounts(t *testing.T) {
	testkit.Slow(t)
	fetched := 0
	r := newRig(t, func(c *cdn.Config) {
		c.Limits.InMemory = 20 // Some of the bodies go to files.
		c.Storage = func(account string, id int64) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
				fetched++
				w.Header().Set("Cache-Control", "max-age="+in.Header.Get("Age-Wanted"))
				fmt.Fprint(w, account, id, in.URL.Path, fetched)
			})
		}
	})
	var zones []zone
	keys := []string{"any", "any", "test-other"}
	for i, key := range keys {
		r.Key = key
		zones = append(zones, r.zoneOf(fmt.Sprintf(`"OriginType": 2, "StorageZoneId": %d`, i+1)))
	}
	type place struct {
		zone int
		path string
	}
	type kept struct {
		body    string
		expires time.Duration
	}
	rapid.Check(t, func(rt *rapid.T) {
		model, now := map[place]kept{}, time.Duration(0)
		for _, r.Key = range keys {
			r.Call("POST /cdn/purge", "", http.StatusOK)
		}
		for range rapid.IntRange(1, 15).Draw(rt, "steps") {
			at := place{rapid.IntRange(0, 2).Draw(rt, "zone"), rapid.SampledFrom([]string{"/a", "/a/long/enough/for/a/file"}).Draw(rt, "path")}
			switch step := rapid.SampledFrom([]string{"visit", "visit", "visit", "wait", "purge", "purge prefix"}).Draw(rt, "step"); step {
			case "wait":
				now += 2 * time.Minute
				r.advance(2 * time.Minute)
			case "visit":
				age, before := rapid.SampledFrom([]time.Duration{0, 60, 300}).Draw(rt, "age"), fetched
				got := zones[at.zone].get(at.path, "Age-Wanted", fmt.Sprint(int(age)))
				if held := model[at]; now < held.expires {
					if got.body != held.body || fetched != before {
						rt.Fatalf("%v got %q after %d fetches, want the copy %q", at, got.body, fetched-before, held.body)
					}
				} else if model[at] = (kept{got.body, now + age*time.Second}); !strings.HasSuffix(got.body, fmt.Sprint(at.zone+1, at.path, before+1)) {
					rt.Fatalf("%v got %q, want a new answer", at, got.body)
				}
			default:
				// Each account tries, and only the zone's own succeeds.
				r.Key = rapid.SampledFrom(keys).Draw(rt, "key")
				wild := strings.Repeat("*", strings.Count(step, "prefix"))
				r.Call("POST /purge?url=http://"+zones[at.zone].host()+at.path+wild, "", http.StatusOK)
				maps.DeleteFunc(model, func(p place, _ kept) bool {
					return r.Key == keys[at.zone] && p.zone == at.zone && (p.path == at.path || wild != "" && strings.HasPrefix(p.path, at.path))
				})
			}
		}
		r.advance(time.Hour) // The limit on purges recovers.
	})
}

func TestADeletedZoneTakesItsCopiesAlong(t *testing.T) {
	r := newRig(t, func(c *cdn.Config) { c.Limits.InMemory = 1 })
	z := r.zone()
	z.get("/")
	expect(t, "files", 1, len(testkit.Value(os.ReadDir(r.dir))(t)))
	r.Call("DELETE "+z.path(), "", http.StatusNoContent)
	expect(t, "files", 0, len(testkit.Value(os.ReadDir(r.dir))(t)))
	r.Call("POST /pullzone", fmt.Sprintf(`{"Name": %q, %s}`, z.Name, shopOrigin), http.StatusCreated)
	z.get("/").cache("MISS")
}

// A snapshot of another server can give a zone's ID to another zone, in one change.
func TestAZoneThatTakesAnothersIDGetsNoneOfItsCopies(t *testing.T) {
	r := newRig(t, func(c *cdn.Config) { c.Limits.InMemory = 1 })
	z := r.zone()
	z.get("/").cache("MISS")
	r.Update(func(tx *state.Tx) error {
		route, err := state.Routes.Get(tx, fmt.Sprint("pullzone-", z.ID))
		testkit.Must(t, err)
		route.Hosts, route.Config = []string{"other.localhost"}, []byte(strings.ReplaceAll(string(route.Config), z.Name, "other"))
		return state.Routes.Put(tx, route.ID, route)
	})
	expect(t, "files", 0, len(testkit.Value(os.ReadDir(r.dir))(t)))
	z.Name = "other"
	z.get("/").cache("MISS")
	z.get("/").cache("HIT")
}

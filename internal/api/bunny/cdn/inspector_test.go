package cdn_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func (r *rig) visits(query string) []cdn.Visit {
	return coretest.Get[cdn.VisitList](r.API, "/cdn/visits?"+query).Items
}

func TestTheInspectorSaysWhatTheZoneDidAndKeepsNoSecret(t *testing.T) {
	r := newRig(t)
	z := r.zone(`"IgnoreQueryStrings": false, "EnableCookieVary": true, "CookieVaryParameters": ["id"], "CacheKeyHeaders": "Authorization"`)
	z.rule("*", 6, "X-Api-Key", "hush-0", `"Description": "sign in"`)
	r.answers("hello", "Set-Cookie", "session=hush-1; HttpOnly", "Location", "/next?code=hush-2", "Cache-Control", "max-age=60")
	for range 2 {
		z.get("/a?v=1&token=hush-3", "Cookie", "id=hush-4", "Authorization", "hush-5", "AccessKey", "hush-6", "X_Mine", "1",
			"X-Forwarded-Access-Token", "hush-8", "X-Forwarded-Uri", "/a?token=hush-9", "CDN-Origin-Secret", "hush-10", "Referer", "http://a.test/bcdn_token=hush-7&expires=1/a")
	}
	r.generated.get("/")
	r.Transcript.Reset()
	visits := r.visits("zone=" + z.Name)
	expect(t, "visits", 2, len(visits))
	miss, hit := visits[0], visits[1]
	expect(t, "miss", "GET http://"+z.host()+"/a?v=1&token=*** 200 pod-1 MISS [sign in]", fmt.Sprint(miss.Method, " ", miss.URL, " ", miss.Status, " ", miss.Pod, " ", miss.Cache, " ", miss.Rules))
	wantText(t, "why", miss.Why, "Stored for 1m0s", "max-age=60")
	wantText(t, "key", miss.Key, "/a?token=***&v=1 cookie:id=")
	wantText(t, "notes", strings.Join(miss.Notes, " "), "X_mine", `cookie "session"`, "DisableCookies")
	wantText(t, "from the visitor", fmt.Sprint(miss.FromVisitor), "{Cookie id=***}", "{X_mine 1}")
	wantText(t, "to the origin", fmt.Sprint(miss.ToOrigin), "{Via BunnyCDN}", "{X-Api-Key ***}")
	wantText(t, "from the origin", fmt.Sprint(miss.FromOrigin), "{Set-Cookie session=***; HttpOnly}")
	wantText(t, "to the visitor", fmt.Sprint(hit.ToVisitor), "{Cdn-Cache HIT}", "{Cdn-Requestid "+hit.RequestID+"}")
	if hit.Pod != "" || hit.ToOrigin != nil || hit.FromOrigin != nil || miss.Duration <= 0 {
		t.Errorf("the hit is %+v", hit)
	}

	info := coretest.Get[cdn.ZoneList](r.API, fmt.Sprint("/cdn/zones?zone=", z.ID)).Items[0]
	expect(t, "zone", "1 5 [{sign in true any [Url matches any of: *] [SetRequestHeader X-Api-Key ***]}]", fmt.Sprint(info.Entries, info.Bytes, info.Rules))
	if strings.Contains(r.Transcript.String(), "hush") {
		t.Errorf("a secret is shown: %s", &r.Transcript)
	}
	expect(t, "purged", 1, coretest.As[cdn.Purged](r.API, "POST /cdn/purge?zone=shop", "", http.StatusOK).Entries)
	r.Refused("GET /cdn/visits?limit=-1", "", http.StatusBadRequest, "limit must be")
	r.Key = "test-other"
	expect(t, "another account's", 0, len(r.visits("")))
	r.Call("GET /cdn/visits?zone="+z.Name, "", http.StatusNotFound)
}

func TestTheInspectorShowsNoLoginOfAURL(t *testing.T) {
	r := newRig(t)
	z := r.zoneOf(`"OriginUrl": "https://hush@a.test/@b"`)
	z.rule("*", 2, "https://ann:hush@c.test", "")
	info := coretest.Get[cdn.ZoneList](r.API, "/cdn/zones?zone="+z.Name).Items[0]
	expect(t, "URLs", []string{"https://***@a.test/@b", "OriginUrl https://***@c.test"}, []string{info.Origin.URL, info.Rules[0].Actions[0]})
}

func TestTheInspectorIsBounded(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	for range cdn.MaxVisits + 5 {
		z.get("/")
	}
	z.get("/"+strings.Repeat("a", 50_000), slices.Repeat([]string{"X-Large", strings.Repeat("b", 5000)}, 100)...)
	all := r.visits("")
	expect(t, "numbers", []int64{7, cdn.MaxVisits + 6}, []int64{all[0].Number, all[len(all)-1].Number})
	expect(t, "after", 2, len(r.visits(fmt.Sprint("after=", cdn.MaxVisits+4))))
	if size := len(fmt.Sprint(r.visits("limit=1"))); size > 20_000 {
		t.Errorf("a visit keeps %d bytes", size)
	}
}

func TestOnlyAnAnswerThatDependsOnTheVisitorIsReportedAsPrivate(t *testing.T) {
	for name, c := range map[string]struct {
		page    func(user string, count int) string
		vary    string
		private bool
	}{
		"personal":              {func(user string, _ int) string { return "hello " + user }, "", true},
		"personal with a nonce": {func(user string, count int) string { return fmt.Sprint(user, " n", count) }, "", true},
		"declared personal":     {func(_ string, count int) string { return fmt.Sprint(count) }, "Cookie", true},
		"the same for all":      {func(string, int) string { return "hello" }, "Cookie", false},
		"a clock":               {func(_ string, count int) string { return fmt.Sprint(count) }, "", false},
		"deployed since":        {func(_ string, count int) string { return fmt.Sprint(count > 1) }, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			z := r.zone()
			r.serves(func(w http.ResponseWriter, in *http.Request) {
				w.Header().Set("Vary", c.vary)
				fmt.Fprint(w, c.page(in.Header.Get("Cookie"), r.requests()))
			})
			z.get("/")
			for i := range 10 {
				z.get("/", "Cookie", fmt.Sprint("user=", i)).cache("HIT")
				r.background.Wait()
			}
			expect(t, "reported", c.private, r.found(workload.FindingPrivateAnswerCached) != "")
			if r.requests() > 13 {
				t.Errorf("comparing took %d requests", r.requests())
			}
		})
	}
}

func TestASignedInPageThatAnAnonymousVisitorGetsIsReported(t *testing.T) {
	r := newRig(t)
	z := r.zone()
	r.serves(func(w http.ResponseWriter, in *http.Request) { fmt.Fprint(w, "hello ", in.Header.Get("Authorization")) })
	z.get("/me", "Authorization", "ann")
	z.get("/me").is(http.StatusOK, "hello ann")
	wantText(t, "the finding", r.found(workload.FindingPrivateAnswerCached), `GET "/me"`, z.Name)
}

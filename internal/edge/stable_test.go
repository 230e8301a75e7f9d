package edge_test

import (
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestAWorkloadsNameLeadsToItUnlessARouteOrAnotherHasIt(t *testing.T) {
	const host = "my-shop-2.localhost"
	r := newRig(t, func(c *edge.Config) { c.MainAccount = "main" })
	r.run("DE-1")
	name := func(key workload.Key, spec *workload.Spec) {
		r.SetWorkloads(map[workload.Key]*workload.Spec{key: spec})
	}
	want := func(holder workload.Key, status int) {
		t.Helper()
		r.get("Host", host).want(t, status)
		for _, k := range []workload.Key{key("shop"), key("late"), {Account: "test", ID: "shop"}} {
			if got := r.StableHost(k); (got == host) != (k == holder) {
				t.Errorf("%v has the host %q, while %v holds the name", k, got, holder)
			}
		}
	}
	tester, spec := workload.Key{Account: "test", ID: "shop"}, &workload.Spec{Name: " My_Shop 2!"}
	r.SetRoutes(map[workload.Key]*workload.Route{tester: webRoute("shop", "a.localhost"), key("late"): webRoute("late", "b.localhost")})
	name(tester, spec)
	want(tester, http.StatusServiceUnavailable)
	name(key("shop"), spec)
	name(key("late"), spec)
	name(key("shop"), spec)
	want(key("shop"), http.StatusOK)
	r.route("zone", &workload.Route{Hosts: []string{host}})
	want(workload.Key{}, http.StatusServiceUnavailable)
	r.route("zone", nil)
	name(key("shop"), nil)
	want(key("late"), http.StatusServiceUnavailable)
}

func TestADirectAddressNeedsNoHostAndGoesWithItsWorkload(t *testing.T) {
	r := newRig(t)
	r.run("DE-1")
	address := testkit.Value(r.Direct(key("shop")))(t)
	if again, _ := r.Direct(key("shop")); again != address {
		t.Errorf("the address was %s and is %s", address, again)
	}
	r.front.URL = "http://" + address
	r.get("Host", address).want(t, http.StatusOK)
	r.SetWorkloads(map[workload.Key]*workload.Spec{key("shop"): nil})
	r.get("Host", address).want(t, 0)
	if _, err := r.Direct(key("other")); err == nil {
		t.Error("a workload without a route has an address")
	}
}

func TestBrowsersAreToldToRevalidateUntilTheLastCallerEnds(t *testing.T) {
	r := newRig(t)
	r.serve("DE-1", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Cache-Control", "max-age=60") })
	r.ready("DE-1")
	defer r.Revalidate(key("other"))()
	first, second := r.Revalidate(key("shop")), r.Revalidate(key("shop"))
	for i, end := range []func(){first, first, second} {
		end()
		if got, want := r.get().header.Get("Cache-Control"), []string{"no-cache", "no-cache", "max-age=60"}[i]; got != want {
			t.Errorf("after %d calls a browser is told %q, want %q", i+1, got, want)
		}
	}
}

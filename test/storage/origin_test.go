package storage_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

// behindPullZone gives the zone a pull zone, and returns a way to visit that.
func (z zone) behindPullZone(name string) func(method, path string, headers ...string) servertest.Answer {
	z.client.Call("POST", "/pullzone", fmt.Sprintf(`{"Name": %q, "OriginType": 2, "StorageZoneId": %d}`, name, z.ID)).Want(http.StatusCreated)
	return func(method, path string, headers ...string) servertest.Answer {
		z.t.Helper()
		return z.client.Visit(method, name+".b-cdn.net", path, headers...)
	}
}

func TestPullZoneServesAZonesFiles(t *testing.T) {
	z := newZone(t, servertest.Sim(t).Client, "site")
	z.put("index.html", "home")
	z.put("docs/index.html", "docs")
	z.put("img/a%20b.png", "0123456789")
	visit := z.behindPullZone("site")

	for path, want := range map[string]string{"/": "home", "/docs": "docs", "/docs/": "docs", "/img/a%20b.png?v=1": "0123456789"} {
		equal(t, path, want, visit("GET", path).Want(http.StatusOK).Body)
	}
	part := visit("GET", "/img/a%20b.png", "Range", "bytes=2-3").Want(http.StatusPartialContent)
	equal(t, "range", []string{"23", "image/png"}, []string{part.Body, part.Header.Get("Content-Type")})
	visit("GET", "/img/").Want(http.StatusNotFound)
	visit("DELETE", "/index.html", "AccessKey", z.Password).Want(http.StatusMethodNotAllowed)
}

func TestMissingFilesGetTheZonesErrorPage(t *testing.T) {
	z := newZone(t, servertest.Sim(t).Client, "site")
	visit := z.behindPullZone("site")
	contains(t, visit("GET", "/first").Want(http.StatusNotFound).Body, "has no such file")
	z.put("bunnycdn_errors/404.html", "lost")
	equal(t, "default page", "lost", visit("GET", "/second").Want(http.StatusNotFound).Body)

	z.put("index.html", "app")
	z.manage("POST", "", `{"Custom404FilePath": "/index.html", "Rewrite404To200": true}`).Want(http.StatusNoContent)
	equal(t, "a route of the app", "app", visit("GET", "/users/1").Want(http.StatusOK).Body)
	equal(t, "a file", "app", visit("GET", "/missing.png").Want(http.StatusNotFound).Body)
}

func TestDeletedZoneTakesItsPullZonesUnlessToldNotTo(t *testing.T) {
	s := servertest.Sim(t)
	first, second := newZone(t, s.Client, "first"), newZone(t, s.Client, "second")
	first.behindPullZone("goes")
	visit := second.behindPullZone("stays")
	equal(t, "linked", []struct{ Name string }{{"goes"}}, first.reread().PullZones)

	first.manage("DELETE", "", "").Want(http.StatusNoContent)
	second.manage("DELETE", "?deleteLinkedPullZones=false", "").Want(http.StatusNoContent)
	equal(t, "left", []struct{ Name string }{{"stays"}}, servertest.JSON[[]struct{ Name string }](s.Call("GET", "/pullzone", "")))
	contains(t, visit("GET", "/").Want(http.StatusNotFound).Body, "no storage zone")
}

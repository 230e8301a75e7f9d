package storage_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestZoneIsCreatedChangedListedAndDeleted(t *testing.T) {
	s := servertest.Sim(t)
	z := newZone(t, s.Client, "Shop-Files", `"ReplicationRegions": ["ny"]`)
	newZone(t, s.Client, "backups")
	equal(t, "name", "shop-files", z.Name)

	z.manage("POST", "", `{"ReplicationZones": ["NY", "SG"], "Custom404FilePath": "/404.html", "Rewrite404To200": true}`).Want(http.StatusNoContent)
	z.manage("POST", "", `{}`).Want(http.StatusNoContent)
	contains(t, z.manage("GET", "", "").Body, `"ReplicationRegions":["NY","SG"],"PullZones":[],"Rewrite404To200":true,"Custom404FilePath":"/404.html"`)
	contains(t, z.manage("POST", "", `{"ReplicationZones": ["SG"]}`).Want(http.StatusBadRequest).Body, "cannot be removed")

	equal(t, "bare list", 2, len(servertest.JSON[[]zone](s.Call("GET", "/storagezone", ""))))
	page := servertest.JSON[struct{ Items []zone }](s.Call("GET", "/storagezone?page=1&search=BACK", ""))
	equal(t, "found", "backups", page.Items[0].Name)
	available := func() string { return s.Call("POST", "/storagezone/checkavailability", `{"Name": "shop-files"}`).Body }
	contains(t, available(), `"Available":false`)

	z.manage("DELETE", "", "").Want(http.StatusNoContent)
	z.manage("GET", "", "").Want(http.StatusNotFound)
	contains(t, available(), `"Available":true`)
	contains(t, z.want(http.StatusUnauthorized, "GET a.txt", "").body, "no storage zone")
}

func TestZoneHasTheDocumentsShape(t *testing.T) {
	s := servertest.Sim(t)
	answer := newZone(t, s.Client, "files", `"StorageZoneType": 1`).manage("GET", "", "").Body
	// The platform leaves out the time zone that its document asks for.
	modified := decode[struct{ DateModified string }](t, answer).DateModified
	coretest.Conforms(t, "StorageZoneModel", []byte(strings.Replace(answer, modified, modified+"Z", 1)))
}

func TestBadZonesAreRefusedWithTheCause(t *testing.T) {
	s := servertest.Sim(t)
	newZone(t, s.Client, "taken")
	for members, cause := range map[string]string{
		`"Name": "abc"`:                                "4 to 64",
		`"Name": "../../etc"`:                          "4 to 64",
		`"Name": "TAKEN"`:                              "storagezone.name_taken",
		`"Region": "XX"`:                               "must be one of DE, UK",
		`"Region": "NY", "ZoneTier": 1`:                "must be one of DE for this tier",
		`"Region": "BR", "StorageZoneType": 1`:         "has no S3 API",
		`"ReplicationRegions": ["DE"]`:                 "main region",
		`"ReplicationRegions": ["JP"]`:                 "must hold only",
		`"ZoneTier": 2`:                                "ZoneTier must be from 0 to 1",
		`"ReplicationRegions": "NY", "Region": "Mars"`: "ReplicationRegions",
	} {
		contains(t, s.Call("POST", "/storagezone", `{"Name": "files", "Region": "DE", `+members+`}`).Want(http.StatusBadRequest).Body, cause)
	}
}

func TestResetPasswordsEndTheOldOnes(t *testing.T) {
	s := servertest.Sim(t)
	old := newZone(t, s.Client, "files")
	old.put("a.txt", "a")
	old.manage("POST", "/resetPassword", "").Want(http.StatusNoContent)
	old.want(http.StatusUnauthorized, "GET a.txt", "")
	equal(t, "content", "a", old.reread().get("a.txt"))

	old.Password = old.ReadOnlyPassword
	old.get("a.txt")
	s.Call("POST", fmt.Sprint("/storagezone/resetReadOnlyPassword?id=", old.ID), "").Want(http.StatusNoContent)
	old.want(http.StatusUnauthorized, "GET a.txt", "")
}

func TestHostnameIsOneThatTheCallerCanReach(t *testing.T) {
	s := servertest.Sim(t)
	z := newZone(t, s.Client, "files", `"Region": "NY", "StorageZoneType": 1`)
	equal(t, "direct", s.TLSAddr(), z.StorageHostname)
	intercepted := s.Visit("GET", "", fmt.Sprint("/storagezone/", z.ID), "AccessKey", s.Key, intercept.SchemeHeader, "https").Want(http.StatusOK)
	contains(t, intercepted.Body, `"StorageHostname":"ny.storage.bunnycdn.com","S3Hostname":"ny-s3.storage.bunnycdn.com"`)
}

func TestAccountsHaveZonesOfOneName(t *testing.T) {
	dir := t.TempDir()
	s := servertest.Sim(t, inDir(dir))
	ours, theirs := newZone(t, s.Client, "files"), newZone(t, otherAccount(s.Client, "other"), "files")
	ours.put("a.txt", "ours")
	theirs.put("a.txt", "theirs")
	equal(t, "content", "theirs", theirs.get("a.txt"))
	s.Call("GET", fmt.Sprint("/storagezone/", theirs.ID), "").Want(http.StatusNotFound)

	theirs.client.Call("POST", "/_sim/reset", "").Want(http.StatusNoContent)
	theirs.want(http.StatusUnauthorized, "GET a.txt", "")
	equal(t, "content", "ours", ours.get("a.txt"))
	equal(t, "files on disk", 1, len(contentFiles(t, filepath.Join(dir, "storage"))))
}

func TestSnapshotHoldsZonesAndNoFiles(t *testing.T) {
	dir := t.TempDir()
	s := servertest.Sim(t, inDir(dir))
	z := newZone(t, s.Client, "files")
	z.put("a.txt", "private content")
	snapshot := s.Call("GET", "/_sim/snapshot", "").Want(http.StatusOK).Body
	if strings.Contains(snapshot, z.Password) || strings.Contains(snapshot, "a.txt") {
		t.Errorf("a password or a file is in %s", snapshot)
	}

	newZone(t, s.Client, "later").put("b.txt", "b")
	s.Call("PUT", "/_sim/snapshot", snapshot).Want(http.StatusOK)
	equal(t, "a file of a zone that stayed", "private content", z.get("a.txt"))
	testkit.Eventually(t, "the files of the other zone to go", func() bool { return len(contentFiles(t, filepath.Join(dir, "storage"))) == 1 })

	copied := z
	copied.client = otherAccount(s.Client, "copy")
	copied.client.Call("PUT", "/_sim/snapshot", snapshot).Want(http.StatusOK)
	equal(t, "files of the copy", nil, copied.reread().names(""))
	contains(t, copied.client.Call("PUT", "/_sim/snapshot", strings.Replace(snapshot, `"DE"`, `"XX"`, 1)).Want(http.StatusBadRequest).Body, "Region must be")

	copied.client.Call("PUT", "/_sim/snapshot", s.Call("GET", "/_sim/snapshot?secrets=true", "").Want(http.StatusOK).Body).Want(http.StatusOK)
	contains(t, z.want(http.StatusConflict, "PUT a.txt", "whose?").body, "Reset the password")
}

func TestServerWithoutFilesMakesNoFolders(t *testing.T) {
	dir := t.TempDir()
	s := servertest.Sim(t, inDir(dir))
	z := newZone(t, s.Client, "files")
	z.names("")
	z.want(http.StatusNotFound, "GET a.txt", "")
	s.Call("GET", "/mc/registries", "")
	for _, name := range []string{"storage", "registry"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			t.Errorf("reading has made the folder %s", name)
		}
	}
}

// The official CLI offers and checks regions by this list.
func TestListedRegionsAreThoseThatAZoneCanHave(t *testing.T) {
	s := servertest.Sim(t)
	all := servertest.JSON[[]struct {
		Code, ID, URL, Endpoint              string
		Tier                                 int
		IsMainRegionSupported, IsS3Supported bool
	}](s.Call("GET", "/storagezone/regions", "").Want(http.StatusOK))
	equal(t, "regions", 24, len(all))
	equal(t, "the older members", []string{"DE", all[0].Endpoint}, []string{all[0].ID, all[0].URL})
	created := 0
	accepts := func(format string, args ...any) bool {
		created++
		return s.Call("POST", "/storagezone", fmt.Sprintf(`{"Name": "zone%d", %s}`, created, fmt.Sprintf(format, args...))).Status == http.StatusCreated
	}
	for _, r := range all {
		what := fmt.Sprint(r.Code, " on tier ", r.Tier)
		equal(t, what, r.IsMainRegionSupported, accepts(`"Region": %q, "ZoneTier": %d`, r.Code, r.Tier))
		equal(t, what+" with S3", r.IsMainRegionSupported && r.IsS3Supported, accepts(`"Region": %q, "ZoneTier": %d, "StorageZoneType": 1`, r.Code, r.Tier))
		equal(t, what+" as a replica", r.Code != "DE", accepts(`"Region": "DE", "ZoneTier": %d, "ReplicationRegions": [%q]`, r.Tier, r.Code))
	}
}

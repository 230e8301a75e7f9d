package storage_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func checksum(content string) string { return fmt.Sprintf("%X", sha256.Sum256([]byte(content))) }

func TestFileIsUploadedDescribedAndDownloaded(t *testing.T) {
	z := newZone(t, servertest.Sim(t).Client, "files")
	// The Terraform provider doubles the slash.
	uploaded := z.want(http.StatusCreated, "PUT /docs/a.html", "<p>one</p>", "Checksum", checksum("<p>one</p>"))
	equal(t, "answer", `{"HttpCode":201,"Message":"File uploaded."}`+"\n", uploaded.body)

	got := decode[entry](t, z.want(http.StatusOK, "DESCRIBE docs/a.html", "").body)
	testkit.Value(time.Parse("2006-01-02T15:04:05.000", got.LastChanged))(t)
	equal(t, "entry", entry{
		GUID: got.GUID, StorageZoneName: "files", StorageZoneID: z.ID, Path: "/files/docs/", ObjectName: "a.html", Length: 10,
		DateCreated: got.LastChanged, LastChanged: got.LastChanged, Checksum: new(checksum("<p>one</p>")), ReplicatedZones: new(""),
	}, got)
	contains(t, z.want(http.StatusOK, "GET docs/a.html", "").header.Get("Content-Type"), "text/html")
	equal(t, "range", "one", z.want(http.StatusPartialContent, "GET docs/a.html", "", "Range", "bytes=3-5").body)

	z.put("docs/a.html", "two", "Override-Content-Type", "text/x-own")
	replaced := decode[entry](t, z.want(http.StatusOK, "DESCRIBE docs/a.html", "").body)
	equal(t, "what stays", []string{got.GUID, got.DateCreated}, []string{replaced.GUID, replaced.DateCreated})
	equal(t, "type", "text/x-own", z.want(http.StatusOK, "GET docs/a.html", "").header.Get("Content-Type"))
	z.put("empty", "")
	equal(t, "totals", []int64{2, 3}, []int64{z.reread().FilesStored, z.reread().StorageUsed})

	for _, method := range []string{"GET", "DESCRIBE", "DELETE"} {
		contains(t, z.want(http.StatusNotFound, method+" docs/b.html", "").body, `{"HttpCode":404,"Message":"Object Not Found"}`)
	}
}

func TestWrongChecksumKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	z := newZone(t, servertest.Sim(t, inDir(dir)).Client, "files")
	z.put("a.txt", "old")
	for _, wrong := range []string{checksum("other"), strings.ToLower(checksum("new"))} {
		contains(t, z.want(http.StatusBadRequest, "PUT a.txt", "new", "Checksum", wrong).body, checksum("new"))
	}
	equal(t, "content", "old", z.get("a.txt"))
	equal(t, "files on disk", 1, len(contentFiles(t, filepath.Join(dir, "storage"))))
}

func TestFoldersAreListedOneLevelDeepAndDeletedWhole(t *testing.T) {
	z := newZone(t, servertest.Sim(t).Client, "files")
	for _, path := range []string{"a/b/c.txt", "a/b/d.txt", "a/e.txt", "a.txt", "ab/f.txt"} {
		z.put(path, path)
	}
	z.put("empty/", "")
	contains(t, z.want(http.StatusBadRequest, "PUT other/", "content").body, "Add the file's name")
	equal(t, "root", []string{"a.txt", "a/", "ab/", "empty/"}, z.names(""))
	equal(t, "a", []string{"b/", "e.txt"}, z.names("a/"))
	equal(t, "an empty folder", "[]\n", z.get("empty/"))
	contains(t, z.want(http.StatusOK, "DESCRIBE a/b/", "").body, `"IsDirectory":true`)

	z.want(http.StatusOK, "DELETE a/", "")
	z.want(http.StatusOK, "DELETE ab/f.txt", "")
	z.want(http.StatusNotFound, "DELETE a/", "")
	equal(t, "root", []string{"a.txt", "ab/", "empty/"}, z.names(""))

	contains(t, z.want(http.StatusBadRequest, "DELETE ", "").body, "allowRootDelete")
	z.want(http.StatusOK, "DELETE ?allowRootDelete=true", "")
	z.want(http.StatusOK, "DELETE ", "", "allowRootDelete", "true")
	equal(t, "root", nil, z.names(""))
	equal(t, "bytes", 0, z.reread().StorageUsed)
}

func TestOnlyTheZonesPasswordsOpenIt(t *testing.T) {
	s := servertest.Sim(t)
	z, other := newZone(t, s.Client, "files", `"Region": "NY"`), newZone(t, s.Client, "other")
	z.put("a.txt", "a")
	for _, key := range []string{"", s.Key, other.Password} {
		contains(t, z.want(http.StatusUnauthorized, "GET a.txt", "", "AccessKey", key).body, "a password of the zone")
	}

	reader := z
	reader.Password = z.ReadOnlyPassword
	equal(t, "content", "a", reader.get("a.txt"))
	reader.want(http.StatusUnauthorized, "PUT a.txt", "b")
	reader.want(http.StatusUnauthorized, "DELETE a.txt", "")

	z.host = "NY.storage.bunnycdn.com"
	equal(t, "content", "a", z.get("a.txt"))
	z.host = "storage.bunnycdn.com"
	contains(t, z.want(http.StatusUnauthorized, "GET a.txt", "").body, "its host is ny.storage.bunnycdn.com")

	if said := s.Log() + s.Call("GET", "/_sim/requests", "").Want(http.StatusOK).Body; strings.Contains(said, z.Password) || strings.Contains(said, z.ReadOnlyPassword) {
		t.Errorf("a password is in:\n%s", said)
	}
}

func TestZoneNamedLikeARouteLeavesItToTheAPI(t *testing.T) {
	s := servertest.Sim(t)
	z := newZone(t, s.Client, "user")
	z.put("a.txt", "a")
	equal(t, "files", []string{"a.txt"}, z.names(""))
	contains(t, s.Call("GET", "/user", "").Want(http.StatusOK).Body, `"AccountId":"default"`)
}

func TestOddPathsAreKeysOrClearlyRefused(t *testing.T) {
	dir := t.TempDir()
	z := newZone(t, servertest.Sim(t, inDir(dir)).Client, "files")
	for _, name := range []string{"naïve 写真.txt", `C:\Windows\a`, "a%2Fb", "a?b#c+d", "...", "index.db", "CON", "A", "a", strings.Repeat("é", 6000)} {
		z.put(url.PathEscape(name), name)
		equal(t, "content", name, z.get(url.PathEscape(name)))
	}
	for path, cause := range map[string]string{
		"../../outside":           `\"..\" cannot be a name`,
		"a/%2e%2e/b":              `\"..\" cannot be a name`,
		"a/./b":                   `\".\" cannot be a name`,
		"a%00b":                   "control character",
		"a%0Ab":                   "control character",
		"%ff":                     "not UTF-8",
		"dir%20/a":                "starts or ends with a space",
		strings.Repeat("x", 6001): "6001 characters, and the limit is 6000",
	} {
		contains(t, z.want(http.StatusBadRequest, "PUT "+path, "x").body, cause)
	}
	for _, path := range contentFiles(t, filepath.Join(dir, "storage")) {
		testkit.Must(t, uuid.Validate(filepath.Base(path)))
	}
	equal(t, "files", 10, len(z.names("")))
}

func TestFaultsHitTheFileAPI(t *testing.T) {
	s := servertest.Sim(t)
	z, theirs := newZone(t, s.Client, "files"), newZone(t, otherAccount(s.Client, "other"), "files")
	s.Call("POST", "/_sim/faults", `{"method": "PUT", "path": "/files/*", "status": 429, "count": 1}`).Want(http.StatusCreated)
	theirs.put("a.txt", "a")
	contains(t, z.want(http.StatusTooManyRequests, "PUT a.txt", "a").body, `"HttpCode":429`)
	z.want(http.StatusNotFound, "GET a.txt", "")
	z.put("a.txt", "a")
}

func TestWebPagesMayCallTheFileAPI(t *testing.T) {
	z := newZone(t, servertest.Sim(t).Client, "files")
	preflight := z.want(http.StatusOK, "OPTIONS a.txt", "", "AccessKey", "", "Origin", "http://shop.localhost", "Access-Control-Request-Headers", "accesskey")
	equal(t, "headers", "accesskey", preflight.header.Get("Access-Control-Allow-Headers"))
	equal(t, "origin", "*", z.want(http.StatusCreated, "PUT a.txt", "a", "Origin", "http://shop.localhost").header.Get("Access-Control-Allow-Origin"))
}

func TestControlAPIShowsFilesAsDownloads(t *testing.T) {
	s := servertest.Sim(t)
	z := newZone(t, s.Client, "files")
	z.put("site/index.html", "<script>alert(1)</script>")
	contains(t, s.Call("GET", "/_sim/storage", "").Body, `"name":"files","region":"DE","s3":false,"files":1,"bytes":25`)
	contains(t, s.Call("GET", "/_sim/storage/files/files", "").Body, `"path":"site/"`)
	contains(t, s.Call("GET", "/_sim/storage/files/files?path=site", "").Body, `"path":"site/index.html","bytes":25`)
	equal(t, "the page after the last", `{"items":[]}`+"\n", s.Call("GET", "/_sim/storage/files/files?path=site&after=site/index.html", "").Body)

	file := s.Call("GET", "/_sim/storage/files/file?path=site/index.html", "").Want(http.StatusOK)
	equal(t, "download", []string{"<script>alert(1)</script>", "application/octet-stream"}, []string{file.Body, file.Header.Get("Content-Type")})
	otherAccount(s.Client, "other").Call("GET", "/_sim/storage/files/file?path=site/index.html", "").Want(http.StatusNotFound)
}

func TestTypesOfWebFilesDoNotDependOnTheMachine(t *testing.T) {
	z := newZone(t, servertest.Sim(t).Client, "files")
	for name, want := range map[string]string{
		"0.ts": "video/mp2t", "A.M3U8": "application/vnd.apple.mpegurl", "site.webmanifest": "application/manifest+json",
		"app.js.map": "application/json", "font.woff2": "font/woff2", "a.png": "image/png", "none": "application/octet-stream",
	} {
		z.put(name, "x")
		equal(t, name, want, z.want(http.StatusOK, "GET "+name, "").header.Get("Content-Type"))
	}
}

func TestEmptyFileHasNoLastBytes(t *testing.T) {
	z := newZone(t, servertest.Sim(t).Client, "files")
	z.put("empty", "")
	equal(t, "range", "", z.want(http.StatusOK, "GET empty", "", "Range", "bytes=-8").header.Get("Content-Range"))
}

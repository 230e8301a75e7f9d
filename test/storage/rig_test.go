package storage_test

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// zone is a storage zone, and a client of its files. A copy with another Password or host calls with that.
type zone struct {
	ID                               int64
	Name, Password, ReadOnlyPassword string
	StorageHostname                  string
	StorageUsed, FilesStored         int64
	PullZones                        []struct{ Name string }

	t      testing.TB
	client servertest.Client
	host   string
}

// newZone creates a zone in DE. Each of members adds to the request, or replaces a part of it.
func newZone(t testing.TB, client servertest.Client, name string, members ...string) zone {
	t.Helper()
	body := "{" + strings.Join(append([]string{`"Name": "` + name + `", "Region": "DE"`}, members...), ",") + "}"
	z := servertest.JSON[zone](client.Call("POST", "/storagezone", body).Want(http.StatusCreated))
	z.t, z.client = t, client
	return z
}

// manage calls the zone's own route of the core API.
func (z zone) manage(method, below, body string) servertest.Answer {
	z.t.Helper()
	return z.client.Call(method, fmt.Sprint("/storagezone/", z.ID, below), body)
}

func (z zone) reread() zone {
	z.t.Helper()
	read := servertest.JSON[zone](z.manage("GET", "", "").Want(http.StatusOK))
	read.t, read.client = z.t, z.client
	return read
}

// try sends a request for a path in the zone, with headers as pairs of name and value.
func (z zone) try(method, path string, body io.Reader, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(z.t.Context(), method, z.client.BaseURL+"/"+z.Name+"/"+path, body)
	if err != nil {
		return nil, err
	}
	request.Host = z.host
	request.Header.Set("AccessKey", z.Password)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return z.client.HTTP.Do(request)
}

type reply struct {
	header http.Header
	body   string
}

// want sends a request such as "GET a/b.txt", and wants the status.
func (z zone) want(status int, request, body string, headers ...string) reply {
	z.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	response := testkit.Value(z.try(method, path, strings.NewReader(body), headers...))(z.t) //nolint:bodyclose // it is closed below
	defer response.Body.Close()
	text := string(testkit.Value(io.ReadAll(response.Body))(z.t))
	if response.StatusCode != status {
		z.t.Fatalf("%.100s: got %d %.300s, want %d", request, response.StatusCode, text, status)
	}
	return reply{response.Header, text}
}

func (z zone) put(path, content string, headers ...string) {
	z.t.Helper()
	z.want(http.StatusCreated, "PUT "+path, content, headers...)
}

func (z zone) get(path string) string {
	z.t.Helper()
	return z.want(http.StatusOK, "GET "+path, "").body
}

// names lists a folder, with a slash after each folder in it.
func (z zone) names(folder string) (names []string) {
	z.t.Helper()
	for _, entry := range decode[[]entry](z.t, z.get(folder)) {
		if entry.IsDirectory {
			entry.ObjectName += "/"
		}
		names = append(names, entry.ObjectName)
	}
	return names
}

type entry struct {
	GUID, StorageZoneName, Path, ObjectName, ContentType, DateCreated, LastChanged string
	Length, StorageZoneID                                                          int64
	IsDirectory                                                                    bool
	Checksum, ReplicatedZones                                                      *string
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func equal[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %.2000s", part, text)
	}
}

func inDir(dir string) servertest.Option { return func(c *server.Config) { c.DataDir = dir } }

// contentFiles lists the files below a folder, without the indexes.
func contentFiles(t testing.TB, dir string) (paths []string) {
	t.Helper()
	_ = filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error { // what is not there holds nothing
		if err == nil && !file.IsDir() && file.Name() != "index.db" {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func otherAccount(client servertest.Client, name string) servertest.Client {
	client.Key = "test-" + name
	return client
}

package recovery

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// The files in testdata are what a server of each format stored, and what it then
// answered, less what differs at each start. They stand for users' files: when
// these tests fail, write a migration, and leave the files as they are.
func TestFormat1FileIsReadBackWhole(t *testing.T) { wantReadBackWhole(t, "format1") }
func TestFormat2FileIsReadBackWhole(t *testing.T) { wantReadBackWhole(t, "format2") }

func TestFormat2SnapshotLoads(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t, servertest.TimeScale(100))
	s.Call("PUT", "/_sim/snapshot", string(testkit.Value(os.ReadFile("testdata/snapshot2.json"))(t))).Want(http.StatusOK)
	s.App("TefJNZxhDLSWq0S").WaitStatus("active")
	s.Visit("GET", "format-one.b-cdn.net", "/").Want(http.StatusOK)
	for _, path := range []string{"/storagezone", "/database/v2/databases", "/compute/script"} {
		if list := s.Call("GET", path, "").Want(http.StatusOK).Body; !strings.Contains(list, "format-two") {
			t.Errorf("%s answers %s", path, list)
		}
	}
}

// wantReadBackWhole is not parallel, since both files have stored the same port.
func wantReadBackWhole(t *testing.T, format string) {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, state.FileName), unzipped(t, "testdata/"+format+".db.gz"), 0o600))
	var answers map[string]any
	text, err := os.ReadFile("testdata/" + format + ".json")
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &answers))

	s := servertest.Serve(t, "--data-dir="+dir, "--time-scale=100")
	app := s.App("TefJNZxhDLSWq0S")
	pods := app.WaitStatus("active").Pods()
	if len(pods) != 1 || pods[0].Name != "jWFF6x5ealAOCv" || pods[0].Containers[0].NumberOfRestarts != 2 {
		t.Errorf("the pods are %+v, want the stored one with its restarts", pods)
	}
	for path, want := range answers {
		// An HTTP endpoint's address has the port of the server, which was the default one.
		answer := s.Call("GET", path, "").Want(http.StatusOK)
		answer.Body = strings.ReplaceAll(answer.Body, strings.TrimPrefix(s.BaseURL, "http://127.0.0.1")+`"`, `:28669"`)
		if diff := cmp.Diff(want, shapedLike(want, servertest.JSON[any](answer))); diff != "" {
			t.Errorf("%s (-stored +read):\n%s", path, diff)
		}
	}
	for _, host := range []string{app.Endpoints()[0].PublicHost, "format-one.b-cdn.net"} {
		s.Visit("GET", host, "/").Want(http.StatusOK)
	}
	if next := s.Call("POST", "/dnszone", `{"Domain": "next.example"}`).Want(http.StatusCreated); servertest.JSON[struct{ ID int }](next).ID <= 5000008 {
		t.Errorf("a new zone may have an ID that was given before: %s", next.Body)
	}
}

// shapedLike drops the members that an answer has gained since.
func shapedLike(old, answer any) any {
	switch answer := answer.(type) {
	case map[string]any:
		members, _ := old.(map[string]any)
		for name, value := range answer {
			if was, known := members[name]; known {
				answer[name] = shapedLike(was, value)
			} else {
				delete(answer, name)
			}
		}
	case []any:
		items, _ := old.([]any)
		for i := range min(len(items), len(answer)) {
			answer[i] = shapedLike(items[i], answer[i])
		}
	}
	return answer
}

func unzipped(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	testkit.Must(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	testkit.Must(t, err)
	data, err := io.ReadAll(reader)
	testkit.Must(t, err)
	return data
}

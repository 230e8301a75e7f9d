package database_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestClientInAPodReachesBothURLs(t *testing.T) {
	s := servertest.Docker(t)
	s.Push("default/query:1", testimage.GoProgram(t, "testdata/query"))
	db := create(s.Client)
	conn := db.open(t)
	testkit.Value(conn.Exec("CREATE TABLE visits (url)"))(t)
	s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("query", workload.Image{Repository: "default/query", Tag: "1"},
		`"imageRegistryId": "1157"`, `"environmentVariables": [{"name": "STAY", "value": "1"}]`, servertest.Args(db.Token, db.URL, db.productionURL()))}))
	testkit.Eventually(t, "a row by each URL", func() bool { return scan[int](t, conn, "SELECT count(DISTINCT url) FROM visits") == 2 })
}

func TestClientUnderRunGetsAndReachesTheProductionURL(t *testing.T) {
	testkit.Isolated(t, func() {
		curl, query := testkit.Program(t, "curl"), filepath.Join(t.TempDir(), "query")
		testkit.Value(exec.Command("go", "build", "-o", query, "./testdata/query").Output())(t)
		s := servertest.Serve(t)
		db := create(s.Client)
		run := func(args ...string) string {
			t.Helper()
			output, err := servertest.Command(t, append([]string{"run", "--url", s.BaseURL, "--"}, args...)...).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			return string(output)
		}
		if got := run(curl, "-sS", "-H", "AccessKey: any", "https://api.bunny.net/database/v2/databases/"+db.ID); !strings.Contains(got, db.productionURL()) {
			t.Errorf("the answer %s lacks %s", got, db.productionURL())
		}
		run(query, db.Token, db.productionURL())
		if got := scan[string](t, db.open(t), "SELECT url FROM visits"); got != db.productionURL() {
			t.Errorf("the table holds %s", got)
		}
	})
}

package testimage_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestEachOfDebiansProgramsWorksInItsImage(t *testing.T) {
	const retry = `until %s; do sleep 0.1; kill -0 $! || exit; done`
	for software, script := range map[testimage.Software]string{
		testimage.Nginx:    `nginx -t && echo 42`,
		testimage.Postgres: `start-postgres & ` + fmt.Sprintf(retry, `psql -h localhost -U shop -tc 'SELECT 40 + 2'`),
		testimage.Redis:    `redis-server >/dev/null & ` + fmt.Sprintf(retry, `redis-cli incrby answer 42`),
		testimage.Node:     `node -p 'fetch && 40 + 2'`,
		testimage.Python:   `python3 -c 'import http.server, sqlite3, ssl; print(40 + 2)'`,
	} {
		t.Run(string(software), func(t *testing.T) {
			image := testimage.Debian(t, software, testimage.Config{})
			output, err := exec.CommandContext(t.Context(), testkit.Program(t, "docker"), "run", "--rm", "--pull=never", "--network=none",
				"-e", "POSTGRES_USER=shop", "-e", "POSTGRES_PASSWORD=secret", image.String(), "sh", "-c", script).CombinedOutput()
			if err != nil || !slices.Contains(strings.Fields(string(output)), "42") {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

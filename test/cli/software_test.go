package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
)

func TestCommonSoftwareRaisesNoError(t *testing.T) {
	t.Parallel()
	u := newUser(t, servertest.Client{})
	// The guide for PostgreSQL puts its files in a folder of the volume.
	u.write("bunny.jsonc", fmt.Sprintf(`{"app": {"name": "stack", "regions": ["DE"], "containers": {
		"web": {"image": %q, "probes": {"readiness": {"type": "http"}}, "endpoints": [{"type": "cdn", "ssl": false, "ports": [{"container": 80}]}]},
		"cache": {"image": %q, "probes": {"readiness": {"type": "tcp", "port": 6379}}, "volumes": [{"name": "cache", "mount": "/data", "size": 1}]},
		"db": {"image": %q, "probes": {"readiness": {"type": "tcp", "port": 5432}},
			"env": {"POSTGRES_PASSWORD": "made-up", "PGDATA": "/var/lib/postgresql/data/pgdata"},
			"volumes": [{"name": "db", "mount": "/var/lib/postgresql/data", "size": 1}]}}}}`,
		testimage.Debian(t, testimage.Nginx, testimage.Config{}), testimage.Debian(t, testimage.Redis, testimage.Config{}),
		testimage.Debian(t, testimage.Postgres, testimage.Config{})))
	got := u.checkJSON(0)
	if !strings.HasSuffix(got.String(), "stop:passed volume-downtime") {
		t.Errorf("got %s", got)
	}
}

func TestPostgresOnAVolumesRootFailsWithItsOwnWords(t *testing.T) {
	u := alone(t, fmt.Sprintf(`{"app": {"name": "db", "regions": ["DE"], "containers": {"db": {"image": %q,
		"probes": {"readiness": {"type": "tcp", "port": 5432}}, "env": {"POSTGRES_PASSWORD": "made-up"},
		"volumes": [{"name": "db", "mount": "/var/lib/postgresql/data", "size": 1}]}}}}`, testimage.Debian(t, testimage.Postgres, testimage.Config{})))
	holds(t, u.check(1).stdout.String(), "✗ start", "exists but is not empty", "lost+found", "db did not pass")
}

func TestUpShowsTheErrorAboveALongStack(t *testing.T) {
	t.Parallel()
	const script = `const e = new Error('THE ' + 'REAL CAUSE'); for (let i = 0; i < 30; i++) e['p' + i] = i; throw e`
	image := testimage.Debian(t, testimage.Node, testimage.Config{})
	u := newUser(t, servertest.Docker(t, servertest.TimeScale(10)).Client)
	u.write("bunny.jsonc", appFile("cut", fmt.Sprintf(`"image": %q, "command": ["node", "-e", %q], %s`, image, script, readiness)))
	_, verdict, _ := strings.Cut(u.fails("up"), "did not come up")
	holds(t, verdict, "Error: THE REAL CAUSE")
}

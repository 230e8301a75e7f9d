//go:build unix

package dev

import (
	"os"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestUpTakesAComposeFileUntilInitHasWrittenAnAppFile(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	testkit.Must(t, os.CopyFS(p.dir, os.DirFS("../../fixtures/tutorial")))
	p.env = append(p.env, "BUNNYSIM_URL="+servertest.Sim(t, servertest.TimeScale(60)).BaseURL)
	p.refuses(`bunnysim up`, "set it in .env")
	p.write(".env", "POSTGRES_PASSWORD=hunter2\n")
	holds(t, p.sh(`bunnysim up`), "from compose.yaml", "notes is active", "depends_on", "https://notes.localhost:")
	holds(t, p.sh(`bunnysim url`), ".localhost:")
	p.refuses(`bunnysim dev`, "--runtime docker")
	p.refuses(`bunnysim dev --sync src`, "SRC:DEST")

	holds(t, p.sh(`bunnysim init`), "add DATABASE_URL to .env")
	if strings.Contains(p.read("bunny.jsonc"), "hunter2") {
		t.Errorf("bunny.jsonc has the password:\n%s", p.read("bunny.jsonc"))
	}
	same(t, ".env", p.read(".env"), "POSTGRES_PASSWORD=hunter2\n")
	holds(t, p.sh(`bunnysim up --dry-run`), `"value": "hunter2"`, "/var/lib/postgresql/data/pgdata", `"path": "/healthz"`, `"containerPort": 3000`)
	holds(t, p.sh(`bunnysim up`), "Updating notes from bunny.jsonc", "notes is active")
}

//go:build unix

package dev

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// tutorial returns the tutorial's project, on Debian's Node and PostgreSQL, and the URL of its published port.
func tutorial(t *testing.T, name string) (p *project, published string) {
	node, postgres := testimage.Debian(t, testimage.Node, testimage.Config{}), testimage.Debian(t, testimage.Postgres, testimage.Config{})
	p, port := newProject(t), freePort(t)
	testkit.Must(t, os.CopyFS(p.dir, os.DirFS("../../fixtures/tutorial")))
	p.replace("Dockerfile", "node:22-slim", node.String())
	p.replace("compose.yaml", "postgres:17", postgres.String(), "3000:3000", port+":3000", "name: notes", "name: "+name)
	p.replace("infra/main.tf", `"library"`, `"bunnysim"`, `"postgres"`, `"debian-postgres"`, `"17"`, `"`+postgres.Tag+`"`, `"acme"`, `"`+name+`"`)
	p.removeImages("bunnysim-local/" + name + "-web")
	return p, "http://127.0.0.1:" + port
}

func uniqueName() string { return "notes" + workload.RandomID(workload.LowerAlphanumeric, 6) }

func TestSavedFilesAreServedWhileTheDatabaseRunsOn(t *testing.T) {
	t.Parallel()
	name := uniqueName()
	p, published := tutorial(t, name)
	p.write(".env", "POSTGRES_PASSWORD=secret\n")
	p.write(".dockerignore", "**/*.log\n")
	p.write("src/old.txt", "in the image")
	p.write("outside.txt", "private")
	dev := p.dev("--dial=relay")
	site := p.sh(`bunnysim url --direct`)
	const query = `bunnysim exec -c db -- psql -U postgres notes -Atc `
	started := p.sh(query + `"create table kept as select 1" >/dev/null; ` + query + `"select pg_postmaster_start_time()"`)
	p.serves(site, "Hello from notes")
	holds(t, dev.printed(), "https://"+name+".localhost:", "listening on 3000", "bunnysim check")

	t.Log("a save in place, and two by renaming")
	p.replace("src/server.js", "Hello from notes", "Save 1")
	p.serves(site, "Save 1")
	for save := 2; save <= 3; save++ {
		p.sh(fmt.Sprintf(`sed 's/Save [0-9]/Save %d/' src/server.js >src/.tmp; mv src/.tmp src/server.js`, save))
		p.serves(published, fmt.Sprint("Save ", save))
	}

	t.Log("a switch of branches, with a deletion, an ignored file and links")
	for i := range 2000 {
		p.write(fmt.Sprintf("src/pages/%d/%d.txt", i%40, i), "page")
	}
	p.sh(`rm src/old.txt; touch src/debug.log; ln -s ../outside.txt src/link; ln -s .. src/up; touch src/zz`)
	const inStep = `bunnysim exec -- sh -ec 'set -- src/pages/*/*; test $# = 2000; test -f src/zz; test ! -e src/old.txt'`
	p.await(inStep)
	p.sh(`bunnysim exec -- sh -ec 'test ! -e src/debug.log; test -L src/link; test ! -e src/link; test ! -e src/up/outside.txt'`)
	p.sh(`bunnysim exec -- sh -ec 'test "$(id -u)" = 1000; test -w src/zz; test -w src/pages/0'`)

	t.Log("a changed variable restarts web on its old image, and the files are put back")
	p.replace("compose.yaml", "      DATABASE_URL:", "      MODE: second\n      DATABASE_URL:")
	p.await(`bunnysim exec -- sh -c 'test "$MODE" = second'`)
	p.serves(site, "Save 3")
	p.await(inStep)

	t.Log("a failed build leaves the old one serving, and a good one replaces it")
	p.replace("Dockerfile", "USER 1000", "COPY missing .\nUSER 1000")
	dev.prints("The app goes on as it was", 1)
	p.serves(site, "Save 3")
	p.sh(`rm -r src/pages`)
	p.replace("Dockerfile", "COPY missing .", "ENV BUILD=second")
	p.await(`bunnysim exec -- sh -ec 'test "$BUILD" = second; test ! -e src/pages'`)
	p.await(`test $(docker image ls --format '{{.Tag}}' bunnysim-local/` + name + `-web | grep -vc latest) = 1`)
	same(t, "the database's start", p.sh(query+`"select pg_postmaster_start_time()"`), started)
	if n := strings.Count(dev.printed(), "depends_on"); n != 1 {
		t.Errorf("depends_on was told of %d times", n)
	}
	p.refuses(`bunnysim dev`, "Another `bunnysim dev`")

	t.Log("Ctrl-C leaves no container, and keeps the data")
	dev.interrupt()
	if left := servertest.DockerObjects(t, dev.instance); len(left.Containers) > 0 || len(left.Volumes) != 1 {
		t.Errorf("%d containers and %d volumes are left, want only the volume", len(left.Containers), len(left.Volumes))
	}
	p.dev()
	same(t, "the table", p.sh(query+`"select * from kept"`), "1")
}

const files = `import http.server
http.server.test(http.server.SimpleHTTPRequestHandler, port=8000, bind="0.0.0.0")
`

func TestADockerfileAloneSaysWhatToSync(t *testing.T) {
	t.Parallel()
	python, name := testimage.Debian(t, testimage.Python, testimage.Config{}), uniqueName()
	p := newProject(t)
	p.removeImages("bunnysim-local/" + name + "-web")
	p.write("Dockerfile", "FROM "+python.String()+"\nWORKDIR /site\nCOPY . .\nUSER nobody\nEXPOSE 8000\nVOLUME /data\nCMD [\"python3\", \"app.py\"]\n")
	p.write("app.py", files)
	p.write("site.css", "red")
	p.sh(`chmod -R a+rX .; bunnysim init`)
	p.refuses(`bunnysim init`, "overwrites nothing")
	p.sh(`sed 's/^    "name": .*/"name": "` + name + `",/' bunny.jsonc >edited; mv edited bunny.jsonc`)
	server := servertest.Docker(t)
	p.env = append(p.env, "BUNNYSIM_URL="+server.BaseURL)
	dev := p.dev()
	site := p.sh(`bunnysim url --direct`)

	t.Log("a cached file is purged")
	p.serves(site+"/site.css", "red")
	p.write("site.css", "blue")
	p.serves(site+"/site.css", "blue")

	t.Log("files go in and out")
	p.sh(`mkdir ../seed; echo one >../seed/a; ln -s a ../seed/b; bunnysim cp ../seed :/data; bunnysim cp ../seed/a :/data/renamed`)
	same(t, "the copy", p.sh(`bunnysim cp `+name+`:/data ../out; cat ../out/renamed; readlink ../out/seed/b`), "one\na")
	p.refuses(`bunnysim cp :/nothing ..`, "/nothing")
	p.refuses(`bunnysim cp a b`, "[APP]:/PATH")

	t.Log("a volume is exported, reset and imported")
	p.sh(`bunnysim volume export ../data.tar; bunnysim wait`)
	p.refuses(`bunnysim volume export ../data.tar`, "exists")
	p.refuses(`bunnysim volume reset`, "--yes")
	p.refuses(`bunnysim volume import app.py --yes`, "not copied")
	p.sh(`bunnysim wait; bunnysim exec -- cat /data/renamed`)
	p.sh(`bunnysim volume reset --yes; bunnysim wait; bunnysim exec -- sh -c 'test ! -e /data/renamed'`)
	p.sh(`bunnysim volume import ../data.tar --yes; bunnysim wait`)
	p.serves(site+"/site.css", "blue")

	t.Log("a one-off command works while the app crash-loops, and a save ends that")
	p.write("app.py", "raise SystemExit(3)\n")
	dev.prints("Synced app.py", 1)
	p.sh(`bunnysim redeploy --timeout 1s || true`)
	p.await(`bunnysim events | grep -q 'code 3'`)
	same(t, "the one-off's output", p.sh(`bunnysim exec --fresh -- cat /data/renamed site.css`), "one\nblue")
	p.write("app.py", files)
	p.serves(site+"/app.py", strings.TrimSpace(files))

	dev.interrupt()
	holds(t, p.sh(`bunnysim ps`), "inactive")
}

//go:build unix

package dev

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestNoChangeIsMissedAndABuildCanBeInterrupted(t *testing.T) {
	t.Parallel()
	python, name := testimage.Debian(t, testimage.Python, testimage.Config{}), uniqueName()
	p := newProject(t)
	p.removeImages("bunnysim-local/" + name + "-web")
	p.write("compose.yaml", "name: "+name+"\nservices:\n  web:\n    build: .\n    ports: ['8000']\n    volumes: ['./site:/site']\n")
	p.write("Dockerfile", "FROM "+python.String()+"\nWORKDIR /site\nCMD [\"python3\", \"-m\", \"http.server\"]\n")
	p.write("site/a", "old")

	var refuseSync atomic.Bool
	server := httputil.NewSingleHostReverseProxy(testkit.Value(url.Parse(servertest.Docker(t).BaseURL))(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/files") && refuseSync.Swap(false) {
			http.Error(w, "not now", http.StatusInternalServerError)
			return
		}
		server.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	p.env = append(p.env, "BUNNYSIM_URL="+front.URL)
	dev := p.dev()

	t.Log("the files of a failed sync go with the next save")
	refuseSync.Store(true)
	p.write("site/a", "new")
	dev.prints("Save a file to try again", 1)
	p.write("site/b", "other")
	p.await(`test "$(bunnysim exec -- cat a b)" = newother`)

	t.Log("an override file counts from when it is made")
	p.write("compose.override.yaml", "services:\n  web:\n    environment: [MODE=override]\n")
	p.await(`bunnysim exec -- sh -c 'test "$MODE" = override'`)

	t.Log("Ctrl-C ends a build")
	p.replace("Dockerfile", "WORKDIR", `RUN ["python3", "-uc", "import time; print('slow', 'step'); time.sleep(600) # `+name+`"]`+"\nWORKDIR")
	dev.prints("slow step", 1)
	dev.interrupt()
	p.await(`running=$(docker ps --all --no-trunc); case $running in *"# ` + name + `"*) false;; esac`)
}

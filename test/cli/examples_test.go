package cli

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const examples = "../../fixtures/apps"

func TestEachExampleServes(t *testing.T) {
	t.Parallel()
	testimage.Require(t)
	folders, err := os.ReadDir(examples)
	testkit.Must(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			dir := filepath.Join(examples, folder.Name())
			file, err := appfile.Load(dir)
			testkit.Must(t, err)
			if len(file.Notes) > 0 {
				t.Errorf("an example should leave nothing to remark on: %v", file.Notes)
			}
			provideImages(t, file)
			u := user{t, servertest.Docker(t, servertest.TimeScale(10)).Client, dir}
			u.visit(u.run("up", "--strict")).Want(http.StatusOK)
			u.run("check", "--app", file.App.Name, "--yes")

			if folder.Name() == "redis-sidecar" {
				holds(t, u.exchange(file.App.Name, 6379, "SET pet bunny\r\n"), "+OK")
				u.run("redeploy")
				holds(t, u.exchange(file.App.Name, 6379, "GET pet\r\n"), "bunny")
			}
		})
	}
}

// provideImages stands in for the public images that the engine lacks, since
// tests pull nothing: this machine's Redis for Redis, and the test app for web servers.
func provideImages(t *testing.T, file *appfile.File) {
	t.Helper()
	for i, c := range file.App.Containers {
		source, repository := file.Sources[i], c.ImageNamespace+"/"+c.ImageName
		name := strings.TrimPrefix(source.Host+"/"+repository+":"+c.ImageTag, "/")
		if source.Dockerfile != "" {
			text, err := os.ReadFile(source.Dockerfile)
			testkit.Must(t, err)
			name = string(regexp.MustCompile(`FROM (\S+)`).FindSubmatch(text)[1])
		}
		switch {
		case exec.Command("docker", "image", "inspect", name).Run() == nil:
		case c.ImageName == "redis":
			docker(t, "tag", testimage.Program(t, "redis-server", testimage.Config{}).String(), name)
			t.Cleanup(func() { docker(t, "image", "rm", name) })
		default:
			port := c.Endpoints[0].CDN.PortMappings[0].ContainerPort
			testimage.Variant(t, name, testimage.Config{Env: []string{fmt.Sprint("TESTAPP_HTTP=", port)}})
		}
		if source.Dockerfile != "" {
			removeImages(t, repository)
		}
	}
}

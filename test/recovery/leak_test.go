package recovery

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	cycles, atOnce = 200, 5
	// slack allows for idle connections to Docker. Each kind of cycle comes more often than this.
	slack = 12
)

var idle = regexp.MustCompile(`^claim, network(, running relay, running sandbox \w+)?$`)

// The server is in this process, so that its goroutines can be counted. So the test runs alone.
func TestCreatingAndDeletingLeaksNothing(t *testing.T) {
	testkit.Slow(t)
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) {
		image := workload.Image{Repository: "docker.io/example/web", Tag: "1"}
		if s.Simulator() == nil {
			image = testimage.App(t)
		}
		goroutines, files := runtime.NumGoroutine(), openFiles()

		var workers sync.WaitGroup
		for worker := range uint64(atOnce) {
			workers.Go(func() {
				t.Run(fmt.Sprint("worker ", worker), func(t *testing.T) {
					client, random := servertest.NewClient(t, s.BaseURL), rand.New(rand.NewPCG(200, worker))
					for n := range cycles / atOnce {
						cycle(client, image, n, time.Duration(random.IntN(300))*time.Millisecond)
					}
				})
			})
		}
		workers.Wait()

		defer func() {
			if t.Failed() {
				t.Logf("goroutines went from %d to %d, and files from %d to %d", goroutines, runtime.NumGoroutine(), files, openFiles())
				if s.Simulator() == nil {
					t.Logf("Docker holds %q", (&instance{id: s.Store.Instance(), t: t}).inventory())
				}
				_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
			}
		}()
		if s.Simulator() == nil {
			testkit.Eventually(t, "all to go but the spare sandbox, its relay and the network", func() bool {
				return idle.MatchString(strings.Join((&instance{id: s.Store.Instance(), t: t}).inventory(), ", "))
			})
		}
		testkit.Eventually(t, "goroutines and files to be as few as before", func() bool {
			return runtime.NumGoroutine() <= goroutines+slack && openFiles() <= files+slack
		})
	}, func(c *server.Config) { c.Plan = "unlimited" })
}

// cycle deletes every fourth app once it has served, and the others while they start.
func cycle(client servertest.Client, image workload.Image, n int, life time.Duration) {
	container, members := []string{readiness, `"endpoints": [
		{"displayName": "www", "cdn": {"portMappings": [{"containerPort": 8080}]}},
		{"displayName": "raw", "anycast": {"type": "IPv4", "portMappings": [{"containerPort": 8080, "exposedPort": 41000, "protocols": ["tcp", "udp"]}]}}]`}, []string{}
	if n%8 < 2 {
		container, members = append(container, mount), append(members, volume)
	}
	app := client.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", image, container...)}, members...))
	if n%4 == 0 {
		app.WaitStatus("active")
		app.Visit("GET", "/").Want(http.StatusOK)
	} else {
		time.Sleep(life) // This picks a moment, and waits for nothing.
	}
	app.Call("DELETE", "", "").Want(http.StatusOK)
}

// openFiles is zero on Windows.
func openFiles() int {
	files, _ := os.ReadDir("/dev/fd")
	return len(files)
}

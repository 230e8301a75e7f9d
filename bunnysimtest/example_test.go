package bunnysimtest_test

import (
	"fmt"
	"net/http"
	"time"

	"github.com/bunnysim/bunnysim/bunnysimtest"
)

func Example() {
	t := newT() // in a test, this is its *testing.T
	defer t.end()

	sim := bunnysimtest.Start(t)
	sim.CreateApp(bunnysimtest.AppJSON("web", "nginx:1.27", 80))
	app := sim.Wait("web", bunnysimtest.Active)

	page := sim.Get(app.URLs[0])
	fmt.Println(page.Status, "from", page.Header.Get("X-Bunnysim-Region"))
	// Output: 200 from DE
}

// A create that times out may have happened. A client that simply tries again makes two apps.
func ExampleServer_AddFault() {
	t := newT()
	defer t.end()

	sim := bunnysimtest.Start(t)
	sim.AddFault(bunnysimtest.Fault{Method: "POST", Path: "/mc/apps", Status: http.StatusGatewayTimeout, After: true, Count: 1})
	for sim.Call("POST", "/mc/apps", bunnysimtest.AppJSON("web", "nginx:1.27", 80)).Status >= 500 {
		fmt.Println("trying again")
	}

	for _, request := range sim.Requests(bunnysimtest.RequestFilter{Method: "POST"}) {
		fmt.Println(request.Method, request.Path, request.Status)
	}
	fmt.Println(len(sim.Apps()), "apps")
	// Output:
	// trying again
	// POST /mc/apps 504
	// POST /mc/apps 201
	// 2 apps
}

// The platform restarts a crashing container ten times, with half an hour of back-off in all.
func ExampleServer_SetScripts() {
	t := newT()
	defer t.end()

	sim := bunnysimtest.Start(t)
	sim.SetScripts(bunnysimtest.Script{Image: "nginx", Crash: &bunnysimtest.Crash{ExitCode: 3}})
	sim.CreateApp(bunnysimtest.AppJSON("web", "nginx:1.27", 80))
	for event := range sim.FollowEvents(bunnysimtest.Filter{App: "web"}) {
		if event.Reason == bunnysimtest.ReasonGaveUp {
			break
		}
		if event.Reason == bunnysimtest.ReasonExited || event.Reason == bunnysimtest.ReasonBackOff {
			sim.Advance(5 * time.Minute)
		}
	}

	app := sim.Wait("web", bunnysimtest.Failing)
	fmt.Println(app.Phase, "after", app.Restarts, "restarts")
	// Output: failing after 10 restarts
}

// A rollout has ten minutes. The old pod serves meanwhile, and afterwards.
func ExampleServer_Advance() {
	t := newT()
	defer t.end()

	sim := bunnysimtest.Start(t)
	app := sim.CreateApp(bunnysimtest.AppJSON("web", "nginx:1.27", 80))
	sim.Wait("web", bunnysimtest.Active)

	sim.SetScripts(bunnysimtest.Script{Image: "nginx:typo", ImageMissing: true})
	sim.Call("PUT", "/mc/apps/"+app.ID, bunnysimtest.AppJSON("web", "nginx:typo", 80))
	sim.WaitEvent("web", bunnysimtest.ReasonPullFailed)
	sim.Advance(10 * time.Minute)

	fmt.Println(sim.Wait("web", bunnysimtest.Failing).Phase, sim.Get(app.URLs[0]).Status)
	// Output: failing 200
}

// Parallel tests can share a server, and start from the same snapshot.
func ExampleServer_Account() {
	t := newT()
	defer t.end()

	sim := bunnysimtest.Start(t)
	sim.CreateApp(bunnysimtest.AppJSON("web", "nginx:1.27", 80))

	mine := sim.Account(t)
	mine.RegionDown("DE")
	mine.LoadSnapshot(sim.Snapshot())

	fmt.Println(sim.Get(sim.Wait("web", bunnysimtest.Active).URLs[0]).Status)
	fmt.Println(mine.Get(mine.Wait("web", bunnysimtest.Progressing).URLs[0]).Status)
	// Output:
	// 200
	// 503
}

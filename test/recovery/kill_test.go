package recovery

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestKillsLoseNoAnsweredWriteAndLeaveNoOrphan(t *testing.T) {
	t.Parallel()
	in := newInstance(t)
	keeper := in.deployKeeper()
	in.App(keeper).Visit("POST", "/control?exit=1&exit-after=100ms").Want(http.StatusNoContent)
	in.App(keeper).Wait("a restart", func(o servertest.Overview) bool {
		return o.Status == "active" && o.Pods()[0].Containers[0].NumberOfRestarts == 1
	})
	settled := in.processes(keeper)

	twoPodsOf := func(version string) string {
		return servertest.AppJSON(web(t, servertest.Args("-version", version)), `"autoScaling": {"min": 2, "max": 2}`)
	}
	rolling := in.Create(twoPodsOf("v0")).ID
	in.App(rolling).WaitStatus("active")

	random, brief, renames := rand.New(rand.NewPCG(5, 28669)), "", 0
	for round := 1; round <= 10; round++ {
		in.App(rolling).Call("PUT", "", twoPodsOf(fmt.Sprint("v", round))).Want(http.StatusOK)
		// An app with a volume comes in one round, and goes in the next.
		want := []string{keeper, rolling}
		if round%2 == 1 {
			brief = in.Create(servertest.AppJSON(web(t, mount), volume)).ID
			want = append(want, brief)
		} else {
			in.App(brief).Call("DELETE", "", "").Want(http.StatusOK)
		}
		time.AfterFunc(time.Duration(random.IntN(3000))*time.Millisecond, in.kill)
		for rename(t, in.Client, keeper, renames+1) {
			renames++
		}
		in.kill()
		in.start()

		// The write that the kill cut off may or may not be there.
		name := servertest.JSON[struct{ Name string }](in.App(keeper).Call("GET", "", "")).Name
		if renames > 0 && name != fmt.Sprint("name", renames) && name != fmt.Sprint("name", renames+1) {
			t.Fatalf("kill %d: the last answered write was number %d, and the app is called %s", round, renames, name)
		}
		if got := in.appIDs(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("kill %d: the apps are %v, want %v", round, got, want)
		}
	}

	in.converge(1)
	if got := []string{in.version(rolling), in.version(rolling)}; !slices.Equal(got, []string{"v10", "v10"}) || renames == 0 {
		t.Errorf("after %d writes the pods run %v", renames, got)
	}
	in.wantProcesses(keeper, settled)
	in.wantRestarts(keeper, 1)
	in.wantNote(keeper)
}

// rename reports whether the write was answered.
func rename(t *testing.T, c servertest.Client, app string, number int) bool {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPatch, c.BaseURL+"/mc/apps/"+app,
		strings.NewReader(fmt.Sprintf(`{"name": "name%d"}`, number)))
	testkit.Must(t, err)
	request.Header.Set("AccessKey", c.Key)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("write %d was answered with %s", number, response.Status)
	}
	return true
}

func TestRefusedStateFileCostsNoPodOrVolume(t *testing.T) {
	t.Parallel()
	in := newInstance(t)
	keeper := in.deployKeeper()
	settled := in.processes(keeper)
	wantOutput(t, in.serveCommand(), 1, in.stateFile(), "another bunnysim is using it")

	in.kill()
	good, err := os.ReadFile(in.stateFile())
	testkit.Must(t, err)
	heads := 2 * os.Getpagesize()
	for reason, bad := range map[string][]byte{
		"too short":  nil,
		"cut off":    good[:2*heads],
		"is corrupt": slices.Concat(good[:heads], bytes.Repeat([]byte{0xa5}, len(good)-heads)),
		// This is still JSON, so it is the engine that finds it wrong.
		"run.engine/" + keeper: bytes.ReplaceAll(good, []byte(`"lastVersion":1,"tracks"`), []byte(`"lastVersion":"","track"`)),
	} {
		testkit.Must(t, os.WriteFile(in.stateFile(), bad, 0o600))
		wantOutput(t, in.serveCommand(), 1, "damaged", reason)
		if after, _ := os.ReadFile(in.stateFile()); !bytes.Equal(after, bad) {
			t.Errorf("the file that was refused with %q has changed", reason)
		}
	}

	testkit.Must(t, os.WriteFile(in.stateFile(), good, 0o600))
	in.start()
	in.wantNote(keeper)
	in.wantProcesses(keeper, settled)
}

func TestContainersRemovedByHandAreRepaired(t *testing.T) {
	t.Parallel()
	in := newInstance(t)
	keeper := in.deployKeeper()
	remove := func(role string) {
		in.converge(1)
		labels := []string{"bunnysim.role=" + role}
		if role != "relay" {
			labels = append(labels, in.podLabel(keeper))
		}
		found := in.objects(labels...).Containers[0]
		testkit.Must(t, testimage.Docker(t).ContainerRemove(t.Context(), found.ID, container.RemoveOptions{Force: true}))
	}
	for _, role := range []string{"app", "sandbox", "relay"} {
		remove(role)
		in.converge(1)
		in.wantNote(keeper)
	}

	// And all of it, with nobody watching.
	in.killAndWait()
	left := in.objects()
	for _, c := range left.Containers {
		testkit.Must(t, testimage.Docker(t).ContainerRemove(t.Context(), c.ID, container.RemoveOptions{Force: true}))
	}
	testkit.Must(t, testimage.Docker(t).NetworkRemove(t.Context(), left.Networks[0].ID))
	in.start()
	in.converge(1)
	in.wantNote(keeper)
}

func TestTwoInstancesLeaveEachOtherAlone(t *testing.T) {
	t.Parallel()
	quiet, busy := newInstance(t), newInstance(t)
	kept, passing := quiet.deployKeeper(), busy.deployKeeper()
	settled := quiet.processes(kept)

	// Each of these has the busy one look for what to remove.
	busy.kill()
	busy.start()
	busy.wantNote(passing)
	busy.App(passing).Call("DELETE", "", "").Want(http.StatusOK)
	testkit.Eventually(t, "its volume to go", func() bool { return len(busy.objects().Volumes) == 0 })
	busy.stop()

	if left := busy.inventory(); len(left) > 0 {
		t.Errorf("an instance with no volume left %q", left)
	}
	quiet.converge(1)
	quiet.wantProcesses(kept, settled)
	quiet.wantNote(kept)
}

package recovery

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	dockervolume "github.com/docker/docker/api/types/volume"

	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// prune always names the instance: the engine may hold the developer's own.
func (in *instance) prune(flags []string, printed ...string) {
	in.t.Helper()
	wantOutput(in.t, in.pruneCommand(flags...), 0, printed...)
}

func (in *instance) pruneCommand(flags ...string) *exec.Cmd {
	return servertest.Command(in.t, append([]string{"prune", "--instance=" + in.id}, flags...)...)
}

// wantSpared runs the most thorough prune, which must remove nothing.
func (in *instance) wantSpared(verdict string) {
	in.t.Helper()
	// A live server makes and removes some things of its own accord.
	before := slices.DeleteFunc(in.inventory(), func(object string) bool {
		return strings.HasSuffix(object, " task") || strings.HasPrefix(object, "created ")
	})
	in.prune([]string{"--volumes"}, verdict, "left alone")
	after := in.inventory()
	if len(before) == 0 || slices.ContainsFunc(before, func(object string) bool { return !slices.Contains(after, object) }) {
		in.t.Errorf("%s: there was %q, and now there is %q", verdict, before, after)
	}
}

func TestPruneRemovesWhatADeadInstanceLeftAndVolumesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	in := newInstance(t)
	keeper := in.deployKeeper()
	in.converge(1)
	in.wantSpared("live: a process is attached")

	in.killAndWait()
	left := in.inventory()
	in.prune([]string{"--dry-run", "--volumes"}, "dead: its process", "would remove: ", "1 network, 1 volume")
	wantOutput(t, doctor(t), 0, "the dead instance "+in.id, "bunnysim prune")
	if got := in.inventory(); !slices.Equal(got, left) {
		t.Errorf("a dry run left %q of %q", got, left)
	}
	in.prune(nil, "removed: ", "kept: 1 volume")
	if got := in.inventory(); !slices.Equal(got, []string{"claim", "volume"}) {
		t.Errorf("there is still %q", got)
	}

	in.start()
	in.wantNote(keeper)
	in.stop()
	in.prune([]string{"--volumes"}, "removed: 0 containers, 0 networks, 1 volume")
	in.prune(nil, "nothing to prune")
}

func TestPruneGoesOnPastAMiscountedNetworkAndRemovesItOnceDockerAllows(t *testing.T) {
	t.Parallel()
	engine := newFaultyEngine(t)
	engine.miscounting.Store(true)
	in := newInstance(t, "DOCKER_HOST="+engine.host)
	in.deployKeeper()
	in.killAndWait()

	command := in.pruneCommand("--volumes")
	command.Env = append(command.Env, in.env...)
	wantOutput(t, command, 0, "0 networks, 1 volume", "left: the empty network bunnysim-", "Restart Docker")
	if got := in.inventory(); !slices.Equal(got, []string{"claim", "network"}) {
		t.Errorf("there is %q", got)
	}
	in.prune(nil, "dead: ", "removed: 0 containers, 1 network")
	in.prune(nil, "nothing to prune")
}

func TestPruneRemovesTheMiscountedNetworkThatAStopLeft(t *testing.T) {
	t.Parallel()
	engine := newFaultyEngine(t)
	engine.miscounting.Store(true)
	in := newInstance(t, "DOCKER_HOST="+engine.host)
	in.Create(servertest.AppJSON(web(t))).WaitStatus("active")
	in.stop()
	in.prune(nil, "dead: ", "removed: 0 containers, 1 network")
	in.prune(nil, "nothing to prune")
}

func TestPruneSparesAnInstanceThatMayBeLive(t *testing.T) {
	t.Parallel()
	in := newInstance(t)
	in.App(in.deployKeeper()).Call("POST", "/undeploy", "")
	testkit.Eventually(t, "the claim", func() bool { return len(in.objects().Claims) == 1 })
	// A server that has run nothing has no relay to speak for it.
	in.stop()
	earlier := in.objects().Claims[0].Name
	in.start()
	testkit.Eventually(t, "the new claim", func() bool {
		claims := in.objects().Claims
		return len(claims) == 1 && claims[0].Name != earlier
	})
	in.wantSpared("live: process")

	moved := t.TempDir() + "/moved"
	testkit.Must(t, os.Rename(in.dir, moved))
	in.wantSpared("unsure: process")
	testkit.Must(t, os.Rename(moved, in.dir))

	// A server that has yet to reach the engine has made no claim of its own.
	in.stop()
	in.env = []string{"DOCKER_HOST=unix://" + moved}
	in.start()
	in.wantSpared("unsure: its process has ended, but another")
	in.stop()

	engine, claim := testimage.Docker(t), in.objects().Claims[0]
	testkit.Must(t, engine.VolumeRemove(t.Context(), claim.Name, false))
	in.wantSpared("unsure: nothing says who runs it")

	var remote docker.Claim
	testkit.Must(t, json.Unmarshal([]byte(claim.Labels[docker.LabelClaim]), &remote))
	remote.Host, remote.Machine, remote.Container = "laptop", "another", ""
	text, err := json.Marshal(remote)
	testkit.Must(t, err)
	claim.Labels[docker.LabelClaim] = string(text)
	_, err = engine.VolumeCreate(t.Context(), dockervolume.CreateOptions{Name: claim.Name, Labels: claim.Labels})
	testkit.Must(t, err)
	in.wantSpared("unsure: it last ran on laptop")
}

// A script whose variable is unset must not prune everything.
func TestPruneRefusesAnEmptyInstance(t *testing.T) {
	wantOutput(t, withoutDocker(t, servertest.Command(t, "prune", "--dry-run", "--instance=")), 1, "--instance is empty")
}

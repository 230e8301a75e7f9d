package recovery

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func doctor(t *testing.T, flags ...string) *exec.Cmd {
	return servertest.Command(t, append([]string{"doctor", "--addr=127.0.0.1:0"}, flags...)...)
}

func withoutDocker(t *testing.T, command *exec.Cmd) *exec.Cmd {
	command.Env = append(command.Env, "DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "none"))
	return command
}

func TestDoctorFindsNoFaultInAWorkingSetUp(t *testing.T) {
	t.Parallel()
	testimage.Require(t)
	dir := filepath.Join(t.TempDir(), "new")
	wantOutput(t, doctor(t, "--data-dir="+dir), 0, "ok    engine", "API 1.", "bunnysim/agent:", "a pod starts", "will be made", "is free", "*.localhost")
	if made, _ := os.ReadDir(filepath.Dir(dir)); len(made) > 0 {
		t.Errorf("it left %v", made)
	}
}

func TestDoctorNamesEachFaultAndItsCure(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, state.FileName), []byte("text"), 0o600))
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	wantOutput(t, withoutDocker(t, doctor(t, "--data-dir="+dir, "--addr="+stranger.Listener.Addr().String())), 1,
		"FAULT engine", "from DOCKER_HOST", "Start Docker", "FAULT state", "restore a copy", "FAULT port", "another --addr")
}

func TestDoctorRefusesAnOldEngine(t *testing.T) {
	t.Parallel()
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Api-Version", "1.40")
		_, _ = io.WriteString(w, `{"Os": "linux", "Arch": "amd64", "ServerVersion": "19.03.15"}`)
	}))
	defer old.Close()
	command := doctor(t)
	command.Env = append(command.Env, "DOCKER_HOST=tcp://"+old.Listener.Addr().String(), "DOCKER_TLS_VERIFY=")
	wantOutput(t, command, 1, "FAULT version", "19.03.15", "Upgrade")
}

func TestDoctorMissesAnAgentThatCannotBeBuilt(t *testing.T) {
	t.Parallel()
	command := doctor(t)
	command.Env = append(command.Env, "DOCKER_HOST="+testimage.Docker(t).DaemonHost(), "PATH=", "HOME="+t.TempDir(), "XDG_CACHE_HOME=")
	wantOutput(t, command, 1, "FAULT agent", "install Go")
}

func TestHealthCheckWantsAServerThatReachesItsRuntime(t *testing.T) {
	t.Parallel()
	health := func(p *servertest.Process) *exec.Cmd {
		return doctor(t, "--health", "--addr="+strings.TrimPrefix(p.BaseURL, "http://"))
	}
	simulated := servertest.Serve(t)
	wantOutput(t, health(simulated), 0, "reaches its runtime, sim")
	_ = simulated.Stop(os.Kill)
	wantOutput(t, health(simulated), 1, "bunnysim serve")

	cutOff := servertest.Launch(t, withoutDocker(t, servertest.Command(t, "serve", "--addr=127.0.0.1:0")))
	wantOutput(t, health(cutOff), 1, "until it reaches Docker")
}

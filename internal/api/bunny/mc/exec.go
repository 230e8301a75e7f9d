package mc

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// tokenLife is real time, like the limits of a session.
const tokenLife = time.Minute

// ExecRequest asks for a shell.
type ExecRequest struct {
	// Pod is a pod's ID, and Container the ID of a container's template.
	Pod       string `json:"podName"`
	Container string `json:"containerName"`
}

// ExecTicket is a WebSocket's URL, and the token that must be its first frame.
type ExecTicket struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// Runtime runs commands in containers.
type Runtime interface {
	Exec(ctx context.Context, runID string, command runtime.Command) (int, error)
}

// shells gives out tokens, and opens a shell for each.
type shells struct {
	api     *API
	runtime Runtime
	// addr is the server's own host and port.
	addr      string
	simulated bool
	// stopping is closed when the server stops.
	stopping chan struct{}

	mu sync.Mutex
	// grants are by the hash of their token, so that the time of a look-up tells nothing of one.
	grants map[[sha256.Size]byte]grant
}

// grant is what a token opens.
type grant struct {
	runID, shell string
	expires      time.Time
}

func mountShells(router api.Router, a *API, p api.Platform) {
	s := &shells{api: a, runtime: p.Runtime, addr: p.Addr, simulated: p.Simulated, stopping: make(chan struct{}), grants: map[[sha256.Size]byte]grant{}}
	p.Go(func(ctx context.Context) {
		<-ctx.Done()
		close(s.stopping)
	})
	router.POST("/apps/:app/exec", s.createTicket)
	router.Keyless().Streaming().GET("/exec", s.connect)
}

func (s *shells) createTicket(c echo.Context) error {
	v, err := s.api.readView(c)
	if err != nil {
		return err
	}
	var sent ExecRequest
	report, err := api.Decode(c, &sent)
	if err != nil {
		return err
	}
	report.Text("podName", sent.Pod, 100)
	report.Text("containerName", sent.Container, 100)
	if err := report.Err(); err != nil {
		return err
	}
	runID, err := v.runID(sent)
	if err != nil {
		return err
	}
	shell, err := s.findShell(c.Request().Context(), runID)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, ExecTicket{URL: s.url(c.Request()), Token: s.issue(grant{runID: runID, shell: shell})})
}

// runID returns the runtime's name for the running container that a request means.
func (v *view) runID(sent ExecRequest) (string, error) {
	i := slices.IndexFunc(v.status.Pods, func(pod workload.PodStatus) bool { return pod.ID == sent.Pod })
	if i < 0 {
		return "", notFound("Pod")
	}
	for _, c := range v.status.Pods[i].Containers {
		switch id := v.containerID(c.Name); {
		case id == sent.Container && c.Running:
			return c.RunID, nil
		case id == sent.Container:
			return "", api.Errorf(http.StatusConflict, "The container %s is not running: %s", c.Name, c.Message)
		case c.Name == sent.Container:
			return "", api.Errorf(http.StatusNotFound, "Container not found. containerName takes the container's ID, which is %s.", id)
		}
	}
	return "", notFound("Container")
}

func (s *shells) findShell(ctx context.Context, runID string) (string, error) {
	if s.simulated {
		return "", api.Errorf(http.StatusConflict, "Simulated containers run nothing, so they have no shell. Start bunnysim with --runtime docker.")
	}
	for _, shell := range []string{"bash", "sh"} {
		code, err := s.runtime.Exec(ctx, runID, runtime.Command{Args: []string{shell, "-c", ":"}, Stdout: io.Discard, Stderr: io.Discard})
		if err == nil && code == 0 {
			return shell, nil
		}
		if errors.Is(err, workload.ErrRuntimeAway) {
			return "", api.Errorf(http.StatusServiceUnavailable, "No shell can be started: %v.", err)
		}
	}
	return "", api.Errorf(http.StatusConflict, "The container's image has neither sh nor bash. `bunnysim exec` runs a command without a shell.")
}

// url never has a production name: a WebSocket client may ignore the proxy of `bunnysim run`, and take the token there.
func (s *shells) url(r *http.Request) string {
	switch {
	case api.Intercepted(r.Context()):
		return "ws://" + s.addr + "/mc/exec"
	case r.TLS != nil:
		return "wss://" + r.Host + "/mc/exec"
	}
	return "ws://" + r.Host + "/mc/exec"
}

func (s *shells) issue(g grant) (token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.grants, func(_ [sha256.Size]byte, old grant) bool { return time.Now().After(old.expires) })
	token, g.expires = rand.Text(), time.Now().Add(tokenLife)
	s.grants[sha256.Sum256([]byte(token))] = g
	return token
}

// redeem takes a token once.
func (s *shells) redeem(token []byte) (g grant, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g, ok = s.grants[sha256.Sum256(token)]
	delete(s.grants, sha256.Sum256(token))
	return g, ok && time.Now().Before(g.expires)
}

package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// closeTimeout is how long a caller has to read an exec's last frames. To close
// a connection with input unread would reset it, and lose them.
const closeTimeout = 5 * time.Second

// Exec is the body of POST /_sim/apps/{app}/exec.
type Exec struct {
	// Pod defaults to the oldest ready one, and Container to the first.
	Pod       string   `json:"pod,omitzero"`
	Container string   `json:"container,omitzero"`
	Command   []string `json:"command"`
	// Fresh runs the command in a new container with that one's image, variables and volumes, which need not run.
	Fresh bool `json:"fresh,omitzero"`
	// Stdin says that input will be sent. With TTY, all output is on Stdout.
	Stdin bool `json:"stdin,omitzero"`
	TTY   bool `json:"tty,omitzero"`
	// Window is the terminal's size at the start.
	Window Window `json:"window,omitzero"`
}

// Window is the size of a terminal.
type Window struct {
	Rows    int `json:"rows"`
	Columns int `json:"columns"`
}

const windowRule = "must have rows and columns, each from 1 to 65535"

func (w Window) valid() bool {
	return min(w.Rows, w.Columns) >= 1 && max(w.Rows, w.Columns) <= math.MaxUint16
}

func (w Window) translate() runtime.Window {
	return runtime.Window{Rows: uint(w.Rows), Columns: uint(w.Columns)}
}

// PortForward is the body of POST /_sim/apps/{app}/port-forward.
type PortForward struct {
	// Pod defaults to the oldest ready one.
	Pod  string `json:"pod,omitzero"`
	Port int    `json:"port"`
}

func (r routes) exec(c echo.Context) error {
	body, err := decode[Exec](c)
	if err != nil {
		return err
	}
	in := inputOf(c)
	in.problems.Check(len(body.Command) > 0, "command", "is required")
	if body.Window != (Window{}) {
		in.problems.Check(body.Window.valid(), "window", windowRule)
		in.problems.Check(body.TTY, "window", "needs tty to be true")
	}
	pod, err := r.podToAttach(c, body.Pod)
	if err := cmp.Or(in.err(), err); err != nil {
		return err
	}
	if r.Simulated {
		return api.Errorf(http.StatusConflict, "Simulated containers run nothing, so no command can run in one. Start bunnysim with --runtime docker.")
	}
	run, err := r.runner(c, pod, body)
	if err != nil {
		return err
	}
	return r.upgrade(c, pod.ID, func(ctx context.Context, conn net.Conn, from io.Reader) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		stdin, feed := io.Pipe()
		resizes := make(chan runtime.Window, 1)
		var reading sync.WaitGroup
		reading.Go(func() {
			cancel(passInput(feed, resizes, from))
			_, _ = io.Copy(io.Discard, from) // see closeTimeout
		})
		frames := &Frames{W: conn}
		command := runtime.Command{Args: body.Command, Stdout: frames.Writer(Stdout), Stderr: frames.Writer(Stderr), TTY: body.TTY}
		if body.TTY {
			command.Window, command.Resizes = body.Window.translate(), resizes
		}
		if body.Stdin {
			command.Stdin = stdin
		} else {
			_ = stdin.Close()
		}
		if code, err := run(ctx, command); err != nil {
			_ = frames.Send(Failure, []byte(cmp.Or(context.Cause(ctx), err).Error()))
		} else {
			_ = frames.Send(Exit, []byte(strconv.Itoa(code)))
		}
		_ = stdin.Close()
		_ = conn.SetReadDeadline(time.Now().Add(closeTimeout))
		reading.Wait()
	})
}

// passInput returns when the caller hangs up, or with what was wrong with a frame.
// It keeps only the latest size in resizes, and so never waits for their reader.
func passInput(stdin *io.PipeWriter, resizes chan runtime.Window, from io.Reader) error {
	defer stdin.Close()
	for {
		switch channel, data, err := ReadFrame(from); {
		case err != nil:
			return fmt.Errorf("read a frame: %w", err)
		case channel == Resize:
			var window Window
			if json.Unmarshal(data, &window) != nil || !window.valid() {
				return fmt.Errorf("a frame of channel %d is a window in JSON, which %s", Resize, windowRule)
			}
			select {
			case <-resizes:
			default:
			}
			resizes <- window.translate()
		case channel != Stdin:
			return fmt.Errorf("a client sends on the channels %d and %d, not on %d", Stdin, Resize, channel)
		case len(data) == 0:
			_ = stdin.Close()
		default:
			_, _ = stdin.Write(data) // a command need not read all its input
		}
	}
}

func (r routes) portForward(c echo.Context) error {
	body, err := decode[PortForward](c)
	if err != nil {
		return err
	}
	in := inputOf(c)
	in.problems.Check(body.Port >= 1 && body.Port <= 65535, "port", "must be from 1 to 65535")
	pod, err := r.podToAttach(c, body.Pod)
	if err := cmp.Or(in.err(), err); err != nil {
		return err
	}
	inside, err := r.Runtime.Forward(c.Request().Context(), pod.ID, body.Port)
	if err != nil {
		return api.Errorf(http.StatusBadGateway, "Port %d of the pod %s took no connection: %v.", body.Port, pod.ID, err)
	}
	defer inside.Close()
	return r.upgrade(c, pod.ID, func(ctx context.Context, conn net.Conn, from io.Reader) {
		defer context.AfterFunc(ctx, func() { _ = inside.Close() })()
		pass := func(to net.Conn, from io.Reader) {
			_, err := io.Copy(to, from)
			if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
				_, _ = conn.Close(), inside.Close()
			}
		}
		var sending sync.WaitGroup
		sending.Go(func() { pass(inside, from) })
		pass(conn, inside)
		sending.Wait()
	})
}

// podToAttach is choosePod for a request that must be upgraded.
func (r routes) podToAttach(c echo.Context, id string) (workload.PodStatus, error) {
	if !strings.EqualFold(c.Request().Header.Get("Upgrade"), Protocol) {
		return workload.PodStatus{}, api.Errorf(http.StatusUpgradeRequired, "This route needs HTTP/1.1 and the header Upgrade: %s.", Protocol)
	}
	return r.choosePod(c, id)
}

// choosePod returns the pod of this ID. Without one it prefers a ready pod,
// but takes any that runs: those are the ones that need looking into.
func (r routes) choosePod(c echo.Context, id string) (workload.PodStatus, error) {
	key, err := r.find(c, c.Param("app"))
	if err != nil {
		return workload.PodStatus{}, err
	}
	status := r.Engine.Status(key)
	for _, phase := range []workload.PodPhase{workload.PodReady, workload.PodScheduled} {
		if i := slices.IndexFunc(status.Pods, func(p workload.PodStatus) bool { return p.ID == id || id == "" && p.Phase == phase }); i >= 0 {
			return status.Pods[i], nil
		}
	}
	if id != "" {
		return workload.PodStatus{}, errNoPod(c.Param("app"), id)
	}
	return workload.PodStatus{}, api.Errorf(http.StatusConflict, "%s has no running pod. %s", c.Param("app"), describeStatus(status))
}

// runner returns what runs an exec's command.
func (r routes) runner(c echo.Context, pod workload.PodStatus, exec Exec) (func(context.Context, runtime.Command) (int, error), error) {
	container, err := containerOf(pod, exec.Container)
	switch {
	case err != nil:
		return nil, err
	case exec.Fresh:
		key, err := r.find(c, c.Param("app"))
		return func(ctx context.Context, command runtime.Command) (int, error) {
			return r.Engine.RunOnce(ctx, key, pod.ID, container.Name, command)
		}, err
	case !container.Running:
		return nil, api.Errorf(http.StatusConflict, "The container %s of the pod %s is not running: %s. `bunnysim exec --fresh` starts another like it.",
			container.Name, pod.ID, container.Message)
	}
	return func(ctx context.Context, command runtime.Command) (int, error) {
		return r.Runtime.Exec(ctx, container.RunID, command)
	}, nil
}

// containerOf returns the container of this name or, without one, the first.
func containerOf(pod workload.PodStatus, name string) (workload.ContainerStatus, error) {
	var names []string
	for _, c := range pod.Containers {
		if name == "" || c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return workload.ContainerStatus{}, api.Errorf(http.StatusNotFound, "The pod %s has no container %q. It has: %s.", pod.ID, name, strings.Join(names, ", "))
}

// upgrade takes over the request's connection for as long as use runs, or the server does.
func (r routes) upgrade(c echo.Context, pod string, use func(ctx context.Context, conn net.Conn, from io.Reader)) error {
	conn, buffered, err := c.Response().Hijack()
	if err != nil {
		return api.Errorf(http.StatusUpgradeRequired, "This route needs HTTP/1.1: %v.", err)
	}
	defer conn.Close()
	// The request's own context would end when the caller closes its half.
	c.SetRequest(c.Request().WithContext(context.WithoutCancel(c.Request().Context())))
	ctx, cancel := r.untilShutdown(c)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	head := "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: " + Protocol + "\r\n" + podHeader + ": " + pod + "\r\n\r\n"
	if _, err := io.WriteString(conn, head); err == nil {
		use(ctx, conn, buffered.Reader)
	}
	return nil
}

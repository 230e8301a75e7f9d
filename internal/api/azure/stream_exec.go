package azure

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/coder/websocket"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/runtime"
)

const maxFrameBytes = 1 << 20

// exec runs a command in a container, with a terminal, over a WebSocket.
func (st streams) exec(c echo.Context) error {
	t, err := st.findContainer(c)
	if err != nil {
		return err
	}
	if !strings.EqualFold(c.Request().Header.Get("Upgrade"), "websocket") {
		return api.Errorf(http.StatusUpgradeRequired, "This route is a WebSocket.")
	}
	conn, err := websocket.Accept(c.Response().Writer, c.Request(), nil)
	if err != nil {
		return nil // Accept has answered.
	}
	conn.SetReadLimit(maxFrameBytes)

	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := st.server.UntilStopping(c)
	defer cancel()
	defer conn.CloseNow() //nolint:errcheck // It is closed already, unless the client has left.
	stdin, typed := io.Pipe()
	resizes := make(chan runtime.Window, 1)
	session := &execSession{send: func(frame []byte) error { return conn.Write(ctx, websocket.MessageBinary, frame) }}
	reading.Go(func() {
		defer cancel()
		defer typed.Close()
		if err := passInput(ctx, conn, typed, resizes); err != nil {
			session.fail("BadRequest", err.Error())
			_ = conn.Close(websocket.StatusUnsupportedData, "")
		}
	})

	st.converse(ctx, t, session, cmp.Or(strings.TrimSpace(c.QueryParam("command")), "sh"), runtime.Command{
		Stdin: stdin, Stdout: session, Stderr: session, TTY: true, Window: runtime.Window{Rows: 24, Columns: 80}, Resizes: resizes,
	})
	_ = stdin.Close() // so that the reader gets to the client's closing frame
	_ = session.send(nil)
	_ = conn.Close(websocket.StatusNormalClosure, "")
	return nil
}

// converse tells of a failure in the session, because az shows a refused handshake as a stack trace.
func (st streams) converse(ctx context.Context, t target, session *execSession, line string, command runtime.Command) {
	const failure = "ClusterExecFailure"
	session.notify(t.connecting())
	switch {
	case st.platform.Simulated:
		session.fail(failure, "Simulated containers run nothing, so no command can run in one. Start bunnysim with --runtime docker.")
		return
	case !t.Running:
		session.fail(failure, fmt.Sprintf("The container %s is not running: %s", t.Name, t.Message))
		return
	}
	session.notify(fmt.Sprintf("Successfully connected to container: '%s'. [ Revision: '%s', Replica: '%s']", t.Name, t.revision, t.replica))
	if strings.ContainsAny(line, `'"`) {
		session.notify("The command is split at spaces, and quotes are passed on as they are. For quoting, run a shell and type into it.")
	}
	command.Args = strings.Fields(line)
	code, err := st.platform.Runtime.Exec(ctx, t.RunID, command)
	session.flush()
	if err != nil {
		session.fail(failure, err.Error())
	} else if code != 0 {
		session.fail(failure, fmt.Sprintf("command terminated with non-zero exit code: error executing command %v, exit code %d", command.Args, code))
	}
}

// passInput returns when the connection ends, or with what is wrong with a frame. It keeps only the latest size in resizes.
func passInput(ctx context.Context, conn *websocket.Conn, typed io.Writer, resizes chan runtime.Window) error {
	for {
		_, frame, err := conn.Read(ctx)
		if err != nil {
			return nil //nolint:nilerr // There is no one left to tell.
		}
		switch input, window, err := parseFrame(frame); {
		case err != nil:
			return err
		case len(input) > 0:
			_, _ = typed.Write(input) // A command need not read all its input.
		case window != runtime.Window{}:
			select {
			case <-resizes:
			default:
			}
			resizes <- window
		}
	}
}

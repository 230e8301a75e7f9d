package mc

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/runtime"
)

const (
	sessionIdle   = 2 * time.Minute
	sessionLife   = time.Hour
	tokenTimeout  = 10 * time.Second
	maxFrameBytes = 1 << 20
)

// connect serves the WebSocket of a shell. Its token stands in for a key.
func (s *shells) connect(c echo.Context) error {
	if !strings.EqualFold(c.Request().Header.Get("Upgrade"), "websocket") {
		return api.Errorf(http.StatusUpgradeRequired, "This route is a WebSocket. POST /mc/apps/{appId}/exec gives its token.")
	}
	conn, err := websocket.Accept(c.Response().Writer, c.Request(), nil)
	if err != nil {
		return nil // Accept has answered.
	}
	defer conn.CloseNow() //nolint:errcheck // It is closed already, unless the client has left.
	waiting, cancel := context.WithTimeout(c.Request().Context(), tokenTimeout)
	defer cancel()
	kind, token, err := conn.Read(waiting)
	if g, ok := s.redeem(token); err == nil && kind == websocket.MessageText && ok {
		s.serve(c.Request().Context(), conn, g)
	} else {
		_ = conn.Close(websocket.StatusPolicyViolation, "The token is unknown, used or older than a minute.")
	}
	return nil
}

// session is a shell's connection.
type session struct {
	conn *websocket.Conn
	// idle fires when no frame has gone either way for sessionIdle.
	idle *time.Timer
}

func (s *shells) serve(ctx context.Context, conn *websocket.Conn, g grant) {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.CloseNow() })() // which ends a write that a stalled client holds up
	stdin, typed := io.Pipe()
	defer stdin.Close()
	conn.SetReadLimit(maxFrameBytes)
	terminal, resizes := session{conn, time.NewTimer(sessionIdle)}, make(chan runtime.Window, 1)

	workers.Go(func() {
		defer cancel()
		terminal.passInput(ctx, typed, resizes)
	})
	workers.Go(func() {
		defer cancel()
		select {
		case <-ctx.Done():
		case <-terminal.idle.C:
			_ = conn.Close(websocket.StatusPolicyViolation, "The session was idle for two minutes.")
		case <-time.After(sessionLife):
			_ = conn.Close(websocket.StatusPolicyViolation, "The session has lasted an hour.")
		case <-s.stopping:
		}
	})
	_, err := s.runtime.Exec(ctx, g.runID, runtime.Command{
		Args: []string{g.shell}, Stdin: stdin, Stdout: terminal, Stderr: terminal, TTY: true,
		Window: runtime.Window{Rows: 24, Columns: 80}, Resizes: resizes,
	})
	_ = stdin.Close() // so that the reader gets to the client's closing frame
	if err != nil {
		_ = conn.Close(websocket.StatusInternalError, "The connection to the container ended.")
	} else {
		_ = conn.Close(websocket.StatusNormalClosure, "")
	}
}

// Write sends the shell's output. It ends when the connection is closed.
func (s session) Write(output []byte) (int, error) {
	s.idle.Reset(sessionIdle)
	return len(output), s.conn.Write(context.Background(), websocket.MessageBinary, output)
}

// passInput returns when the connection ends. It keeps only the latest size in resizes.
func (s session) passInput(ctx context.Context, typed io.WriteCloser, resizes chan runtime.Window) {
	defer typed.Close()
	for {
		kind, data, err := s.conn.Read(ctx)
		if err != nil {
			return
		}
		s.idle.Reset(sessionIdle)
		var message struct {
			Type       string
			Cols, Rows uint16
		}
		if kind == websocket.MessageBinary {
			_, _ = typed.Write(data) // a shell need not read all its input
		} else if json.Unmarshal(data, &message) == nil && message.Type == "resize" && min(message.Cols, message.Rows) > 0 {
			select {
			case <-resizes:
			default:
			}
			resizes <- runtime.Window{Rows: uint(message.Rows), Columns: uint(message.Cols)}
		}
	}
}

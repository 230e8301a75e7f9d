package mc_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func execBody(pod, container string) string {
	return fmt.Sprintf(`{"podName": %q, "containerName": %q}`, pod, container)
}

// openShell connects without a key, and sends the token.
func openShell(ctx context.Context, t *testing.T, ticket mc.ExecTicket) *websocket.Conn {
	conn, _, err := websocket.Dial(ctx, ticket.URL, nil) //nolint:bodyclose // The connection owns it.
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	testkit.Must(t, conn.Write(ctx, websocket.MessageText, []byte(ticket.Token)))
	return conn
}

func closeStatus(ctx context.Context, conn *websocket.Conn) websocket.StatusCode {
	for {
		if _, _, err := conn.Read(ctx); err != nil {
			return websocket.CloseStatus(err)
		}
	}
}

func TestExecOpensAShellOnceForEachToken(t *testing.T) {
	s := servertest.Docker(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*testkit.Timeout)
	defer cancel()
	// With bash alone in the image, `read` must keep the container alive. It stops at SIGTERM.
	idle := servertest.Args("-c", "trap exit TERM; exec 3<> <(:); while :; do read -t 0.2 -u 3; done")
	app := s.Create(servertest.AppJSON([]string{
		servertest.ContainerJSON("shell", testimage.Program(t, "bash", testimage.Config{}), idle, variables("PATH=/usr/bin:/bin")),
		servertest.ContainerJSON("bare", testimage.App(t)),
	}))
	pod := app.WaitStatus("active").Pods()[0]
	if got := app.Call(http.MethodPost, "/exec", execBody(pod.Name, pod.Containers[1].ID)).Want(http.StatusConflict); !strings.Contains(got.Body, "neither sh nor bash") {
		t.Errorf("got %s", got.Body)
	}
	ticket := servertest.JSON[mc.ExecTicket](app.Call(http.MethodPost, "/exec", execBody(pod.Name, pod.Containers[0].ID)).Want(http.StatusOK))

	conn := openShell(ctx, t, ticket)
	testkit.Must(t, conn.Write(ctx, websocket.MessageText, []byte(`{"type": "resize", "cols": 123, "rows": 45}`)))
	testkit.Eventually(t, "the shell to have its new size", func() bool {
		testkit.Must(t, conn.Write(ctx, websocket.MessageBinary, []byte("echo $COLUMNS/$LINES in $BUNNYNET_MC_PODID$((1+1))\n")))
		output := ""
		for !strings.Contains(output, pod.Name+"2") {
			_, data, err := conn.Read(ctx)
			testkit.Must(t, err)
			output += string(data)
		}
		return strings.Contains(output, "123/45")
	})
	testkit.Must(t, conn.Write(ctx, websocket.MessageBinary, []byte("exit\n")))
	if got := closeStatus(ctx, conn); got != websocket.StatusNormalClosure {
		t.Errorf("the shell's exit closed with %v", got)
	}
	if got := closeStatus(ctx, openShell(ctx, t, ticket)); got != websocket.StatusPolicyViolation {
		t.Errorf("a used token closed with %v", got)
	}
	if strings.Contains(s.Call(http.MethodGet, "/_sim/requests?secrets=true", "").Body+s.Log(), ticket.Token) {
		t.Error("the token is in the journal or the log")
	}

	open := openShell(ctx, t, servertest.JSON[mc.ExecTicket](app.Call(http.MethodPost, "/exec", execBody(pod.Name, pod.Containers[0].ID))))
	_, _, err := open.Read(ctx)
	testkit.Must(t, err)
	s.Stop()
	if closeStatus(ctx, open); ctx.Err() != nil {
		t.Error("a shell outlasted the server")
	}
}

func TestExecSaysWhatIsWrong(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", testImage(t, s))}))
	pod := app.WaitStatus("active").Pods()[0]
	for body, want := range map[string]string{
		"{}":                                     "podName is required",
		execBody("gone", pod.Containers[0].ID):   "Pod not found",
		execBody(pod.Name, "web"):                "which is " + pod.Containers[0].ID,
		execBody(pod.Name, pod.Containers[0].ID): "--runtime docker",
	} {
		if got := app.Call(http.MethodPost, "/exec", body); got.Status < 400 || !strings.Contains(got.Body, want) {
			t.Errorf("%s: got %d %s, want %q", body, got.Status, got.Body, want)
		}
	}
	s.Call(http.MethodGet, "/mc/exec", "").Want(http.StatusUpgradeRequired)
	s.Visit(http.MethodGet, "", "/mc/exec", "Upgrade", "websocket", "Origin", "http://other.localhost").Want(http.StatusForbidden)
	guess := mc.ExecTicket{URL: "ws" + strings.TrimPrefix(s.BaseURL, "http") + "/mc/exec", Token: s.Key}
	if got := closeStatus(t.Context(), openShell(t.Context(), t, guess)); got != websocket.StatusPolicyViolation {
		t.Errorf("an unknown token closed with %v", got)
	}
}

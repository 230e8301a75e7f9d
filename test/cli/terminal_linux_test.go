package cli

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestExecGivesItsCommandTheWindowsSize(t *testing.T) {
	t.Parallel()
	image := testimage.App(t)
	u := newUser(t, servertest.Docker(t).Client)
	u.write("bunny.jsonc", appFile("shop", fmt.Sprintf(`"image": %q`, image)))
	u.run("up")

	keyboard, terminal := servertest.OpenTerminal(t)
	resize := func(rows, columns uint16) {
		testkit.Must(t, unix.IoctlSetWinsize(int(terminal.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns}))
	}
	resize(50, 160)
	p := u.launch(func(cmd *exec.Cmd) { cmd.Stdin, cmd.Stdout = terminal, terminal }, "exec", "--", testimage.Entrypoint, "-http=0", "-window")
	go func() { _, _ = io.Copy(&p.stdout, keyboard) }()
	p.prints("the window has 50 rows of 160")
	resize(31, 97)
	p.prints("the window has 31 rows of 97")
	fmt.Fprint(keyboard, "\x03")
	p.ends(128 + int(syscall.SIGINT))
}

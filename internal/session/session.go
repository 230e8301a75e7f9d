// Package session holds what the commands that call a server share: the
// connection, the two output streams, exit codes, and finding the app that the user means.
package session

import (
	"fmt"

	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/display"
)

// Session is a command at work with its server.
type Session struct {
	Sim *client.Client
	// Out takes results, and Progress all else.
	Out, Progress *display.Screen
}

// ExitCode is the error of a command that has already printed all it has to say.
type ExitCode int

// The exit codes that commands share.
const (
	Failed ExitCode = 1
	// Interrupted is how shells report a command that Ctrl-C ended.
	Interrupted ExitCode = 130
)

func (c ExitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }
